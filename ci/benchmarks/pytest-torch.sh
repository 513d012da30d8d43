# shellcheck shell=bash disable=SC2154  # ci/bench sets $cache and $sources.
# 300 small pytest tests that import PyTorch, beside pytest-xdist with pytest-forked.
count=300
python=/usr/bin/python3
unset PYTHONDONTWRITEBYTECODE

needs /usr/lib/python3/dist-packages/torch

if is_stale "$cache/pytest.ini"; then
    cat >test_layers.py <<END
import pytest
import torch


@pytest.mark.parametrize("width", range(1, $count + 1))
def test_linear(width):
    layer = torch.nn.Linear(width, 8)
    layer(torch.ones(4, width)).sum().backward()
    assert layer.bias.grad.tolist() == [4] * 8
END
    echo '[pytest]' >pytest.ini
    quietly "$python" -m pytest --collect-only # Nobody pays for writing the bytecode.
fi

with_harness() { harness -j2 --python "$python" --json results.json "$cache"; }
with_pytest() { "$python" -m pytest -q -n2 --forked "$cache"; }

contender "harness -j2" with_harness "all_forked_and_passed $count"
contender "pytest -n2 --forked" with_pytest "grep -q '^$count passed' output"
