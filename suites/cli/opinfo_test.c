/* The operator library with C kernels: every check fails on a kernel that is broken for it. */
#include "opinfo_support.h"

#define BROKEN "$FIXTURES/operators/broken.suite"

static void need_library(void)
{
    enter_test_folder();
    require("test -x " BROKEN, "MPFR and DLPack");
}

TestSuite(opinfo, .init = need_library, .fini = leave_test_folder);

static struct run run_broken(const char *operators)
{
    return harness("$(for name in %s; do echo --filter=$name/*; done) " BROKEN, operators);
}

Test(opinfo, a_sound_kernel_passes_every_check)
{
    struct run run = run_broken("sound");
    assert_exit(run, 0);
    cr_expect_eq(summary_count(&run, "passed"), 19);
    cr_expect_eq(test_count(&run), 19);
}

Test(opinfo, generic_samples_expose_naive_formulas)
{
    struct run run =
        run_broken("naive_expm1 naive_hypot loses_zero_sign flushes_subnormals drops_nan");
    assert_exit(run, 1);
    assert_ending(run, "naive_expm1/float32/reference", "failed", "ULPs, allowed 1)");
    assert_ending(run, "naive_hypot/float64/reference", "failed",
                  "naive_hypot(inf, nan): got nan, expected inf");
    assert_ending(run, "loses_zero_sign/float32/reference", "failed", "got 0, expected -0");
    assert_ending(run, "flushes_subnormals/float32/reference", "failed",
                  "got -0, expected -1.17549421e-38");
    assert_ending(run, "drops_nan/float32/reference", "failed", "got 0, expected nan");
}

Test(opinfo, each_family_exposes_a_fault)
{
    struct run run = run_broken(
        "naive.sum no_broadcasting wrapping.take short.dot constant.irfft forgets_to_count");
    assert_ending(run, "naive.sum/float32/reference", "failed", "sample: positive[20011]");
    assert_ending(run, "no_broadcasting/float32/reference", "failed", "sample: [3,");
    assert_status(run, "wrapping.take/float32/reference", "passed");
    assert_ending(run, "wrapping.take/float32/errors", "failed", "expected a refusal");
    assert_ending(run, "short.dot/float32/reference", "failed", "sample: [1031], [1031]");
    assert_ending(run, "constant.irfft/float32/reference", "failed", "ULPs, allowed 8)");
    assert_status(run, "forgets_to_count/float32/reference", "passed");
    assert_ending(run, "forgets_to_count/float32/train", "failed",
                  "state: calls: element 0: got 2, expected 3");
}

Test(opinfo, a_failure_shows_the_smallest_input_and_is_the_same_each_time)
{
    const char *name = "wrong_in_blocks/float32/reference";
    struct run run = run_broken("wrong_in_blocks");
    assert_ending(run, name, "failed",
                  "wrong_in_blocks(2.5): got 7, expected -2.5 (error 3.98e+07 ULPs, allowed 1)\n"
                  "  smallest failing input: (float32[16] all 2.5)\n"
                  "  from the sample: edge values\n"
                  "  2 failures in all, seed 0x");
    struct run forked = run_broken("naive_expm1"),
               shared = harness("--isolate none --filter 'naive_*' " BROKEN);
    name = "naive_expm1/float32/reference";
    assert_ending(forked, name, "failed", "smallest failing input");
    cr_expect_str_eq(text_of(test_named(&forked, name), "message"),
                     text_of(test_named(&shared, name), "message"));
}

Test(opinfo, tolerances_are_exact)
{
    struct run run = harness("--filter 'tolerance.*' " BROKEN);
    assert_ending(run, "tolerance.tight/float32/reference", "failed", "error 2 ULPs, allowed 1.9");
    assert_status(run, "tolerance.enough/float32/reference", "passed");
    assert_status(run, "tolerance.relative_tight/float32/reference", "failed");
    assert_status(run, "tolerance.relative_enough/float32/reference", "passed");
    assert_status(run, "tolerance.outside_domain/float32/reference", "passed");
}

