/* `harness op` with a real PyTorch. ci/slow/replay runs these again with the newest one. */
#include "replay_support.h"

PYTORCH_SUITE(op);

Test(op, names_the_schema_the_declaration_and_the_kernel)
{
    struct run run = shell("harness op aten.embedding");
    assert_exit(run, 0);
    assert_contains(run.out, "aten::embedding(Tensor weight, Tensor indices,");
    assert_contains(run.out, "\naten.embedding.out\n");
    assert_contains(run.out, "native_functions.yaml:");
    assert_contains(run.out, "without a kernel of its own): at::native::embedding");
    assert_contains(run.out, "registered at build/aten/src/ATen/RegisterCompositeExplicitAutograd");
}

Test(op, takes_one_overload_and_follows_a_structured_kernel)
{
    struct run run = shell("harness op aten::mm.default");
    assert_exit(run, 0);
    assert_contains(run.out, "CPU: at::native::mm_out_cpu (through mm.out)");
    assert_lacks(run.out, "aten.mm.out");
}

Test(op, a_wrong_name_gets_the_nearest_right_ones)
{
    struct run run = shell("harness op prims.unsafe_index_put");
    assert_exit(run, 2);
    assert_contains(run.err, has_inductor() ? "the nearest names are prims._unsafe_index_put_,"
                                            : "the nearest names are aten.index_put,");
    if (has_inductor())
        assert_contains(shell("harness op prims._unsafe_index_put_").out, "/inductor_prims.py:");
}
