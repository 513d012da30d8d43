"""The agent library as Python sees it: the fork server, jobs and their records.

    agent = Agent(path, "fork-point")
    ...import and prepare...
    job = agent.next_job()

Once an Agent exists, the constants that bridge.c lists are attributes of this module, without the
prefix WIRE_. For example, RECORD_END is bridge.RECORD_END and WIRE_PASSED is bridge.PASSED.
"""

from __future__ import annotations

import contextlib
import ctypes
import enum
import os
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Callable, NoReturn

from . import forking
from .event_loops import IdleLoops
from .lazy import lazy_import

_FUNCTIONS = (
    "attach agent_variable is_serving can_fork next_job job_flags job_rounds job_key job_argument "
    "record begin_noting end_noting exit may_share_step begin_step judge_step serve_step "
    "is_traced take_job note_state note_limit puts_back show_hidden_files find_changed"
).split()
_constants: dict[str, int] = {}

# A test may patch these.
_getpid = os.getpid
_exit = os._exit

if TYPE_CHECKING:  # The constants do not exist until the library is loaded.
    def __getattr__(name: str) -> int: ...


def encode(text: str) -> bytes:
    """Encodes as UTF-8. Undecodable bytes are restored, and other lone surrogates are escaped."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace")


def _all_of(get: Callable[[int], bytes | None]) -> list[bytes]:
    texts: list[bytes] = []
    while (text := get(len(texts))) is not None:
        texts.append(text)
    return texts


def _load(path: str) -> Any:
    """Returns the library's functions without their prefix, and takes over its constants."""
    library = ctypes.PyDLL(path)
    text: Any = ctypes.c_char_p.in_dll(library, "harness_python_constant_names").value
    names = text.decode().replace("WIRE_", "").split(", ")
    values = (ctypes.c_int64 * len(names)).in_dll(library, "harness_python_constant_values")
    _constants.update(zip(names, values))
    globals().update(_constants)
    api = SimpleNamespace(**{name: library["harness_python_" + name] for name in _FUNCTIONS})
    api.path, api.uses = path, None
    api.getenv = library["getenv"]  # os.environ does not see what the agent sets for a job.
    for function in api.agent_variable, api.job_key, api.job_argument, api.getenv:
        function.restype = ctypes.c_char_p
    api.record.argtypes = [*[ctypes.c_uint32] * 2, ctypes.c_int64, ctypes.c_char_p, ctypes.c_size_t]
    api.note_state.argtypes = [*[ctypes.c_char_p] * 3, ctypes.c_int, ctypes.c_uint64]
    # These release the interpreter's lock, which other threads may need meanwhile.
    unlocked = ctypes.CDLL(path)
    api.pause_openmp = unlocked.harness_python_pause_openmp
    api.await_copy = unlocked.harness_python_await_copy
    return api


class Job:
    """What this process is to do: list the tests, or run those with `keys`, `rounds` times."""

    def __init__(self, library: Any, is_forked: bool) -> None:
        self._library = library
        self.is_forked = is_forked
        self.is_traced = bool(library.uses)
        self.find_changed: Callable[..., int] = library.find_changed
        self.read()

    def read(self) -> None:
        """Reads the request. A fork of a layer does so again, since it has a job of its own."""
        library = self._library
        flags = library.job_flags()
        self._pid = _getpid()
        self.keeps_step = bool(flags & _constants["KEEP_STEP"])
        self.is_listing = bool(flags & _constants["LISTING"])
        self.wants_full_exit = bool(flags & _constants["FULL_EXIT"])
        self.notes_state = bool(flags & _constants["NOTE_STATE"])
        self.is_survey = bool(flags & _constants["SURVEY"])
        self.puts_back = self.notes_state and bool(library.puts_back())
        self.rounds: int = library.job_rounds()
        self.keys = _all_of(library.job_key)

    def arguments(self) -> list[str]:
        """The command line that the adapter gave this job, from the interpreter on."""
        return [os.fsdecode(word) for word in _all_of(self._library.job_argument)]

    def record(self, kind: int, position: int = 0, value: int = 0, text: str = "") -> None:
        data = encode(text)
        self._library.record(kind, position, value, data, len(data))

    def note_test_in(self, path: str) -> None:
        """Under --changed, a test depends on its own file even if none of that runs."""
        if self._library.uses:
            self._library.uses.see_module(path)

    def note_functions(self) -> None:
        """Under --changed, notes the functions that have run so far."""
        if self._library.uses:
            self._library.uses.note_functions()

    def begin_noting(self) -> None:
        """Has the agent note what changes outside the interpreter, until end_noting."""
        self._library.begin_noting()

    def end_noting(self) -> None:
        self._library.end_noting()

    def note_state(self, kind: str, name: str, location: str, weight: int, digest: int) -> bool:
        """Records a change, and returns whether the job wants it put back."""
        texts = map(encode, (kind, name, location))
        return bool(self._library.note_state(*texts, weight, digest))

    def note_limit(self, left_out: str) -> None:
        self._library.note_limit(encode(left_out))

    def show_hidden_files(self) -> None:
        self._library.show_hidden_files()

    def take_over(self) -> None:
        """Makes this process the job's own, in place of its parent or of its child."""
        self._library.take_job()
        self._pid = _getpid()

    def end_if_copy(self) -> None:
        """Ends a process that a test forked and then let return into our code."""
        if _getpid() != self._pid:
            _exit(0)

    def exit(self, last_step: Callable[[], None] | None = None, status: int = 0) -> NoReturn:
        """Ends a forked job after the exit handlers that it registered, and then `last_step`."""
        forking.run_exit_handlers()
        if last_step:
            last_step()
        self.note_functions()
        if self.wants_full_exit:
            ctypes.pythonapi.Py_Exit(status)
        self._library.exit(status)
        raise AssertionError("exit returned")


