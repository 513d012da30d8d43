"""Carries what tests change to the hooks that read it at the end of the session.

Each test's process compares the state that reach.py found with what it was, and pickles the
differences. The process that ends the session merges those of all tests into its own state. A
change that cannot make that journey, or that contradicts another test's, is named in a note."""

from __future__ import annotations

import collections
import enum
import io
import os
import pathlib
import pickle
import sys
from typing import Any, Iterator, NamedTuple

import pytest

from ..object_kinds import ATOMS, MISSING
from . import notes
from .listing import Listing
from .reach import MOST_HOLDERS, Fingerprint, Holder, Reach, is_own_module

_WAY_OUT = "; use --isolate none if the hook needs it"
_LOST = "{test} changed {name}, but {reader} could not see that: {why}" + _WAY_OUT
_UNSURE = "several tests changed {name}, and {reader} saw a guess at the outcome" + _WAY_OUT
_TOO_WIDE = (
    f"{{reader}} reads more than {MOST_HOLDERS:,} objects, and may not see what tests changed in "
    "them" + _WAY_OUT
)
_REPEATED = (
    "{reader} may see what wide fixtures added to {name} once for each test" + _WAY_OUT
)
_OF_THE_PROCESS = "{reader} looks at {what}, but each test had its own" + _WAY_OUT
_COMPUTED = (
    "{reader} may not see what tests changed, because {function} reads variables by computed names"
    + _WAY_OUT
)
_IMPORTED_LATE = "the module was not imported until the test ran"
_MOST_NOTES_FOR_A_HOOK = 3


class Action(enum.IntEnum):
    PUT = 0  # The value goes under the key, or at the index.
    DROP = 1  # The key, the index or the member goes.
    ADD = 2  # The values are appended, or become members.
    UNKNOWN = 3  # Something changed inside an object that is written in C.


class Change(NamedTuple):
    action: int
    key: Any
    value: Any


def _is_same(old: Any, new: Any) -> bool:
    return old is new or (type(old) is type(new) and type(old) in ATOMS and old == new)


def _changes_of_list(before: list[Any], now: list[Any]) -> Iterator[Change]:
    if len(before) == len(now):
        for index, (old, new) in enumerate(zip(before, now)):
            if not _is_same(old, new):
                yield Change(Action.PUT, index, new)
        return
    kept = 0
    for index, old in enumerate(before):
        if kept < len(now) and _is_same(old, now[kept]):
            kept += 1
        else:
            yield Change(Action.DROP, index, None)
    if now[kept:]:
        yield Change(Action.ADD, None, now[kept:])


def _changes_of(holder: Holder) -> Iterator[Change]:
    before, now = holder.before, holder.read()
    if type(now) is list:
        yield from _changes_of_list(before, now)
    elif type(now) is set:
        yield from (Change(Action.DROP, member, None) for member in before - now)
        if added := now - before:
            yield Change(Action.ADD, None, added)
    elif type(now) is str:
        if now != before:
            yield Change(Action.ADD, None, now[len(before):] if now.startswith(before) else now)
    elif type(now) is Fingerprint:
        if now != before:
            yield Change(Action.UNKNOWN, None, None)
    else:
        yield from (Change(Action.DROP, key, None) for key in before.keys() - now.keys())
        for key, value in now.items():
            old = before.get(key, MISSING)
            if old is not value and not _is_same(old, value):
                yield Change(Action.PUT, key, value)


def _are_records(ours: Any, theirs: Any) -> bool:
    is_code = isinstance(ours, (type, enum.Enum)) or callable(ours)
    return type(ours) is type(theirs) and hasattr(ours, "__dict__") and not is_code


