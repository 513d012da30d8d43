# shellcheck shell=bash
# A bisection in one of PyTorch's own test programs, beside the same trials as new processes.
suite=/usr/lib/libtorch-test/mobile_memory_cleanup

needs "$suite"

# bisect_with OPTION...: the status of a finding is 1.
bisect_with() {
    harness bisect -j2 --json findings.json --test MemoryCleanUp.NoErrorWithoutRelease "$@" "$suite" ||
        (($? == 1))
}

# This run also reads the libraries into the page cache, so no contender pays for it.
quietly bisect_with
trials=$(jq .trials findings.json)

found_by_the_same_trials() {
    jq -e --argjson trials "$trials" '.trials == $trials and
        (.findings | map(.culprits[] | sub(".*::"; ""))) == ["MemoryCleanUp.UnpackError"]' \
        findings.json >/dev/null
}

contender "harness bisect -j2, $trials trials" bisect_with found_by_the_same_trials
contender "the same trials as new processes" "bisect_with --isolate exec" found_by_the_same_trials
