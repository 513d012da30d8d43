"""The server of `harness replay` and `harness op`. Its words are NAME=VALUE; see adapter/replay.c.

Each answer is a line with a JSON object, sent in private records.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import re
import sys
from typing import TYPE_CHECKING, Any

from .archive import damaged, read_programs
from .declarations import IN_SOURCE_TREE
from .exported import read_graphs
from .expressions import Sizes
from .graph import Graph, GraphError
from .parse import parse

# This package is installed inside the agent's, but its source is not.
if TYPE_CHECKING:
    from python import bridge
else:
    from .. import bridge

_RECORD_CHARACTERS = 32 * 1024  # The agent cuts a record at 256 KiB.


def _values(words: list[str], name: str) -> list[str]:
    return [word[len(name) + 1:] for word in words if word.startswith(name + "=")]


def _load(part: str) -> Any:
    """Late, because a bad file should not wait for PyTorch."""
    importlib.import_module("torch")
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # As in start.py.
    try:
        return importlib.import_module("." + part, __package__)
    finally:
        sys.dont_write_bytecode = writes_none


def _answer(job: bridge.Job, facts: Any) -> None:
    line = json.dumps(facts, ensure_ascii=False) + "\n"
    for start in range(0, len(line), _RECORD_CHARACTERS):
        job.record(bridge.RECORD_PRIVATE, text=line[start:start + _RECORD_CHARACTERS])


def _describe(name: str, source: str | None) -> dict[str, Any]:
    if source is not None and not os.path.isfile(os.path.join(source, IN_SOURCE_TREE)):
        return {"error": f"--source {source} is not PyTorch's source: it has no {IN_SOURCE_TREE}"}
    part = _load("describe")
    try:
        return {"text": part.describe(name, source)}
    except part.operators.Unavailable as error:
        return {"error": str(error)}


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:2]]


def _positional_names(op: str) -> list[str]:
    return list(_load("operators").positional_names(op))


def _read(folder: str, sizes: Sizes, is_named_as_archive: bool) -> tuple[list[Graph], set[str]]:
    """The graphs, and the versions of PyTorch that say they wrote them."""
    if os.path.exists(path := os.path.join(folder, "archive")):
        programs = read_programs(path)
        graphs = read_graphs(programs, sizes, _positional_names)
        return graphs, {str(program.get("torch_version", "")) for program in programs.values()}
    with open(os.path.join(folder, "graph"), "rb") as file:
        data = file.read()
    if is_named_as_archive and b"def forward" not in data:
        raise damaged("it does not start like a zip file")
    return parse(data, sizes), set()


def _open(words: list[str]) -> tuple[Any, dict[str, Any]]:
    """The session if there is one, and the answer to a listing."""
    if names := _values(words, "op"):
        return None, _describe(names[0], next(iter(_values(words, "source")), None))
    folder = _values(words, "folder")[0]
    pairs = (word.split("=") for word in _values(words, "size"))
    sizes = Sizes({name: int(value) for name, value in pairs})
    try:
        graphs, versions = _read(folder, sizes, bool(_values(words, "named")))
    except GraphError as error:
        return None, {"error": str(error), "line": error.line}
    seed, threads = (int(_values(words, name)[0]) for name in ("seed", "threads"))
    session = _load("session").Session(graphs, folder, seed, threads)
    listing = session.listing()
    notices = [f"the archive is from a newer PyTorch ({version}), so this one may lack operators"
               for version in versions if _release(version) > _release(listing["torch"])]
    if any(call.target.endswith(".wrap_with_autocast") for call in session.calls):
        notices.append("the calls in an autocast block are timed without autocast")
    return session, {**listing, "devices": sorted(sizes.devices - {"cpu"}), "notices": notices}


def _explained(error: Exception) -> str:
    text = str(error).strip()
    if type(error).__module__.startswith(str(__package__)):
        return text
    if "with arguments from the 'CPU' backend" in text:  # Followed by a list of every back end.
        return "this PyTorch has no CPU kernel for it"
    return f"{type(error).__name__}: {text}"


def _do_step(session: Any, job: bridge.Job) -> None:
    job.record(bridge.RECORD_BEGIN)
    outcome = bridge.PASSED
    try:
        step = _values(job.arguments(), "step")[0]
        session.do(step, session.calls[int(job.keys[0])], lambda facts: _answer(job, facts))
    except Exception as error:
        outcome = bridge.SKIPPED if isinstance(error, _load("inputs").NoInput) else bridge.FAILED
        job.record(bridge.RECORD_MESSAGE, text=_explained(error))
    job.record(bridge.RECORD_END, value=outcome)


def main(words: list[str]) -> None:
    agent = bridge.Agent(_values(words, "agent")[0], "replay")
    gc.disable()  # Collecting would slow down both the reading of a long graph and the timing.
    session, listing = _open(words)
    job = agent.next_job()
    if job is None:
        os._exit(0)  # PyTorch's destructors take long, and there is nothing to save.
    if job.is_listing:
        _answer(job, listing)
    else:
        _do_step(session, job)
    os._exit(0)
