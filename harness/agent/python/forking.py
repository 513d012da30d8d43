"""What makes a forked interpreter look like one that was started for its job."""

from __future__ import annotations

import atexit
import faulthandler
import gc
import os
import random
import signal
import sys
import tempfile
import warnings
import weakref
from typing import Any, Callable

from . import frozen_heap
from .heap_layout import fill_holes

_STDERR = 2
_GENERATOR_WORDS = 624
_MOST_GENERATOR_TURNS = 300
_WORKER_VARIABLES = "HARNESS_WORKER", "HARNESS_WORKERS"

_listdir, _fork = os.listdir, os.fork  # A fixture may patch them.


def _follows_from(start: Any, state: Any) -> bool:
    """Whether drawing numbers, rather than seeding, led a generator from `start` to `state`."""
    generator = random.Random()
    generator.setstate(start)
    for _ in range(_MOST_GENERATOR_TURNS):
        if generator.getstate()[1][:_GENERATOR_WORDS] == state[1][:_GENERATOR_WORDS]:
            return True
        generator.getrandbits(32 * _GENERATOR_WORDS)
    return False


def _has_threads() -> bool:
    return len(_listdir("/proc/self/task")) > 1


def fork() -> int:
    """Unlike os.fork, it leaves the state of `random` alone."""
    state = random.getstate()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # It warns about threads.
        pid = _fork()
    random.setstate(state)
    return pid


class InheritedState:
    """The state that a job inherits. A server or a layer prepares it, and each child adopts it."""

    def __init__(self, pause_openmp: Callable[[], object]) -> None:
        self._pause_openmp = pause_openmp
        self._first_random_state = random.getstate()
        self._seeded_state: Any = None
        self._given_folder = os.environ.get("TMPDIR")
        self._torch_threads = 0
        frozen_heap.watch_collector()

    def stop_pools(self) -> None:
        if _has_threads():
            self._pause_openmp()
        # torch.set_num_threads starts a second pool, which has no threads at a size of one.
        torch: Any = sys.modules.get("torch")
        if hasattr(torch, "set_num_threads") and _has_threads() and not self._torch_threads:
            self._torch_threads = torch.get_num_threads()
            torch.set_num_threads(1)

    def restart_pools(self) -> None:
        if self._torch_threads:
            sys.modules["torch"].set_num_threads(self._torch_threads)
            self._torch_threads = 0

    def watch_seed(self) -> None:
        """Call this in a child before the set-up that prepare_layer follows."""
        self._first_random_state = random.getstate()

    def prepare_layer(self) -> None:
        # Python reseeds `random` in a child. That is right unless the suite chose a seed.
        state = random.getstate()
        if self._seeded_state or not _follows_from(self._first_random_state, state):
            self._seeded_state = state
        self.stop_pools()

    def prepare_server(self) -> None:
        self.prepare_layer()
        gc.collect()
        fill_holes()
        frozen_heap.freeze()

    def adopt(self, getenv: Callable[[bytes], bytes | None]) -> None:
        if self._seeded_state:
            random.setstate(self._seeded_state)
        self.restart_pools()
        for name in _WORKER_VARIABLES:
            if value := getenv(name.encode()):
                os.environ[name] = value.decode()
        if folder := getenv(b"TMPDIR"):
            self._use_folder(os.fsdecode(folder))

    def _use_folder(self, folder: str) -> None:
        chosen = os.environ.get("TMPDIR")
        if chosen == self._given_folder:
            os.environ["TMPDIR"] = self._given_folder = folder
            if tempfile.tempdir == chosen:
                tempfile.tempdir = folder
        elif chosen is not None:  # The suite's own choice stands.
            os.environ["TMPDIR"] = chosen


def forget_exit_handlers() -> None:
    """Handlers from before the fork would remove what the other children still use."""
    atexit._clear()
    finalize: Any = weakref.finalize
    finalize._registered_with_atexit = False
    for finalizer in finalize._registry.values():
        finalizer.atexit = False
    if process := sys.modules.get("multiprocessing.process"):
        process._children.clear()


def run_exit_handlers() -> None:
    atexit._run_exitfuncs()
    # multiprocessing registered this before the fork, but it ends only this process's workers.
    multiprocessing = sys.modules.get("multiprocessing.util")
    if multiprocessing:
        multiprocessing._exit_function()
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):  # A test may close or replace them.
            pass


def _stop_tracing_termination() -> None:
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        faulthandler.unregister(signal.SIGTERM)


def trace_termination() -> None:
    """Shows where each thread stands when this process, but no fork of it, runs out of time."""
    faulthandler.register(signal.SIGTERM, _STDERR, chain=True)
    os.register_at_fork(after_in_child=_stop_tracing_termination)
