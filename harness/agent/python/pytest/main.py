"""Runs pytest with a plugin that replaces its loop over the tests with harness's jobs.

One process of a run is its reporter. It is given the reports of all tests, and writes the files
and summaries of the session. That is the first server, or the process of `--isolate none`, or else
a process that harness starts for it after the last test."""

from __future__ import annotations

import glob
import os
import sys
import traceback
from pathlib import Path
from typing import Any, Generator

import pytest

from .. import bridge
from ..lazy import lazy_import
from . import coverage, ending, notes, options, sections, session_files
from .ahead import Ahead
from .exclusions import Exclusions
from .folders import Folders
from .identity import Identity
from .listing import Listing
from .request import Request
from .running import Runner
from .saved_reports import Saved, SavedReports
from .shared_fixtures import SharedFixtures
from .terminal import Terminal
from .warm_up import warm_up

OLDEST_PYTEST = 7

ONE_START_FOR_ALL = (
    'the suite reads {} when it starts, but "shared_fixtures" allows only one start, so all '
    "workers have the value of the first; read it in a fixture instead"
)
FAILED_AT_END = "a plugin or a hook such as pytest_sessionfinish ended the session with status {}"
FAILURES_STAND = "a hook set pytest's exit status to 0; harness ignores that, since tests failed"

Wrapper = Generator[None, Any, None]


