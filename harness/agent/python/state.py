"""Notes what a job's tests leave changed in the interpreter, and puts back what the job asks for.
The agent does the same for the rest of the process."""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
from typing import Any, Iterator

from . import bridge, places
from .object_graph import MOST_OBJECTS, Graph, Namespace, Root
from .object_kinds import ATOMS, FRAMEWORK_PACKAGES, MISSING, package_of
from .origins import STANDARD_FOLDER, is_installed
from .settings import Change, Settings

MOST_CHANGES = 2000
_MOST_PLACED = 100  # Finding a line takes a file's syntax tree, so a library's names may get none.

# What the interpreter or pytest changes in the course of any test. Only a patch counts there.
_IGNORED_PACKAGES = FRAMEWORK_PACKAGES | set(
    "__main__ __mp_main__ importlib _frozen_importlib _frozen_importlib_external zipimport abc "
    "encodings linecache re typing inspect enum _weakrefset weakref sysconfig threading "
    "_strptime ctypes tokenize".split()
)
_IGNORED_NAMES = {
    "sys": "modules path_importer_cache last_type last_value last_traceback last_exc".split(),
    "posix": ["environ"],
    "logging": ["_handlers", "_handlerList"],
    "tempfile": ["_name_sequence"],
}


def _is_ignored(module: str, name: str) -> bool:
    return package_of(module) in _IGNORED_PACKAGES or name in _IGNORED_NAMES.get(module, ())


def _is_standard(module_name: str) -> bool:
    path = places.file_of(module_name)
    return not path or (path.startswith(STANDARD_FOLDER) and "-packages" not in path)


def _is_installed(module_name: str) -> bool:
    return is_installed(places.file_of(module_name))


def _weight_of(module: str, name: str) -> int:
    if not _is_installed(module):
        return bridge.DIRECT
    is_private = name.startswith("_") and _is_standard(module) and module != "random"
    return bridge.INCIDENTAL if is_private or "cache" in name.lower() else bridge.IN_LIBRARY


def _set_module(name: str, module: Any) -> None:
    if module is not MISSING:
        sys.modules[name] = module
        return
    package, _, last = name.rpartition(".")
    gone = sys.modules.pop(name, None)
    if places.globals_of(sys.modules.get(package)).get(last, MISSING) is gone:
        del places.globals_of(sys.modules[package])[last]


def _forget_modules(names: list[str]) -> None:
    for name in names:
        _set_module(name, MISSING)


