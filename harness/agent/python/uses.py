"""Under --changed, tells the tracer what only Python knows: which modules and functions of the
project have run, which variables were read, and which modules were looked for.

The tracer sees files by itself. A source file that is not named here counts as a whole."""

from __future__ import annotations

import atexit
import collections
import ctypes
import importlib.machinery
import inspect
import os
import sys
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any, Iterable

from . import bridge, variables
from .function_runs import FunctionRuns

# These look at a function's code only for its name, its place or its parameters.
_ONLY_INSPECT = frozenset(
    "_harness _pytest asyncio coverage dataclasses doctest functools hypothesis inspect pluggy "
    "typing unittest".split()
)
_MODULE_ENDINGS = "", "/__init__.py", *importlib.machinery.all_suffixes()
_LONGEST_MODULE_NAME = 100

# A test may patch these.
_getframe, _fsencode, _getcwd = sys._getframe, os.fsencode, os.getcwd


def _package_of_caller(depth: int) -> str:
    try:
        return str(_getframe(depth + 1).f_globals.get("__name__")).partition(".")[0]
    except ValueError:
        return ""


def _gather(code: CodeType, names: set[str], functions: list[CodeType] | None) -> None:
    """Adds all names that the code mentions, and the functions that no other function holds."""
    names.update(code.co_names)
    for value in code.co_consts:
        if isinstance(value, CodeType):
            is_function = value.co_flags & inspect.CO_OPTIMIZED and value.co_name[0] != "<"
            if is_function and functions is not None:
                functions.append(value)
            _gather(value, names, None if is_function else functions)
        elif isinstance(value, str) and len(value) < _LONGEST_MODULE_NAME:
            names.add(value)


def _stem(path: str) -> str:
    return path.rpartition("/")[2][: -len(".py")]


class Uses:
    def __init__(self, library: Any, root: str, scratch: str) -> None:
        self._library = library
        self._root = root.rstrip("/") + "/"
        folders = os.path.dirname(os.__file__), os.path.dirname(__file__), scratch
        self._foreign = tuple(folder + "/" for folder in folders)
        self._runs = FunctionRuns(library, self._use_whole_files)
        self._paths: dict[str, bytes | None] = {}  # By the name in its code. None if not followed.
        self._functions: dict[bytes, list[CodeType]] = {}
        self._mentions: dict[bytes, set[str]] | None = {}  # Only until the tests are collected.
        self._private: dict[bytes, str] = {}

    def start(self) -> None:
        handlers = {
            "exec": self._on_exec,
            "code.__new__": self._on_new_code,
            "object.__getattr__": self._on_attribute,
        }

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](arguments)

        variables.watch(self._library.note)
        sys.meta_path.append(self)  # Here it hears only of what no other finder has.
        os.register_at_fork(after_in_child=self._on_fork)
        atexit.register(self.note_functions)
        sys.addaudithook(audit)

    def note_functions(self, before_forking: bool = False) -> None:
        self._runs.note(before_forking)

    def end_start(self, test_modules: Iterable[str], collects_any_file: bool) -> None:
        """From here on, what is used is not used by every test."""
        mentions, self._mentions = self._mentions or {}, None
        paths = (self._paths.get(name) for name in test_modules)
        stems = {path: _stem(os.fsdecode(path)) for path in paths if path}
        wanted = set(stems.values())
        mentioned = {path: names & wanted for path, names in mentions.items()}
        counts = collections.Counter(name for names in mentioned.values() for name in names)
        for path, stem in stems.items():
            if counts[stem] == (stem in mentioned[path]):
                self._private[path] = stem
                self._library.note(bridge.TRACE_PRIVATE_MODULE, path, 0)
        if collects_any_file:
            self._library.note(bridge.TRACE_ANY_FILE, b"", 0)
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        sys.meta_path.insert(0, self)

    def see_module(self, name: str) -> None:
        if path := self._paths.get(name):
            self._library.note(bridge.TRACE_SEEN_MODULE, path, 0)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """Python looks for a module in its own copy of each folder's names, which no call shows."""
        for folder in sys.path if path is None else path:
            if isinstance(folder, str) and not self._is_foreign(folder + "/"):
                start = f"{folder or '.'}/{name.rpartition('.')[2]}"
                for ending in _MODULE_ENDINGS:
                    self._library.note_path(bridge.TRACE_SEARCH, _fsencode(start + ending))

    def _is_foreign(self, path: str) -> bool:
        return path.startswith(self._foreign) and "-packages/" not in path

    def _whole_path_if_followed(self, name: str) -> bytes | None:
        if not name.endswith(".py") or self._is_foreign(name) or not self._runs.are_seen:
            return None
        parts = (name if name[0] == "/" else f"{_getcwd()}/{name}").split("/")
        path = "".join("/" + part for part in parts if part not in ("", "."))  # As the tracer does.
        inner = path[len(self._root):] if path.startswith(self._root) else path
        return None if "-packages/" in inner or "\0" in path else _fsencode(path)

    def _on_exec(self, arguments: tuple[Any, ...]) -> None:
        code = arguments[0]
        if not isinstance(code, CodeType) or code.co_name != "<module>":
            return
        path = self._whole_path_if_followed(code.co_filename)
        # Other code may have made its own text and only borrowed the file's name.
        if not path or _package_of_caller(2) not in ("importlib", "_pytest", "runpy"):
            return
        names: set[str] = set()
        functions: list[CodeType] = []
        _gather(code, names, functions)
        names.update([name.rpartition(".")[2] for name in names if "." in name])
        if not self._runs.watch(path, functions):
            return
        self._paths[code.co_filename] = path
        self._functions.setdefault(path, []).extend(functions)
        self._library.note_path(bridge.TRACE_MODULE, path)
        if self._mentions is not None:
            self._mentions.setdefault(path, set()).update(names)
        for private, stem in self._private.items():
            if stem in names:
                self._library.note(bridge.TRACE_SEEN_MODULE, private, 0)

    def _note_unrun(self, file: str, name: str) -> None:
        """A compiler such as Numba's or PyTorch's takes a function's code and runs a copy."""
        path = self._paths.get(file)
        if path and _package_of_caller(3) not in _ONLY_INSPECT:
            for code in self._functions[path]:
                if code.co_name == name:
                    self._library.note(bridge.TRACE_FUNCTION, path, code.co_firstlineno)

    def _on_new_code(self, arguments: tuple[Any, ...]) -> None:
        self._note_unrun(arguments[1], arguments[2])

    def _on_attribute(self, arguments: tuple[Any, ...]) -> None:
        function, attribute = arguments
        if attribute == "__code__" and type(function) is FunctionType:
            if _package_of_caller(2) not in _ONLY_INSPECT:  # That also ends the recursion.
                self._note_unrun(function.__code__.co_filename, function.__code__.co_name)

    def _on_fork(self) -> None:
        """A test's own fork may be killed before its counters are read."""
        if self._runs.are_counted and _package_of_caller(1) != "_harness":
            self._use_whole_files()

    def _use_whole_files(self) -> None:
        self._runs.are_seen = False
        for path in self._functions:
            self._library.note_path(bridge.TRACE_READ, path)


def start(agent_path: str, root: str, scratch: str) -> Uses | None:
    whole = ctypes.PyDLL(agent_path)
    names = "attach note note_path watch_counter read_counters".split()
    library = SimpleNamespace(**{name: whole["harness_uses_" + name] for name in names})
    if not library.attach(_fsencode(os.readlink("/proc/self/exe"))):
        return None
    uses = Uses(library, root, scratch)
    uses.start()
    return uses
