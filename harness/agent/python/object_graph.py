"""Remembers the objects that some names lead to, finds the names whose objects have changed, and
puts those back as they were. An object belongs to the name that is fewest references away."""

from __future__ import annotations

import array
import collections
import contextlib
import ctypes
import gc
import types
import zlib
from typing import Any, Callable, Iterable, Iterator, NamedTuple

from .object_kinds import (ATOMS, FRAMEWORK_PACKAGES, MISSING, Kind, View, kind_of,
                           module_name_of, package_of)

MOST_OBJECTS = 2_000_000
MOST_COPIED_BYTES = 1 << 30

# An equal copy of one of these is no change, since a test may restore what it saved.
_COPYABLE = (dict, list, tuple, set, frozenset, collections.deque, types.MethodType)
_BOOKKEEPING = {"_abc_impl", "_abc_data"}
_IS_MUTABLE, _HAS_REFERENTS = 1 << 9, 1 << 14  # Flags of a type.
_WORDS_TO_TRAVERSE = 21  # From the end of an object's header to a type's tp_traverse.
_MOST_DIGESTED = 1000


def _key(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_key, value))
    return value if type(value) in ATOMS else (id(value), MISSING)


def _pairs(old: View, new: View) -> Iterable[tuple[Any, Any]] | None:
    """The parts that correspond, or None if the two differ in shape."""
    if old.keys is None or new.keys is None:
        return zip(old.parts, new.parts) if len(old.parts) == len(new.parts) else None
    before, after = (dict(zip(map(_key, view.keys or ()), view.parts)) for view in (old, new))
    return ((before[key], after[key]) for key in before) if before.keys() == after.keys() else None


def _are_equal_atoms(old: Any, new: Any) -> bool:
    is_atom = type(old) is type(new) and type(old) in ATOMS
    return is_atom and (old == new or (old != old and new != new))


def digest_of(values: Iterable[Any]) -> int:
    """Tells values apart as far as that takes none of their own code."""
    texts = (ascii(each) if type(each) in ATOMS and type(each) is not int else
             hex(each) if type(each) is int else type(each).__name__ for each in values)
    return zlib.crc32(" ".join(texts).encode("ascii", "replace"))


class Namespace:
    """A module's globals, a class's attributes or a fixture's value, and what they were."""

    def __init__(self, module: str, live: dict[str, Any], owner: type | None = None) -> None:
        self.module, self.live, self._owner = module, live, owner
        self.prefix = owner.__qualname__ + "." if owner is not None else ""
        self.before = self.read()

    def read(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in list(self.live.items())
            if type(name) is str
            and name not in _BOOKKEEPING
            and (name[:2] != "__" or name[-2:] != "__" or callable(value))
        }

    def put_back(self, name: str) -> None:
        old = self.before.get(name, MISSING)
        if self.live.get(name, MISSING) is old:
            return
        if self._owner is not None and old is MISSING:
            type.__delattr__(self._owner, name)
        elif self._owner is not None:
            type.__setattr__(self._owner, name, old)
        elif old is MISSING:
            del self.live[name]
        else:
            self.live[name] = old


class Root(NamedTuple):
    namespace: Namespace
    name: str

    def now(self) -> Any:
        return self.namespace.live.get(self.name, MISSING)

    def is_patched(self) -> bool:
        return callable(self.namespace.before.get(self.name)) and callable(self.now())


class _Seen(NamedTuple):
    value: Any
    view: View
    root: Root


