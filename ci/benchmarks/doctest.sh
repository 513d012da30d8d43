# shellcheck shell=bash disable=SC2154  # ci/bench sets $sources.
# 2,000 empty doctest tests that doctest_discover_tests declares, beside CTest.
# shellcheck source=ci/benchmarks/discovered.bash
source "$sources/discovered.bash"

# shellcheck disable=SC2016  # The variable is CMake's.
compare_on_discovered_tests doctest/doctest.h DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN \
    'find_package(doctest REQUIRED)
include(${doctest_DIR}/doctest.cmake)
doctest_discover_tests(empty)'
