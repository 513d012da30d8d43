# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache and $sources.
# 2,000 empty GoogleTest tests, beside CTest with gtest_discover_tests.
count=2000
suite=$cache/build/empty

if is_stale "$suite" "$sources/bare_forks.c"; then
    {
        echo '#include <gtest/gtest.h>'
        seq -f 'TEST(Empty, T%g) {}' "$count"
    } >empty.cc
    cp "$sources/bare_forks.c" .
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(empty C CXX)
find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()
add_executable(empty empty.cc bare_forks.c)
target_link_libraries(empty GTest::gtest_main)
gtest_discover_tests(empty)
END
    quietly cmake -S . -B build
    quietly cmake --build build
fi

with_harness() { harness -j2 --json results.json "$suite"; }
with_ctest() { ctest -j2 --test-dir "$cache/build"; }
with_bare_forks() { BARE_FORKS=$count "$suite"; }

contender "harness -j2" with_harness "all_forked_and_passed $count"
contender "CTest -j2" with_ctest "grep -qx '100% tests passed.* out of $count' output"
contender "bare forks, two at a time" with_bare_forks "grep -qx '$count forks' output"
