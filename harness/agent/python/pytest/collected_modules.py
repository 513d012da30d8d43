"""Tells --changed which files pytest has collected, and how."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pytest

_SEEN_BY_OTHERS = "conftest.py", "__init__.py"


class CollectedModules:
    def __init__(self, uses: Any) -> None:
        self._uses = uses
        self._paths: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path) -> None:
        if module_path.name not in _SEEN_BY_OTHERS:
            self._paths.add(str(module_path))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        config = session.config
        plugins = {getattr(each, "__file__", None) for each in config.pluginmanager.get_plugins()}
        hook = config.pluginmanager.hook.pytest_collect_file
        collectors = {each.plugin_name for each in hook.get_hookimpls()}
        any_file = collectors - {"python", "doctest"} or config.getoption("doctestglob", None)
        self._uses.end_start(self._paths - plugins, bool(any_file))
