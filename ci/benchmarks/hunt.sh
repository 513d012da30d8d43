# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache.
# How soon a hunt with default options names the victim among 2,000 quick tests, beside a plain run.
# The victim comes first and the polluter last, and the cleaner between them hides the fault in both
# directions.
count=2000
python=/usr/bin/python3
unset PYTHONDONTWRITEBYTECODE

# each_test FORMAT VICTIM CLEANER POLLUTER OTHER: the format takes a number and one of the bodies.
each_test() {
    awk -v count="$count" -v format="$1\n" -v victim="$2" -v cleaner="$3" -v polluter="$4" -v other="$5" \
        'BEGIN { for (n = 0; n < count; n++)
            printf format, n, n == 150 ? victim : n == 1050 ? cleaner : n == 1850 ? polluter : other }'
}

if is_stale quick; then
    {
        printf '%s\n' '#include <gtest/gtest.h>' 'int mode;'
        each_test 'TEST(Quick, t%d) { %s }' 'EXPECT_EQ(mode, 0);' 'mode = 0;' 'mode = 1;' ''
    } >quick.cc
    quietly c++ -g quick.cc -o quick -lgtest_main -lgtest
    {
        echo 'MODE = []'
        each_test 'def test_t%d(): %s' 'assert not MODE' 'MODE.clear()' 'MODE.append(1)' pass
    } >test_quick.py
    echo '[pytest]' >pytest.ini
    quietly "$python" -m pytest --collect-only # Nobody pays for writing the bytecode.
fi

plain() { harness -j2 --python "$python" --json results.json "$cache/$1"; }

until_found() {
    local line
    coproc hunt { exec harness hunt -j2 --python "$python" "$cache/$1"; }
    while read -r line && echo "$line" && [[ $line != reproduce:* ]]; do :; done <&"${hunt[0]}"
    kill "$hunt_PID"
    wait "$hunt_PID" || true
}

has_found() { grep -q 't150 fails after .*t1850 ' output && grep -qi '^caused by: *mode ' output; }

contender "harness -j2, pytest" "plain test_quick.py" "all_forked_and_passed $count"
contender "harness hunt -j2, pytest" "until_found test_quick.py" has_found
contender "harness -j2, GoogleTest" "plain quick" "all_forked_and_passed $count"
contender "harness hunt -j2, GoogleTest" "until_found quick" has_found
