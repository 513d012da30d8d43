/* The manual's recipes for build systems, the manual page and shell completion. */
#include "support.h"

#include <stdlib.h>

#define RECIPE(language) \
    "sed -n '/^```" language "$/,/^```$/ {/```/!p}' $SOURCE/docs/integration.md"
#define COMPLETION "$SOURCE/harness/cli/completion"

CLI_SUITE(integration);

static void copy_suite(void)
{
    assert_exit(shell("cp $SOURCE/suites/examples/registry.c ops_test.c"), 0);
    unsetenv("MAKEFLAGS");
}

static void expect_both_tests_to_pass(const struct run *run)
{
    assert_exit(*run, 0);
    assert_contains(run->out, "2 passed, 0 failed, 0 skipped");
}

ExtendedTest(integration, automake_with_libtool)
{
    slow_test();
    require("command -v libtoolize", "libtool");
    copy_suite();
    write_file("configure.ac", "AC_INIT([ops], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT\n"
                               "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n");
    write_file("ops.c", "int ops;\n");
    write_file("Makefile.am", "lib_LTLIBRARIES = libops.la\nlibops_la_SOURCES = ops.c\n"
                              "LDADD = libops.la -lcriterion\n");
    struct run run = shell(RECIPE("make") " >>Makefile.am && autoreconf -i && ./configure && "
                                          "make check-harness && test -x .libs/ops_test");
    expect_both_tests_to_pass(&run);
    assert_lacks(run.out, "a new process for each test");
}

ExtendedTest(integration, cmake)
{
    require("command -v cmake", "CMake");
    copy_suite();
    write_file("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.16)\nproject(ops C)\nenable_testing()\n"
               "add_executable(ops_test ops_test.c)\n"
               "target_link_libraries(ops_test criterion)\n"
               "add_test(NAME ops COMMAND ops_test)\n");
    struct run run = shell(RECIPE("cmake") " >>CMakeLists.txt && cmake -B build && "
                                           "cmake --build build --target check");
    expect_both_tests_to_pass(&run);
}

ExtendedTest(integration, meson)
{
    require("command -v meson", "Meson");
    copy_suite();
    write_file("meson.build",
               "project('ops', 'c')\nops_test = executable('ops_test', 'ops_test.c', "
               "dependencies: dependency('criterion'))\ntest('ops', ops_test)\n");
    struct run run = shell(RECIPE("meson") " >>meson.build && meson setup build && "
                                           "meson compile -C build check");
    expect_both_tests_to_pass(&run);
}

Test(integration, the_manual_page_has_every_command_and_option)
{
    struct run run = shell(
        "sed 's/\\\\-/-/g' $BUILD/harness/harness.1 >page; "
        "for command in $(harness --help | sed -n '/^Commands/,$ s/^  \\([a-z]*\\) .*/\\1/p'); do "
        "for word in $command $(harness $command --help | sed -n 's/^  \\(-., "
        "\\)\\?\\(--[a-z-]*\\).*/\\2/p'); "
        "do grep -qwF -- $word page && echo has $word || echo lacks $word >&2; done; done");
    assert_contains(run.out, "has --fail-fast");
    cr_expect_str_empty(run.err, "%s", run.err);
}

static const char *complete_in_bash(const char *words)
{
    return shell(
               "source " COMPLETION "/harness.bash; COMP_WORDS=(harness %s); "
               "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _harness harness; echo \"${COMPREPLY[*]}\"",
               words)
        .out;
}

Test(integration, bash_completes_commands_options_values_and_files)
{
    write_file("listing.txt", "");
    cr_expect_str_eq(complete_in_bash("lis"), "list listing.txt\n");
    cr_expect_str_eq(complete_in_bash("--rep"), "--repeat\n");
    cr_expect_str_eq(complete_in_bash("list --rep"), "\n");
    cr_expect_str_eq(complete_in_bash("--isolate e"), "exec\n");
}

ExtendedTest(integration, zsh_completes_commands_and_options)
{
    require("command -v zsh", "zsh");
    write_file("script", "zmodload zsh/zpty; zpty shell zsh -f\n"
                         "zpty -w shell \"fpath+=($1); autoload compinit; compinit -u -D; "
                         "bindkey -e\"\n"
                         "zpty -w shell $'harness mer\\t--slo\\t\\C-aecho >line \\n''exit'\n"
                         "zpty -r shell >/dev/null\n");
    assert_exit(shell("zsh script " COMPLETION), 0);
    cr_expect_str_eq(read_file("line"), "harness merge --slowest\n");
}
