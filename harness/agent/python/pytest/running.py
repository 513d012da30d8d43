"""Runs a job's tests through pytest's own protocol, and turns its reports into records."""

from __future__ import annotations

import contextlib
import io
import os
import traceback
from typing import Any, Callable

import _pytest._io
import pytest

from .. import bridge, forking
from .ahead import Ahead
from .latecomers import Latecomers
from .leftovers import Leftovers
from .listing import Listing, path_from, skip_reason
from .saved_reports import SavedReports
from .sections import is_copy_of_output
from .streams import Streams
from .terminal import Terminal

_STDOUT = 1
_NOT_CALLED = "pytest did not call it"  # It ends in RESULT_NOT_CALLED of model/result.h.
_write = os.write  # A test may patch it.


def _show(text: str) -> None:
    with contextlib.suppress(OSError):  # A test may close the descriptor.
        _write(_STDOUT, bridge.encode(text + "\n"))


def _whole_text(report: pytest.TestReport) -> str:
    """Unlike longreprtext, this keeps the indentation of the first line."""
    text = io.StringIO()
    writer = _pytest._io.TerminalWriter(text)
    writer.hasmarkup = False
    report.toterminal(writer)
    return text.getvalue().strip("\n")


class Runner:
    def __init__(self, listing: Listing, ahead: Ahead, terminal: Terminal) -> None:
        self.leftovers = Leftovers()
        self.latecomers = Latecomers()
        self.streams = Streams()
        self._terminal = terminal
        self._listing = listing
        self._ahead = ahead
        self._job: bridge.Job | None = None
        self._position = 0
        self._item: Any = None
        self._saved: SavedReports | None = None
        self._reports: dict[int, tuple[pytest.TestReport, bytes]] = {}  # By id, as saved.
        self._failed_subtests: list[pytest.TestReport] = []  # A rerun may yet clear them.
        self._has_failed_subtest = False
        self._is_alone = False
        self._outcome: int | None = None

    def share_steps(self, job: bridge.Job, saved: SavedReports, adopt: Callable[[], None]) -> bool:
        """Does the steps that other tests may share, and calls `adopt` in each new fork. Returns
        False in a process that has kept a step, once its tests are done."""
        while len(job.keys) == 1 and (test := self._listing.tests.get(job.keys[0])):
            steps = self._listing.steps.of(test.item)
            if not self._ahead.can_do_next(job, steps):
                break
            job.record(bridge.RECORD_BEGIN)
            saved.begin(job.keys[0], test.item)
            forking.trace_termination()
            after = self._ahead.do_next(job, test.item, steps)
            if after is bridge.AfterStep.KEEPER:
                return False
            if after is bridge.AfterStep.NEW_JOB_OF_KEEPER:
                self.latecomers.leave_to_keeper()
            if after is not bridge.AfterStep.SAME_JOB:
                adopt()
        return True

    def item_at(self, job: bridge.Job, position: int) -> Any:
        test = self._listing.tests.get(job.keys[position])
        return test and test.item

    def run(self, job: bridge.Job, saved: SavedReports | None, only: int | None = None,
            before_last: Callable[[], None] | None = None) -> None:
        """Runs the job's tests, or only the one at that position."""
        forking.trace_termination()
        self._job, self._saved = job, saved
        positions = [*range(len(job.keys))] * job.rounds if only is None else [only]
        tests = [self._listing.tests.get(job.keys[position]) for position in positions]
        items = [test.item for test in reversed(tests) if test and test.item]
        self._is_alone = len(tests) == len(items) == 1
        if self._is_alone:
            self._ahead.hand_over(items[0], self._listing.steps.of(items[0]))
        for turn, test in enumerate(tests):
            if before_last and turn == len(tests) - 1:
                before_last()
            self._position = positions[turn]
            key = job.keys[self._position]
            self._record(bridge.RECORD_BEGIN)
            job.note_test_in(test.path if test else "")
            if not test:
                self._report_missing(key)
            elif not test.item:
                self._record(bridge.RECORD_MESSAGE, text=test.skip_reason)
                self._record(bridge.RECORD_END, bridge.SKIPPED)
            else:
                if saved:
                    saved.begin(key, test.item)
                may_go_on = self._run_item(items.pop(), items[-1] if items else None)
                if saved:
                    saved.end(key, test.item, [data for _, data in self._reports.values()])
                if not may_go_on:
                    break
        self._job = None

    def _record(self, kind: int, value: int = 0, text: str = "") -> None:
        assert self._job
        self._job.record(kind, self._position, value, text)

    def _report_missing(self, key: bytes) -> None:
        causes = self._listing.errors_of(key) or [
            "its id may differ from one process to the next, or depend on another test file"
        ]
        text = "pytest did not collect this test again: " + "\n".join(causes)
        self._record(bridge.RECORD_FAILURE, text=text)
        self._record(bridge.RECORD_END, bridge.FAILED)

    def _run_item(self, item: Any, following: Any) -> bool:
        """Returns whether the process can go on to another test."""
        assert self._job
        self._item, self._reports, self._outcome = item, {}, None
        # Running a doctest empties its globals, and it may have to run again.
        doctest: Any = getattr(item, "dtest", None)
        doctest_globals = dict(doctest.globs) if doctest else None
        item._report_sections.clear()
        may_go_on = True
        self._has_failed_subtest = False
        failures_before = item.session.testsfailed
        try:
            nextitem = item.parent if following is item else following
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=nextitem)
            self._ahead.finish(item)
            self._job.end_if_copy()
            self._conclude(item.session.testsfailed > failures_before)
        except BaseException as stop:  # pytest.exit, KeyboardInterrupt or a broken hook.
            self._job.end_if_copy()
            self._report_stop(stop)
            may_go_on = False
        if not following or not may_go_on:
            self._finish_latecomers()
        self._job.end_if_copy()
        self._job.note_functions()  # An exit handler may yet end the process.
        if doctest:
            doctest.globs.update(doctest_globals)
        if self._outcome is None:
            self._record(bridge.RECORD_MESSAGE, text=_NOT_CALLED)
        self._record(bridge.RECORD_END, bridge.SKIPPED if self._outcome is None else self._outcome)
        return may_go_on

    def _conclude(self, has_counted_failure: bool) -> None:
        self._settle_subtests()
        if has_counted_failure and self._outcome != bridge.FAILED:
            self._fail("pytest counted a failure of this test that no report of its last try shows")
        if self._is_alone and (error := self.leftovers.error(self._item.config)):
            self._fail_afterwards(error, None)

    def _finish_latecomers(self) -> None:
        try:
            self.latecomers.finish(self._outcome == bridge.FAILED)
        except BaseException as error:
            if not isinstance(error, pytest.exit.Exception) or error.returncode:
                self._fail_afterwards(error, error.__traceback__)

    def _fail_afterwards(self, error: BaseException, trace: Any) -> None:
        self._fail(f"after the test: {type(error).__name__}: {error}")
        _show("".join(traceback.format_exception(type(error), error, trace)))

    def _fail(self, message: str) -> None:
        self._outcome = bridge.FAILED
        self._record(bridge.RECORD_FAILURE, text=message)

    def _settle_subtests(self) -> None:
        while self._failed_subtests:
            self._record_failure(self._failed_subtests.pop(0))

    def _report_stop(self, stop: BaseException) -> None:
        self._settle_subtests()
        self._fail(f"it stopped pytest with {stop!r}")
        _show(traceback.format_exc())
        self._reports = {}
        with contextlib.suppress(BaseException):  # The test has failed already.
            self._item.session._setupstate.teardown_exact(None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._job:
            return
        is_subtest = hasattr(report, "context")
        if not is_subtest:
            self.streams.restore()
        self._has_failed_subtest |= is_subtest and report.failed
        if self._has_failed_subtest:
            self._terminal.catch_up(report)
        frozen = self._saved.freeze(report, self._item) if self._saved else b""
        self._reports[id(report)] = report, frozen
        if report.outcome == "rerun":  # type: ignore[comparison-overlap]
            while self._failed_subtests:
                del self._reports[id(self._failed_subtests.pop())]
        elif report.failed and not hasattr(report, "wasxfail"):
            self._report_failure(report, is_subtest)
        elif is_subtest or self._outcome == bridge.FAILED:
            pass
        elif not report.passed and hasattr(report, "wasxfail"):
            self._outcome = bridge.XFAILED
            self._record(bridge.RECORD_MESSAGE, text=report.wasxfail.replace("reason: ", "", 1))
        elif report.skipped:
            self._outcome = bridge.SKIPPED
            self._record(bridge.RECORD_MESSAGE, text=skip_reason(report))
        elif report.passed and report.when == "call":
            self._outcome = bridge.PASSED

    def _report_failure(self, report: pytest.TestReport, is_subtest: bool) -> None:
        assert self._job
        self._job.end_if_copy()
        if is_subtest:
            self._failed_subtests.append(report)
        else:
            self._settle_subtests()
            self._record_failure(report)
        if self._terminal.is_pytests_own:
            return
        if getattr(report.longrepr, "reprcrash", None):
            _show(_whole_text(report))
        for title, text in report.sections:
            if not is_copy_of_output(title, self._item.config):
                _show(f"--- {title}\n{text}")

    def _record_failure(self, report: pytest.TestReport) -> None:
        crash = getattr(report.longrepr, "reprcrash", None)
        location = self._failure_location(crash)
        phase = "" if report.when == "call" else f"error in {report.when}: "
        message = crash.message if crash else report.longreprtext
        self._record(bridge.RECORD_LOCATION, text=location)
        self._fail(f"{location}: {phase}{message}")

    def _failure_location(self, crash: Any) -> str:
        """Returns where the error was raised if that is in the project, or else the test's line."""
        path = path_from(self._listing.ids_root, str(crash.path)) if crash else "/"
        is_foreign = os.path.isabs(path) or "-packages/" in path or path.startswith("<")
        if crash and (not is_foreign or str(crash.path) == str(self._item.path)):
            return f"{path}:{crash.lineno}"
        return self._listing.location_of(self._item)
