# shellcheck shell=bash disable=SC2154  # ci/bench sets $sources.
# 2,000 empty Catch2 tests that catch_discover_tests declares, beside CTest.
# shellcheck source=ci/benchmarks/discovered.bash
source "$sources/discovered.bash"

header=catch2/catch.hpp target=Catch2::Catch2
pkg-config --max-version=2.99 catch2 || header=catch2/catch_test_macros.hpp target=Catch2::Catch2WithMain
compare_on_discovered_tests "$header" CATCH_CONFIG_MAIN "find_package(Catch2 REQUIRED)
target_link_libraries(empty $target)
include(Catch)
catch_discover_tests(empty)"
