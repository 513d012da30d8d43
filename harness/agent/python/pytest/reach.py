"""Finds the state that a piece of code may read, without running any of it.

The walk starts from the code's globals and from pytest's config and session. It follows all that a
container holds, but only those attributes and globals whose names the code mentions. Each function
that it meets adds its own names."""

from __future__ import annotations

import collections
import functools
import gc
import io
import os
import sys
import threading
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, Callable, Iterator, NamedTuple

import pytest

from ..object_kinds import ATOMS, FRAMEWORK_PACKAGES, module_name_of, package_of, view_buffer
from ..origins import STANDARD_FOLDER, is_installed
from . import indirect_reads

MOST_HOLDERS = 10_000

# A value may be printed, compared or looped over without a name for it.
_IMPLIED_NAMES = frozenset(
    "__bool__ __call__ __contains__ __getitem__ __iter__ __len__ __repr__ __str__".split()
)
# These are pytest's own business, or harness's.
_OWN_NAMES = frozenset(
    "exitstatus funcargs items shouldfail shouldstop testsfailed workerinput HARNESS_WORKER "
    "PYTEST_CURRENT_TEST PYTEST_XDIST_WORKER PYTEST_XDIST_WORKER_COUNT TMPDIR".split()
)
_OPAQUE_PACKAGES = FRAMEWORK_PACKAGES | set(
    "enum logging pathlib re typing weakref _weakrefset".split()
)
_NAME_OF_CELL = "cell_contents"
_CachedFunction = type(functools.lru_cache(len))


