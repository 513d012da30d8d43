# shellcheck shell=bash
# PyTorch's own C++ tests, beside the same programs run whole, with no isolation. The count is that
# of Debian 12's package.
count=1785
folder=/usr/lib/libtorch-test

needs "$folder"

# Listing also reads the libraries into the page cache, so the first contender does not pay for it.
quietly harness list --json list.json "$folder"
mapfile -t programs < <(jq -r '.suites[] | select(.framework == "gtest") | .suite' list.json)

with_harness() { harness -j2 --json results.json "$folder"; }

without_isolation() {
    # shellcheck disable=SC2016  # The inner shell expands $0.
    printf '%s\0' "${programs[@]}" | xargs -0 -n 1 -P 2 sh -c 'exec "$0" >"${0##*/}.log" 2>&1'
}

all_passed_natively() {
    [[ $(awk '/^\[  PASSED  \]/ { sum += $4 } END { print sum }' ./*.log) == "$count" ]]
}

contender "harness -j2" with_harness "all_forked_and_passed $count"
contender "no isolation, two programs at a time" without_isolation all_passed_natively
