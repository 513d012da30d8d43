# shellcheck shell=bash disable=SC2154  # ci/bench sets the variables.
# The five slowest calls of a graph as `harness replay` times them, beside torch.utils.benchmark.
compare() {
    "$1" "$sources/replay.py" "$top/suites/fixtures/graphs/$2" "$repeats" >>"$own_tables"
}

needs /usr/lib/python3/dist-packages/torch
compare /usr/bin/python3 bert_forward.txt
compare "$("$top/ci/conda-env" pytorch python pytorch-cpu numpy pytest)/bin/python3" \
    bert_backward.txt