class Watch:
    def __init__(self, job: bridge.Job, root: str) -> None:
        self._job, self._root = job, root
        self._graph = Graph(_is_ignored, job.find_changed, job.puts_back)
        self._settings = Settings()
        self._modules: dict[str, object] = {}
        self._imports: dict[str, list[str]] = {}  # What each import has loaded.
        self._import_depth = 0
        self._fixtures: dict[Namespace, str] = {}  # With the location of each.
        self._remember_new_modules()

    def _remember_new_modules(self) -> list[str]:
        names = [name for name in list(sys.modules) if name not in self._modules]
        self._modules.update((name, sys.modules[name]) for name in names)
        self._settings.remember_new_modules()
        found = {}
        # Where an object has two names, prefer the project's, and a module's own to an alias.
        for name in sorted(names, key=_is_installed):
            live = places.globals_of(self._modules[name])
            own_name = live.get("__name__")
            if type(own_name) is str:
                found[id(live)] = Namespace(own_name if own_name in sys.modules else name, live)
        self._graph.remember(list(found.values()))
        return names

    @contextlib.contextmanager
    def following_imports(self) -> Iterator[None]:
        """A module that a test imports is remembered as the import left it."""
        machinery: Any = importlib._bootstrap  # type: ignore[attr-defined]
        load = machinery._find_and_load

        def load_and_remember(name: str, *arguments: Any) -> Any:
            known = set(sys.modules) if self._import_depth == 0 else None
            self._import_depth += 1
            try:
                return load(name, *arguments)
            finally:
                if known is not None:
                    # A module that got into sys.modules without an import counts as a change.
                    self._modules.update(dict.fromkeys(known - self._modules.keys(), MISSING))
                    self._imports.setdefault(name, []).extend(self._remember_new_modules())
                self._import_depth -= 1

        machinery._find_and_load = load_and_remember
        try:
            yield
        finally:
            machinery._find_and_load = load

    @contextlib.contextmanager
    def accepting_changes(self) -> Iterator[None]:
        """What changes in this context becomes the state to compare with, and to put back."""
        roots, names = self._graph.changes(), {each.name for each in self._settings.changes()}
        yield
        self._graph.accept([root for root in self._graph.changes() if root not in roots])
        self._settings.accept({each.name for each in self._settings.changes()} - names)

    def add_fixture(self, name: str, value: Any, code: Any) -> None:
        namespace = Namespace("", {name: value})
        self._graph.remember([namespace])
        self._fixtures[namespace] = (
            places.location(self._root, code.co_filename, code.co_firstlineno) if code else "")

    def _defining_name(self, root: Root) -> Root:
        """Finds where a mutated object is assigned, since its name here may only be an import."""
        now = root.now()
        is_mutated = root.namespace.before.get(root.name, MISSING) is now
        if is_mutated and type(now) not in ATOMS and not places.line_of(*root):
            for other in self._graph.namespaces:
                for alias, value in other.before.items():
                    if value is now and places.line_of(other, alias):
                        return Root(other, alias)
        return root

    def _describe(self, root: Root, digest: int, is_placed: bool) -> Change:
        put_back = functools.partial(self._graph.put_back, root)
        if root.namespace in self._fixtures:
            location = self._fixtures[root.namespace]
            return Change("fixture", root.name, location, bridge.DIRECT, digest, put_back)
        namespace, name = self._defining_name(root) if is_placed else root
        module = namespace.module
        line = places.line_of(namespace, name) if is_placed else None
        return Change("attribute" if namespace.prefix else "global",
                      (f"{module}." if _is_installed(module) else "") + namespace.prefix + name,
                      places.location(self._root, places.file_of(module), line),
                      _weight_of(module, name), digest, put_back)

    def _changed_names(self, with_lines: bool) -> Iterator[Change]:
        digests = self._graph.changes()
        roots = sorted(digests, key=lambda root: root.namespace not in self._fixtures and
                       _is_installed(root.namespace.module))
        for index, root in enumerate(roots[:MOST_CHANGES]):
            yield self._describe(root, digests[root], with_lines and index < _MOST_PLACED)
        if len(roots) > MOST_CHANGES:
            self._job.note_limit(f"{len(roots) - MOST_CHANGES} more Python names")
        if self._graph.is_partial:
            self._job.note_limit(f"any Python object after the first {MOST_OBJECTS:,}")

    def _changed_modules(self) -> Iterator[Change]:
        modules = dict(sys.modules)
        for name in {**self._modules, **modules}:
            old = self._modules.get(name, MISSING)
            if old is not modules.get(name, MISSING):
                yield Change("global", f"sys.modules[{name!r}]", "", bridge.IN_LIBRARY, 0,
                             functools.partial(_set_module, name, old))
        for name, loaded in self._imports.items():
            if name in loaded and name in modules and package_of(name) not in FRAMEWORK_PACKAGES:
                yield Change("module", name, "",
                             bridge.INCIDENTAL if _is_installed(name) else bridge.UNNAMED, 0,
                             functools.partial(_forget_modules, loaded))

    def report(self, with_lines: bool) -> None:
        """A test may have broken anything, and no verdict may depend on this."""
        changes: list[Change] = []
        self._job.end_noting()
        for found in (self._settings.changes(), self._changed_names(with_lines),
                      self._changed_modules()):
            with contextlib.suppress(Exception):
                changes += found
        for change in changes:
            if self._job.note_state(*change[:5]):
                with contextlib.suppress(Exception):
                    change.put_back()
