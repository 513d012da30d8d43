"""From 8.4 on, pytest ends by collecting garbage and reporting the exceptions that nobody caught,
such as the warning of a file that was never closed. A fork never gets that far by itself."""

from __future__ import annotations

import warnings

import _pytest.threadexception
import _pytest.unraisableexception
import pytest

from ..frozen_heap import collect_thawed

_CHECKS = (
    (_pytest.unraisableexception, "unraisable_exceptions", "collect_unraisable"),
    (_pytest.threadexception, "thread_exceptions", "collect_thread_exception"),
)


class Leftovers:
    def __init__(self) -> None:
        self._checks: list[tuple[object, str]] = []

    def prepare(self, config: pytest.Config) -> None:
        """Without a filter that makes errors of warnings, no verdict can depend on the check."""
        if any(action == "error" for action, *_ in warnings.filters):
            self._checks = [
                (module, check)
                for module, key, check in _CHECKS
                if hasattr(module, key) and getattr(module, key) in config.stash
            ]

    def error(self, config: pytest.Config) -> Exception | None:
        if not self._checks:
            return None
        collect_thawed()
        try:
            for module, check in self._checks:
                getattr(module, check)(config)
        except Exception as error:
            return error
        return None
