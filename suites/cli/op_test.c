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

Test(op, follows_a_kernel_through_operators_stubs_and_macros)
{
    assert_exit(
        shell("mkdir -p tree/aten/src/ATen/native/cpu && ln -s tree/aten/src/ATen/native n"), 0);
    write_file("n/native_functions.yaml", "- func: softmax.int(Tensor self, int dim) -> Tensor\n"
                                          "- func: _softmax(Tensor self, int dim) -> Tensor\n"
                                          "  dispatch:\n    CPU: rows_cpu\n");
    write_file("n/Rows.cpp", "DEFINE_DISPATCH(rows_stub); // Tensor softmax(int) {\n"
                             "Tensor softmax(const Tensor& x, Dimname dim) { return x; }\n"
                             "Tensor softmax(const Tensor& x, int64_t dim);\n"
                             "Tensor softmax(const Tensor& x,\n"
                             "    int64_t dim) { if (x) { return at::_softmax(x, dim); } }\n"
                             "static void helper() { rows_stub(kCPU); }\n"
                             "TORCH_IMPL_FUNC(rows_cpu)(const Tensor& x) { helper(); }\n");
    write_file("n/cpu/Rows.cpp", "#define KERNEL(op) void op##_kernel() {} \\\n"
                                 "  REGISTER_DISPATCH(op##_stub, &op##_kernel)\n"
                                 "KERNEL(rows);\n");
    struct run run = shell("harness op --source tree aten.softmax.int | sed 's|tree/.*native/||'");
    assert_contains(
        run.out, "    defined at Rows.cpp:4\n"
                 "    calls aten._softmax, whose kernel rows_cpu is at Rows.cpp:7\n"
                 "      rows_stub leads to the vectorised kernel rows_kernel at cpu/Rows.cpp:3\n");
}
