"""Tells a suite which worker it runs on, in the words of pytest-xdist.

A server starts as one worker, but its forks may be any. That is only wrong if the suite has read
the worker by then, so such reads are watched for."""

from __future__ import annotations

import contextlib
import os
import re
import resource
import sys
import types
from typing import Any, Iterable

import pytest

from ..lazy import lazy_import
from ..origins import is_installed
from . import environment, notes, plugins

_WORKER_VARIABLES = "HARNESS_WORKER", "PYTEST_XDIST_WORKER"
_IDENTITY_KEYS = {"workerid", "workercount", "testrunuid"}
_CONTROLLER_HOOKS = (
    "pytest_testnodedown", "pytest_testnodeready", "pytest_xdist_node_collection_finished"
)

_NO_CONTROLLER = (
    "{} of {} was not called, since harness has no controller as pytest-xdist has; check the "
    "tests' results in pytest_sessionfinish instead of sending them through config.workeroutput"
)


class _WorkerInput:
    """config.workerinput outside the tests. There harness's pytest is also xdist's controller, so
    code that only asks whether it is in a worker is told no, and goes on to do its work or to write
    its report. Code that wants the worker's name gets it."""

    def __init__(self, identity: Identity) -> None:
        self._identity = identity

    def __get__(self, config: object, owner: object) -> dict[str, Any]:
        caller = sys._getframe(1)
        module, code = caller.f_globals.get("__name__", ""), caller.f_code
        texts = {each for each in code.co_consts if type(each) is str}
        only_asks = not _IDENTITY_KEYS & texts and "workerinput" in texts
        is_plugin = plugins.is_well_known(module) and not module.startswith("xdist.")
        if config is not self._identity.config or only_asks or is_plugin:
            raise AttributeError("workerinput")
        if "workerid" in texts or not _IDENTITY_KEYS & texts:
            self._identity.note_read("config.workerinput")
        return self._identity.worker_input()


