"""Edits real projects at random, and compares a full run with --changed after each edit that
breaks something."""
import argparse
import itertools
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import edits
from comparison import Comparison
from real_suites import SUITES
from workspace import TIME_LIMIT_S, Trouble, harness_program, output_of, remove

FAILURES = "failed", "crashed", "timeout"
# An edit may make many tests loop for ever. One whose full run takes longer is not counted.
LONGEST_RUN_S = 40
MOST_TRIES_PER_EDIT = 40
# The folders are the same in every run, as they are for a user. Jinja predates the warning.
VARIABLES = {"HOME": "/tmp", "TMPDIR": "/tmp",
             "PYTEST_ADDOPTS": "-W 'ignore:Support for nose tests'"}


@dataclass(frozen=True)
class Project:
    name: str  # Of its suite in real_suites.py.
    share: float  # Of the edits. Slower suites get fewer.
    kinds: Mapping[str, tuple[edits.Kind, str]]  # Each with the globs of its files.
    build: Sequence[str] = ()


def python_kinds(sources: str, tests: str) -> dict[str, tuple[edits.Kind, str]]:
    return {"function body": (edits.body, sources),
            "function body, again": (edits.body, sources),
            "test body": (edits.body, tests),
            "constant": (edits.constant, f"{sources} {tests}"),
            "decorator": (edits.decorator, f"{sources} {tests}"),
            "base class": (edits.base_class, sources),
            "new file": (edits.new_python_file, f"{sources} {tests}")}


CASES = "test/suites/*/*/"
PROJECTS = [
    Project("toolz", 0.38, python_kinds("toolz/[!_]*.py toolz/sandbox/[!_]*.py",
                                        "toolz/**/test_*.py")),
    Project("jinja2", 0.2, {**python_kinds("jinja2/[!_]*.py", "tests/test_*.py"),
                            "conftest": (edits.body, "tests/conftest.py"),
                            "data file": (edits.data, "tests/res/templates*/**/*")}),
    Project("jansson", 0.42,
            {"C source": (edits.c_source, "src/*.c"),
             "C source, again": (edits.c_source, "src/*.c"),
             "constant": (edits.c_constant, "src/jansson.h src/load.c"),
             "test body": (edits.c_source, "test/suites/api/*.c"),
             "data file": (edits.data, f"{CASES}input {CASES}output {CASES}error"),
             "new file": (edits.new_settings_file, f"{CASES}output")},
            ["ninja", "-C", "build"]),
]


@dataclass
class Run:
    failures: set[str]  # The ids of tests, and of suites with an error.
    tests: int
    seconds: float


@dataclass
class Tally:
    edits: int = 0
    failures: int = 0
    missed: int = 0
    tests: int = 0
    tests_run: int = 0
    seconds: float = 0
    seconds_taken: float = 0

    def add(self, full: Run, changed: Run) -> None:
        self.edits += 1
        self.failures += len(full.failures)
        self.missed += len(full.failures - changed.failures)
        self.tests += full.tests
        self.tests_run += changed.tests
        self.seconds += full.seconds
        self.seconds_taken += changed.seconds

    def row(self, name: str) -> str:
        return (f"| {name} | {self.edits} | {self.failures:,} | {self.missed} | "
                f"{1 - self.tests_run / max(self.tests, 1):.0%} | "
                f"{1 - self.seconds_taken / self.seconds:.0%} |")


