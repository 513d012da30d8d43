"""Finds out which functions have run, without slowing their calls or taking the hooks that
debuggers, profilers and coverage.py use."""

from __future__ import annotations

import ctypes
import functools
import sys
from types import CodeType
from typing import Any, Callable

from . import bridge

_FREE_TOOLS = 4, 3  # sys.monitoring reserves its other numbers for such tools.
_OBJECT_HEADER_BYTES = 16


def _find_counter() -> tuple[int, int] | None:
    """Returns where a code object counts its runs, and the count of one that has not run."""
    probe: Any = eval("lambda: None")

    def numbers() -> list[int]:
        count = CodeType.__basicsize__ // 2
        return list((ctypes.c_uint16 * count).from_address(id(probe.__code__)))

    seen = [numbers()]
    for _ in range(3):
        probe()
        seen.append(numbers())
    for place, values in enumerate(zip(*seen)):
        rises = all(value == values[0] + turn for turn, value in enumerate(values))
        if rises and 2 * place >= _OBJECT_HEADER_BYTES:
            return 2 * place, values[0]
    return None


class FunctionRuns:
    def __init__(self, library: Any, on_loss: Callable[[], None]) -> None:
        """`on_loss` is called if it can no longer tell."""
        self._library = library
        self._on_loss = on_loss
        self._watched: list[CodeType] = []
        self._paths: dict[str, bytes] = {}
        self._monitoring: Any = getattr(sys, "monitoring", None)
        self._tool = self._take_tool() if self._monitoring else None
        self._counter = None if self._monitoring else _find_counter()
        self.are_counted = self._counter is not None
        self.are_seen = self.are_counted or self._tool is not None

    def _take_tool(self) -> int | None:
        monitoring = self._monitoring
        tool = next((tool for tool in _FREE_TOOLS if not monitoring.get_tool(tool)), None)
        if tool is not None:
            monitoring.use_tool_id(tool, "harness")
            monitoring.register_callback(tool, monitoring.events.PY_START, self._on_start)
            monitoring.use_tool_id = functools.partial(self._yield_tool, monitoring.use_tool_id)
        return tool

    def _yield_tool(self, use_tool_id: Any, tool: int, name: str) -> None:
        """The suite may want that very number."""
        if tool == self._tool:
            for code in self._watched:
                self._monitoring.set_local_events(tool, code, 0)
            self._monitoring.register_callback(tool, self._monitoring.events.PY_START, None)
            self._monitoring.free_tool_id(tool)
            self._tool = None
            self._on_loss()
        use_tool_id(tool, name)

    def _on_start(self, code: CodeType, offset: int) -> object:
        path = self._paths[code.co_filename]
        self._library.note(bridge.TRACE_FUNCTION, path, code.co_firstlineno)
        return self._monitoring.DISABLE

    def watch(self, path: bytes, functions: list[CodeType]) -> bool:
        """Returns whether all of them are watched."""
        self._watched += functions
        for code in functions:
            path = self._paths.setdefault(code.co_filename, path)
            if not self._counter:
                events = self._monitoring.events.PY_START
                self._monitoring.set_local_events(self._tool, code, events)
            elif not self._library.watch_counter(
                ctypes.c_void_p(id(code) + self._counter[0]), path, code.co_firstlineno
            ):
                return False
        return True

    def note(self, before_forking: bool) -> None:
        if self._counter:
            self._library.read_counters(self._counter[1], before_forking)