Test(opinfo, layouts_and_memory)
{
    struct run run = run_broken("ignores_input_strides ignores_output_strides overruns underruns "
                                "changes_input clears_output_first crashes");
    assert_status(run, "ignores_input_strides/float32/reference", "passed");
    assert_ending(run, "ignores_input_strides/float32/noncontiguous", "failed",
                  "with strided inputs");
    assert_status(run, "ignores_output_strides/float32/noncontiguous", "passed");
    assert_ending(run, "ignores_output_strides/float32/out", "failed", "with a strided output");
    assert_ending(run, "overruns/float32/reference", "failed", "outside the output, at byte 28 ");
    assert_ending(run, "underruns/float32/reference", "failed", "outside the output, at byte -1 ");
    assert_ending(run, "changes_input/float32/reference", "failed",
                  "changed its input 0: element 0: got 42");
    assert_status(run, "clears_output_first/float32/out", "passed");
    assert_ending(run, "clears_output_first/float32/inplace", "failed", "in place");
    assert_status(run, "crashes/float32/reference", "crashed");
}

Test(opinfo, guard_pages_show_reads_on_either_side)
{
    struct run run =
        run_broken("overreads overreads.declared overreads.further overreads.aligned underreads");
    assert_status(run, "overreads/float32/reference", "passed");
    assert_ending(run, "overreads/float32/placement", "failed",
                  "end at a guard page, read outside its input 0, at byte 4 ");
    assert_ending(run, "overreads/float32/placement", "failed", "from the sample: []");
    assert_status(run, "overreads.declared/float32/placement", "passed");
    assert_status(run, "overreads.further/float32/placement", "failed");
    assert_status(run, "overreads.aligned/float32/placement", "passed");
    assert_ending(run, "underreads/float32/reference", "failed",
                  "read outside its input 0, at byte -4 ");
}

Test(opinfo, a_crash_names_its_sample_and_alignment_can_be_declared)
{
    struct run run = run_broken("runs_away needs_alignment needs_alignment.declared");
    assert_status(run, "runs_away/float32/reference", "crashed");
    assert_contains(run.out, "It went outside a tensor, and crashed on the sample: []");
    assert_status(run, "needs_alignment/float32/placement", "crashed");
    assert_contains(run.out, "It crashed with unaligned tensors, on the sample: []");
    assert_exit(run_broken("needs_alignment.declared"), 0);
}

Test(opinfo, large_samples_show_the_threshold_also_without_a_family)
{
    struct run run = harness("--filter 'one_chunk/*' --filter 'own.*' " BROKEN);
    assert_ending(run, "one_chunk/float32/large", "failed", "it was not written");
    assert_ending(run, "one_chunk/float32/large", "failed", "input: (float32[32769%509]");
    assert_status(run, "own.rows/float32/large", "passed");
    assert_status(run, "own.row/float32/large", "passed");
    assert_ending(run, "own.few_rows/float32/large", "failed", "input: (float32[10923%7,3]");
    assert_ending(run, "own.short_row/float32/large", "failed", "sample: [3], [3], enlarged");
    assert_ending(run, "own.fixed_size/float32/large", "skipped", "no sample could be enlarged");
    assert_ending(run, "own.given/float32/large", "failed", "input: (float32[8193%7,4]");
    assert_status(run, "own.known/float32/large", "xfailed");
    cr_expect_eq(summary_count(&run, "failed"), 4);
}

/* The manual gives this score. */
ExtendedTest(opinfo, catches_all_but_two_seeded_faults_and_passes_their_twins)
{
    slow_test();
    assert_exit(harness("$FIXTURES/operators/seeded.suite"), 1);
    struct run passing = shell(
        "jq -r '.tests | group_by(.name | split(\"/\")[0])[] | "
        "[(.[0].name | split(\"/\")[0]), all(.status == \"passed\")] | @tsv' "
        "results.json >passes; grep -c ^faulty passes; grep 'faulty.*true\\|sound.*false' passes");
    cr_expect_str_eq(passing.out, "50\nfaulty.offset_in_32_bits.copy\ttrue\n"
                                  "faulty.running_sum_of_columns.mean\ttrue\n");
}

