# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache.
# 2,000 CTest entries that each run a program that does nothing.
count=2000

if is_stale build/nothing; then
    echo 'int main(void) { return 0; }' >nothing.c
    {
        printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(plain C)' 'enable_testing()' \
            'add_executable(nothing nothing.c)'
        seq "$count" | sed 's/.*/add_test(NAME t& COMMAND nothing &)/'
    } >CMakeLists.txt
    quietly cmake -S . -B build
    quietly cmake --build build
fi

with_harness() { harness -j2 --json results.json "$cache/build"; }
with_ctest() { ctest -j2 --test-dir "$cache/build"; }

contender "harness -j2" with_harness "grep -qx '$count passed, 0 failed, 0 skipped' output"
contender "CTest -j2" with_ctest "grep -qx '100% tests passed.* out of $count' output"
