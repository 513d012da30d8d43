"""Splits Python sources into the parts that --changed compares. Comments and layout are in none.

Standard input has each source's size on a line, and then the source. For each, this prints:

    source SHAPE EFFECTS        or "broken", if it cannot be compiled
    function LINE KEY BODY NAME for each function that no other function holds

All but NAME are hexadecimal. The shape is the module without its functions' bodies. The effects are
the part of that which could reach beyond the module on import, and are 0 if there is none."""

from __future__ import annotations

import ast
import collections
import hashlib
import sys
import warnings
from typing import Any, Iterable, Iterator

_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
_LITERALS = ast.Constant, ast.List, ast.Tuple
_HARMLESS_CALLS = set(
    "classmethod dict float frozenset int list property pytest.fixture pytest.param range set "
    "staticmethod str tuple".split()
)
_HARMLESS_BASES = {"object", "unittest.TestCase", "TestCase", "Exception"}


def _digest(parts: Iterable[str]) -> str:
    text = "\0".join(parts).encode("utf-8", "surrogatepass")
    return hashlib.blake2b(text, digest_size=8).hexdigest()


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


def _is_harmless(callee: ast.AST) -> bool:
    name = _dotted(callee)
    return name in _HARMLESS_CALLS or name.startswith("pytest.mark.")


def _functions(node: ast.AST, scope: str = "") -> Iterator[tuple[str, Any]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _FUNCTIONS):
            yield scope + child.name, child
        elif isinstance(child, ast.ClassDef):
            yield from _functions(child, f"{scope}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _functions(child, scope)


def _yields(node: ast.AST) -> bool:
    return isinstance(node, (ast.Yield, ast.YieldFrom)) or any(
        _yields(child)
        for child in ast.iter_child_nodes(node)
        if not isinstance(child, (*_FUNCTIONS, ast.Lambda))
    )


def _may_act(node: ast.AST) -> bool:
    if isinstance(node, ast.keyword):  # pytest calls a function that is given for these.
        return node.arg in ("ids", "scope") and not isinstance(node.value, _LITERALS)
    if isinstance(node, ast.Call):
        return not _is_harmless(node.func)
    return isinstance(node, ast.Subscript)  # As of a defaultdict.


def _acting(expressions: Iterable[Any]) -> Iterator[ast.AST]:
    return (each for each in expressions if each and any(map(_may_act, ast.walk(each))))


def _binds_only_names(statement: Any) -> bool:
    targets = getattr(statement, "targets", None) or [statement.target]
    return all(isinstance(name, ast.Name) and name.id != "pytest_plugins" for name in targets)


def _is_plain_definition(statement: Any, classes: set[str]) -> bool:
    """Whether it is no hook, and no decorator, base or metaclass gets to see it."""
    if statement.name.startswith("pytest_"):
        return False
    callees = (getattr(each, "func", each) for each in statement.decorator_list)
    bases = {_dotted(base) for base in getattr(statement, "bases", ())}
    has_metaclass = getattr(statement, "keywords", None)
    return all(map(_is_harmless, callees)) and bases <= classes and not has_metaclass


def _effects(statement: Any, classes: set[str]) -> Iterator[ast.AST]:
    """The parts of a statement that do more than bind a name. `classes` are harmless as bases."""
    is_definition = isinstance(statement, (*_FUNCTIONS, ast.ClassDef))
    if is_definition and _is_plain_definition(statement, classes):
        yield from _acting(statement.decorator_list)
        if isinstance(statement, ast.ClassDef):
            classes.add(statement.name)
            for member in statement.body:
                yield from _effects(member, classes)
        else:
            yield from _acting([*statement.args.defaults, *statement.args.kw_defaults])
    elif isinstance(statement, (ast.Assign, ast.AnnAssign)) and _binds_only_names(statement):
        yield from _acting([statement.value])
    elif isinstance(statement, ast.Expr):
        yield from _acting([statement.value])
    elif not isinstance(statement, (ast.Import, ast.ImportFrom, ast.Pass)):
        yield statement


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _bound_by(statement: Any) -> set[str]:
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return {(each.asname or each.name).partition(".")[0] for each in statement.names}
    return {statement.name} if hasattr(statement, "name") else _names_in(statement)


def _with_what_they_use(tree: ast.Module, effects: list[ast.AST]) -> list[ast.AST]:
    """Adds the statements that bind a name which the effects use, directly or not."""
    used = {"*"}.union(*map(_names_in, effects))
    bound = [_bound_by(statement) for statement in tree.body]
    needed: set[int] = set()
    while new := {place for place, names in enumerate(bound) if names & used} - needed:
        needed |= new
        used.update(*(_names_in(tree.body[place]) for place in new))
    return effects + [tree.body[place] for place in sorted(needed)]


def outline(source: bytes) -> list[str]:
    tree = ast.parse(source)
    compile(tree, "source", "exec", dont_inherit=True)
    classes = set(_HARMLESS_BASES)
    effects = [part for statement in tree.body for part in _effects(statement, classes)]
    effects = effects and _with_what_they_use(tree, effects)
    lines = []
    earlier: collections.Counter[str] = collections.Counter()
    for name, function in _functions(tree):
        earlier[name] += 1
        line = min(node.lineno for node in [function, *function.decorator_list])
        whole = _digest([ast.dump(function)])
        lines.append(f"function {line:x} {_digest([name, str(earlier[name])])} {whole} {name}")
        # Both can be seen without a call.
        function.body = [ast.Constant((ast.get_docstring(function, False), _yields(function)))]
    of_effects = _digest(map(ast.dump, effects)) if effects else "0"
    return [f"source {_digest([ast.dump(tree)])} {of_effects}", *lines]


def main(arguments: list[str]) -> int:
    warnings.simplefilter("ignore")
    while size := sys.stdin.buffer.readline():
        try:
            lines = outline(sys.stdin.buffer.read(int(size)))
        except (SyntaxError, ValueError, RecursionError):
            lines = ["broken"]
        sys.stdout.buffer.write("".join(line + "\n" for line in lines).encode())
    return 0
