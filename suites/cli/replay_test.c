/* `harness replay` with a real PyTorch. ci/slow/replay runs these again with the newest one. */
#include "base/memory.h"
#include "replay_support.h"
#include "skipping_clock.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

PYTORCH_SUITE(replay);

static void add_custom_operators(void)
{
    assert_exit(shell("cp " GRAPHS "custom_operators.py sitecustomize.py"), 0);
    setenv("PYTHONPATH", realpath(".", NULL), 1);
    setenv("IMPORT_LOG", xformat("%s/imports", realpath(".", NULL)), 1);
}

static json_t *input_of(const struct run *run, const char *node, size_t position)
{
    return json_array_get(json_object_get(node_named(run, node), "inputs"), position);
}

Test(replay, times_bert_forward)
{
    struct run run = replay(GRAPHS "bert_forward.txt");
    assert_all_timed(&run, 73);
    cr_expect_str_eq(text_of(run.json, "kind"), "replay");
    cr_expect_str_eq(text_of(node_named(&run, "embedding"), "op"), "aten.embedding.default");
    cr_expect_eq(number_of(node_named(&run, "embedding"), "allocated_bytes"), 62 * 768 * 4);
    cr_expect_eq(number_of(node_named(&run, "view"), "allocated_bytes"), 0);
    cr_expect_eq(json_array_size(json_object_get(node_named(&run, "native_dropout"), "allocated")),
                 2);
}

Test(replay, times_bert_backward)
{
    struct run run = replay(GRAPHS "bert_backward.txt");
    assert_all_timed(&run, 97);
}

Test(replay, tight_bounds_hold_for_20_seeds)
{
    /* The newest PyTorch takes seconds to start, and the draws are the same there. */
    for (int seed = has_inductor() ? 18 : 0; seed < 20; seed++) {
        struct run run = replay(xformat("--seed %d " GRAPHS "index_bounds.txt", seed));
        assert_all_timed(&run, 3);
        assert_contains(run.out, "[0, 2)       embedding (aten.embedding.default)");
        cr_assert_eq(number_of(input_of(&run, "index_put", 2), "low"), -54);
        cr_assert_eq(number_of(input_of(&run, "index_put", 2), "high"), 53);
        cr_assert_str_eq(text_of(node_named(&run, "_unsafe_index_put"), "ran_as"),
                         has_inductor() ? "" : "aten.index_put_.default");
    }
}

Test(replay, every_kind_of_integer_input_is_valid)
{
    struct run run = replay(GRAPHS "integer_inputs.txt");
    assert_all_timed(&run, 24);
}

Test(replay, sizes_reach_the_shapes_of_both_debug_files)
{
    const char *const files[] = {"dynamic_readable.txt", "dynamic_runnable.txt"};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        struct run run = replay(xformat("--size s27=6 --size s52=4 " GRAPHS "%s", files[i]));
        assert_all_timed(&run, 7);
        cr_expect_str_eq(text_of(input_of(&run, "mul_18", 0), "type"), "f32[20, 4]");
        cr_expect_eq(number_of(input_of(&run, "slice_2", 0), "high"), 7);
        cr_expect_eq(strstr(run.out, "model.py:5") != NULL, i == 0);
    }
}

Test(replay, mends_what_annotations_cannot_tell)
{
    write_graph("x: 'f32[2, 3]', i: 'i64[64]'",
                "t: 'f32[3, 2]' = torch.ops.aten.t.default(x)\n"
                "view = torch.ops.aten.view.default(t, [6])\n"
                "xor: 'i64[64]' = torch.ops.aten.bitwise_xor.Scalar(i, 77)\n"
                "embedding = torch.ops.aten.embedding.default(x, xor)");
    struct run run = replay("graph.txt");
    assert_all_timed(&run, 4);
    cr_expect_eq(number_of(input_of(&run, "embedding", 1), "high"), 1);
}

Test(replay, a_crash_or_hang_costs_only_its_row)
{
    add_custom_operators();
    write_graph("x: 'f32[2]'", "crash: 'f32[5]' = torch.ops.custom.crash.default(x)\n"
                               "hang: 'f32[5]' = torch.ops.custom.hang.default(crash)\n"
                               "relu = torch.ops.aten.relu.default(hang)");
    use_skipping_clock();
    struct run run = shell_start(
        "exec harness replay --threads 1 --json results.json --timeout " LONG_LIMIT " graph.txt");
    time_out_at("imports.hanging", &run);
    assert_exit(run, 1);
    assert_node(run, "crash", "crashed", "SIGABRT");
    expect_status_of(node_named(&run, "hang"), "timeout");
    expect_status_of(node_named(&run, "relu"), "passed");
    cr_expect_str_eq(read_file("imports"), "imported\n");
    cr_expect_eq(survivors(PATIENCE_SECONDS), 0);
}

