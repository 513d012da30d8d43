"""Notes what a job's tests leave changed in the interpreter. The agent does the rest."""

from __future__ import annotations

import ast
import contextlib
import functools
import gc
import importlib
import os
import signal
import sys
import types
import zlib
from typing import Any, Iterator

from . import bridge
from .object_graph import ATOMS, FRAMEWORK_PACKAGES, MISSING, Graph, Namespace, package_of
from .origins import STANDARD_FOLDER, is_installed

MOST_CHANGES = 200

# What the interpreter or pytest changes in the course of any test.
_IGNORED_PACKAGES = FRAMEWORK_PACKAGES | set(
    "__main__ __mp_main__ importlib _frozen_importlib _frozen_importlib_external zipimport abc "
    "encodings linecache re typing inspect enum _weakrefset weakref tempfile sysconfig threading "
    "_strptime ctypes tokenize".split()
)
_IGNORED_NAMES = {
    "sys": "modules path_importer_cache last_type last_value last_traceback last_exc".split(),
    "posix": ["environ"],
    "logging": ["_handlers", "_handlerList"],
}


def _is_ignored(module: str, name: str) -> bool:
    return package_of(module) in _IGNORED_PACKAGES or name in _IGNORED_NAMES.get(module, ())


def _globals_of(module: object) -> dict[str, Any]:
    """Returns a module's globals, without making a lazy module load."""
    is_module = issubclass(type(module), types.ModuleType)
    return vars(types.ModuleType)["__dict__"].__get__(module) if is_module else {}  # type: ignore


def _file_of(module_name: str) -> str:
    path = _globals_of(sys.modules.get(module_name)).get("__file__")
    return path if type(path) is str else ""


def _is_standard(module_name: str) -> bool:
    path = _file_of(module_name)
    return not path or (path.startswith(STANDARD_FOLDER) and "-packages" not in path)


def _is_installed(module_name: str) -> bool:
    return is_installed(_file_of(module_name))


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
        with open(path, "rb") as file:
            return dict(reversed(list(_bound_names(ast.parse(file.read()), ""))))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return {}


def _line_of(namespace: Namespace, name: str) -> int | None:
    path = _file_of(namespace.module)
    return _definitions(path).get(namespace.prefix + name) if path.endswith(".py") else None


def _weight_of(module: str, name: str) -> int:
    if not _is_installed(module):
        return bridge.DIRECT
    is_private = name.startswith("_") and _is_standard(module) and module != "random"
    return bridge.INCIDENTAL if is_private or "cache" in name.lower() else bridge.IN_LIBRARY


def _settings() -> dict[tuple[str, str], object]:
    handlers = {("signal", each.name): signal.getsignal(each) for each in signal.Signals}
    return {
        **handlers,
        ("setting", "sys.getrecursionlimit()"): sys.getrecursionlimit(),
        ("setting", "sys.gettrace()"): id(sys.gettrace()),
        ("setting", "gc.isenabled()"): gc.isenabled(),
    }


class Watch:
    def __init__(self, job: bridge.Job, root: str) -> None:
        self._job, self._root = job, root
        self._graph = Graph(_is_ignored)
        self._modules: dict[str, object] = {}
        self._settings = _settings()
        self._import_depth = 0
        self._remember_new_modules()

    def _remember_new_modules(self) -> None:
        names = [name for name in list(sys.modules) if name not in self._modules]
        self._modules.update((name, sys.modules[name]) for name in names)
        found = {}
        # Where an object has two names, prefer the project's, and a module's own to an alias.
        for name in sorted(names, key=_is_installed):
            live = _globals_of(self._modules[name])
            own_name = live.get("__name__")
            if package_of(name) not in _IGNORED_PACKAGES and type(own_name) is str:
                found[id(live)] = Namespace(own_name if own_name in sys.modules else name, "", live)
        self._graph.remember(list(found.values()))

    @contextlib.contextmanager
    def following_imports(self) -> Iterator[None]:
        """A module that a test imports is remembered as the import left it."""
        machinery: Any = importlib._bootstrap  # type: ignore[attr-defined]
        load = machinery._find_and_load

        def load_and_remember(*arguments: Any) -> Any:
            known = set(sys.modules) if self._import_depth == 0 else None
            self._import_depth += 1
            try:
                return load(*arguments)
            finally:
                self._import_depth -= 1
                if known is not None:
                    # A module that got into sys.modules without an import counts as a change.
                    self._modules.update(dict.fromkeys(known - self._modules.keys(), MISSING))
                    self._remember_new_modules()

        machinery._find_and_load = load_and_remember
        try:
            yield
        finally:
            machinery._find_and_load = load

    def location(self, path: str, line: int | None) -> str:
        shown = path.rpartition(f"-packages{os.sep}")[2]
        for folder in STANDARD_FOLDER, self._root + os.sep:
            if shown.startswith(folder):
                shown = os.path.relpath(shown, folder)
        return f"{shown}:{line}" if line else shown

    def record(self, kind: str, name: str, location: str, weight: int, digest: int = 0) -> None:
        text = f"{weight}{kind}\0{name}\0{location}"
        self._job.record(bridge.RECORD_STATE, bridge.NO_POSITION, digest, text)

    def _defining_name(self, namespace: Namespace, name: str, now: Any) -> tuple[Namespace, str]:
        """Finds where a mutated object is assigned, since its name here may only be an import."""
        if namespace.before.get(name, MISSING) is now and not _line_of(namespace, name):
            for other in self._graph.namespaces:
                for alias, value in other.before.items():
                    if value is now and _line_of(other, alias):
                        return other, alias
        return namespace, name

    def _record_binding(self, namespace: Namespace, name: str, now: Any) -> None:
        namespace, name = self._defining_name(namespace, name, now)
        module = namespace.module
        self.record(
            "attribute" if namespace.prefix else "global",
            (f"{module}." if _is_installed(module) else "") + namespace.prefix + name,
            self.location(_file_of(module), _line_of(namespace, name)),
            _weight_of(module, name),
            zlib.crc32(ascii(now).encode()) if type(now) in ATOMS else 0,
        )

    def report_globals(self) -> None:
        changes = list(self._graph.changes())
        modules = dict(sys.modules)
        for (kind, name), value in _settings().items():
            if value != self._settings[kind, name]:
                self.record(kind, name, "", bridge.DIRECT)
        changes.sort(key=lambda change: _is_installed(change[0].module))
        for change in changes[:MOST_CHANGES]:
            self._record_binding(*change)
        for name in {**self._modules, **modules}:
            if self._modules.get(name) is not modules.get(name):
                self.record("global", f"sys.modules[{name!r}]", "", bridge.IN_LIBRARY)
