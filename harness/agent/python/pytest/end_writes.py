"""Notices the files that end hooks leave behind in a process other than the reporter.

Every pytest process has to end its session, since the hooks undo what its start did. Most files
that they write there are replaced by the reporter, which comes last. A note names the others."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import Any

from . import notes

_LEFT = (
    "{} also ran in a process that had run one test or none, and what it wrote there is still in "
    "{}; each process ends a pytest session of its own"
)


class EndWrites:
    def __init__(
        self, code: list[tuple[str, Any]], folder: str, root: str, is_reporter: bool
    ) -> None:
        self._hooks = {
            getattr(getattr(function, "func", function), "__code__", None): name
            for name, function in code
        }
        self._folder, self._root, self._is_reporter = folder, root, is_reporter
        self._list = os.path.join(folder, ".pytest-end-writes")
        self._written: dict[str, str] = {}  # The hook, by the path.
        self._replaced: set[str] = set()
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._note(arguments[0], bool(arguments[2] & os.O_TRUNC))
        elif event == "os.rename":
            self._note(arguments[1], True)

    def _note(self, path: Any, is_replaced: bool) -> None:
        frame: Any = sys._getframe()
        while frame and frame.f_code not in self._hooks:
            frame = frame.f_back
        if frame and not isinstance(path, int):
            with contextlib.suppress(OSError):  # The working directory may be gone.
                path = os.path.abspath(os.fsdecode(path))
                self._written[path] = self._hooks[frame.f_code]
                if is_replaced:
                    self._replaced.add(path)

    def _is_left(self, path: str) -> bool:
        is_passing = path.startswith(self._folder + os.sep) or "__pycache__" in path
        return os.path.isfile(path) and not is_passing and path not in self._replaced

    def finish(self) -> None:
        """Call this when pytest has returned."""
        with contextlib.suppress(OSError, ValueError), open(self._list, "a+") as file:
            if not self._is_reporter:
                file.write(json.dumps(self._written) + "\n")
                return
            file.seek(0)
            written = {path: hook for line in file for path, hook in json.loads(line).items()}
            left: dict[str, list[str]] = {}
            for path in sorted(filter(self._is_left, written)):
                left.setdefault(written[path], []).append(os.path.relpath(path, self._root))
            for hook, (first, *more) in left.items():
                notes.add(_LEFT.format(hook, f"{first} and {len(more)} more" if more else first))
