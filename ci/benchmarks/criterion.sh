# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache and $sources.
# 2,000 empty Criterion tests, beside Criterion's own runner.
count=2000
suite=$cache/empty

if is_stale "$suite" "$sources/bare_forks.c"; then
    {
        echo '#include <criterion/criterion.h>'
        seq -f 'Test(empty, t%g) {}' "$count"
    } >empty.c
    read -ra flags < <(pkg-config --cflags --libs criterion)
    cc -o "$suite" empty.c "$sources/bare_forks.c" "${flags[@]}"
fi

with_harness() { harness -j2 --json results.json "$suite"; }
with_criterion() { "$suite" -j2 --color=never; }
with_bare_forks() { BARE_FORKS=$count "$suite"; }

contender "harness -j2" with_harness "all_forked_and_passed $count"
contender "Criterion's runner -j2" with_criterion "grep -qF 'Tested: $count | Passing: $count ' output"
contender "bare forks, two at a time" with_bare_forks "grep -qx '$count forks' output"
