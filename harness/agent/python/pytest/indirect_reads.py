"""What a function reads other than through its variables: modules, computed names, and facts of
its process."""

from __future__ import annotations

import ast
import dis
import inspect
from types import CodeType, ModuleType
from typing import Any, Iterator

_IMPORTERS = {"__import__", "import_module", "importorskip", "modules"}
_TAKE_A_NAME = {"getattr", "hasattr"}
_READ_ANY_NAME = set(
    "__getattribute__ attrgetter eval exec getmembers globals methodcaller".split()
)
_GIVE_ALL_NAMES = {"vars", "__dict__"}
# For any other object, reach.py follows all that those give.
_TOO_WIDE_TO_FOLLOW = {"cls", "config", "item", "module", "node", "option", "self", "session"}

# Code that has all names of one of the groups looks at that fact.
_PROCESS_FACTS = {
    "the temporary folder": "getbasetemp, _basetemp, gettempdir",
    "the threads": "active_count, threading enumerate, _current_frames",
    "the child processes": "active_children, psutil children, waitpid WNOHANG",
    "the open files": "open_files, num_fds, /proc/self/fd, /dev/fd",
    "the memory": "gc get_objects, gc garbage, getrusage, tracemalloc, memory_info",
}


def process_facts(names: set[str]) -> Iterator[str]:
    for fact, groups in _PROCESS_FACTS.items():
        if any(names.issuperset(group.split()) for group in groups.split(", ")):
            yield fact


def _imports(code: CodeType, package: str) -> Iterator[str]:
    values: list[Any] = []
    module = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            level = values[-2] if type(values[-2]) is int else 0
            start = package.rsplit(".", level - 1)[0] if level else ""
            module = f"{start}.{instruction.argval}".strip(".")
            yield module.partition(".")[0]
            yield module
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"
        elif type(instruction.argval) is CodeType:
            yield from _imports(instruction.argval, package)
        if instruction.opname != "EXTENDED_ARG":
            values.append(instruction.argval)


def modules(function: Any, names: set[str]) -> set[str]:
    """The names that may be of modules which it fetches when it runs."""
    variables = function.__globals__
    found = set(_imports(function.__code__, variables.get("__package__") or ""))
    if names & _IMPORTERS:
        found |= names | {variables[name] for name in names if type(variables.get(name)) is str}
    return found


def _is_computed_read(node: ast.AST, variables: dict[str, Any]) -> bool:
    def last_name(part: ast.AST) -> str:
        return getattr(part, "id", "") or getattr(part, "attr", "")

    def is_wide(owner: ast.AST) -> bool:
        name = last_name(owner)
        return name in _TOO_WIDE_TO_FOLLOW or type(variables.get(name)) in (ModuleType, type)

    if isinstance(node, ast.Attribute):
        return node.attr == "__dict__" and is_wide(node.value)
    if not isinstance(node, ast.Call):
        return False
    called = last_name(node.func)
    if called == "vars":
        return any(map(is_wide, node.args))
    if called in _TAKE_A_NAME:
        return len(node.args) < 2 or not isinstance(node.args[1], ast.Constant)
    return called in _READ_ANY_NAME


def computes_names(function: Any, names: set[str]) -> bool:
    """Whether it may read an attribute or a global whose name is not in its code."""
    if names.isdisjoint(_TAKE_A_NAME | _READ_ANY_NAME | _GIVE_ALL_NAMES):
        return False
    try:
        source = inspect.getsource(function.__code__)
        tree = ast.parse("if True:\n" + source if source[0].isspace() else source)
    except (OSError, SyntaxError, ValueError, Warning):
        # Generated methods, such as a dataclass's, have no source.
        return not function.__code__.co_filename.startswith("<")
    return any(_is_computed_read(node, function.__globals__) for node in ast.walk(tree))
