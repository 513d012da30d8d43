/* The PyTorch back end and its consumers, on operators that are broken for them. */
#include "opinfo_support.h"

#include <stdlib.h>

/* ci/slow/operators names a second build, which has another PyTorch. */
#define TOP "${HARNESS_TEST_PYTORCH_BUILD:-$BUILD}"
#define BROKEN TOP "/suites/fixtures/operators/broken_pytorch.suite"
#define CATALOGUE TOP "/suites/operators/pytorch.suite"

static void need_pytorch(void)
{
    enter_test_folder();
    slow_test();
    require("test -x " BROKEN, "a build with PyTorch");
    setenv("PYTHONPATH", SOURCE_DIR "/suites/fixtures/operators", true);
    setenv("PYTHONDONTWRITEBYTECODE", "1", true);
}

TestSuite(opinfo_pytorch, .init = need_pytorch, .fini = leave_test_folder);

Test(opinfo_pytorch, sound_operators_pass_in_a_fork_each)
{
    struct run run = harness("--filter 'sound*' --filter 'Sound/*' " BROKEN);
    assert_exit(run, 0);
    /* Two of the references know only one size. */
    assert_ending(run, "Sound/float32/large", "skipped", "no sample could be enlarged");
    cr_expect_eq(summary_count(&run, "passed"), test_count(&run) - 4);
    cr_expect_str_eq(text_of(json_array_get(json_object_get(run.json, "suites"), 0), "isolate"),
                     "fork");
}

Test(opinfo_pytorch, each_check_fails_on_its_fault)
{
    struct run run = harness("--exclude 'sound*' --exclude '*/noncontiguous' " BROKEN);
    assert_status(run, "wrong_gradient/float64/reference", "passed");
    assert_ending(run, "wrong_gradient/float64/autograd", "failed", "gradient of tensor 0");
    assert_ending(run, "detached/float64/autograd", "failed", "gradient of tensor 0");
    assert_status(run, "bakes_in_values/float32/reference", "passed");
    assert_ending(run, "bakes_in_values/float32/torchscript", "failed",
                  "traced, bakes_in_values(1)");
    assert_ending(run, "drops_nested/float32/torchscript", "failed", "rest={a=[3], b=[3]}");
    assert_ending(run, "wrong_under_fx/float32/fx", "failed", "got 2, expected 1");
    assert_status(run, "wrong_when_fused/float32/torchscript", "passed");
    assert_ending(run, "wrong_when_fused/float32/nnc", "failed", "got 2, expected 1");
    assert_ending(run, "unfusable/float32/nnc", "skipped", "NNC did not fuse it");
    assert_ending(run, "ignores_out/float32/out", "failed", "with a contiguous output");
    assert_ending(run, "overruns/float32/out", "failed", "wrote outside the output, at byte 4 ");
    assert_status(run, "WrongInTraining/float32/reference", "passed");
    assert_status(run, "WrongInTraining/float32/train", "failed");
    assert_ending(run, "WrongParameterGradient/float64/autograd", "failed",
                  "gradient of bias, element 0: got 0.75, expected 1.5");
    assert_ending(run, "LoadsNothing/float32/reload", "failed", "after saving and loading");
    /* An operator that is not there must not pass for one that refuses its input. */
    assert_ending(run, "missing/float32/errors", "failed", "cannot find broken_operators.missing");
}

Test(opinfo_pytorch, traces_tensors_and_dictionaries_as_keywords)
{
    struct run run = harness("--filter 'arguments.*/torchscript' " CATALOGUE);
    assert_exit(run, 0);
    assert_status(run, "arguments.tensor_and_dictionary/float32/torchscript", "passed");
    assert_status(run, "arguments.two_dictionaries/float32/torchscript", "passed");
    assert_status(run, "arguments.nested_dictionaries/float32/torchscript", "passed");
}

Test(opinfo_pytorch, uses_the_keyword_form_of_trace_where_it_exists)
{
    const char *name = "drops_nested_by_keyword/float32/torchscript";
    struct run run = harness("--test %s " BROKEN, name);
    struct run probe = shell("$(sed -n 's/^PYTORCH_PYTHON = //p' " TOP "/Makefile) -c "
                             "'import torch; print(torch.__version__)'");
    assert_exit(probe, 0);
    if (strncmp(probe.out, "1.", 2) == 0)
        assert_status(run, name, "passed");
    else
        assert_ending(run, name, "failed", "traced with example_kwarg_inputs, element");
}

Test(opinfo_pytorch, the_manuals_example_builds_against_the_installed_package)
{
    assert_exit(shell(MANUAL_BLOCK, "#include", "operators-pytorch.md", "torch_ops.c"), 0);
    assert_exit(shell(MANUAL_BLOCK, "$ cc", "operators-pytorch.md", "commands"), 0);
    struct run built = shell("BUILD=" TOP "; " INSTALL_AND_COMPILE);
    assert_exit(built, 0);
    struct run run = harness("./torch_ops");
    assert_exit(run, 0);
    assert_status(run, "tanh/float64/autograd", "passed");
    struct run native =
        shell("env -u BXFI_MAP ./torch_ops --color=never --filter 'tanh/float32/nnc'");
    assert_exit(native, 0);
    assert_contains(native.err, "Tested: 1 | Passing: 1");
}
