# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache.
# --changed on all of NetworkX's tests. The root is the package's folder, where the record stays.
copy_python_package networkx
unset PYTHONDONTWRITEBYTECODE
((EUID != 0)) || chown -R nobody .
leaf=$cache/networkx/algorithms/isolate.py

run_networkx() {
    local results=$PWD/results.json
    (cd "$cache" && unprivileged harness -j2 --root . --python /usr/bin/python3 \
        --json "$results" "$@" networkx)
}

without_record() {
    rm -rf "$cache/.harness"
    run_networkx "$@"
}

# The edit adds a statement to number_of_isolates, which no other function calls.
after_edit() {
    sed -i 's/^    return sum(1 for v in isolates(G))/    edited = True\n&/' "$leaf"
    run_networkx --changed
}

ran_all() {
    jq -e '.complete and .summary.passed > 3000' results.json >/dev/null
}

started_no_suite() {
    jq -e '.runs[0].unchanged > 3000 and all(.suites[]; .startup_us == 0)' results.json >/dev/null
}

ran_its_test() {
    jq -e 'any(.tests[]; .name == "test_number_of_isolates")' results.json >/dev/null
}

# Nobody pays for writing the bytecode.
unprivileged /usr/bin/python3 -m pytest -q --collect-only networkx >/dev/null
contender "harness -j2" without_record ran_all
contender "--changed, the first time" "without_record --changed" ran_all
contender "--changed, with no change" "run_networkx --changed" started_no_suite
contender "--changed, one function edited" after_edit ran_its_test