class _Merge:
    """Joins the values that two tests left in one place, where both found `base`."""

    def __init__(self, is_known: Any) -> None:
        self.is_sure = True
        self._is_known = is_known
        self._seen: set[int] = set()

    def __call__(self, base: Any, ours: Any, theirs: Any) -> Any:
        kind = type(ours)
        if ours is MISSING or ours is base:
            return theirs
        if kind in (int, float) and type(theirs) in (int, float):
            self.is_sure = False  # Most are counters, but this may be a maximum or a flag.
            return ours + theirs - (base if type(base) in (int, float) else 0)
        if _is_same(ours, theirs) or id(ours) in self._seen:
            return ours
        self._seen.add(id(ours))
        if kind is not type(theirs) or self._is_known(ours) or self._is_known(theirs):
            pass
        elif isinstance(ours, dict):
            for key, value in theirs.items():
                old = base.get(key, MISSING) if isinstance(base, dict) else MISSING
                if not _is_same(old, value):
                    ours[key] = self(old, ours.get(key, MISSING), value)
            return ours
        elif kind in (list, tuple, collections.deque):
            start = len(base) if type(base) is kind else 0
            # Each test may have assigned the same list, or have added the same to a new one.
            is_equal = len(ours) == len(theirs) and all(map(_is_same, ours, theirs))
            self.is_sure &= not (is_equal and len(ours) > start and type(base) is not kind)
            return ours + kind(list(theirs)[start:])
        elif kind in (set, frozenset):
            return (ours | theirs) - (base - (ours & theirs) if type(base) is kind else kind())
        elif _are_records(ours, theirs):
            self(MISSING, vars(ours), vars(theirs))
            return ours
        self.is_sure = False
        return theirs


def _fuller(replayed: Any, carried: Any, depth: int = 4) -> Any:
    """Hooks that are given reports run twice, in the test's process and in this one. So both have
    what those hooks stored, and `carried` also has what the tests stored themselves."""
    if type(replayed) is not type(carried) or depth == 0:
        return replayed
    if isinstance(replayed, dict):
        for key, value in carried.items():
            replayed[key] = _fuller(replayed[key], value, depth - 1) if key in replayed else value
    elif isinstance(replayed, (list, set)) and len(carried) > len(replayed):
        return carried
    elif type(replayed) is int:
        return max(replayed, carried)
    elif _are_records(replayed, carried):
        _fuller(vars(replayed), vars(carried), depth)
    return replayed


class _Pickler(pickle.Pickler):
    """What was there before the tests travels as its label."""

    labels: dict[int, str]
    folder: str

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, (str, pathlib.PurePath)) and str(value).startswith(self.folder):
            raise pickle.PicklingError("it names a temporary file, which goes with its test")
        return self.labels.get(id(value))


class _Unpickler(pickle.Unpickler):
    objects: dict[str, Any]

    def persistent_load(self, label: str) -> Any:
        return self.objects[label]


