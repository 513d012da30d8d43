"""Notes which variables are read from os.environ, a copy that Python makes when it starts."""

from __future__ import annotations

import os
from typing import Any, Callable

from . import bridge


def watch(note: Callable[[int, bytes, int], None]) -> None:
    def taking_all(method: Any) -> Any:
        def noted(self: Any) -> Any:
            note(bridge.TRACE_ENVIRONMENT, b"", 0)
            return method(self)

        return noted

    class Variables(dict):  # type: ignore[type-arg]
        __iter__, items, copy = map(taking_all, (dict.__iter__, dict.items, dict.copy))

        def __getitem__(self, name: bytes) -> Any:
            note(bridge.TRACE_VARIABLE, name, 0)
            return super().__getitem__(name)

        def __reduce__(self) -> Any:
            return dict, (self.copy(),)

    environment: Any = os.environ
    environment._data = os.environb._data = Variables(environment._data)  # type: ignore
