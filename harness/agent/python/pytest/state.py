"""Runs a job that notes what its tests leave changed. agent/state/state.h has the kinds of job."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Generator

import pytest

from .. import bridge, forking
from ..state import Watch
from .running import Runner

Wrapper = Generator[None, Any, None]


class Noting:
    def __init__(self, job: bridge.Job, session: pytest.Session, runner: Runner) -> None:
        forking.trace_termination()  # Done now, so that its handler does not count as a change.
        self._job, self._session, self._runner = job, session, runner
        self._watch = Watch(job, str(session.config.rootpath))
        self._last: Any = None  # The item whose set-up is to stay as that item would find it.
        self._imports = contextlib.ExitStack()
        session.config.pluginmanager.register(self)

    def _is_shared_with_last(self, fixturedef: Any, request: Any) -> bool:
        return (fixturedef.argname in getattr(self._last, "fixturenames", ())
                and request.node in self._last.listchain())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Wrapper:
        if fixturedef.scope == "function" or not self._last:
            yield
            return
        is_shared = self._is_shared_with_last(fixturedef, request)
        with self._watch.accepting_changes() if is_shared else contextlib.nullcontext():
            outcome = yield
        if not outcome.excinfo:
            code = getattr(fixturedef.func, "__code__", None)
            self._watch.add_fixture(fixturedef.argname, outcome.get_result(), code)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        self._job.show_hidden_files()  # A tear-down must find all that it is to remove.
        yield

    def _report(self) -> None:
        self._last = None
        self._imports.close()
        self._watch.report(with_lines=not self._job.is_survey)

    def _survey(self, position: int) -> None:
        """Wider fixtures stay set up until the report, as they would for a neighbouring test."""
        self._last = item = self._runner.item_at(self._job, position)
        setup_state: Any = self._session._setupstate
        tear_down = setup_state.teardown_exact
        setup_state.teardown_exact = lambda nextitem: tear_down(nextitem or item.parent)
        self._runner.run(self._job, None, only=position)
        self._report()
        del setup_state.teardown_exact
        with contextlib.suppress(Exception):
            tear_down(None)

    def _survey_in_fork(self, position: int) -> None:
        child = forking.fork()
        if child:
            os.waitpid(child, 0)
            self._job.take_over()
            return
        try:
            self._job.take_over()
            self._survey(position)
            forking.run_exit_handlers()
        finally:
            os._exit(0)

    def run(self) -> None:
        job = self._job
        job.begin_noting()
        self._imports.enter_context(self._watch.following_imports())
        if not job.is_survey:
            self._last = self._runner.item_at(job, len(job.keys) - 1)
            self._runner.run(job, None, before_last=self._report)
        elif len(job.keys) == 1:
            self._survey(0)
        else:
            for position in range(len(job.keys)):
                self._survey_in_fork(position)
        self._imports.close()
