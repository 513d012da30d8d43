"""Finds the parametrised tests whose ids may mean other cases in the next run.

An id such as `test[case0]` gives only a place among the parameters. It is steady if the source
shows that their order is fixed. An id that shows a value is steady unless that comes by chance."""

from __future__ import annotations

import ast
import collections
import functools
import gc
import inspect
import re
from typing import Any, Iterator

_CHANCE = (
    "faker Faker getpid id mkdtemp mkstemp mktemp monotonic now perf_counter random secrets "
    "time time_ns today urandom utcnow uuid1 uuid4"
).split()
_MAY_HAVE_CHANCE = re.compile(rb"\b(?:%s)[.(]|\brandom\b" % "|".join(_CHANCE).encode())
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6}")
_NUMBERED = re.compile(r"\d(-|$)")
_KEEP_ORDER = frozenset(
    "chain combinations dict enumerate items keys list permutations product reversed tuple values "
    "zip".split()
)
_MAKE_ORDER = frozenset({"range", "sorted", "split", "splitlines"})
_CHANGED = re.compile(rb"\b(\w+)\.(?:append|extend|insert|setdefault|update)\b|shuffle\((\w+)")
_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")


def _outside_functions(node: ast.AST) -> Iterator[Any]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*_FUNCTIONS, ast.expr)):
            yield from _outside_functions(child)


def _assigned(statement: Any) -> Any:
    """The value, if the statement gives all of it to a name."""
    is_plain = isinstance(statement, ast.AnnAssign) or (
        isinstance(statement, ast.Assign)
        and all(isinstance(each, ast.Name) for each in statement.targets)
    )
    return statement.value if is_plain else None


class _Source:
    def __init__(self, text: bytes) -> None:
        tree = ast.parse(text)
        self._changed = {b"".join(names).decode() for names in _CHANGED.findall(text)}
        self._decorators: dict[int, list[Any]] = {}  # By a function's first line.
        self._meanings: dict[str, list[Any]] = collections.defaultdict(list)  # What binds a name.
        self._origins: dict[str, set[str]] = collections.defaultdict(set)  # Of imported names.
        self._note_decorators(tree, [])
        for node in _outside_functions(tree):
            if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
                self._meanings[node.name].append(node)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    origin = {alias.name, (node.module or "").rpartition(".")[2]}
                    self._origins[alias.asname or alias.name] |= origin
            elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.For)):
                for target in getattr(node, "targets", None) or [node.target]:  # type: ignore
                    for name in filter(None, map(_last_name, ast.walk(target))):
                        self._meanings[name].append(node)

    def _note_decorators(self, node: ast.AST, outer: list[Any]) -> None:
        for child in ast.iter_child_nodes(node):
            own = getattr(child, "decorator_list", [])
            if isinstance(child, _FUNCTIONS):
                self._decorators[(own or [child])[0].lineno] = outer + own
            elif isinstance(child, ast.stmt):
                self._note_decorators(child, outer + own)

    def parameters(self, line: int, name: str) -> ast.Call | None:
        """The decorator that gives values to that argument, or to the fixture at that line."""
        for call in self._decorators.get(line, ()):
            if isinstance(call, ast.Call):
                names = call.args[0] if call.args else _keyword(call, "argnames")
                parts = ast.walk(names) if names else ()
                texts = [str(each.value) for each in parts if isinstance(each, ast.Constant)]
                if name in re.findall(r"\w+", " ".join(texts)) or _keyword(call, "params"):
                    return call
        return None

    def has_fixed_order(self, node: Any, seen: tuple[str, ...] = ()) -> bool:
        parts: Any
        if isinstance(node, (ast.List, ast.Tuple)):
            parts = [each.value for each in node.elts if isinstance(each, ast.Starred)]
        elif isinstance(node, ast.Dict):
            parts = [value for key, value in zip(node.keys, node.values) if key is None]
        elif isinstance(node, (ast.ListComp, ast.GeneratorExp, ast.DictComp)):
            parts = [each.iter for each in node.generators]
        elif isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Mult)):
            parts = [node.left, node.right]
        elif isinstance(node, ast.Call) and _last_name(node.func) in _KEEP_ORDER:
            parts = node.args if node.args else (getattr(node.func, "value", None),)
        elif isinstance(node, ast.Call):
            return _last_name(node.func) in _MAKE_ORDER
        elif isinstance(node, ast.Name) and node.id not in (*seen, *self._changed):
            seen += (node.id,)
            parts = [_assigned(each) for each in self._meanings[node.id]] or [None]
        else:
            return isinstance(node, ast.Constant)
        # An empty literal is filled somewhere else.
        is_empty = getattr(node, "elts", getattr(node, "keys", None)) == []
        return not is_empty and all(self.has_fixed_order(part, seen) for part in parts)

    @functools.lru_cache(maxsize=None)
    def uses_chance(self, call: ast.Call) -> bool:
        names: set[str] = set()
        waiting: list[ast.AST] = [call]
        while waiting:
            for node in ast.walk(waiting.pop()):
                if isinstance(node, ast.Call):
                    words = set(map(_last_name, ast.walk(node.func)))
                    words.update(*(self._origins[word] for word in words))
                    if not words.isdisjoint(_CHANCE):
                        return True
                elif isinstance(node, ast.Name) and node.id not in names:
                    names.add(node.id)
                    waiting += self._meanings[node.id]
        return False


