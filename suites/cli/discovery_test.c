/* Which files a walk takes for suites, and under which ids. */
#include "support.h"

#include <unistd.h>

#define SUITE "$BUILD/suites/examples/registry.suite"

CLI_SUITE(discovery);

Test(discovery, never_executes_what_it_does_not_recognise)
{
    write_file("script", "#!/bin/sh\ntouch executed\n");
    struct run run = shell("chmod +x script; cp $BUILD/harness/harness /bin/false .; mkfifo pipe; "
                           "head -c 900 " SUITE " >torn; chmod +x torn; "
                           "strip -o stripped " SUITE "; ./harness --version; harness .");
    assert_exit(run, 0);
    assert_contains(run.out, "stripped: 2 passed");
    assert_contains(run.out, "passed over 4 executable files");
    cr_expect_neq(access("executed", F_OK), 0);
}

Test(discovery, links_may_loop_and_a_suite_counts_once_however_it_is_spelled)
{
    struct run run = shell("mkdir -p a/b; cp " SUITE " a/b/s; ln -s .. a/b/up; ln -s b/s a/alias; "
                           "ln -s self self; harness list . ./a//b/../b/s $PWD/a/alias");
    assert_exit(run, 0);
    cr_expect_str_eq(run.out, "a/b/s::activation/relu_passes_positive_values\n"
                              "a/b/s::activation/step_gives_one\n");
}

Test(discovery, a_libtool_wrapper_and_its_program_count_once)
{
    write_file("ops", "#! /bin/sh\n\n# ops - temporary wrapper script for .libs/ops\n"
                      "touch wrapped\nexec \"$(dirname \"$0\")/.libs/ops\" \"$@\"\n");
    assert_exit(shell("chmod +x ops; mkdir .libs; cp " SUITE " .libs/ops"), 0);
    struct run run = harness(". .libs/ops .libs");
    assert_exit(run, 0);
    cr_expect_eq(test_count(&run), 2);
    assert_status(run, "ops::activation/step_gives_one", "passed");
    cr_expect_str_eq(text_of(json_array_get(json_object_get(run.json, "suites"), 0), "isolate"),
                     "fork");
    cr_expect_eq(access("wrapped", F_OK), 0);
}

Test(discovery, a_suite_that_lost_its_permission_is_an_error)
{
    struct run run = shell("cp " SUITE " good; cp good lost; chmod -x lost; harness .");
    assert_exit(run, 2);
    assert_contains(run.out, "Permission denied");
    assert_contains(run.out, "2 passed, 1 failed");
}

Test(discovery, many_suites_run_with_few_descriptors)
{
    struct run run = shell("for i in {1..40}; do cp " SUITE " s$i; done; ulimit -n 100; "
                           "harness -j64 .");
    assert_exit(run, 0);
    assert_contains(run.out, "slots rather than 64");
    assert_contains(run.out, "80 passed, 0 failed");
}

Test(discovery, arguments_need_one_framework)
{
    require("test -x $BUILD/suites/examples/passes.suite", "GoogleTest");
    struct run run = harness(SUITE " $BUILD/suites/examples/passes.suite -- --verbose");
    assert_exit(run, 2);
    assert_contains(run.err, "need suites of one framework");
}
