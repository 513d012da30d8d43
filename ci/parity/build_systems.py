"""The native runners of build systems."""
import json
import os
import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from frameworks import Framework, Test, Verdicts, read_report
from workspace import Workspace


def worst_verdicts(parts: Iterable[tuple[str, str]]) -> Verdicts:
    """The forked tests of a program together get the one verdict of its declared test."""
    best_first = ["skipped", "xfailed", "passed", "failed", "not_run"]
    return dict(sorted(parts, key=lambda part: best_first.index(part[1])))


class BuildFolder(Framework):
    """The tests that the folder `build` declares, by the names that it gives them."""

    @abstractmethod
    def commands(self, space: Workspace) -> dict[str, list[str]]:
        """The command of each declared test."""

    def harness_arguments(self) -> list[str]:
        return ["build"]

    def verdicts_of(self, space: Workspace, tests: list[Test]) -> Verdicts:
        commands = self.commands(space)
        programs = {os.path.relpath(command[0], space.folder): name
                    for name, command in commands.items() if command}

        def declared_name(test: Test) -> str:
            program, _, entry = test["suite"].partition("@")
            name = test["name"] if test["name"] in commands else entry or programs.get(program)
            return str(name or test["id"])

        return worst_verdicts((declared_name(test), self.verdict_of(test)) for test in tests)


class CTest(BuildFolder):
    statuses = Framework.statuses | {"xfailed": "passed"}
    own_files = ("build/Testing/*",)

    def commands(self, space: Workspace) -> dict[str, list[str]]:
        _, listing = space.run(["ctest", "--test-dir", "build", "--show-only=json-v1"], "list")
        tests = json.loads(listing[listing.index("{"):])["tests"]
        return {test["name"]: test.get("command", []) for test in tests}

    def run(self, space: Workspace, only: Sequence[str], log: str) -> tuple[int, Verdicts]:
        report = space.new_report(f"{log}.xml")
        selection = ["-R", f"^({'|'.join(map(re.escape, only))})$"] * bool(only)
        status, _ = space.run(["ctest", "--test-dir", "build", "--output-junit", report,
                               *selection], log)
        words = {"run": "passed", "fail": "failed", "notrun": "skipped", "disabled": "skipped"}
        return int(status != 0), {
            test.attrib["name"]: words[test.attrib["status"]]
            for test in ElementTree.fromstring(read_report(report)).iter("testcase")}


class Meson(BuildFolder):
    own_files = ("build/meson-logs/*",)

    def commands(self, space: Workspace) -> dict[str, list[str]]:
        tests = json.loads((space.folder / "build/meson-info/intro-tests.json").read_text())
        return {test["name"]: test["cmd"] for test in tests}

    def run(self, space: Workspace, only: Sequence[str], log: str) -> tuple[int, Verdicts]:
        status, _ = space.run(["meson", "test", "-C", "build", "--no-rebuild", *only], log)
        report = read_report(space.folder / "build/meson-logs/testlog.json")
        words = {"OK": "passed", "EXPECTEDFAIL": "xfailed", "SKIP": "skipped"}
        return int(status != 0), {
            re.sub("^.* / ", "", test["name"]): words.get(test["result"], "failed")
            for test in map(json.loads, report.splitlines())}


class Automake(Framework):
    """A tree that is built in its sources. The tests' names are those of their files."""
    own_files = ("*.log", "*.trs")

    def run(self, space: Workspace, only: Sequence[str], log: str) -> tuple[int, Verdicts]:
        status, _ = space.run(["make", "-k", "check"], log)
        words = {"PASS": "passed", "SKIP": "skipped", "XFAIL": "xfailed"}
        verdicts = {}
        for path in space.folder.rglob("*.trs"):
            result = re.findall(r"^:global-test-result: (\w+)", path.read_text(), re.MULTILINE)
            name = str(path.relative_to(space.folder).with_suffix(""))
            verdicts[name] = words.get(result[0], "failed")
        return int(status != 0), verdicts

    def harness_arguments(self) -> list[str]:
        return []

    def verdicts_of(self, space: Workspace, tests: list[Test]) -> Verdicts:
        return worst_verdicts((os.path.splitext(test["suite"])[0], self.verdict_of(test))
                              for test in tests)