Test(replay, in_place_operators_get_fresh_inputs)
{
    add_custom_operators();
    write_graph("x: 'f32[2]'", "raised = torch.ops.custom.raise_.default(x)");
    struct run run = replay("graph.txt");
    assert_all_timed(&run, 1);
    cr_expect(json_is_true(json_object_get(node_named(&run, "raised"), "in_place")));
    cr_expect_geq(number_of(node_named(&run, "raised"), "calls"), 5);
}

Test(replay, a_missing_operator_gets_near_names_and_later_ones_run)
{
    write_graph("x: 'f32[2]'", "a: 'f32[7]' = torch.ops.aten.sigmiod.default(x)\n"
                               "b = torch.ops.aten.relu.default(a)\n"
                               "c = torch.ops.aten.add.Tenser(x, x)\n"
                               "d = torch.ops.aten.relu.default(c)\n"
                               "e = torch.ops.aten.cudnn_grid_sampler.default(x, x)");
    struct run run = replay("graph.txt");
    assert_exit(run, 1);
    assert_node(run, "a", "failed", "the nearest names are aten.sigmoid,");
    expect_status_of(node_named(&run, "b"), "passed");
    cr_expect_str_eq(text_of(input_of(&run, "b", 0), "type"), "f32[7]");
    assert_node(run, "c", "failed", "the nearest names are aten.add.Tensor,");
    assert_node(run, "d", "skipped", "it needs `c`");
    assert_node(run, "e", "failed", "has no CPU kernel");
}

Test(replay, runs_nothing_but_operators)
{
    const char *here = realpath(".", NULL);
    write_file("marker.c",
               xformat("#include <stdio.h>\n__attribute__((constructor)) void mark(void)"
                       " { fopen(\"%s/loaded\", \"w\"); }\n",
                       here));
    assert_exit(shell("cc -shared -fPIC -o marker.so marker.c"), 0);
    write_graph("x: 'f32[2]'",
                xformat("a = os.system('touch %s/run')\n"
                        "b = torch.ops.load_library('%s/marker.so')\n"
                        "c = torch.ops.aten.from_file.default('%s/mapped', True, 4)\n"
                        "d = torch.ops.aten.save(x, '%s/saved')\n"
                        "e = torch.ops.aten.relu.default(x)",
                        here, here, here, here));
    struct run run = replay("graph.txt");
    assert_exit(run, 1);
    assert_node(run, "a", "failed", "refused: os.system is not run");
    assert_node(run, "b", "failed", "refused: torch.ops.load_library is not run");
    assert_node(run, "c", "failed", "because it touches files");
    assert_node(run, "d", "failed", "because it touches files");
    expect_status_of(node_named(&run, "e"), "passed");
    cr_expect_str_empty(shell("ls run loaded mapped saved").out);
}

Test(replay, filters_select_rows_but_their_inputs_are_still_computed)
{
    struct run run = replay("--filter 'aten.embedding' --exclude '*_2' " GRAPHS "bert_forward.txt");
    assert_all_timed(&run, 2);
    cr_expect_null(json_object_get(input_of(&run, "embedding_1", 1), "high"));
    run = replay("--filter nothing " GRAPHS "bert_forward.txt");
    assert_exit(run, 2);
}

Test(replay, a_long_graph_is_listed_whole)
{
    struct run lines = shell("seq -f 'y%%g = torch.ops.aten.relu.default(x)' 20000");
    write_graph("x: 'f32[2]'", lines.out);
    struct run run = replay("--test y20000 graph.txt");
    assert_all_timed(&run, 1);
}

static struct run replay_after(const char *median_us)
{
    prepare("jq '.nodes[0] += {median_us: %s, spread_us: 0}' first.json >baseline.json", median_us);
    return replay("--baseline baseline.json graph.txt");
}

Test(replay, a_baseline_shows_what_got_slower)
{
    add_custom_operators();
    write_graph("x: 'f32[2]'", "nap = torch.ops.custom.nap.default(x)");
    setenv("NAP_SECONDS", "0.01", 1);
    prepare("harness replay --json first.json graph.txt");
    struct run run = replay_after("1");
    assert_exit(run, 1);
    assert_contains(run.out, "1 slower than the baseline");
    cr_expect_geq(number_of(node_named(&run, "nap"), "median_us"), 10000);
    run = replay_after("1e9");
    assert_all_timed(&run, 1);
    assert_contains(run.out, "0 slower than the baseline");
}

