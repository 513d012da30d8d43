"""Usage: python replay.py GRAPH ROUNDS

Prints a table of the graph's five slowest calls. torch.utils.benchmark gets the same inputs from
the scripts of `harness replay --emit`. The two take turns, so that a change of load falls on both.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from statistics import median
from typing import Any

import torch
from torch.utils.benchmark import Timer

graph, rounds = sys.argv[1], int(sys.argv[2])


def replay(*options: str) -> str:
    command = ["harness", "replay", "--python", sys.executable, graph, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def timed_nodes(*options: str) -> list[dict[str, Any]]:
    return json.loads(replay("--json", "-", *options))["nodes"]


def timer_of(name: str) -> Timer:
    script = {"__name__": name}
    exec(replay("--emit", name), script)
    return Timer("call()", globals=script, num_threads=torch.get_num_threads())


slowest = sorted(timed_nodes(), key=lambda node: -node["median_us"])[:5]
timers = {node["name"]: timer_of(node["name"]) for node in slowest}
ours: dict[str, list[float]] = {name: [] for name in timers}
theirs: dict[str, list[float]] = {name: [] for name in timers}
for _ in range(rounds):
    for node in timed_nodes(*(f"--test={name}" for name in timers)):
        ours[node["name"]].append(node["median_us"])
    for name, timer in timers.items():
        theirs[name].append(timer.blocked_autorange(min_run_time=0.5).median * 1e6)

print(f"\nMicroseconds for the slowest calls of {os.path.basename(graph)}; repeats: {rounds}; "
      f"PyTorch {torch.__version__}; threads: {torch.get_num_threads()}\n")
print(f"| {'Node':10} | {'Operator':20} | harness replay | torch.utils.benchmark | Difference |")
print(f"|{'-' * 12}|{'-' * 22}|{'-' * 15}:|{'-' * 22}:|{'-' * 11}:|")
for node in slowest:
    own, peer = median(ours[node["name"]]), median(theirs[node["name"]])
    print(f"| {node['name']:10} | {node['op']:20} | {own:14.1f} | {peer:21.1f} "
          f"| {own / peer - 1:+10.1%} |")