class Loop:
    def __init__(self, request: Request) -> None:
        self._request = request
        notes.send_to(request.one("notes"))
        self._agent = bridge.Agent(request.one("agent"), "pytest")
        uses = self._agent.follow_uses(request.one("root"), request.one("folder"))
        self._job = None if self._agent.is_serving else self._agent.next_job()
        self._is_debugging = request.is_debugging
        self._is_extra_server = bool(request.all("extra"))
        self._only_reports = bool(request.all("report"))
        self._listing = Listing(request)
        # One that replaces a dead server must keep that one's files and its order of cases.
        is_later_server = (
            self._is_extra_server or self._only_reports or self._listing.was_recorded()
        )
        self._is_first = self._job.is_listing if self._job else not is_later_server
        self._terminal = Terminal(self._is_debugging)
        self._measurement = coverage.Measurement()
        self._exit_handlers = ending.ExitHandlers()
        self._identity = Identity(request.one("run"))
        self._folders = Folders(request.one("folder"))
        self._ahead = Ahead(self._agent, self._folders)
        self._runner = Runner(self._listing, self._ahead, self._terminal)
        self.plugins = [self, Exclusions(request), self._terminal, self._listing, self._runner]
        self.plugins.append(self._runner.latecomers)
        if uses:
            self.plugins.append(lazy_import("pytest.collected_modules").CollectedModules(uses))
        self._finished_session: pytest.Session | None = None
        self._known_failures = 0  # Those that harness has been told of.
        self._is_reporter = False
        self._end_writes: Any = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        given = early_config.known_args_namespace
        self._identity.start(early_config, self._is_one_process())
        options.override(given, self._is_debugging)
        if not self._is_debugging:
            self._runner.streams.take_over(given)
        self._measurement.join(given, self._request.one("root"), self._is_first)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        self._listing.note_options(config)
        options.note_ignored(config.option, self._is_one_process())
        options.note_hidden_selection()
        options.override(config.option, self._is_debugging)
        if not self._is_first:
            session_files.keep_what_is_there(config.option)
        # Wherever xdist is installed it would start a thread to hear from xdist's workers.
        if rerunfailures := sys.modules.get("pytest_rerunfailures"):
            setattr(rerunfailures, "HAS_PYTEST_HANDLECRASHITEM", False)
            setattr(rerunfailures, "works_with_current_xdist", lambda: True)  # It reports reruns.
        if self._request.all("only"):
            config.args = self._request.all("only")
        elif self._request.all("testpaths") and Path.cwd() != config.rootpath:
            root = glob.escape(str(config.rootpath))
            patterns = [os.path.join(root, pattern) for pattern in config.getini("testpaths")]
            found = [path for text in patterns for path in sorted(glob.glob(text, recursive=True))]
            config.args = found or config.args
        yield

    def _is_one_process(self) -> bool:
        return bool(self._request.all("summary")) and not self._is_debugging

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        config = session.config
        if config.option.collectonly:
            raise pytest.UsageError("--collect-only runs no test; use `harness list`")
        self._identity.stop_watching()
        self._exit_handlers.stop_watching()
        self._identity.configure_workers(is_server=not self._job)
        self._listing.finish(session, self._is_first)
        if self._is_first and not self._is_one_process():
            options.note_ignored_order(session.items)
            self._listing.steps.note_partial_reports()
        self._folders.take_over(config, self._is_first)
        self._runner.leftovers.prepare(config)
        session_files.share_log_files()
        session_files.stop_stepwise_at_first_failure(session)
        if self._listing.steps:
            config.pluginmanager.register(self._ahead)
        self._runner.streams.restore()
        if streams := self._runner.streams.captured:
            sections.add_if_wanted(config, streams)
        saved = SavedReports(config, self._terminal, self._request.one("reports"), not self._job)
        if self._job:
            self._do_unforked(self._job, session, saved)
        elif self._only_reports:
            self._identity.resign()
            self._carry_changes(session, saved)
            self._report(session, saved, saved.read())
        else:
            self._serve(session, saved)
        self._finished_session = session
        return True

    def _carry_changes(self, session: pytest.Session, saved: SavedReports, code: Any = ()) -> None:
        folder = self._request.one("folder")
        code = [*code, *self._exit_handlers.found]
        saved.carrier = ending.new_carrier(session, self._listing, folder, code)

    def _watch_end_writes(self, session: pytest.Session) -> None:
        if code := ending.last_code(session.config):
            folder, root = self._request.one("folder"), self._listing.ids_root
            writes = lazy_import("pytest.end_writes").EndWrites
            self._end_writes = writes(code, folder, root, self._is_reporter)

    def note_end_writes(self) -> None:
        if self._end_writes:
            self._end_writes.finish()

    def _report(
        self, session: pytest.Session, saved: SavedReports, rows: dict[bytes, Saved]
    ) -> None:
        self._is_reporter = True
        self._watch_end_writes(session)
        ending.skip_repeated_writes(session.config)
        was_stopped = ending.catch_up(session, self._listing, saved, rows)
        self._known_failures = session.testsfailed
        if was_stopped and not session.testsfailed:
            session.testsfailed += 1
        self._folders.finish(bool(session.testsfailed))
        skipped = self._terminal.skipped_reports()
        files = {test.path for test in self._listing.tests.values()}
        self._identity.note_differences(session.config, skipped, files)

    def _leave_report_to_another(self, session: pytest.Session) -> None:
        self._known_failures = session.testsfailed
        self._watch_end_writes(session)
        self._terminal.say_nothing()
        self._measurement.finish_without_report(session.config)
        ending.forget_snapshots(session.config)
        if not self._is_first:
            session_files.leave_to_reporter(session.config)

    def exit_status(self, status: int) -> int:
        """harness has the tests' failures. Only one that a plugin adds fails the suite."""
        session = self._finished_session
        if not session:
            return status
        if not self._is_reporter and (not self._job or self._job.is_listing):
            return 0  # Its hooks have seen no test.
        if status == pytest.ExitCode.OK and self._is_reporter and self._known_failures:
            notes.add(FAILURES_STAND)
        is_known = status == pytest.ExitCode.TESTS_FAILED and (
            0 < self._known_failures == session.testsfailed
        )
        if is_known or status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            return 0
        if self._job and self._is_reporter and len(self._job.keys) == 1:
            # An exit status would count against the only test.
            self._job.record(bridge.RECORD_ERROR, text="ran, and " + FAILED_AT_END.format(status))
            return 0
        print(FAILED_AT_END.format(status))
        return status if status % 256 else 1

    def _do(self, job: bridge.Job, session: pytest.Session, saved: SavedReports) -> None:
        if job.is_listing:
            self._listing.record(job)
        elif job.notes_state:
            lazy_import("pytest.state").Noting(job, session, self._runner).run()
        else:
            self._runner.run(job, saved)

    def _do_unforked(self, job: bridge.Job, session: pytest.Session, saved: SavedReports) -> None:
        is_reporter = self._is_one_process() and not job.is_listing
        self._identity.adopt()
        if is_reporter:  # If this process dies, harness must not show an earlier one's.
            Path(self._request.one("summary")).unlink(missing_ok=True)
        if len(job.keys) * job.rounds == 1 and not is_reporter:
            self._carry_changes(session, saved)
        if is_reporter:
            saved.expect_several_tests(session)
        self._terminal.begin_tests(session.config, is_server=False)
        self._do(job, session, saved)
        self._terminal.end_tests()
        self._identity.resign()
        if self._is_debugging:
            self._known_failures = session.testsfailed
            ending.forget_snapshots(session.config, [])
        elif is_reporter:
            _send_output_to(self._request.one("summary"))
            self._report(session, saved, saved.read())
        else:
            self._leave_report_to_another(session)

    def _serve(self, session: pytest.Session, saved: SavedReports) -> None:
        shared = SharedFixtures(session, self._request.all("shared"), self._listing)
        warm_up(session)
        has_shared = shared.are_wanted() and self._agent.can_fork()
        if has_shared:
            if read := self._identity.why_own_start():
                notes.add(ONE_START_FOR_ALL.format(read))
            self._identity.adopt()
            shared.set_up()
        self._carry_changes(session, saved, shared.finalizers())
        if not has_shared:
            self._fork_jobs(session, saved)
        elif not self._agent.leave_serving_to_copy():
            shared.leave_to_parent()
            self._fork_jobs(session, saved)
            os._exit(0)
        self._terminal.end_tests()
        if self._is_extra_server:
            self._identity.adopt()  # Plugins write no report in a worker.
        else:
            self._identity.resign()
        rows = {} if self._is_extra_server else saved.read()
        if any(not row.place for row in rows.values()):
            self._report(session, saved, rows)
            saved.discard()
        else:
            self._leave_report_to_another(session)
        if has_shared:
            shared.tear_down()

    def _fork_jobs(self, session: pytest.Session, saved: SavedReports) -> None:
        forked_coverage = coverage.ForkedCoverage(session.config)

        def adopt() -> None:
            forked_coverage.adopt()
            self._identity.adopt()
            self._folders.adopt()

        self._terminal.begin_tests(session.config, is_server=True)
        self._runner.latecomers.watch(session)
        job = self._agent.next_job(knows_worker=bool(self._identity.why_own_start()))
        if not job:
            self._runner.latecomers.stop_watching()
            return
        try:
            adopt()
            if not self._runner.share_steps(job, saved, adopt):
                job.exit(forked_coverage.save, _tear_down_kept_step(session, self._runner))
            self._do(job, session, saved)
            job.exit(None if job.is_listing else forked_coverage.save)
        except BaseException:  # A child must never go on to end the server's session.
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(pytest.ExitCode.INTERNAL_ERROR)