class Study:
    def __init__(self, project: Project) -> None:
        self.project = project
        suite = next(suite for suite in SUITES if suite.name == project.name)
        suite = replace(suite, name=f"{suite.name}.safety", environment=VARIABLES)
        self.comparison = Comparison(suite)
        self.space = self.comparison.space
        self.store = self.space.folder / ".harness"
        self.saved_store = self.space.logs / "store"
        self.times = itertools.count(1_000_000_000)

    def run(self, *options: str, limit_s: int = TIME_LIMIT_S) -> Run | None:
        """Each run starts from the first record, so no run learns of a failure from another."""
        if self.saved_store.exists():
            remove(self.store)
            output_of("cp", "-a", self.saved_store, self.store)
        report = self.space.new_report("results.json")
        status, output = self.space.run(
            ["bash", "-c", 'TIMEFORMAT="took %R"; time "$@"', "bash", "timeout", str(limit_s),
             harness_program(), "-j2", "--timeout=10", "--memory-limit=2G", f"--json={report}",
             *options, *self.comparison.suite.framework.harness_arguments()], "harness")
        if status > 2:
            return None
        results = json.loads(report.read_text())
        failures = {test["id"] for test in results["tests"] if test["status"] in FAILURES}
        return Run(failures | {error["suite"] for error in results["errors"]},
                   len(results["tests"]), float(re.findall(r"took (\S+)", output)[-1]))

    def write(self, path: Path, content: bytes | None) -> None:
        if content is None:
            path.unlink()
            return
        path.write_bytes(content)
        if not self.project.build:  # Python would miss a second edit within one second.
            os.utime(path, (next(self.times),) * 2)

    def build(self) -> bool:
        return not self.project.build or self.space.run(self.project.build, "build")[0] == 0

    def record(self) -> None:
        source = self.comparison.suite.source
        self.space.prepare(f"{source.version()}\n{source.build}", self.comparison.build)
        self.space.reset()
        first = self.run("--changed") if self.build() else None
        if not first or first.failures:
            raise Trouble(f"it fails without an edit; see {self.space.logs}")
        output_of("cp", "-a", self.store, self.saved_store)

    def try_edit(self, edit: edits.Edit) -> tuple[Run, Run] | None:
        """Gives the full run and that of --changed, unless the edit breaks no test or the build."""
        original = edit.path.read_bytes() if edit.path.exists() else None
        self.write(edit.path, edit.content)
        full = self.run(limit_s=LONGEST_RUN_S) if self.build() else None
        changed = self.run("--changed") if full and full.failures else None
        self.write(edit.path, original)
        if full and full.failures and not changed:
            raise Trouble(f"--changed did not end; see {self.space.logs}")
        return (full, changed) if full and changed else None

    def break_something(self, random: Random, kind: str) -> tuple[edits.Edit, Run, Run]:
        make, globs = self.project.kinds[kind]
        files = sorted(path for glob in globs.split() for path in self.space.folder.glob(glob)
                       if path.is_file())
        for _ in range(MOST_TRIES_PER_EDIT):
            edit = next(filter(None, (make(random, files) for _ in itertools.count())))
            if runs := self.try_edit(edit):
                return edit, *runs
        raise Trouble(f"no edit of the kind '{kind}' breaks a test")


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/slow/safety", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROJECT",
                        help=", ".join(project.name for project in PROJECTS))
    parser.add_argument("--edits", type=int, default=15, help="breaking edits in all projects")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.names) - {project.name for project in PROJECTS}:
        parser.error(f"there is no project {unknown.pop()}")
    tallies: dict[str, Tally] = {}
    total = Tally()
    kinds: Counter[str] = Counter()
    for project in (each for each in PROJECTS if each.name in (options.names or [each.name])):
        study = Study(project)
        random = Random(f"{options.seed} {project.name}")
        count = round(options.edits * project.share)
        with study.space.locked():
            study.record()
            for turn in itertools.islice(itertools.cycle(project.kinds), count):
                edit, full, changed = study.break_something(random, turn)
                kind = turn.removesuffix(", again")
                kinds[kind] += 1
                for tally in total, tallies.setdefault(project.name, Tally()):
                    tally.add(full, changed)
                missed = sorted(full.failures - changed.failures)
                print(f"{'MISS' if missed else 'ok':4}  {project.name}, {kind}, "
                      f"{edit.path.relative_to(study.space.folder)}{edit.place}: "
                      f"{len(full.failures)} broke, {changed.tests} of {full.tests} ran",
                      *missed[:5], flush=True)
    print("\n| Project | Edits | Failures | Missed | Tests saved | Time saved |")
    print("|---|" + "--:|" * 5)
    print(*(tally.row(name) for name, tally in {**tallies, "All": total}.items()), sep="\n")
    print("Edits:", ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
    return int(total.missed > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Trouble as trouble:
        sys.exit(f"ci/slow/safety: {trouble}")
