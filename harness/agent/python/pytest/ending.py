"""Ends the session as if this process had run every test of the run."""

from __future__ import annotations

import atexit
import functools
from typing import Any, Callable

import pytest

from ..lazy import lazy_import
from ..origins import is_installed
from . import notes, plugins
from .listing import Listing
from .saved_reports import Saved, SavedReports

_LAST_HOOKS = (
    "pytest_sessionfinish", "pytest_terminal_summary", "pytest_unconfigure", "pytest_runtestloop"
)

_STOP_IGNORED = "{} asked pytest to stop ({}); harness ran the other tests all the same"
_NOT_ALL_HERE = (
    "the tests ran in several processes, so {} saw only what those of the last one changed"
)


class ExitHandlers:
    """Notes the suite's own handlers, since atexit cannot list them."""

    def __init__(self) -> None:
        self.found: list[tuple[str, Any]] = []
        self._register = atexit.register
        setattr(atexit, "register", self._note)

    def _note(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        self._register(function, *arguments, **keywords)
        code = getattr(getattr(function, "func", function), "__code__", None)
        if code and not is_installed(code.co_filename):
            self.found.append(("an exit handler", functools.partial(function, *arguments)))
        return function

    def stop_watching(self) -> None:
        if getattr(atexit.register, "__self__", None) is self:
            atexit.register = self._register


def _cleanups(config: Any) -> list[Any]:
    if stack := getattr(config, "_cleanup_stack", None):
        return [callback.__wrapped__ for _, callback in stack._exit_callbacks]
    return list(getattr(config, "_cleanup", ()))


def last_code(config: pytest.Config) -> list[tuple[str, Any]]:
    """Other people's code that runs after the last test, with a name for each piece."""
    found = [
        (name, hook.function)
        for name in _LAST_HOOKS
        for hook in plugins.foreign_hooks(getattr(config.hook, name))
    ]
    around = filter(plugins.is_wrapper, plugins.foreign_hooks(config.hook.pytest_cmdline_main))
    found += [("pytest_cmdline_main", hook.function) for hook in around]
    if config.getoption("fail_on_flaky", False):
        rerunfailures = config.pluginmanager.get_plugin("rerunfailures")
        found.append(("pytest_sessionfinish", getattr(rerunfailures, "pytest_sessionfinish", None)))
    cleanups = (each for each in _cleanups(config) if plugins.is_foreign(each))
    return found + [("a cleanup", each) for each in cleanups]


def new_carrier(session: pytest.Session, listing: Listing, folder: str, code: Any = ()) -> Any:
    """Returns None for the many suites that have no code of their own after the last test."""
    code = [*last_code(session.config), *code]
    return lazy_import("pytest.carrying").Carrier(session, listing, folder, code) if code else None


def forget_snapshots(config: pytest.Config, keep: Any = None) -> None:
    """syrupy deletes, or fails the run for, the snapshots that the selected tests did not use. So
    only tests whose results it has count as selected. With None it has none, and writes nothing."""
    if session := getattr(config, "_syrupy", None):
        selected = getattr(session, "_selected_items", {})
        for nodeid in selected.keys() - set(keep or ()):
            del selected[nodeid]
        if keep is None:
            session.start()
            getattr(session, "_queued_snapshot_writes", {}).clear()


def skip_repeated_writes(config: pytest.Config) -> None:
    """A hook that appends to a file has done so in the test's own process."""
    for name in plugins.PROGRESS_HOOKS:
        for hook in plugins.foreign_hooks(getattr(config.hook, name)):
            if plugins.appends_to_file(hook) and not plugins.is_wrapper(hook):
                hook.function = plugins.nothing


def catch_up(
    session: pytest.Session, listing: Listing, reports: SavedReports, rows: dict[bytes, Saved]
) -> bool:
    """Gives the plugins what the other processes saved. Returns whether a test asked to stop."""
    items = {key: test.item for key, test in listing.tests.items() if key in rows}
    items.update(dict.fromkeys(rows.keys() - items.keys()))
    others = [key for key in items if key not in reports.own_keys]
    for key, item in items.items():
        if rows[key].text:
            print(rows[key].text.strip("\n"))
        if key not in reports.own_keys:
            reports.replay(rows[key], item)
    whole = reports.own_keys
    if reports.carrier:
        whole = reports.carrier.apply({key: rows[key].changes for key in others})
    elif others:
        for name, _ in last_code(session.config):
            notes.add(_NOT_ALL_HERE.format(name))
    forget_snapshots(session.config, [items[key].nodeid for key in whole if items.get(key)])
    stopping = next((key for key in items if rows[key].stop), None)
    if stopping:
        name = stopping.decode("utf-8", "replace")
        notes.add(_STOP_IGNORED.format(name, rows[stopping].stop))
    return bool(stopping)
