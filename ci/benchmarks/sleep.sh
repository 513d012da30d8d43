# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache.
# 64 tests that sleep for a quarter of a second, on 16 slots: what scheduling adds to one second.
count=64
suite=$cache/sleep

if is_stale "$suite"; then
    {
        printf '#include <%s>\n' criterion/criterion.h unistd.h
        seq -f 'Test(sleep, t%g) { cr_assert_eq(usleep(250000), 0); }' "$count"
    } >sleep.c
    read -ra flags < <(pkg-config --cflags --libs criterion)
    cc -o "$suite" sleep.c "${flags[@]}"
fi

with_harness() { harness -j16 --json results.json "$suite"; }

contender "harness -j16" with_harness "all_forked_and_passed $count"
reference "the sleeping alone" 1
