"""The native runners. To add one, derive a class from Framework or one of its kinds."""
import html
import json
import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from workspace import CI, PARTS, Trouble, Workspace, output_of

# For each test: passed, failed, skipped or xfailed.
Verdicts = dict[str, str]
Test = dict[str, Any]


class Framework(ABC):
    # What the framework calls the statuses of harness that it does not have.
    statuses = {"crashed": "failed", "timeout": "failed", "flaky": "passed"}
    # Patterns for the files in which the native runner keeps its own records.
    own_files: tuple[str, ...] = ()

    @abstractmethod
    def run(self, space: Workspace, only: Sequence[str], log: str) -> tuple[int, Verdicts]:
        """Runs the tests `only`, or else all. The exit status is the one harness should have."""

    @abstractmethod
    def harness_arguments(self) -> list[str]:
        """What makes harness run the same tests."""

    def verdicts_of(self, space: Workspace, tests: list[Test]) -> Verdicts:
        """Gives the tests of harness's results the names and the words that `run` uses."""
        return {test["id"]: self.verdict_of(test) for test in tests}

    def verdict_of(self, test: Test) -> str:
        status: str = test["status"]
        return self.statuses.get(status, status)


def read_report(path: Path) -> str:
    if not path.exists():
        raise Trouble(f"no report was written; see {path.parent}")
    return path.read_text(errors="replace")


def add_verdicts(verdicts: Verdicts, prefix: str, found: Iterable[tuple[str, str]]) -> None:
    for name, verdict in found:
        test, number = prefix + name, 1
        while test in verdicts:
            number += 1
            test = f"{prefix}{name}#{number}"
        verdicts[test] = verdict


class CondaPython:
    def __init__(self, name: str, *packages: str) -> None:
        self.arguments = [name, *packages]
        self.lock = threading.Lock()
        self.path = ""

    def __str__(self) -> str:
        with self.lock:
            self.path = self.path or output_of(CI / "conda-env", *self.arguments) + "/bin/python3"
        return self.path


@dataclass
class Pytest(Framework):
    paths: Sequence[str] = (".",)
    arguments: Sequence[str] = ()
    python: str | CondaPython = "/usr/bin/python3"

    def run(self, space: Workspace, only: Sequence[str], log: str) -> tuple[int, Verdicts]:
        report = space.new_report(f"{log}.json")
        options = ["-p", "parity_verdicts", f"--parity-verdicts={report}"]
        if only:
            selection = space.new_report(f"{log}-selection.json")
            selection.write_text(json.dumps(list(only)))
            options.append(f"--parity-only={selection}")
        status, _ = space.run(["env", f"PYTHONPATH={PARTS / 'native'}", str(self.python), "-m",
                               "pytest", *options, *self.paths, *self.arguments], log)
        verdicts = json.loads(read_report(report))
        return min(status, 2), {name: verdicts[name] for name in only or verdicts}

    def harness_arguments(self) -> list[str]:
        return ["--python", str(self.python), *self.paths, "--", *self.arguments]


@dataclass
class Programs(Framework):
    """Test programs that are their own runner."""
    programs: Sequence[str]
    arguments: Sequence[str] = ()

    @abstractmethod
    def options(self, report: Path, only: Sequence[str]) -> list[str]:
        """Makes a program write this report, and run the tests `only` if there are any."""

    @abstractmethod
    def read(self, report: str) -> list[tuple[str, str]]:
        """Gives each test's name and verdict, in declared order."""

    def run(self, space: Workspace, only: Sequence[str], log: str) -> tuple[int, Verdicts]:
        failed, verdicts = False, {}
        for program in self.programs:
            prefix = f"{program}::"
            names = [test.removeprefix(prefix) for test in only if test.startswith(prefix)]
            if only and not names:
                continue
            own_log = f"{log}-{os.path.basename(program)}"
            report = space.new_report(f"{own_log}.report")
            command = [f"./{program}", *self.arguments, *self.options(report, names)]
            failed |= space.run(command, own_log)[0] != 0
            if failed and len(only) == 1:
                # After a crash there is no report.
                return 1, {only[0]: "failed"}
            add_verdicts(verdicts, prefix, self.read(read_report(report)))
        return int(failed), {test: verdicts[test] for test in only or verdicts if test in verdicts}

    def harness_arguments(self) -> list[str]:
        return [*self.programs, "--", *self.arguments]


