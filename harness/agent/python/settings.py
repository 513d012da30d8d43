"""State that no Python name leads to: settings of the interpreter and of libraries written in C."""

from __future__ import annotations

import contextlib
import functools
import gc
import os
import signal
import sys
from typing import Any, Callable, Iterator, NamedTuple

from . import bridge
from .object_graph import digest_of

_environment, _getcwd, _chdir = os.environb, os.getcwd, os.chdir  # A test may patch these.


class Setting(NamedTuple):
    kind: str
    name: str
    get: Callable[[], Any]
    set: Callable[[Any], object]


class Change(NamedTuple):
    kind: str
    name: str
    location: str
    weight: int
    digest: int
    put_back: Callable[[], object]


def _of_interpreter(module: Any) -> Iterator[Setting]:
    for each in signal.Signals:
        yield Setting("signal", each.name, functools.partial(signal.getsignal, each),
                      functools.partial(signal.signal, each))
    yield Setting("directory", "working directory", _getcwd, _chdir)
    yield Setting("setting", "sys.getrecursionlimit()", sys.getrecursionlimit,
                  sys.setrecursionlimit)
    yield Setting("setting", "sys.gettrace()", sys.gettrace, sys.settrace)
    yield Setting("setting", "gc.isenabled()", gc.isenabled,
                  lambda is_on: gc.enable() if is_on else gc.disable())


def _pairs_in(module: Any, *pairs: str) -> Iterator[Setting]:
    """Each pair names a getter and its setter, which some versions may lack."""
    for getter, setter in map(str.split, pairs):
        if getter in vars(module) and setter in vars(module):
            yield Setting("setting", f"{module.__name__}.{getter}()", vars(module)[getter],
                          vars(module)[setter])


def _of_socket(module: Any) -> Iterator[Setting]:
    return _pairs_in(module, "getdefaulttimeout setdefaulttimeout")


def _of_decimal(module: Any) -> Iterator[Setting]:
    def get() -> dict[str, Any]:
        context = module.getcontext()
        names = "prec rounding Emin Emax capitals clamp".split()
        traps = [each for each, is_set in context.traps.items() if is_set]
        return {"traps": traps, **{name: getattr(context, name) for name in names}}

    yield Setting("setting", "decimal.getcontext()", get,
                  lambda old: module.setcontext(module.Context(**old)))


def _of_numpy(module: Any) -> Iterator[Setting]:
    yield Setting("setting", "numpy.geterr()", module.geterr, lambda old: module.seterr(**old))
    yield Setting("setting", "numpy.get_printoptions()", module.get_printoptions,
                  lambda old: module.set_printoptions(**old))


def _of_numpy_random(module: Any) -> Iterator[Setting]:
    def get() -> tuple[Any, ...]:
        name, words, *rest = module.get_state()
        return (name, words.tolist(), *rest)

    yield Setting("random", "state of numpy.random", get, module.set_state)


def _of_torch(torch: Any) -> Iterator[Setting]:
    yield from _pairs_in(
        torch, "get_default_dtype set_default_dtype", "is_grad_enabled set_grad_enabled",
        "get_default_device set_default_device", "get_num_threads set_num_threads",
        "are_deterministic_algorithms_enabled use_deterministic_algorithms",
        "is_anomaly_enabled set_anomaly_enabled",
        "get_float32_matmul_precision set_float32_matmul_precision")
    yield Setting("random", "state of torch.random", lambda: bytes(torch.get_rng_state().tolist()),
                  lambda old: torch.set_rng_state(torch.ByteTensor(list(old))))


_BY_MODULE = {"sys": _of_interpreter, "socket": _of_socket, "decimal": _of_decimal,
              "numpy": _of_numpy, "numpy.random": _of_numpy_random, "torch": _of_torch}


def _read(setting: Setting) -> Any:
    try:
        return setting.get()
    except Exception as error:  # Such as a working directory that is gone.
        return type(error)


def _set_variable(name: bytes, value: bytes | None) -> None:
    if value is None:
        del _environment[name]
    else:
        _environment[name] = value


def _operator_names() -> set[str]:
    native = getattr(sys.modules.get("torch"), "_C", None)
    names_for = getattr(native, "_dispatch_get_registrations_for_dispatch_key", list)
    return set(names_for(""))  # No key stands for any.


def _operator_libraries() -> list[Any]:
    """The objects through which Python has registered PyTorch operators and kernels."""
    kind = getattr(sys.modules.get("torch.library"), "Library", None)
    return [each for each in gc.get_referrers(kind) if type(each) is kind] if kind else []


def _unregister(libraries: list[Any]) -> None:
    for library in libraries:
        if hasattr(library, "_destroy"):
            library._destroy()
        else:  # Before PyTorch 2.1.
            library.__del__()
            vars(library).update(m=None, _op_impls=set())


class Settings:
    def __init__(self) -> None:
        self._unread = dict(_BY_MODULE)
        self._before: dict[Setting, Any] = {}
        self._variables = dict(_environment)
        self._operators: set[str] = set()
        self._libraries: list[Any] = []

    def remember_new_modules(self) -> None:
        for name in [name for name in self._unread if name in sys.modules]:
            with contextlib.suppress(AttributeError):  # A module of that name may be a stand-in.
                found = self._unread.pop(name)(sys.modules[name])
                self._before.update((setting, _read(setting)) for setting in found)
            if name == "torch":
                self._operators, self._libraries = _operator_names(), _operator_libraries()

    def accept(self, names: set[str]) -> None:
        """Remembers the settings and variables of these names as they are now."""
        self._before.update((each, _read(each)) for each in self._before if each.name in names)
        for name in map(os.fsencode, names):
            self._variables.pop(name, None)
            if name in _environment:
                self._variables[name] = _environment[name]

    def _changed_operators(self) -> Iterator[Change]:
        """A kernel's name there is NAMESPACE/OPERATOR/DISPATCH-KEY."""
        by_name: dict[str, list[Any]] = {name: [] for name in _operator_names() - self._operators}
        for library in _operator_libraries():
            if library in self._libraries or getattr(library, "m", None) is None:
                continue
            kernels = ("::".join(name.split("/")[:2]) for name in library._op_impls)
            defined = getattr(library, "_op_defs", None) or [
                name for name in by_name if name.startswith(library.ns + "::")]
            for name in {*kernels, *defined}:
                by_name.setdefault(name, []).append(library)
        for name, libraries in sorted(by_name.items()):
            yield Change("operator", name, "", bridge.DIRECT, 0,
                         functools.partial(_unregister, libraries))

    def changes(self) -> Iterator[Change]:
        for setting, old in self._before.items():
            if (now := _read(setting)) != old:
                weight = bridge.IN_LIBRARY if setting.kind == "random" else bridge.DIRECT
                yield Change(setting.kind, setting.name, "", weight, digest_of([str(now)]),
                             functools.partial(setting.set, old))
        variables = dict(_environment)
        for name in {**self._variables, **variables}:
            old, now = self._variables.get(name), variables.get(name)
            if old != now and name != b"PYTEST_CURRENT_TEST":
                yield Change("environment", os.fsdecode(name), "gone" if now is None else "",
                             bridge.DIRECT, digest_of([now]),
                             functools.partial(_set_variable, name, old))
        if self._operators:
            yield from self._changed_operators()
