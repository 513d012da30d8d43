"""Keeps coverage.py and pytest-cov complete when the tests run in many processes."""

from __future__ import annotations

import fcntl
import importlib
import os
import sys
from typing import Any

import pytest


def _current() -> Any:
    measurer = getattr(sys.modules.get("coverage"), "Coverage", None)
    return measurer.current() if hasattr(measurer, "current") else None  # type: ignore[union-attr]


def start_if_asked() -> None:
    """coverage.py's variable for measuring subprocesses, which needs no .pth file here."""
    settings = os.environ.get("COVERAGE_PROCESS_START")
    if settings and not _current():
        coverage = importlib.import_module("coverage")
        coverage.Coverage(config_file=settings, data_suffix=True, auto_data=True).start()


def keep_earlier_data(options: Any) -> None:
    """A process that was started for one job must not erase what the others have measured."""
    if hasattr(options, "cov_append"):
        options.cov_append = True


def finish_without_report(config: pytest.Config) -> None:
    """For a process that saw only a part of the run: adds its data to pytest-cov's file."""
    plugin = config.pluginmanager.get_plugin("_cov")
    controller = getattr(plugin, "cov_controller", None)
    if not controller:
        return
    data_file = os.path.join(controller.topdir, controller.cov.config.data_file)
    os.makedirs(os.path.dirname(data_file), exist_ok=True)
    lock = os.open(os.path.dirname(data_file), os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        controller.cov._warn_no_data = controller.cov._warn_unimported_source = False
        controller.finish()
    finally:
        os.close(lock)
    plugin._disabled = True


class ForkedCoverage:
    """The tracer lives on in a child, which writes what it saw to a data file of its own."""

    def __init__(self, config: pytest.Config) -> None:
        self._plugin = config.pluginmanager.get_plugin("_cov")
        self._measurer = _current()
        self.save()  # Or each child would write the imports again.

    def adopt(self) -> None:
        if self._plugin:
            self._plugin.pid = os.getpid()  # Or it would start a second tracer.
        if self._measurer:
            self._measurer._data._suffix = True

    def save(self) -> None:
        # Coverage.save would also search the sources for files that never ran, each time.
        if self._measurer:
            self._measurer._collector.flush_data()