ExtendedTest(opinfo, a_program_without_harness_confirms_each_fault_of_sleef)
{
    require("test -x $BUILD/suites/operators/sleef.suite", "SLEEF on x86-64");
    struct run confirmed =
        shell("cc $SOURCE/suites/operators/confirm_sleef.c -lsleef -lm && ./a.out | "
              "sed -n 's/^wrong \\([a-z0-9_]*\\).*/\\1/p' | sort");
    assert_exit(confirmed, 0);
    assert_exit(harness("--filter '*/reference' $BUILD/suites/operators/sleef.suite"), 0);
    struct run found = shell("jq -r '.tests[] | select(.status == \"xfailed\") | .name | "
                             "split(\"/\")[0]' results.json | sort");
    cr_expect_str_eq(confirmed.out, found.out);
}

Test(opinfo, aliases_errors_dtypes_and_consumers)
{
    struct run run =
        run_broken("false_alias accepts_anything wrong_message claims_too_much naive.sum stale");
    assert_ending(run, "false_alias/float32/aliases", "failed",
                  "the alias wrong_in_blocks differs");
    assert_ending(run, "accepts_anything/float32/errors", "failed", "expected a refusal");
    assert_ending(run, "wrong_message/float32/errors", "failed", "expected one with \"too many\"");
    assert_ending(run, "accepts_anything/int32/dtypes", "failed", "accepts int32 without claiming");
    assert_ending(run, "naive.sum/int32/dtypes", "failed", "accepts int32 without claiming");
    assert_ending(run, "claims_too_much/float64/dtypes", "failed", "claims float64, but refuses");
    assert_ending(run, "stale/float32/cache", "failed", "from the cache, stale(1): got ");
    assert_ending(run, "accepts_anything/float32/cache", "skipped", "the cache knows one kernel");
}

Test(opinfo, an_expected_failure_excuses_only_what_it_names)
{
    struct run run = harness("--filter 'known.*' " BROKEN);
    assert_ending(run, "known.fails/float32/reference", "xfailed",
                  "rounds twice: known.fails(3): got -2.99999952, expected -3");
    assert_ending(run, "known.mended/float32/reference", "failed", "was expected to fail");
    assert_status(run, "known.elsewhere/float32/reference", "failed");
    assert_status(run, "known.other_platform/float32/reference", "failed");
    assert_status(run, "known.other_dtype/float32/reference", "failed");
    assert_ending(run, "known.skipped/float32/reference", "skipped", "not today");
    assert_status(run, "known.skipped_sample/float32/reference", "passed");
}

Test(opinfo, the_coverage_table_counts_the_tests_that_are_listed)
{
    struct run table = shell(BROKEN " --coverage | tr -s ' '"),
               list = shell("harness list --json results.json " BROKEN);
    assert_contains(table.out,
                    "operator reference noncontiguous out inplace aliases errors dtypes "
                    "train reload placement large cache\nsound 1 1 1 1 1 1 10 - - 1 1 1\n");
    assert_contains(table.out, "\nknown.fails x1 - ");
    assert_contains(table.out, "\nknown.skipped s1 - ");
    char total[32];
    snprintf(total, sizeof total, " %zu tests.", test_count(&list));
    assert_contains(table.out, total);
}

Test(opinfo, overrides_collide_in_a_shared_process_unless_scoped)
{
    assert_exit(harness("$BUILD/suites/examples/overrides.suite"), 0);
    struct run run = harness("--isolate none $BUILD/suites/examples/overrides.suite");
    assert_status(run, "lasting/direct", "passed");
    assert_ending(run, "lasting/in_double", "failed", "conv2d: .kernel is set twice at level 1");
    assert_status(run, "lasting/tap_by_tap", "failed");
    cr_expect_eq(summary_count(&run, "passed"), 4);
    cr_expect_eq(summary_count(&run, "failed"), 2);
}

