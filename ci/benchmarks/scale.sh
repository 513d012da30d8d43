# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache and $top.
# The same 200,000 tests as one suite, and as ten runs of 20,000. harness must stay under 200 MB.
suite=$cache/many
source_file=$top/suites/fixtures/runner/many.c

needs /usr/bin/time

if is_stale "$suite" "$source_file"; then
    read -ra flags < <(pkg-config --cflags --libs criterion)
    cc -o "$suite" "$source_file" "${flags[@]}"
fi

run_with() { TESTS=$1 command time -f %M -o kilobytes harness -j2 --json results.json "$suite"; }
in_ten_runs() { for _ in {1..10}; do rm -rf .harness && run_with 20000 || return; done; }
is_whole_and_small() {
    echo "scale: $1 tests took $(($(<kilobytes) / 1000)) MB"
    all_forked_and_passed "$1" && (($(<kilobytes) < 200000))
}

contender "harness -j2, 10 runs of 20,000" in_ten_runs "is_whole_and_small 20000"
contender "harness -j2, one run of 200,000" "run_with 200000" "is_whole_and_small 200000"