Test(replay, an_emitted_script_runs_by_itself)
{
    write_graph("x: 'f32[2, 3][1, 2]', call: 'i64[64]'",
                "# File: model.py:3 in f, code: open(name, encoding=unknown)\n"
                "e = torch.ops.aten.embedding.default(x, call)");
    const char *emit = "harness replay --emit e graph.txt";
    assert_exit(shell("%s >a.py && %s >b.py && %s --seed 1 >c.py", emit, emit, emit), 0);
    assert_exit(shell("cmp a.py b.py && ! cmp a.py c.py"), 0);
    struct run run = shell(PYTHON " a.py");
    assert_exit(run, 0);
    assert_contains(run.out, "torch.Size([64, 3])");
    run = shell("harness replay --emit embeding " GRAPHS "bert_forward.txt");
    assert_exit(run, 2);
    assert_contains(run.err, "did you mean embedding?");
}

Test(replay, an_interrupt_still_writes_the_report)
{
    add_custom_operators();
    write_graph("x: 'f32[2]'", "relu = torch.ops.aten.relu.default(x)\n"
                               "hang = torch.ops.custom.hang.default(x)");
    struct run run =
        shell_start("mkdir tmp; TMPDIR=$PWD/tmp exec harness replay --json results.json graph.txt");
    wait_for_file("imports.hanging");
    kill(run.pid, SIGINT);
    shell_wait(&run);
    assert_exit(run, 128 + SIGINT);
    expect_status_of(node_named(&run, "relu"), "passed");
    expect_status_of(node_named(&run, "hang"), "not_run");
    cr_expect(json_is_false(json_object_get(run.json, "complete")));
    cr_expect_eq(rmdir("tmp"), 0);
    cr_expect_eq(survivors(PATIENCE_SECONDS), 0);
}

Test(replay, the_page_has_a_chart_and_shows_markup_as_text)
{
    require("command -v chromium", "Chromium");
    write_graph("x: 'f32[2]'", "# File: model.py:3 in f, code: </script><img src=x>\n"
                               "a = torch.ops.aten.relu.default(x)\n"
                               "b = torch.ops.aten.absent.default(x)");
    assert_exit(replay("--html page.html graph.txt"), 1);
    struct run run = shell("HOME=$PWD chromium --headless %s --disable-gpu --user-data-dir=profile "
                           "--disable-background-networking --dump-dom page.html",
                           geteuid() == 0 ? "--no-sandbox" : "");
    assert_contains(run.out, "<button class=\"total\"><span>aten.relu.default</span>");
    assert_contains(run.out, ">1 not timed<");
    assert_contains(run.out, "model.py:3: &lt;/script&gt;&lt;img src=x&gt;");
}

Test(replay, a_report_on_standard_output_issues_no_command)
{
    write_graph("x: 'f32[2]'",
                "div = torch.ops.aten.div.Tensor_mode(x, x, rounding_mode = 'a##[error]b')");
    struct run run = shell("GITHUB_ACTIONS=true harness replay --json - graph.txt");
    assert_contains(run.out, "[error]b");
    assert_lacks(run.out, "##[");
}

Test(replay, times_an_archive_without_unpickling_any_of_it)
{
    assert_exit(shell(WRITE_ARCHIVE), 0);
    struct run run = replay("m.pt2");
    assert_all_timed(&run, 5);
    assert_contains(run.out, "f32[10,4] i64[3]");
    cr_expect_str_eq(text_of(node_named(&run, "rows#2"), "op"), "aten.clamp_min.default");
    cr_expect_str_eq(text_of(node_named(&run, "rows"), "source"),
                     "model.py:7: return self.words(tokens)");
    assert_exit(shell("test ! -e unpickled"), 0);
    struct run piped = shell("cat m.pt2 | harness replay --size s0=5 -");
    assert_exit(piped, 0);
    assert_contains(piped.out, "f32[10] i64[5]");
}

Test(replay, says_that_an_archive_is_from_a_newer_pytorch_than_the_one_in_use)
{
    assert_exit(shell(WRITE_ARCHIVE " 'program[\"torch_version\"] = \"99.0\"'"), 0);
    assert_contains(replay("m.pt2").out, "the archive is from a newer PyTorch (99.0)");
}