class GoogleTest(Programs):
    def options(self, report: Path, only: Sequence[str]) -> list[str]:
        return [f"--gtest_output=xml:{report}"] + [f"--gtest_filter={':'.join(only)}"] * bool(only)

    def read(self, report: str) -> list[tuple[str, str]]:
        def verdict(test: ElementTree.Element) -> str:
            if test.find("failure") is not None:
                return "failed"
            is_skipped = test.get("status") == "notrun" or test.get("result") == "skipped"
            return "skipped" if is_skipped else "passed"

        return [(f"{test.get('classname')}.{test.get('name')}", verdict(test))
                for test in ElementTree.fromstring(report).iter("testcase")]


class Catch2(Programs):
    statuses = Framework.statuses | {"xfailed": "passed"}

    def options(self, report: Path, only: Sequence[str]) -> list[str]:
        names = ",".join(re.sub(r'[][\\,*"~]', r"\\\g<0>", name) for name in only)
        return ["--reporter", "xml", "--out", str(report)] + [names] * bool(only)

    def read(self, report: str) -> list[tuple[str, str]]:
        def verdict(result: ElementTree.Element) -> str:
            if result.get("success") != "true":
                return "failed"
            return "passed" if result.get("skips", "0") == "0" else "skipped"

        return [(test.attrib["name"], verdict(test.findall("OverallResult")[0]))
                for test in ElementTree.fromstring(report).iter("TestCase")]


class Doctest(Programs):
    statuses = Framework.statuses | {"xfailed": "passed"}

    def options(self, report: Path, only: Sequence[str]) -> list[str]:
        names = ",".join(re.sub(r"[\\,]", r"\\\g<0>", name) for name in only)
        return ["--reporters=xml", f"--out={report}"] + [f"--test-case={names}"] * bool(only)

    def read(self, report: str) -> list[tuple[str, str]]:
        def verdict(test: ElementTree.Element) -> str:
            result = test.findall("OverallResultsAsserts")[0]
            return "passed" if result.get("test_case_success") == "true" else "failed"

        # doctest's report does not tell a skipped test from one that a filter left out.
        return [(test.attrib["name"], verdict(test))
                for test in ElementTree.fromstring(report).iter("TestCase")
                if test.get("skipped") != "true"]

    def verdicts_of(self, space: Workspace, tests: list[Test]) -> Verdicts:
        return super().verdicts_of(space, [test for test in tests if test["status"] != "skipped"])


class Boost(Programs):
    statuses = Framework.statuses | {"xfailed": "passed"}

    def options(self, report: Path, only: Sequence[str]) -> list[str]:
        return ["--report_format=XML", "--report_level=detailed", f"--report_sink={report}",
                *(f"--run_test={name}" for name in only)]

    def read(self, report: str) -> list[tuple[str, str]]:
        def read_unit(unit: ElementTree.Element, path: str) -> list[tuple[str, str]]:
            if unit.tag == "TestCase":
                result = unit.attrib["result"]
                return [(path[1:], result if result in ("passed", "skipped") else "failed")]
            return [test for part in unit for test in read_unit(part, f"{path}/{part.get('name')}")]

        return read_unit(ElementTree.fromstring(report)[0], "")

    def verdicts_of(self, space: Workspace, tests: list[Test]) -> Verdicts:
        # Its report leaves out the tests that are disabled.
        return super().verdicts_of(space, [t for t in tests if t.get("message") != "disabled"])