class Carrier:
    def __init__(
        self, session: pytest.Session, listing: Listing, folder: str, code: list[tuple[str, Any]]
    ) -> None:
        self._folder = folder + os.sep
        items = {key: test.item for key, test in listing.tests.items() if test.item}
        self._listing = listing
        self._first_additions: set[object] = set()
        self._reach = reach = Reach(session, items, listing.ids_root)
        for name, function in code:
            reach.add(name, function)
        self._holders: dict[bytes | None, list[Holder]] = {None: []}  # By the test, if only one's.
        for label, holder in reach.holders.items():
            holder.before = holder.read()
            self._holders.setdefault(reach.tests.get(label), []).append(holder)
        self._notes: dict[str, dict[str, str]] = collections.defaultdict(dict)

    def _name(self, holder: Holder, change: Change) -> str:
        is_whole = type(holder.before) is not dict
        return holder.label if is_whole else self._reach.name_of_part(holder, change.key)

    def _pickle(self, change: Change) -> bytes | str:
        """Returns a text that says why, if it cannot be done."""
        if change.action is Action.UNKNOWN:
            return "harness cannot copy changes to such an object"
        file = io.BytesIO()
        pickler = _Pickler(file, pickle.HIGHEST_PROTOCOL)
        pickler.labels, pickler.folder = self._reach.labels, self._folder
        try:
            pickler.dump((int(change.action), change.key, change.value))
        except Exception as error:
            return str(error)
        return file.getvalue()

    def take(self, key: bytes) -> list[tuple[str, str, str, bytes | str]]:
        """Call this after a test. For each change: its holder, name, reader and pickle."""
        taken = []
        for holder in self._holders[None] + self._holders.get(key, []):
            try:
                for change in _changes_of(holder):
                    name = self._name(holder, change)
                    taken.append((holder.label, name, holder.reader, self._pickle(change)))
            except Exception as error:  # A thread may still be changing it.
                taken.append((holder.label, holder.label, holder.reader, repr(error)))
        for name, reader in self._reach.absent_modules.items():
            if name in sys.modules and is_own_module(sys.modules[name]):
                taken.append((name, f"the module {name}", reader, _IMPORTED_LATE))
        return taken

    def _unpickle(self, label: str, data: bytes | str) -> Change | str:
        if isinstance(data, str):
            return data
        if label not in self._reach.holders:
            return "only the test's own process has it"
        unpickler = _Unpickler(io.BytesIO(data))
        unpickler.objects = self._reach.objects
        try:
            return Change(*unpickler.load())
        except Exception as error:
            return f"it cannot be unpickled ({error!r})"

    def apply(self, taken: dict[bytes, Any]) -> set[bytes]:
        """Call this after the reports were replayed. Returns the tests of which nothing is lost."""
        holders = self._reach.holders
        replayed = {
            self._name(holder, change)
            for holder in holders.values()
            for change in _changes_of(holder)
        }
        whole = {key for key, changes in taken.items() if changes is not None}
        by_holder = collections.defaultdict(list)
        for key, changes in taken.items():
            for label, name, reader, data in changes or ():
                change = self._unpickle(label, data)
                if isinstance(change, Change):
                    by_holder[label].append(change)
                    if change.action == Action.ADD and name not in replayed:
                        self._note_if_repeated(key, holders[label], change.value, data)
                elif name not in replayed:
                    whole.discard(key)
                    note = _LOST.format(test=os.fsdecode(key), name=name, reader=reader, why=change)
                    self._notes[reader].setdefault(name, note)
        for label, changes in by_holder.items():
            self._apply(holders[label], changes)
        for reader, what in self._reach.process_facts if taken else ():
            self._notes[reader][what] = _OF_THE_PROCESS.format(reader=reader, what=what)
        for reader, function in self._reach.computing_readers.items() if taken else ():
            self._notes[reader][function] = _COMPUTED.format(reader=reader, function=function)
        for reader in self._reach.too_wide_for:
            self._notes[reader] = {"": _TOO_WIDE.format(reader=reader), **self._notes[reader]}
        for reader, found in self._notes.items():
            for note in list(found.values())[:_MOST_NOTES_FOR_A_HOOK]:
                notes.add(note)
            if more := list(found)[_MOST_NOTES_FOR_A_HOOK:]:
                notes.add(f"{reader} may also have a wrong value of {', '.join(more)[:400]}")
        return whole

    def _note_if_repeated(self, key: bytes, holder: Holder, added: Any, data: bytes) -> None:
        """Each test's changes include those of its wide fixtures, which pytest sets up once."""
        test = self._listing.tests.get(key)
        for step in self._listing.steps.of(test.item) if test and type(added) is list else ():
            addition = step, holder.label, added[0] if type(added[0]) in ATOMS else data
            if addition in self._first_additions:
                note = _REPEATED.format(reader=holder.reader, name=holder.label)
                self._notes[holder.reader].setdefault(holder.label, note)
            self._first_additions.add(addition)

    def _put(self, holder: Holder, changes: list[Change], before: Any, now: Any) -> None:
        values: dict[Any, Any] = {}
        unsure = {}
        for change in changes:
            merge = _Merge(lambda value: id(value) in self._reach.labels)
            base = before.get(change.key, MISSING)
            values[change.key] = merge(base, values.get(change.key, MISSING), change.value)
            if not merge.is_sure:
                unsure[change.key] = self._name(holder, change)
        for key, value in values.items():
            if not _is_same(before.get(key, MISSING), now.get(key, MISSING)):
                value = _fuller(now.get(key, value), value)
            elif key in unsure:
                note = _UNSURE.format(name=unsure[key], reader=holder.reader)
                self._notes[holder.reader].setdefault(unsure[key], note)
            holder.live[key] = value

    def _apply(self, holder: Holder, changes: list[Change]) -> None:
        live, before, now = holder.live, holder.before, holder.read()
        puts, drops, additions, _ = ([c for c in changes if c.action == each] for each in Action)
        dropped = {change.key for change in drops}
        added = [part for change in additions for part in change.value]
        if type(now) is dict:
            self._put(holder, puts, before, now)
            for key in dropped & now.keys():
                del live[key]
        elif type(now) is set:
            live -= dropped
            live.update(added)
        elif type(now) is str:
            live.write("".join(added) if now == before else "")
        else:
            puts = [change for change in puts if change.key < len(now)]
            self._put(holder, puts, dict(enumerate(before)), dict(enumerate(now)))
            old = list(live) if len(now) == len(before) else before
            kept = [value for index, value in enumerate(old) if index not in dropped]
            was_replayed = len(now) != len(before) and len(now) >= len(kept) + len(added)
            if (dropped or added) and not was_replayed:
                live.clear()
                live.extend(kept + added)
