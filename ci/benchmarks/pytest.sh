# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache and $sources.
# 2,000 empty pytest tests, beside pytest-xdist with pytest-forked.
count=2000
python=/usr/bin/python3
unset PYTHONDONTWRITEBYTECODE

if is_stale "$cache/pytest.ini"; then
    for file in $(seq 20); do
        seq -f 'def test_%g(): pass' $((count / 20)) >"test_empty_$file.py"
    done
    echo '[pytest]' >pytest.ini
    quietly "$python" -m pytest --collect-only # Nobody pays for writing the bytecode.
fi

install -D -t plugins "$sources/bare_forks.py"

with_harness() { harness -j2 --python "$python" --json results.json "$cache"; }
with_pytest() { "$python" -m pytest -q "$@" "$cache"; }
with_bare_forks() { PYTHONPATH=$cache/plugins with_pytest -p bare_forks; }

contender "harness -j2" with_harness "all_forked_and_passed $count"
contender "pytest -n2 --forked" "with_pytest -n2 --forked" "grep -q '^$count passed' output"
contender "pytest, no isolation" with_pytest "grep -q '^$count passed' output"
contender "bare forks, two at a time" with_bare_forks "grep -qx '$count forks' output"