class AfterStep(enum.Enum):
    """Which process a step of set-up has ended in."""

    SAME_JOB = enum.auto()
    NEW_JOB = enum.auto()  # A fork, which has to tear the step down.
    NEW_JOB_OF_KEEPER = enum.auto()  # A fork, which must tear down no step so far.
    KEEPER = enum.auto()  # Its tests are done. It has to tear the step down and exit.


class Agent:
    """Create this before any of the user's code runs. It hides harness's variable and channel."""

    def __init__(self, path: str, fork_point: str) -> None:
        api = ctypes.pythonapi
        steps = api.PyOS_BeforeFork, api.PyOS_AfterFork_Parent, api.PyOS_AfterFork_Child
        self._library = _load(path)
        if not self._library.attach(fork_point.encode(), *steps):
            raise SystemExit("this file is started by harness, not by hand")
        for name in list(os.environb):  # The agent has taken itself out of the C environment.
            if name == b"LD_PRELOAD" or name.startswith(self._library.agent_variable()):
                value = self._library.getenv(name)
                del os.environb[name]
                if value is not None:
                    os.environb[name] = value
        self._inherited = forking.InheritedState(self._library.pause_openmp)
        self._loops = IdleLoops()
        self._is_copy = False
        self.is_serving = bool(self._library.is_serving())

    def follow_uses(self, root: str, scratch: str) -> Any:
        """Returns None, or under --changed the object of uses.py."""
        if self._library.is_traced():
            self._library.uses = lazy_import("uses").start(self._library.path, root, scratch)
        return self._library.uses

    def _note_functions_for_forks(self) -> None:
        if self._library.uses:
            self._library.uses.note_functions(before_forking=True)

    def can_fork(self) -> bool:
        """Whether next_job would serve now. Stops the thread pools that can be stopped."""
        self._inherited.stop_pools()
        self._loops.find()
        with self._loops:
            return bool(self._library.can_fork())

    def leave_serving_to_copy(self) -> bool:
        """Forks a copy of this process to be the server. Returns False in the copy, which must call
        next_job and then os._exit. Returns True here once the copy has ended. Meanwhile the threads
        and children of this process live on, and the jobs share whatever it has opened."""
        self._inherited.stop_pools()
        pid = forking.fork()
        if pid == 0:
            self._is_copy = True
            return False
        os.close(_constants["AGENT_FD"])
        if os.waitpid(pid, 0)[1] != 0:
            _exit(1)
        return True

    def next_job(self, knows_worker: bool = False) -> Job | None:
        """In a server this returns in each forked child with its job, and at last with None in the
        server. In a process that was started for one job it returns that job at once."""
        library = self._library
        if not self.is_serving:
            library.next_job(False, False)
            return Job(library, is_forked=False)
        self._loops.find()
        self._inherited.prepare_server()
        self._note_functions_for_forks()
        with self._loops:
            if not library.next_job(self._is_copy, knows_worker):
                return None
        job = Job(library, is_forked=True)
        self._inherited.adopt(library.getenv)
        if not job.wants_full_exit:
            forking.forget_exit_handlers()
        return job

    def may_share_step(self) -> bool:
        return bool(self._library.may_share_step())

    def begin_step(self) -> None:
        """Starts a step of set-up. agent/steps.h explains them."""
        if self.may_share_step():
            self._inherited.watch_seed()
        self._library.begin_step()

    def end_private_step(self, obstacle: str | None = None) -> None:
        self._library.judge_step(False, obstacle and encode(obstacle))

    def end_step(self, job: Job) -> AfterStep:
        """Shares the step if it can be, and then returns in each fork, where `job` is new."""
        library = self._library
        self._inherited.prepare_layer()
        self._note_functions_for_forks()
        with contextlib.ExitStack() as parked:
            parked.enter_context(self._loops)
            fate = library.judge_step(True, None)
            is_kept = fate == _constants["STEP_KEPT"]
            # The threads and children that a kept step started live on in this process.
            copy = forking.fork() if is_kept else 0
            if copy or fate == _constants["STEP_PRIVATE"]:
                parked.close()
                self._inherited.restart_pools()
                if not copy:
                    return AfterStep.SAME_JOB
                library.await_copy(copy)
                return AfterStep.KEEPER
            library.serve_step()
        job.read()
        self._inherited.adopt(library.getenv)
        if is_kept:
            forking.forget_exit_handlers()
        return AfterStep.NEW_JOB_OF_KEEPER if is_kept else AfterStep.NEW_JOB
