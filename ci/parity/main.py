"""Runs suites under their native runners and under harness, and fails if they differ in a way
that has no explanation. docs/parity.md has the rules."""
import argparse
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase

import plugins
import real_suites
from comparison import MODES, Comparison
from workspace import Trouble, harness_program

SUITES = real_suites.SUITES + plugins.SUITES
LEAST_TESTS = 20_000
MOST_SHOWN = 30


def check(comparison: Comparison, modes: Sequence[str]) -> tuple[bool, int]:
    """Prints the suite's differences. Gives whether all are explained, and how many tests ran."""
    start = time.monotonic()
    suite = comparison.suite
    try:
        differences = comparison.differences(modes)
    except Trouble as trouble:
        print(f"FAIL  {suite.name}: {trouble}", flush=True)
        return False, 0
    unexplained = sum(not difference.explanation for difference in differences)
    lines = [f"{'FAIL' if unexplained else 'ok':4}  {suite.name}: {comparison.test_count} "
             f"compared, {len(differences)} different, {unexplained} unexplained "
             f"({time.monotonic() - start:.0f} s)"]
    differences.sort(key=lambda difference: bool(difference.explanation))
    lines += [f"      {found.mode}: {found.subject}: {found.detail} "
              f"[{found.explanation or 'UNEXPLAINED'}]" for found in differences[:MOST_SHOWN]]
    if unexplained:
        lines.append(f"      logs: {comparison.space.logs}")
    print("\n".join(lines), flush=True)
    return not unexplained, comparison.test_count


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/slow/parity", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="SUITE", help="a name, or a glob of names")
    parser.add_argument("--isolate", action="append", choices=MODES, help="only this mode")
    parser.add_argument("--changed", action="store_true", help="trace the tests as well")
    parser.add_argument("--list", action="store_true", help="print the names of the suites")
    options = parser.parse_args()
    for pattern in options.patterns:
        if not any(fnmatchcase(suite.name, pattern) for suite in SUITES):
            parser.error(f"no suite matches {pattern}; see --list")
    suites = [suite for suite in SUITES
              if any(fnmatchcase(suite.name, pattern) for pattern in options.patterns or ["*"])]
    if options.list:
        print("\n".join(suite.name for suite in suites))
        return 0

    modes = options.isolate or MODES
    harness = [harness_program(), *["--changed"] * options.changed]
    # A native run leaves a core idle.
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda suite: check(Comparison(suite, harness), modes), suites))
    failed = sum(not is_explained for is_explained, _ in results)
    tests = sum(count for _, count in results)
    print(f"Tests compared: {tests}")
    print(f"{len(suites) - failed} passed, {failed} failed")
    if not options.patterns and tests < LEAST_TESTS:
        print(f"ci/slow/parity: expected at least {LEAST_TESTS} tests", file=sys.stderr)
        return 1
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
