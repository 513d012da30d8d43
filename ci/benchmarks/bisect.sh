# shellcheck shell=bash
# A bisection in one of PyTorch's own test programs, beside the same search with a new process for
# each trial.
suite=/usr/lib/libtorch-test/mobile_memory_cleanup

needs "$suite"

# bisect_with OPTION...: the status of a finding is 1.
bisect_with() {
    harness bisect -j2 --json findings.json --test MemoryCleanUp.NoErrorWithoutRelease "$@" "$suite" ||
        (($? == 1))
}

# This run also reads the libraries into the page cache, so no contender pays for it.
quietly bisect_with

has_found() {
    jq -e '(.findings | map(.culprits[] | sub(".*::"; ""))) == ["MemoryCleanUp.UnpackError"]' \
        findings.json >/dev/null
}

contender "harness bisect -j2" bisect_with has_found
contender "a new process for each trial" "bisect_with --isolate exec" has_found
