"""Tells a project's own Python files from those of the interpreter and of installed packages."""

from __future__ import annotations

import os

STANDARD_FOLDER = os.path.dirname(os.__file__) + os.sep


def is_installed(path: str) -> bool:
    return not path or path.startswith((STANDARD_FOLDER, "<")) or f"-packages{os.sep}" in path