class _Referents:
    """Tells which of many objects refer to others than before. The agent does that in C, which
    takes a hundredth of the time, and in a fork copies no page."""

    def __init__(self, find_changed: Callable[..., int]) -> None:
        self._find_changed = find_changed
        self._owners: list[tuple[Any, Any]] = []  # This keeps the addresses valid.
        self._rows = array.array("Q")  # An address, its tp_traverse and a digest for each.
        self._digested = 0
        self._traverse: dict[int, int] = {}

    def add(self, value: Any, owner: Any) -> None:
        kind = type(value)
        if id(kind) not in self._traverse:
            place = id(kind) + object.__basicsize__ + _WORDS_TO_TRAVERSE * tuple.__itemsize__
            can_change = kind.__flags__ & _HAS_REFERENTS and kind not in (tuple, frozenset)
            self._traverse[id(kind)] = can_change and ctypes.c_size_t.from_address(place).value
        if self._traverse[id(kind)]:
            self._owners.append((value, owner))
            self._rows.extend((id(value), self._traverse[id(kind)], 0))

    def _next_changed(self, start: int, remembers: bool) -> int:
        rows = ctypes.c_void_p(self._rows.buffer_info()[0])
        return self._find_changed(rows, start, len(self._owners), remembers)

    def remember_added(self) -> None:
        self._digested = self._next_changed(self._digested, True)

    def owners_of_changed(self) -> Iterator[Any]:
        index = -1
        while (index := self._next_changed(index + 1, False)) < len(self._owners):
            yield self._owners[index][1]