def _child_faults() -> int:
    """This grows with each child process that has ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt


def _own_sources(more_paths: Iterable[str] = ()) -> dict[str, str]:
    paths = dict.fromkeys(more_paths)
    for name, module in list(sys.modules.items()):
        kind = type(module)  # A lazy module of another type would be loaded by a look at it.
        path = vars(module).get("__file__") if kind is type(sys) else None
        is_own = path and not is_installed(path) and not plugins.is_well_known(name)
        if is_own and name != "__main__" and str(path).endswith(".py"):
            paths[str(path)] = None
    sources = {}
    for path in paths:
        with contextlib.suppress(OSError), open(path, encoding="latin-1") as file:
            sources[path] = file.read()
    return sources


def _variable_in_own_source() -> str | None:
    pattern = re.compile("(" + "|".join(_WORKER_VARIABLES) + r")\b", re.IGNORECASE)
    found = next(filter(None, map(pattern.search, _own_sources().values())), None)
    return found[0].upper() if found else None


class Identity:
    def __init__(self, run_id: str) -> None:
        self.config: Any = None  # None while the suite is not to see pytest-xdist's identity.
        self.asks_for_xdist = False
        self._is_made_up = False  # Plain pytest would give the suite no such identity.
        self._is_copied = False  # The whole environment is.
        self._child_faults = _child_faults()
        self._what_was_read: str | None = None
        self._run_id = run_id
        self._worker = int(os.environ["HARNESS_WORKER"])
        self._count = int(os.environ["HARNESS_WORKERS"])
        self._inputs: dict[int, dict[str, Any]] = {}
        self._unwatch = environment.watch(_WORKER_VARIABLES, self._note_variable, self._note_copy)

    def _note_variable(self, name: str, reader: str) -> None:
        if reader == "pytest_benchmark.session" and not self.asks_for_xdist:
            raise KeyError(name)  # It would turn itself off.
        if not plugins.is_well_known(reader):
            self.note_read(name)

    def _note_copy(self, reader: str | None) -> None:
        self._is_copied |= not plugins.is_well_known(reader)

    def note_read(self, what: str) -> None:
        self._what_was_read = self._what_was_read or what

    def why_own_start(self) -> str | None:
        """What the suite has read that makes this start wrong for the other workers."""
        return self._what_was_read if self._count > 1 else None

    def start(self, config: Any, is_one_process: bool) -> None:
        """Call this before the first conftest.py is read."""
        self.asks_for_xdist = bool(getattr(config.known_args_namespace, "numprocesses", None))
        if self.asks_for_xdist or (self._count > 1 and not is_one_process):
            self.config = config
            self._is_made_up = not self.asks_for_xdist
            setattr(pytest.Config, "workerinput", _WorkerInput(self))
            config.workeroutput = {}
            os.environ["PYTEST_XDIST_WORKER"] = f"gw{self._worker}"
            os.environ["PYTEST_XDIST_WORKER_COUNT"] = str(self._count)
            os.environ["PYTEST_XDIST_TESTRUNUID"] = self._run_id

    def worker_input(self, worker: int | None = None) -> dict[str, Any]:
        worker = self._worker if worker is None else worker
        if worker not in self._inputs:
            self._inputs[worker] = {
                "workerid": f"gw{worker}",
                "workercount": self._count,
                "testrunuid": self._run_id,
                "mainargv": sys.argv,
            }
        return self._inputs[worker]

    def configure_workers(self, is_server: bool) -> None:
        """Lets the suite's hooks add to workerinput, as they would in xdist's controller."""
        caller = self.config and getattr(self.config.hook, "pytest_configure_node", None)
        hooks = plugins.foreign_hooks(caller) if caller else []
        for worker in range(self._count) if is_server else [self._worker]:
            for hook in reversed(hooks):
                given = self.worker_input(worker)
                gateway = types.SimpleNamespace(id=given["workerid"])
                node = types.SimpleNamespace(config=self.config, workerinput=given, gateway=gateway)
                # A real node has more, and without xdist's workers the hook would not run at all.
                with contextlib.suppress(AttributeError):
                    hook.function(*[node][: len(hook.argnames)])

    def stop_watching(self) -> None:
        self._unwatch()
        # A read from a copy or in a child cannot be seen, so naming the variable has to count.
        if self._count > 1 and (self._is_copied or _child_faults() != self._child_faults):
            self._what_was_read = self._what_was_read or _variable_in_own_source()

    def note_differences(self, config: Any, skipped: list[Any], test_files: set[str]) -> None:
        """Says where the suite may have been misled by the identity."""
        for name in _CONTROLLER_HOOKS if self.asks_for_xdist or self._is_made_up else ():
            caller = getattr(config.hook, name, None)
            for hook in plugins.foreign_hooks(caller) if caller else ():
                path = getattr(hook.function, "__globals__", {}).get("__file__", "")
                if not is_installed(path):
                    notes.add(_NO_CONTROLLER.format(name, os.path.relpath(path, config.rootpath)))
                elif self.asks_for_xdist:
                    notes.add(_NO_CONTROLLER.format(name, hook.function.__module__))
        if self._is_made_up and skipped:
            sources = _own_sources(test_files)
            lazy_import("pytest.xdist_skips").note(skipped, sources, test_files, config.rootpath)

    def adopt(self) -> None:
        """From here on this process is a worker to all that ask."""
        if self.config:
            worker = int(os.environ.get("HARNESS_WORKER", self._worker))
            if worker != self._worker:
                self._worker = worker
                os.environ["PYTEST_XDIST_WORKER"] = f"gw{worker}"
            self.config.workerinput = self.worker_input()

    def resign(self) -> None:
        """The session ends as in xdist's controller, unless its start depended on the worker."""
        if self.config:
            vars(self.config).pop("workerinput", None)
            if not self._what_was_read:
                self.config = None
                os.environ.pop("PYTEST_XDIST_WORKER", None)
                os.environ.pop("PYTEST_XDIST_WORKER_COUNT", None)


def group_of(item: pytest.Item, distribution: str) -> str | None:
    """The name of the tests that pytest-xdist would keep on one worker with this one."""
    place: str = item.nodeid
    if distribution == "loadfile":
        return place.partition("::")[0]
    if distribution == "loadscope":
        return place.partition("[")[0].rpartition("::")[0]
    marks = item.iter_markers("xdist_group")
    names = {str(m.args[0] if m.args else m.kwargs.get("name", "default")) for m in marks}
    return "_".join(sorted(names)) if names else None