class Attributes:
    """The attributes of a class, a cell or an object with slots, as a mapping."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def items(self) -> Iterator[tuple[str, Any]]:
        if isinstance(self._owner, type):
            yield from vars(self._owner).items()
            return
        for kind in type(self._owner).__mro__:
            for name, slot in vars(kind).items():
                if type(slot) is MemberDescriptorType or name == _NAME_OF_CELL:
                    try:
                        yield name, slot.__get__(self._owner)
                    except (AttributeError, ValueError):  # It is empty.
                        pass

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self._owner, name, value)

    def __delitem__(self, name: str) -> None:
        delattr(self._owner, name)


class Fingerprint(NamedTuple):
    """All that is known of an object whose parts Python cannot see."""

    value: object


_FINGERPRINTS: dict[tuple[str, str], Callable[[Any], object]] = {
    ("array", "array"): view_buffer,
    ("builtins", "bytearray"): view_buffer,
    ("numpy", "ndarray"): view_buffer,
    ("itertools", "count"): repr,
    ("_io", "BytesIO"): lambda file: file.closed or file.getvalue(),
    ("_queue", "SimpleQueue"): lambda queue: queue.qsize(),
    ("_contextvars", "ContextVar"): lambda variable: id(variable.get(None)),
    ("sqlite3", "Connection"): lambda database: database.total_changes,
}


class Holder:
    """A mapping, list, set or text buffer, and what it held before any test. For any other object,
    `live` is a function that gives its fingerprint."""

    def __init__(self, label: str, live: Any, reader: str, keys: set[Any] | None) -> None:
        self.label, self.live, self.reader = label, live, reader
        self.keys = keys  # Those that the code may read, or None for all.
        self.before: Any = None

    def read(self) -> Any:
        live = self.live
        if type(live) is functools.partial:
            try:
                return Fingerprint(live())
            except Exception:  # A database may be closed.
                return Fingerprint(None)
        if isinstance(live, (list, collections.deque)):
            return list(live)
        if isinstance(live, set):
            return set(live)
        if isinstance(live, io.StringIO):
            return "" if live.closed else live.getvalue()
        if self.keys is None:
            return dict(dict.items(live) if isinstance(live, dict) else live.items())
        if isinstance(live, dict):
            return {key: live[key] for key in dict.keys(live) & self.keys}
        return {key: value for key, value in live.items() if key in self.keys}


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _names_in(constant)
        for part in constant if type(constant) in (tuple, frozenset) else [constant]:
            if type(part) is str:  # As in getattr(config, "name").
                yield part


def _variables_of(value: Any) -> Any:
    kind: Any = threading.local if issubclass(type(value), threading.local) else object
    try:
        return kind.__getattribute__(value, "__dict__")
    except AttributeError:
        return None


def is_own_module(module: Any) -> bool:
    return not is_installed((_variables_of(module) or {}).get("__file__") or "")


def _cached_objects(function: Any) -> list[Any]:
    """What functools.lru_cache holds for it, except for values that cannot change."""
    found = []
    for part in gc.get_referents(function):
        if part is not vars(function):
            found.append(part)
    # The last dictionary is the cache. Only one without a limit holds the results itself.
    cache: Any = next((part for part in reversed(found) if type(part) is dict), {})
    found = [part for part in found if part is not cache] + list(cache.values())
    return [
        part
        for part in found
        if type(part) not in (*ATOMS, tuple, type, object) and "_lru_" not in type(part).__name__
    ]


class Reach:
    def __init__(self, session: pytest.Session, items: dict[bytes, Any], root: str) -> None:
        self.holders: dict[str, Holder] = {}
        self.objects: dict[str, Any] = {}  # By a label that is the same in every process.
        self.labels: dict[int, str] = {}
        self.tests: dict[str, bytes] = {}  # For the holders that belong to one test.
        self.too_wide_for: list[str] = []
        self.computing_readers: dict[str, str] = {}  # The function that computes names, for each.
        self.absent_modules: dict[str, str] = {}  # The reader of each that is yet to be imported.
        self.process_facts: list[tuple[str, str]] = []  # A reader, and what it looks at.
        self._session, self._items, self._root = session, items, root
        self._holders_by_id: dict[int, Holder] = {}
        for key, item in items.items():
            self._label(item, os.fsdecode(key))
            for node in item.listchain()[:-1]:
                self._label(node, "session" if node is session else f"<{node.nodeid or node.name}>")
        self._label(session.config, "config")

    def _label(self, value: Any, label: str) -> str:
        if id(value) not in self.labels:
            while label in self.objects:
                label += "'"
            self.objects[label], self.labels[id(value)] = value, label
        return self.labels[id(value)]

    def name_of_module(self, variables: dict[str, Any]) -> str:
        path = variables.get("__file__") or ""
        if is_installed(path):
            return str(variables.get("__name__"))
        return os.path.relpath(path, self._root)

    def name_of_part(self, holder: Holder, key: Any) -> str:
        if holder.keys is not None and type(key) is str:
            if key == _NAME_OF_CELL:
                return holder.label
            return holder.label + (" " if holder.label.endswith(":") else ".") + key
        shown = repr(key) if type(key) in ATOMS else self.labels.get(id(key), "...")
        return f"{holder.label}[{shown}]"

    def add(self, name: str, code: Any) -> None:
        function = getattr(code, "func", code)
        variables = getattr(function, "__globals__", {})
        is_own = variables and package_of(variables.get("__name__")) not in FRAMEWORK_PACKAGES
        self._reader = f"{name} of {self.name_of_module(variables)}" if is_own else name
        self._package = package_of(variables.get("__name__")) if is_own else ""
        self._names: set[Any] = set(_IMPLIED_NAMES)
        self._seen: set[int] = set()
        self._named: list[tuple[Holder, bool, bytes | None]] = []
        self._queue: Any = collections.deque([(code, name, None)])
        self._wants_items = False
        self._open_node(self._session.config, None)
        self._open_node(self._session, None)
        while self._queue:
            while self._queue:
                self._visit(*self._queue.popleft())
            self._follow_names()

    def _follow_names(self) -> None:
        if self._wants_items or "items" in self._names:
            self._open_items()
        for name, plugin in self._session.config.pluginmanager.list_name_plugin():
            if name in self._names:
                self._enqueue(plugin, f"the plugin {name}", None)
        public_names = self._names - _OWN_NAMES
        for holder, is_pytests, test in self._named:
            assert holder.keys is not None
            names = public_names if is_pytests else self._names
            # Many holders share one set.
            holder.keys = names if holder.keys <= names else holder.keys | names
            self._enqueue_parts(holder, test)

    def _open_items(self) -> None:
        for key, item in self._items.items():
            if id(item) not in self._seen:
                self._open_node(item, key)

    def _open_node(self, node: Any, test: bytes | None) -> None:
        self._seen.add(id(node))
        self._hold_named(vars(node), self.labels.get(id(node), "session"), test, is_pytests=True)

    def _enqueue(self, value: Any, label: str, test: bytes | None) -> None:
        if type(value) not in ATOMS and id(value) not in self._seen:
            self._seen.add(id(value))
            self._queue.append((value, label, test))

    def _enqueue_parts(self, holder: Holder, test: bytes | None) -> None:
        held = holder.read()
        if type(held) is dict:
            parts = ((key, value) for key, value in held.items() if type(value) not in ATOMS)
            named = [(self.name_of_part(holder, key), value) for key, value in parts]
            for label, value in sorted(named, key=lambda pair: pair[0]):
                self._enqueue(value, label, test)
        elif type(held) in (list, set):
            for index, value in enumerate(held):
                self._enqueue(value, f"{holder.label}[{index}]", test)

    def _hold(self, owner: Any, live: Any, label: str, test: bytes | None, keys: Any) -> Any:
        if id(owner) not in self._holders_by_id:
            if not test and len(self.holders) - len(self.tests) >= MOST_HOLDERS:
                self.too_wide_for.append(self._reader)
                return None
            while label in self.holders:
                label += "'"
            holder = Holder(label, live, self._reader, keys)
            self._holders_by_id[id(owner)] = self.holders[label] = holder
            if test:
                self.tests[label] = test
        return self._holders_by_id[id(owner)]

    def _hold_all(self, live: Any, label: str, test: bytes | None) -> None:
        if holder := self._hold(live, live, label, test, None):
            self._enqueue_parts(holder, test)

    def _hold_named(
        self, live: Any, label: str, test: bytes | None, owner: Any = None, is_pytests: bool = False
    ) -> None:
        holder = self._hold(live if owner is None else owner, live, label, test, set())
        if holder and holder.keys is not None:
            self._named.append((holder, is_pytests, test))

    def _hold_module(self, variables: dict[str, Any]) -> None:
        if id(variables) not in self._seen:
            self._seen.add(id(variables))
            self._hold_named(variables, self.name_of_module(variables) + ":", None)

    def _is_followed(self, variables: dict[str, Any]) -> bool:
        """Whether this module's functions may read state of the suite or of the hook's plugin."""
        package = package_of(variables.get("__name__"))
        path = variables.get("__file__") or ""
        return package not in FRAMEWORK_PACKAGES and (
            package == self._package or not is_installed(path)
        )

    def _visit_function(self, function: Any, label: str) -> None:
        self._enqueue(vars(function).get("__wrapped__"), label, None)
        if package_of(function.__module__) in FRAMEWORK_PACKAGES:
            return
        names = set(_names_in(function.__code__))
        self._names.update(names)
        if self._is_followed(function.__globals__):
            self._follow_indirect_reads(function, names)
            self._hold_module(function.__globals__)
            self._hold_named(vars(function), label, None)
            self._enqueue(function.__defaults__, f"{label}.__defaults__", None)
            for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
                self._names.add(_NAME_OF_CELL)
                self._hold_named(Attributes(cell), f"{name} in {label}", None, cell)

    def _follow_indirect_reads(self, function: Any, names: set[str]) -> None:
        self.process_facts += [(self._reader, fact) for fact in indirect_reads.process_facts(names)]
        if indirect_reads.computes_names(function, names):
            self.computing_readers.setdefault(self._reader, function.__qualname__)
        for name in sorted(indirect_reads.modules(function, names)):
            if name in sys.modules:
                self._enqueue(sys.modules[name], f"the module {name}", None)
            else:
                self.absent_modules.setdefault(name, self._reader)

    def _visit_cached_function(self, function: Any, label: str) -> None:
        inner = vars(function).get("__wrapped__")
        self._enqueue(inner, label, None)
        if self._is_followed(getattr(inner, "__globals__", {})):
            label = f"what {label} has cached"
            held = functools.partial(lambda: set(map(id, _cached_objects(function))))
            self._hold(function, held, label, None, None)
            for part in _cached_objects(function):
                self._enqueue(part, label, None)

    def _visit_generator(self, generator: Any, label: str) -> None:
        """A fixture that has yielded."""
        if frame := generator.gi_frame:
            self._names.update(_names_in(frame.f_code))
            self._hold_module(frame.f_globals)
            for name, value in frame.f_locals.items():
                self._enqueue(value, f"{name} in {frame.f_code.co_name}", None)

    def _visit_class(self, kind: type) -> None:
        for base in kind.__mro__:
            is_mutable = base.__flags__ & 1 << 9
            if is_mutable and package_of(module_name_of(base)) not in _OPAQUE_PACKAGES:
                self._hold_named(Attributes(base), base.__name__, None, base)

    def _visit(self, value: Any, label: str, test: bytes | None) -> None:
        kind = type(value)
        if issubclass(kind, pytest.Item):
            self._seen.discard(id(value))
            self._wants_items = True
            return
        if kind not in (tuple, frozenset, MethodType):
            label = self._label(value, label)
        if kind is FunctionType:
            self._visit_function(value, label)
        elif kind is _CachedFunction:
            self._visit_cached_function(value, label)
        elif kind is MethodType:
            self._enqueue(value.__func__, label, test)
            self._enqueue(value.__self__, type(value.__self__).__name__, test)
        elif kind is BuiltinMethodType and not isinstance(value.__self__, ModuleType):
            self._enqueue(value.__self__, label, test)
        elif kind is GeneratorType:
            self._visit_generator(value, label)
        elif kind in (staticmethod, classmethod, property, functools.partial):
            for part in "__func__", "fget", "func", "args":
                self._enqueue(getattr(value, part, None), label, test)
        elif issubclass(kind, (tuple, frozenset)):
            for index, part in enumerate(value):
                self._enqueue(part, f"{label}[{index}]", test)
        elif issubclass(kind, ModuleType):
            self._visit_module(value)
        elif issubclass(kind, type):
            self._visit_class(value)
        elif kind is pytest.StashKey:
            self._names.add(value)
        elif kind is pytest.Stash:
            self._hold_named(value._storage, label, test)
        elif package_of(module_name_of(kind)) not in _OPAQUE_PACKAGES:
            self._visit_object(value, label, test)

    def _visit_module(self, module: Any) -> None:
        variables = _variables_of(module)
        path = variables.get("__file__") or STANDARD_FOLDER
        if module is os:
            self._hold_named(os.environ, "os.environ", None, is_pytests=True)
        elif module is not sys and ("-packages" in path or not is_installed(path)):
            if module is pytest or package_of(variables.get("__name__")) not in FRAMEWORK_PACKAGES:
                self._hold_module(variables)

    def _visit_object(self, value: Any, label: str, test: bytes | None) -> None:
        kind = type(value)
        if value is os.environ:
            self._visit_module(os)
            return
        if issubclass(kind, (dict, list, set, collections.deque, io.StringIO)):
            self._hold_all(value, label, test)
        elif fingerprint := _FINGERPRINTS.get((module_name_of(kind), kind.__name__)):
            self._hold(value, functools.partial(fingerprint, value), label, test, None)
        self._enqueue(kind, kind.__name__, None)
        if (variables := _variables_of(value)) is not None and type(variables) is dict:
            # All fields of a record are read when it is printed or converted.
            self._names.update(vars(kind).get("__dataclass_fields__", ()))
            if kind is SimpleNamespace or self._names & {"vars", "__dict__"}:
                self._names.update(variables)
            self._hold_named(variables, label, test)
        elif hasattr(kind, "__slots__"):
            self._hold_named(Attributes(value), label, test, value)