#define COMPILE                                                                                 \
    "$BUILD/harness/opinfo/libharness-opinfo.a -I$SOURCE/harness $(pkg-config --cflags --libs " \
    "criterion mpfr) -lm"

ExtendedTest(opinfo, a_mistake_in_a_description_is_named_with_its_place)
{
    static const char *const mistakes[][2] = {
        {"\"op\", .exact_unary = mpfr_sin", "op.c:3: op has nothing to call"},
        {"\"op\", .unary_f32 = sinf, .family = &opinfo_unary", "op.c:3: op needs .exact_unary"},
        {"\"op\", .unary_f32 = sinf, .exact_unary = mpfr_sin, .alignment = 24",
         "not a power of two"},
        {"\"op\", .unary_f32 = sinf, .exact_unary = mpfr_sin, .samples = \"[9%7]\"",
         "no period outside .large_samples"},
        {"\"a/b\", .ulps = 1", "op.c:3: an operator needs a name without spaces or /"},
        {"\"op\", .ulps = 1); OPINFO(\"op\", .ulps = 2", ".ulps is set twice at level 0"},
        {"\"op\", .unary_f32 = sinf, .exact_unary = mpfr_sin, .samples = \"[2,x]\"",
         "expected an integer at column 4 of the sample \"[2,x]\""},
        {"\"op\", .unary_f32 = sinf, .exact_unary = mpfr_sin, "
         ".known = OPINFO_LIST_OF(OPINFO_SKIP(\"why\", .checks = \"refrence\"))",
         "\"refrence\", which is no check"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        write_file("fields", mistakes[i][0]);
        struct run run = shell("printf '#include <math.h>\\n#include "
                               "<opinfo/opinfo.h>\\nOPINFO(%%s);\\n' \"$(cat fields)\" >op.c && "
                               "cc op.c -o op " COMPILE " && harness ./op 2>&1");
        cr_expect_neq(run.status, 0);
        assert_contains(run.out, mistakes[i][1]);
    }
}

ExtendedTest(opinfo, an_expected_failure_is_one_under_criterions_runner_too)
{
    require("cd \"$(pkg-config --variable=libdir criterion)\" && ls libcriterion.a "
            "libprotobuf-nanopb.a",
            "the static libraries of Criterion and nanopb");
    assert_exit(
        shell("cc -s -o static $SOURCE/suites/fixtures/operators/broken.c -I$SOURCE/harness "
              "$BUILD/harness/opinfo/libharness-opinfo.a -l:libcriterion.a -lprotobuf-nanopb "
              "$(pkg-config --libs mpfr boxfort libffi libgit2 nanomsg) -lm"),
        0);
    struct run run = harness("--filter 'known.*/reference' static");
    assert_contains(run.out, "links Criterion statically");
    assert_ending(run, "known.fails/float32/reference", "xfailed", "got -2.99999952");
    assert_status(run, "known.skipped/float32/reference", "skipped");
    assert_status(run, "known.mended/float32/reference", "failed");
}

ExtendedTest(opinfo, the_manuals_example_builds_against_the_installed_package)
{
    assert_exit(shell(MANUAL_BLOCK, "#include", "operators.md", "softplus.c"), 0);
    assert_exit(shell(MANUAL_BLOCK, "$ cc", "operators.md", "commands"), 0);
    assert_exit(shell("test $(wc -l <softplus.c) -lt 25"), 0);
    struct run built = shell(INSTALL_AND_COMPILE);
    assert_exit(built, 0);
    struct run run = harness("./softplus");
    assert_exit(run, 0);
    cr_expect_eq(summary_count(&run, "passed"), 15);
    struct run native = shell("env -u BXFI_MAP ./softplus --color=never");
    assert_exit(native, 0);
    assert_contains(native.err, "Tested: 15 | Passing: 15");
    struct run names =
        shell("nm -g --defined-only lib/*.a | awk 'NF == 3 && $3 !~ /^opinfo_/ { print $3 }'");
    cr_expect_str_eq(names.out, "main\n");
}
