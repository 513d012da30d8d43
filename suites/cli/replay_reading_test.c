/* All that `harness replay` does before it needs PyTorch. Here, importing that fails. */
#include "pytest_support.h"
#include "replay_support.h"

#include <stdlib.h>

static void enter_folder_with_broken_pytorch(void)
{
    enter_pytest_folder();
    write_file("torch.py", "raise ImportError('libtorch.so is gone')\n");
    setenv("PYTHONPATH", realpath(".", NULL), 1);
}

TestSuite(replay_reading, .init = enter_folder_with_broken_pytorch, .fini = leave_test_folder);

static void expect_refusal(struct run run, const char *message)
{
    assert_exit(run, 2);
    assert_contains(run.err, message);
    cr_expect_str_empty(run.out);
}

ExtendedTest(replay_reading, the_parser_and_the_bounds_pass_their_own_tests)
{
    struct run run = shell("PYTHONPATH=\"$SOURCE\"/harness/replay " PYTHON " -B -m pytest -q "
                           "-p no:cacheprovider \"$SOURCE\"/suites/unit/replay_*.py");
    assert_exit(run, 0);
}

Test(replay_reading, a_truncated_file_gets_its_line)
{
    expect_refusal(shell("head -n 20 " GRAPHS "bert_forward.txt >cut.txt; harness replay cut.txt"),
                   "harness: cut.txt:20: the graph is cut short");
}

Test(replay_reading, a_garbled_line_gets_its_number_also_from_a_pipe)
{
    expect_refusal(shell("sed '7s/ops/o ps/' " GRAPHS "bert_forward.txt | harness replay -"),
                   "harness: -:7: this line is cut short or garbled");
}

Test(replay_reading, a_graph_reads_alike_however_it_was_saved)
{
    static const char *const savers[] = {"sed '1s/^/\\xef\\xbb\\xbf/'", "iconv -t UTF-16"};
    for (size_t i = 0; i < ARRAY_SIZE(savers); i++)
        expect_refusal(shell("sed '7s/ops/o ps/; s/$/\\r/' " GRAPHS
                             "bert_forward.txt | %s | harness replay -",
                             savers[i]),
                       "harness: -:7: this line is cut short or garbled");
}

Test(replay_reading, a_graph_without_shapes_gets_advice)
{
    expect_refusal(replay(GRAPHS "bert_without_shapes.txt"), "has no shapes; to print a graph");
}

Test(replay_reading, symbolic_sizes_are_asked_for)
{
    expect_refusal(replay(GRAPHS "dynamic_readable.txt"), "--size s27=8 --size s52=8");
    expect_refusal(replay("--size s27=many " GRAPHS "dynamic_readable.txt"), "not 's27=many'");
}

Test(replay_reading, a_file_may_have_64_mib)
{
    expect_refusal(shell("truncate -s 67108865 big.txt; harness replay big.txt"),
                   "big.txt is larger than the limit of 64 MiB");
    expect_refusal(shell("harness replay - </dev/zero"),
                   "standard input is larger than the limit of 64 MiB");
}

Test(replay_reading, bad_usage_is_refused_before_any_work)
{
    write_graph("x: 'f32[2]'", "y = torch.ops.aten.relu.default(x)");
    write_file("results-of-a-run.json", "{\"format\": 1, \"kind\": \"results\"}");
    expect_refusal(replay(""), "takes one file");
    expect_refusal(replay("absent.txt"), "cannot read absent.txt");
    expect_refusal(replay("--html ./graph.txt graph.txt"), "would replace the graph");
    expect_refusal(replay("--html absent/page.html graph.txt"), "absent/page.html");
    expect_refusal(replay("--emit y graph.txt"), "--emit only prints a script");
    expect_refusal(replay("--baseline results-of-a-run.json graph.txt"), "was not written by");
    expect_refusal(replay("--python ./absent graph.txt"), "not an executable file");
    expect_refusal(shell("harness op"), "takes one name");
}

Test(replay_reading, a_broken_pytorch_shows_its_own_error_and_leaves_nothing)
{
    expect_refusal(shell("mkdir tmp; TMPDIR=$PWD/tmp harness replay " GRAPHS "index_bounds.txt"),
                   "libtorch.so is gone");
    expect_refusal(shell("harness op aten.add"), "libtorch.so is gone");
    assert_exit(shell("rmdir tmp"), 0);
}

Test(replay_reading, says_what_is_wrong_with_an_archive)
{
    static const char *const cases[][2] = {
        {"&& truncate -s 900 m.pt2", "is damaged: it is cut short"},
        {"&& sed -i s/weightsweights/weightsWEIGHTS/ m.pt2", "is damaged: Bad CRC"},
        {"&& : >m.pt2", "is damaged: it does not start like a zip file"},
        {"'files[\"models/model.json\"] = \"{\"'", "is damaged: JSONDecodeError"},
        {"'del graph[\"inputs\"][0]'", "is damaged: its graph is garbled"},
        {"'program[\"schema_version\"][\"major\"] = 9'", "from a newer PyTorch (1.13.0)"},
        {"'files[\"archive_version\"] = \"1\"'", "from a newer PyTorch"},
        {"'graph[\"outputs\"] = [{\"as_novelty\": 1}]'", "from a newer PyTorch"},
        {"&& " PYTHON " -m zipfile -c m.pt2 torch.py", "not an archive from torch.export.save"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(shell(WRITE_ARCHIVE " %s && harness replay m.pt2", cases[i][0]),
                       cases[i][1]);
    expect_refusal(shell(WRITE_ARCHIVE " && harness replay --size s0=65 m.pt2"), "2 to 64");
}

Test(replay_reading, op_says_when_a_folder_is_not_pytorchs_source)
{
    expect_refusal(shell("harness op --source . add"), "--source . is not PyTorch's source");
}