@dataclass
class Printing(Framework):
    """The programs that match some patterns. Each prints the verdicts of all its tests."""
    patterns: Sequence[str]
    left_out: Sequence[str] = ()

    @abstractmethod
    def command(self, program: str, only: Sequence[str]) -> list[str]:
        """Runs the tests `only` if there are any and it can, and else all."""

    @abstractmethod
    def read(self, output: str) -> Iterable[tuple[str, str]]:
        """Gives each test's name and verdict."""

    def run(self, space: Workspace, only: Sequence[str], log: str) -> tuple[int, Verdicts]:
        found = {str(path.relative_to(space.folder)) for pattern in self.patterns
                 for path in space.folder.glob(pattern) if path.is_file()}
        self.programs = sorted(path for path in found if os.access(space.folder / path, os.X_OK)
                               and os.path.basename(path) not in self.left_out)
        failed, verdicts = False, {}
        for program in self.programs:
            prefix = f"{program}::"
            names = [test.removeprefix(prefix) for test in only if test.startswith(prefix)]
            if names or not only:
                status, output = space.run(self.command(str(space.folder / program), names),
                                           f"{log}-{os.path.basename(program)}")
                failed |= status != 0
                add_verdicts(verdicts, prefix, self.read(output))
        if failed and len(only) == 1 and only[0] not in verdicts:
            # The test ended the process before it had its line.
            return 1, {only[0]: "failed"}
        return int(failed), {test: verdicts[test] for test in only or verdicts if test in verdicts}

    def harness_arguments(self) -> list[str]:
        return self.programs


class GLib(Printing):
    def command(self, program: str, only: Sequence[str]) -> list[str]:
        return [program, "--keep-going", *(f"-p={name}" for name in only)]

    def read(self, output: str) -> Iterable[tuple[str, str]]:
        words = {"SKIP": "skipped", "TODO": "xfailed"}
        for fails, name, mark in re.findall(r"^(not )?ok \d+ (/.*?)(?: # (SKIP|TODO).*| - .*)?$",
                                            output, re.MULTILINE):
            yield name, words.get(mark, "failed" if fails else "passed")


class Cmocka(Printing):
    def command(self, program: str, only: Sequence[str]) -> list[str]:
        return ["env", "CMOCKA_MESSAGE_OUTPUT=XML", program]

    def read(self, output: str) -> Iterable[tuple[str, str]]:
        # Its XML has no escapes, and is mixed with what the tests print.
        for group, tests in re.findall(r'<testsuite name="(.*?)"(.*?)</testsuite>', output, re.S):
            for name, body in re.findall(r'<testcase name="(.*?)"(.*?)</testcase>', tests, re.S):
                yield f"{group}/{name}", ("failed" if "<failure" in body else
                                          "skipped" if "<skipped" in body else "passed")


class Check(Printing):
    def command(self, program: str, only: Sequence[str]) -> list[str]:
        return ["env", "CK_XML_LOG_FILE_NAME=-", "CK_VERBOSITY=silent", program]

    def read(self, output: str) -> Iterable[tuple[str, str]]:
        for suite, tests in re.findall(r"<title>(.*?)</title>(.*?)</suite>", output, re.S):
            for result, name, number, case in re.findall(
                    r'<test result="(\w+)">.*?<id>(.*?)</id>.*?<iteration>(.*?)</iteration>'
                    r".*?<description>(.*?)</description>", tests, re.S):
                yield (html.unescape(f"{suite}/{case}/{name}[{number}]"),
                       "passed" if result == "success" else "failed")

    def verdicts_of(self, space: Workspace, tests: list[Test]) -> Verdicts:
        # Its log gives every test a number, and harness only those of a loop.
        def numbered(test: str) -> str:
            name, mark, copy = test.partition("#")
            return name + "[0]" * (not name.endswith("]")) + mark + copy

        return {numbered(test["id"]): self.verdict_of(test) for test in tests}
