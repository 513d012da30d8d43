"""Where a Python name is defined, for the people who have to find it."""

from __future__ import annotations

import ast
import functools
import os
import sys
import types
from typing import Any, Iterator

from .object_graph import Namespace
from .origins import STANDARD_FOLDER

_open = open  # A test may patch it.


def globals_of(module: object) -> dict[str, Any]:
    """Returns a module's globals, without making a lazy module load."""
    is_module = issubclass(type(module), types.ModuleType)
    return vars(types.ModuleType)["__dict__"].__get__(module) if is_module else {}  # type: ignore


def file_of(module_name: str) -> str:
    path = globals_of(sys.modules.get(module_name)).get("__file__")
    return path if type(path) is str else ""


def _bound_names(node: ast.AST, prefix: str) -> Iterator[tuple[str, int]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            yield prefix + child.name, child.lineno
            if isinstance(child, ast.ClassDef):
                yield from _bound_names(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield prefix + child.id, child.lineno
        elif isinstance(child, (ast.stmt, ast.ExceptHandler, ast.Tuple)):
            yield from _bound_names(child, prefix)


@functools.lru_cache(maxsize=None)
def _definitions(path: str) -> dict[str, int]:
    """The first line that binds each global and each class attribute. Imports do not count."""
    try:
        with _open(path, "rb") as file:
            return dict(reversed(list(_bound_names(ast.parse(file.read()), ""))))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return {}


def line_of(namespace: Namespace, name: str) -> int | None:
    path = file_of(namespace.module)
    return _definitions(path).get(namespace.prefix + name) if path.endswith(".py") else None


def location(root: str, path: str, line: int | None) -> str:
    shown = path.rpartition(f"-packages{os.sep}")[2]
    for folder in STANDARD_FOLDER, root + os.sep:
        if shown.startswith(folder):
            shown = shown[len(folder):]
    return f"{shown}:{line}" if line else shown
