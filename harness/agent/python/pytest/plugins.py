"""What harness knows about the code of other people's hooks."""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
import types
from typing import Any, Callable

# Their hooks around a test do nothing that a wider fixture depends on, except for what ahead.py
# does in their place. What they read of the worker changes no test.
_WELL_KNOWN = frozenset(
    "_harness _hypothesis_pytestplugin _pytest anyio coverage hypothesis pytest_asyncio pytest_cov "
    "pytest_forked pytest_rerunfailures pytest_timeout xdist".split()
)

PROGRESS_HOOKS = "pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish"
READERS_OF_REPORTS = (
    "pytest_runtest_logreport pytest_report_teststatus pytest_sessionfinish "
    "pytest_terminal_summary pytest_unconfigure".split()
)

_NAMES_FOR_SKIPPING = frozenset(
    "all any args config format get get_closest_marker getoption getvalue intersection "
    "iter_markers join keywords kwargs len list name nodeid own_markers platform pytest set skip "
    "startswith sys xfail".split()
)
_CHANGES = "STORE_ATTR", "STORE_GLOBAL", "STORE_S", "DELETE_", "YIELD_VALUE", "IMPORT_"
_WRITERS = {"to_csv", "write_bytes", "write_text"}


def is_well_known(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _WELL_KNOWN


def is_foreign(function: Any) -> bool:
    module = getattr(getattr(function, "func", function), "__module__", None)
    return module != "contextlib" and not is_well_known(module)


def is_wrapper(hook: Any) -> bool:
    return bool(hook.hookwrapper or getattr(hook, "wrapper", False))


def foreign_hooks(caller: Any) -> list[Any]:
    """The implementations of a hook that come from the suite or from an unknown plugin."""
    return [hook for hook in caller.get_hookimpls() if is_foreign(hook.function)]


def nothing(*arguments: object) -> None:
    pass


def wrap_hook(caller: Any, plugin: object, wrapper: Callable[..., Any]) -> None:
    """Has pytest call `wrapper` with the plugin's own function, and then the hook's arguments."""
    for hook in caller.get_hookimpls():
        if hook.plugin is plugin:
            hook.function = functools.partial(wrapper, hook.function)


def appends_to_file(hook: Any) -> bool:
    code = getattr(hook.function, "__code__", None)
    return bool(code and "open" in code.co_names and {"a", "ab", "a+", "at"} & set(code.co_consts))


def writes_after_yield(function: Any) -> bool:
    """Whether a fixture's tear-down seems to replace a file."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if not code or {"open", *_WRITERS}.isdisjoint(code.co_names):
        return False
    steps = dis.get_instructions(code)
    rest = itertools.dropwhile(lambda each: each.opname != "YIELD_VALUE", steps)
    words = {each.argval for each in rest if type(each.argval) is str}
    return bool(words & _WRITERS or ("open" in words and words & {"w", "wb", "wt"}))


def _only_reads(code: types.CodeType, variables: dict[str, object]) -> bool:
    def is_constant(name: str) -> bool:
        return name.isupper() and type(variables.get(name)) in (bool, str, tuple, set, frozenset)

    inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    changes = _CHANGES if code.co_name != "<genexpr>" else ()
    return (
        all(name in _NAMES_FOR_SKIPPING or is_constant(name) for name in code.co_names)
        and not any(each.opname.startswith(changes) for each in dis.get_instructions(code))
        and all(_only_reads(each, variables) for each in inner)
    )


@functools.lru_cache(maxsize=None)
def only_skips(hook: Any) -> bool:
    """Whether the hook can do no more than look at marks and options, and skip the test. Such a
    hook can be asked beforehand, and nobody can tell."""
    function = hook.function
    return (
        isinstance(function, types.FunctionType)
        and not function.__closure__
        and tuple(hook.argnames) == ("item",)
        and _only_reads(function.__code__, function.__globals__)
    )
