"""Runs one suite natively and under harness, and explains what differs."""
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import contents
from frameworks import Framework, Verdicts, read_report
from sources import Source
from workspace import Trouble, Workspace, harness_program

MODES = ("fork", "exec", "none")
SAMPLE_SEED = 1
# More differences than this in one suite are not worth a native run each.
MOST_RUNS_ALONE = 25


@dataclass(frozen=True)
class Announced:
    """Differences that are intended, as long as harness's output matches the notice."""
    subjects: Sequence[str]
    notice: str


@dataclass(frozen=True)
class Suite:
    name: str
    source: Source
    framework: Framework
    # The native run must pass this many tests, or the suite is broken and shows nothing.
    least_passed: int
    # How many tests get a new process each, if not all. Their names must be harness's ids.
    exec_sample: int = 0
    environment: Mapping[str, str] = field(default_factory=dict)
    readers: Mapping[str, contents.Reader | None] = field(default_factory=dict)
    # Files that the native run must write.
    writes: Sequence[str] = ()
    announced: Sequence[Announced] = ()


@dataclass
class Outcome:
    status: int
    verdicts: Verdicts
    files: contents.Files


@dataclass
class Difference:
    mode: str
    # "test NAME", "file PATH", "exit status", "error SUITE" or "fallback SUITE".
    subject: str
    detail: str
    explanation: str = ""


class Comparison:
    def __init__(self, suite: Suite, harness: Sequence[str | Path] = ()) -> None:
        self.suite = suite
        self.harness = harness or [harness_program()]
        self.space = Workspace(suite.source.folder_name(), suite.name, suite.environment)
        self.alone: dict[str, str | None] = {}
        self.test_count = 0

    def differences(self, modes: Sequence[str]) -> list[Difference]:
        with self.space.locked():
            source = self.suite.source
            self.space.prepare(f"{source.version()}\n{source.build}", self.build)
            native = self.run_natively([], "native")
            self.check_is_sound(native)
            self.test_count = len(native.verdicts)
            return [difference for mode in modes for difference in self.compare(mode, native)]

    def build(self) -> None:
        self.suite.source.copy_to(self.space.folder)
        self.space.hand_over(self.space.folder)
        status, output = self.space.run(["bash", "-ec", self.suite.source.build], "build")
        if status:
            raise Trouble(f"the build failed:\n{output[-2000:]}")

    def check_is_sound(self, native: Outcome) -> None:
        passed = list(native.verdicts.values()).count("passed")
        if passed < self.suite.least_passed:
            raise Trouble(f"only {passed} tests passed natively; see {self.space.logs}")
        for name in self.suite.writes:
            if name not in native.files or "unreadable" in "".join(native.files[name][:1]):
                raise Trouble(f"the native run wrote no readable {name}; see {self.space.logs}")

    def files(self) -> contents.Files:
        readers = {**dict.fromkeys(self.suite.framework.own_files), **self.suite.readers}
        return contents.written(self.space.pristine, self.space.folder, readers)

    def run_natively(self, only: Sequence[str], log: str) -> Outcome:
        self.space.reset()
        status, verdicts = self.suite.framework.run(self.space, only, log)
        return Outcome(status, verdicts, self.files())

    def verdict_alone(self, test: str) -> str | None:
        if test not in self.alone and len(self.alone) < MOST_RUNS_ALONE:
            outcome = self.run_natively([test], f"alone-{len(self.alone)}")
            self.alone[test] = outcome.verdicts.get(test)
        return self.alone.get(test)

    def compare(self, mode: str, native: Outcome) -> list[Difference]:
        sample = []
        if mode == "exec" and self.suite.exec_sample:
            sample = random.Random(SAMPLE_SEED).sample(sorted(native.verdicts),
                                                       self.suite.exec_sample)
            native = self.run_natively(sample, "native-sample")

        self.space.reset()
        report = self.space.new_report(f"{mode}.json")
        status, output = self.space.run(
            [*self.harness, "-j2", f"--isolate={mode}", f"--json={report}",
             *(f"--test={test}" for test in sample), *self.suite.framework.harness_arguments()],
            mode)
        files = self.files()
        results = json.loads(read_report(report))
        for test, count in Counter(test["id"] for test in results["tests"]).most_common(1):
            if count > 1:
                raise Trouble(f"{test} appears twice in {report}")
        verdicts = self.suite.framework.verdicts_of(self.space, results["tests"])
        ours = Outcome(status, verdicts, files)

        found = list(self.verdict_differences(mode, native, ours))
        dependent = [difference.subject.removeprefix("test ")
                     for difference in found if difference.explanation]
        expected = expected_status(native, ours, dependent)
        if status != expected:
            found.append(Difference(mode, "exit status", f"{expected} natively, {status} here"))
        found += file_differences(mode, native, ours, dependent)
        if not fails_outside_tests(native):
            found += [Difference(mode, f"error {error['suite']}", error["message"])
                      for error in results["errors"]]
        found += [Difference(mode, f"fallback {suite['suite']}", suite["fallback"])
                  for suite in results["suites"] if "fallback" in suite]
        for difference in found:
            difference.explanation = difference.explanation or self.notice_of(difference, output)
        return found

    def verdict_differences(self, mode: str, native: Outcome,
                            ours: Outcome) -> Iterator[Difference]:
        for test in sorted(native.verdicts.keys() | ours.verdicts.keys()):
            theirs, mine = native.verdicts.get(test, "absent"), ours.verdicts.get(test, "absent")
            if theirs != mine:
                depends = "absent" not in (theirs, mine) and self.verdict_alone(test) == mine
                yield Difference(mode, f"test {test}", f"{theirs} natively, {mine} here",
                                 f"order dependence: {mine} natively when alone" * depends)

    def notice_of(self, difference: Difference, output: str) -> str:
        for announced in self.suite.announced:
            notice = re.search(announced.notice, output)
            if notice and any(fnmatchcase(difference.subject, pattern)
                              for pattern in announced.subjects):
                return f"announced: {notice[0]}"
        return ""


def fails_outside_tests(native: Outcome) -> bool:
    return native.status != 0 and "failed" not in native.verdicts.values()


def expected_status(native: Outcome, ours: Outcome, dependent: list[str]) -> int:
    """The native one, or what it would be without the tests' order dependence."""
    if not dependent or native.status > 1 or fails_outside_tests(native):
        return native.status
    return int("failed" in ours.verdicts.values())


def file_differences(mode: str, native: Outcome, ours: Outcome,
                     dependent: list[str]) -> Iterator[Difference]:
    for name in sorted(native.files.keys() | ours.files.keys()):
        theirs, mine = Counter(native.files.get(name, [])), Counter(ours.files.get(name, []))
        sides = {"natively": theirs - mine, "here": mine - theirs}
        facts = [*sides["natively"], *sides["here"]]
        if name not in ours.files or name not in native.files:
            detail = f"written only {'natively' if name in native.files else 'here'}"
        elif facts:
            detail = "; ".join(f"only {side}: {' '.join(only)[:300]}"
                               for side, only in sides.items() if only)
        else:
            continue
        # Such as an entry in pytest's list of failed tests.
        follows = bool(facts) and set(facts) <= set(map(repr, dependent))
        yield Difference(mode, f"file {name}", detail, "follows from order dependence" * follows)