class Graph:
    def __init__(self, is_ignored: Callable[[str, str], bool], find_changed: Callable[..., int],
                 will_put_back: bool) -> None:
        self.namespaces: list[Namespace] = []
        self.is_partial = False
        self._is_ignored = is_ignored
        self._kinds: dict[int, Kind | None] = {}
        self._classes: dict[int, type] = {}
        self._seen: dict[int, _Seen] = {}
        self._referents = _Referents(find_changed)
        self._hidden: dict[int, _Seen] = {}
        self._copies: dict[int, bytes] = {}
        self._room = MOST_COPIED_BYTES if will_put_back else 0

    def _kind(self, value: Any) -> Kind | None:
        kind = type(value)
        if id(kind) not in self._kinds:
            self._kinds[id(kind)] = kind_of(kind)
        return self._kinds[id(kind)]

    def _open(self, namespace: Namespace) -> Iterator[tuple[Any, Root]]:
        self.namespaces.append(namespace)
        self._referents.add(namespace.live, namespace)
        for name, value in namespace.before.items():
            if type(value) not in ATOMS and not self._is_ignored(namespace.module, name):
                yield value, Root(namespace, name)

    def _open_class(self, kind: type) -> Iterable[tuple[Any, Root]]:
        module = module_name_of(kind)
        self._classes[id(kind)] = kind
        if not kind.__flags__ & _IS_MUTABLE or type(module) is not str:
            return ()
        if package_of(module) in FRAMEWORK_PACKAGES:
            return ()
        attributes = gc.get_referents(vars(type)["__dict__"].__get__(kind))[0]
        return self._open(Namespace(module, attributes, kind))

    def _add(self, value: Any, kind: Kind, root: Root) -> View:
        seen = self._seen[id(value)] = _Seen(value, kind.view(value), root)
        if not kind.is_hidden:
            self._referents.add(value, root)
            return seen.view
        self._hidden[id(value)] = seen
        memory = kind.memory(value) if kind.memory and self._room else None
        if memory is not None and memory.nbytes <= self._room:
            self._copies[id(value)] = memory.tobytes()
            self._room -= memory.nbytes
        return seen.view

    def _follow(self, starts: Iterable[tuple[Any, Root]]) -> None:
        queue = collections.deque(starts)
        was_collecting = gc.isenabled()
        gc.disable()  # It would go over all that is made here, again and again.
        while queue and len(self._seen) < MOST_OBJECTS:
            value, root = queue.popleft()
            if id(value) in self._seen:
                continue
            if kind := self._kind(value):
                parts = self._add(value, kind, root).parts
                queue.extend([(part, root) for part in parts if type(part) not in ATOMS])
            elif issubclass(type(value), type) and id(value) not in self._classes:
                queue.extendleft(self._open_class(value))
        self.is_partial |= bool(queue)
        self._referents.remember_added()
        if was_collecting:
            gc.enable()

    def remember(self, namespaces: list[Namespace]) -> None:
        self._follow(start for each in namespaces for start in self._open(each))

    def _belongs(self, value: Any, root: Root) -> bool:
        seen = self._seen.get(id(value))
        return seen is not None and seen.root == root

    def _objects_of(self, root: Root) -> Iterable[_Seen]:
        found: dict[int, _Seen] = {}
        stack = [root.namespace.before.get(root.name)]
        while stack:
            value = stack.pop()
            if id(value) not in found and self._belongs(value, root):
                found[id(value)] = self._seen[id(value)]
                stack += found[id(value)].view.parts
        return found.values()

    def _has_other_parts(self, seen: _Seen) -> bool:
        kind = self._kind(seen.value)
        pairs = _pairs(seen.view, kind.view(seen.value)) if kind else None
        return pairs is None or any(a is not b and not _are_equal_atoms(a, b) for a, b in pairs)

    def _difference(self, root: Root) -> int | None:
        """A digest of the first thing that differs, or None. An equal copy is no difference."""
        old, new = root.namespace.before.get(root.name, MISSING), root.now()
        if old is MISSING and issubclass(type(new), types.ModuleType):
            return None  # An import binds a submodule in its package.
        stack, compared = [(old, new)], set()
        while stack:
            old, new = stack.pop()
            if (id(old), id(new)) in compared or _are_equal_atoms(old, new):
                continue
            if old is new and not self._belongs(old, root):
                continue
            compared.add((id(old), id(new)))
            kind = self._kind(new) if type(old) is type(new) and id(old) in self._seen else None
            if not kind or (old is not new and not issubclass(type(old), _COPYABLE)):
                return digest_of([new])
            view = kind.view(new)
            pairs = _pairs(self._seen[id(old)].view, view)
            if pairs is None:
                return digest_of([*(view.keys or ())[-_MOST_DIGESTED:], len(view.parts),
                                  *view.parts[-_MOST_DIGESTED:]])
            stack += pairs
        return None

    def _suspects(self) -> Iterator[Root]:
        for owner in self._referents.owners_of_changed():
            if type(owner) is Root:
                yield owner
                continue
            after = owner.read()
            for name in {**owner.before, **after}:
                if owner.before.get(name, MISSING) is not after.get(name, MISSING):
                    yield Root(owner, name)
        yield from (seen.root for seen in self._hidden.values() if self._has_other_parts(seen))

    def changes(self) -> dict[Root, int]:
        """Each changed name, with a digest of its change."""
        roots = (root for root in dict.fromkeys(self._suspects())
                 if not self._is_ignored(root.namespace.module, root.name) or root.is_patched())
        digests = ((root, self._difference(root)) for root in roots)
        return {root: digest for root, digest in digests if digest is not None}

    def accept(self, roots: list[Root]) -> None:
        """Remembers these names as they are now."""
        for root in roots:
            for seen in self._objects_of(root):
                del self._seen[id(seen.value)]
                self._hidden.pop(id(seen.value), None)
            root.namespace.before[root.name] = root.now()
        self._follow((root.now(), root) for root in roots)

    def _put_back_memory(self, value: Any, kind: Kind) -> None:
        copy = self._copies.get(id(value))
        if copy is not None and type(value) is bytearray:
            value[:] = copy
        elif copy is not None and kind.memory and (memory := kind.memory(value)) is not None:
            memory.cast("B")[:] = copy

    def put_back(self, root: Root) -> None:
        """Does what it can. Whether that was enough shows in the next test."""
        with contextlib.suppress(Exception):
            root.namespace.put_back(root.name)
        for seen in self._objects_of(root):
            with contextlib.suppress(Exception):
                if (kind := self._kind(seen.value)) and self._has_other_parts(seen):
                    self._put_back_memory(seen.value, kind)
                    if kind.put_back:
                        kind.put_back(seen.value, seen.view)