def _keyword(call: ast.Call, *names: str) -> Any:
    return next((each.value for each in call.keywords if each.arg in names), None)


@functools.lru_cache(maxsize=None)
def _text_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


@functools.lru_cache(maxsize=None)
def _may_have_chance(path: str) -> bool:
    return bool(_MAY_HAVE_CHANCE.search(_text_of(path)))


@functools.lru_cache(maxsize=None)
def _source_of(path: str) -> _Source:
    gc.disable()  # A tree has no cycles, and the process of a listing ends soon.
    try:
        return _Source(_text_of(path))
    except (SyntaxError, ValueError, RecursionError, Warning):
        return _Source(b"")


@functools.lru_cache(maxsize=None)
def _is_steady(path: str, line: int, name: str, needs_order: bool) -> bool:
    if not needs_order and not _may_have_chance(path):
        return True
    source = _source_of(path)
    call = source.parameters(line, name)
    if not call:
        return not needs_order
    values = call.args[1] if len(call.args) > 1 else _keyword(call, "argvalues", "params")
    return not source.uses_chance(call) and (not needs_order or source.has_fixed_order(values))


def _is_shown(value: Any, case: str) -> bool:
    if type(value) in (type(None), bool, int, float, str):
        return str(value).encode("unicode_escape").decode() in case
    return (inspect.isclass(value) or inspect.isfunction(value)) and value.__name__ in case


def _giver_of(item: Any, name: str) -> tuple[Any, Any]:
    """The function whose decorator should hold the argument's values, and the ids given there."""
    for mark in item.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
        if name in (re.findall(r"\w+", names) if isinstance(names, str) else names):
            return getattr(item, "function", None), mark.kwargs.get("ids")
    for fixture in reversed(item._fixtureinfo.name2fixturedefs.get(name, ())):
        if fixture.params is not None:
            return fixture.func, fixture.ids
    return None, None


def has_unsteady_id(item: Any) -> bool:
    call = getattr(item, "callspec", None)
    if not call or not hasattr(item, "_fixtureinfo"):
        return False
    is_numbered = bool(_NUMBERED.search(call.id))
    for name, value in call.params.items():
        function, ids = _giver_of(item, name)
        has_listed_ids = ids is not None and not callable(ids)
        is_by_place = has_listed_ids or is_numbered
        needs_order = is_by_place and not _is_shown(value, call.id)
        code = getattr(inspect.unwrap(function), "__code__", None)
        path, line = (code.co_filename, code.co_firstlineno) if code else ("", 0)
        if not _is_steady(path, line, name, needs_order):
            return True
    return bool(_ADDRESS.search(call.id))