def _tear_down_kept_step(session: pytest.Session, runner: Runner) -> int:
    """Returns the exit status. The earlier steps are with the processes that keep them."""
    try:
        try:
            session._setupstate.teardown_exact(None)
        finally:
            runner.latecomers.finish(has_failed=False)
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _send_output_to(path: str) -> None:
    """What follows the last test must not count as that test's output."""
    with open(path, "wb") as file:
        for stream in 1, 2:
            os.dup2(file.fileno(), stream)


def main(words: list[str]) -> int | str:
    if getattr(pytest, "version_tuple", (0,))[0] < OLDEST_PYTEST:
        return f"{sys.executable} has pytest {pytest.__version__}; harness needs 7 or later"
    request = Request(words)
    for users_seed in request.all("seeded"):  # harness's own seed is not for the tests' children.
        os.environ["PYTHONHASHSEED"] = users_seed
        if users_seed == "unset":
            del os.environ["PYTHONHASHSEED"]
    loop = Loop(request)
    uses_testpaths = request.all("testpaths") and os.getcwd() == request.one("root")
    arguments = ([] if uses_testpaths else request.all("input")) + request.arguments
    # As under `python -m pytest`.
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *arguments]
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, os.getcwd())
    coverage.start_if_asked()
    status = int(pytest.main(arguments, loop.plugins))
    loop.note_end_writes()
    return loop.exit_status(status)
