"""What pytest collected, under the keys by which harness asks for it."""

from __future__ import annotations

import functools
import os
import sys
import zlib
from typing import Any, Generator, NamedTuple

import pytest

from .. import bridge
from ..lazy import lazy_import
from . import cases
from .identity import group_of
from .limits import Limits
from .request import Request
from .steps import Step, StepTree


@functools.lru_cache(maxsize=None)
def path_from(root: str, path: str) -> str:
    return os.path.relpath(path, root) if path.startswith(root.rstrip("/") + "/") else path


def skip_reason(report: Any) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return str(reason).replace("Skipped: ", "", 1)


def _traits_of(item: pytest.Item) -> int:
    """A hook may hand these out by what else was collected."""
    marks = {mark.name for mark in item.iter_markers()}
    return zlib.crc32(ascii([sorted(marks), sorted(getattr(item, "fixturenames", ()))]).encode())


class CollectedTest(NamedTuple):
    path: str
    name: str
    item: Any  # None for a file or class that was skipped as a whole.
    skip_reason: str = ""


class Listing:
    def __init__(self, request: Request) -> None:
        self.steps = StepTree(request.all("shared"))
        self.tests: dict[bytes, CollectedTest] = {}
        self.ids_root = request.one("ids")
        self._root = request.one("root")
        self._cases_path = os.path.join(request.one("folder"), ".pytest-cases")
        self._limits = Limits(int(request.one("limit")))
        self._errors: list[tuple[str, str]] = []
        self._broken_modules: set[str] = set()
        self._skipped: list[CollectedTest] = []
        self._plugin_flags = 0
        self._distribution = "no"

    def was_recorded(self) -> bool:
        """Whether an earlier process of this run has listed the tests."""
        return os.path.exists(self._cases_path)

    def note_options(self, config: pytest.Config) -> None:
        def given(name: str) -> Any:
            return getattr(config.option, name, None)

        self._distribution = given("dist") if given("numprocesses") else "no"
        self._plugin_flags = (
            bridge.PYTEST_USES_XDIST * bool(given("numprocesses"))
            | bridge.PYTEST_USES_FORKED * bool(given("forked"))
            | bridge.PYTEST_USES_RANDOMLY * bool(given("randomly_reorganize"))
            | bridge.PYTEST_USES_RANDOM_ORDER * bool(given("random_order_enabled"))
        )

    def add_error(self, message: str, path: str | None = None) -> None:
        self._errors.append((path or self._root, message))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        path = self._root if collector is collector.session else str(collector.path)
        if report.failed:
            if isinstance(collector, pytest.Module):  # --doctest-modules imports it a second time.
                if path in self._broken_modules:
                    return
                self._broken_modules.add(path)
            self.add_error("pytest could not collect it\n" + report.longreprtext, path)
        elif report.skipped:
            name = collector.nodeid.partition("::")[2]
            self._skipped.append(CollectedTest(path, name, None, skip_reason(report)))

    def finish(self, session: pytest.Session, is_first: bool) -> None:
        if session.testsfailed and not self._errors:
            self.add_error("a plugin reported a failure while pytest was collecting")
        for item in session.items:
            name = item.nodeid.partition("::")[2] or item.name
            self._add(CollectedTest(str(item.path), name, item))
            item.location  # Reading it caches it, so that no child has to work it out.
        if not session.config.getoption("setupshow", False):  # That shows each test's own set-up.
            self.steps.build(session.items)
        for test in dict.fromkeys(self._skipped):
            self._add(test)
        self._limits.note_what_is_ignored(session)
        if not is_first:
            self.tests = cases.under_listed_keys(self._cases_path, self.tests)

    def _add(self, test: CollectedTest) -> None:
        path = path_from(self._root, test.path)
        key = bridge.encode(f"{path}::{test.name}" if test.name else path)
        key = first = key.replace(b"\0", b"\\x00")
        copy = 1
        while key in self.tests:
            copy += 1
            key = b"%s#%d" % (first, copy)
        self.tests[key] = test

    def errors_of(self, key: bytes) -> list[str]:
        """Returns the collection errors that may explain why a test is missing."""
        file = os.path.join(self._root, os.fsdecode(key.partition(b"::")[0]))
        return [message for path, message in self._errors if file.startswith(path)]

    def location_of(self, item: pytest.Item) -> str:
        path, line, _ = item.location
        whole = os.path.normpath(os.path.join(item.config.rootpath, path))
        return f"{path_from(self.ids_root, whole)}:{max(line or 0, 0) + 1}"

    def record(self, job: bridge.Job) -> None:
        cases.save(self._cases_path, self.tests)
        job.record(bridge.RECORD_PRIVATE, value=self._plugin_flags, text=sys.executable)
        for path, message in dict.fromkeys(self._errors):
            job.record(bridge.RECORD_SUITE, text=path)
            job.record(bridge.RECORD_ERROR, text=message)
        numbers: dict[Step | None, int] = {None: 0}
        for step in self.steps.all():
            job.record(bridge.RECORD_STEP, value=numbers[step.before], text=step.name)
            numbers[step] = len(numbers)
        suite = None
        has_cases = any(hasattr(test.item, "callspec") for test in self.tests.values())
        unsteady = lazy_import("pytest.unsteady") if has_cases else None
        for key, (path, name, item, _) in self.tests.items():
            if path != suite:
                suite = path
                job.record(bridge.RECORD_SUITE, text=path)
            text = key.decode("utf-8", "surrogateescape") + "\0" + (name or os.path.basename(path))
            limit_us = self._limits.of(item, job.is_forked) if item else 0
            job.record(bridge.RECORD_LISTED, value=limit_us, text=text)
            if item:
                job.record(bridge.RECORD_LOCATION, text=self.location_of(item))
                if steps := self.steps.of(item):
                    job.record(bridge.RECORD_NEEDS_STEP, value=numbers[steps[-1]])
                if group := group_of(item, self._distribution):
                    job.record(bridge.RECORD_WORKER_GROUP, text=group)
                if job.is_traced:
                    job.record(bridge.RECORD_TRAITS, value=_traits_of(item))
                if unsteady and unsteady.has_unsteady_id(item):
                    job.record(bridge.RECORD_UNSTEADY_ID)
        job.record(bridge.RECORD_LIST_END)
