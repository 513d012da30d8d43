"""Carries each test's reports to the process that ends the session."""

from __future__ import annotations

import marshal
import os
from typing import Any, NamedTuple

import pytest

from ..lazy import lazy_import
from . import plugins
from .session_files import JunitExtras
from .terminal import Terminal

_LENGTH_BYTES = 8
_PLAIN_TYPES = type(None), bool, int, float, str, bytes
# pytest itself converts these, the last one for a subtest.
_OWN_FIELDS = frozenset({"keywords", "location", "longrepr", "sections", "context"})
_ATTACHMENTS = "harness attachments"
_open, _write, _close = os.open, os.write, os.close  # A test may patch them.


def _plain(value: Any) -> Any:
    """Converts `value` to the types that marshal accepts."""
    if isinstance(value, dict):
        return {_plain(key): _plain(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    is_plain = type(value) in _PLAIN_TYPES
    return value if is_plain else "".join(str(value))  # Never a subclass of str.


def _is_plain(value: Any, depth: int = 3) -> bool:
    if type(value) in (list, tuple) and depth:
        return all(_is_plain(part, depth - 1) for part in value)
    return type(value) in _PLAIN_TYPES


def _dump(value: Any) -> bytes:
    try:
        return marshal.dumps(value)
    except ValueError:
        return marshal.dumps(_plain(value))


class Saved(NamedTuple):
    """A test's last row. It has no reports if the test did not finish."""

    place: Any = None  # The node id and the location, unless the test was forked.
    reports: Any = ()
    warnings: Any = ()
    stop: str = ""  # Why pytest was asked to run no more tests.
    text: str = ""  # What is to be shown even if the test passed.
    junit: Any = None
    changes: Any = None  # See carrying.py.


def _take_request_to_stop(session: pytest.Session) -> str:
    reason = str(session.shouldfail or session.shouldstop or "")
    if reason:  # From pytest 8 on these are properties, which refuse to be cleared.
        for name in "shouldfail", "shouldstop":
            setattr(session, "_" + name if hasattr(session, "_" + name) else name, False)
    return reason


class _EarlyTaker:
    """From pytest 8 on, a request to stop tears down the fixtures that later tests still need."""

    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self.reason = ""

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self) -> None:
        self.reason = _take_request_to_stop(self._session) or self.reason


class SavedReports:
    """A file that all processes of a program append to. A server reads it only after the last
    fork, so its heap stays as it is."""

    def __init__(self, config: Any, terminal: Terminal, path: str, is_server: bool) -> None:
        self.carrier: Any = None
        self.own_keys: set[bytes] = set()
        self._config = config
        self._terminal = terminal
        self._path = path
        self._is_server = is_server
        self._junit = JunitExtras.of(config)
        self._early: _EarlyTaker | None = None
        # Text is enough for pytest's own plugins.
        hooks = (getattr(config.hook, name) for name in plugins.READERS_OF_REPORTS)
        self._has_readers = any(map(plugins.foreign_hooks, hooks))

    def expect_several_tests(self, session: pytest.Session) -> None:
        self._has_readers = False  # This process keeps the reports themselves.
        self._early = _EarlyTaker(session)
        self._config.pluginmanager.register(self._early)

    def _take_stop(self, session: pytest.Session) -> str:
        reason = _take_request_to_stop(session)
        if self._early:
            reason, self._early.reason = reason or self._early.reason, ""
        return reason

    def _place_of(self, item: pytest.Item) -> Any:
        return None if self._is_server else (item.nodeid, item.location)

    def begin(self, key: bytes, item: pytest.Item) -> None:
        self._terminal.mark_warnings()
        self._append((key, self._place_of(item)))

    def end(self, key: bytes, item: pytest.Item, reports: list[bytes]) -> None:
        self.own_keys.add(key)
        self._append((
            key,
            self._place_of(item),
            reports,
            self._terminal.new_warnings(),
            self._take_stop(item.session),
            self._terminal.take_kept_text(),
            self._junit and self._junit.take(),
            self.carrier and self.carrier.take(key),
        ))

    def freeze(self, report: pytest.TestReport, item: pytest.Item) -> bytes:
        """Call this before the plugins get the report, since they will get it again."""
        data = self._serialise(report)
        if self._has_readers:
            fields = vars(report).items()
            objects = {n: v for n, v in fields if n not in _OWN_FIELDS and not _is_plain(v)}
            if objects:
                data[_ATTACHMENTS] = lazy_import("pytest.attachments").pack(objects, item)
        return _dump(data)

    def _serialise(self, report: pytest.TestReport) -> Any:
        is_usual = type(report) is pytest.TestReport and report.longrepr is None
        if not is_usual or not self._is_server:
            hook = self._config.hook
            return hook.pytest_report_to_serializable(config=self._config, report=report)
        # Most reports are passes. The server already has these fields, so leave their pages alone.
        fields = dict(vars(report))
        del fields["location"], fields["keywords"]
        return fields

    def _thaw(self, frozen: bytes, item: Any) -> Any:
        data = marshal.loads(frozen)
        packed = data.pop(_ATTACHMENTS, None)
        report = self._deserialise(data, item)
        if packed:
            lazy_import("pytest.attachments").unpack(packed, report, item)
        return report

    def _deserialise(self, data: dict[str, Any], item: Any) -> Any:
        if item:
            data["nodeid"] = item.nodeid  # It may differ between processes.
        if "keywords" in data:
            hook = self._config.hook
            return hook.pytest_report_from_serializable(config=self._config, data=data)
        keywords = dict.fromkeys(item.keywords, 1)
        return pytest.TestReport(location=item.location, keywords=keywords, **data)

    def _append(self, row: Any) -> None:
        data = _dump(row)
        try:
            fd = _open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            _write(fd, len(data).to_bytes(_LENGTH_BYTES, "little") + data)
            _close(fd)
        except OSError:  # The verdict does not depend on it.
            pass

    def read(self) -> dict[bytes, Saved]:
        saved: dict[bytes, Saved] = {}
        if not os.path.exists(self._path):
            return saved
        with open(self._path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            while 0 < (length := int.from_bytes(file.read(_LENGTH_BYTES), "little")) < size:
                try:
                    key, *rest = marshal.loads(file.read(length))
                except (EOFError, TypeError, ValueError):  # Cut short by a full disk.
                    break
                saved[key] = Saved(*rest)
        return saved

    def discard(self) -> None:
        """Tells harness that no further process has to report."""
        os.unlink(self._path)

    def replay(self, saved: Saved, item: Any) -> None:
        """Hands the plugins a test's reports. `item` is None if it was not collected here."""
        if not item and not saved.place:
            return
        hook = item.ihook if item else self._config.hook
        nodeid, location = (item.nodeid, item.location) if item else saved.place
        reports = [self._thaw(each, item) for each in saved.reports]
        if not reports:
            message = "the test did not finish; see harness's report"
            reports = [pytest.TestReport(nodeid, location, {}, "failed", message, "call")]
        if self._junit and saved.junit:
            self._junit.add(nodeid, *saved.junit)
        hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
        for report in reports:
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
        self._terminal.add_warnings(saved.warnings)
