"""A collection in a forked child would write to, and so copy, every page of the heap. So the
server freezes its objects. That would also hide them from a suite that asks the collector for
anything, so they thaw at the first such call."""

from __future__ import annotations

import functools
import gc
from typing import Any

_NOTICING = "collect", "get_objects", "get_referrers", "get_freeze_count", "freeze"

collect_thawed, _freeze, _unfreeze = gc.collect, gc.freeze, gc.unfreeze


class _Thawing:
    """Stands for a function of gc. Like that, it is not bound as a method, and it pickles."""

    is_frozen_by_server = is_frozen_by_suite = False

    def __init__(self, name: str) -> None:
        self._name, self._function = name, getattr(gc, name)
        functools.update_wrapper(self, self._function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if _Thawing.is_frozen_by_server:
            _Thawing.is_frozen_by_server = False
            _unfreeze()
        _Thawing.is_frozen_by_suite |= self._function is _freeze
        return self._function(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self._name


def watch_collector() -> None:
    """Call this before the suite can import the functions by name."""
    for name in _NOTICING:
        setattr(gc, name, _Thawing(name))


def freeze() -> None:
    if not _Thawing.is_frozen_by_suite:  # Thawing would undo that too.
        _freeze()
        _Thawing.is_frozen_by_server = True
