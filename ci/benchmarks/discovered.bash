# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache and $name.
# What catch2.sh and doctest.sh share.

# compare_on_discovered_tests HEADER MAIN-MACRO CMAKE-COMMANDS: 2,000 empty tests, beside CTest.
compare_on_discovered_tests() {
    count=2000
    if is_stale build/empty; then
        {
            printf '#define %s\n#include <%s>\n' "$2" "$1"
            seq -f 'TEST_CASE("empty %g") {}' "$count"
        } >empty.cc
        printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(empty CXX)' 'enable_testing()' \
            'add_executable(empty empty.cc)' "$3" >CMakeLists.txt
        quietly cmake -S . -B build
        quietly cmake --build build
    fi
    contender "harness -j2" with_harness "all_forked_and_passed $count"
    contender "CTest -j2" with_ctest "grep -qx '100% tests passed.* out of $count' output"
}

with_harness() { harness -j2 --json results.json "$cache/build"; }
with_ctest() { ctest -j2 --test-dir "$cache/build"; }
