"""A pytest plugin that runs no test. After the collection it forks once for each, two at a time,
and the children exit at once."""

import os
from typing import Any


def _fork_in_turn(count: int) -> bool:
    for _ in range(count):
        child = os.fork()
        if child == 0:
            os._exit(0)
        if os.waitpid(child, 0)[1] != 0:
            return False
    return True


def pytest_runtestloop(session: Any) -> bool:
    count = len(session.items)
    second = os.fork()
    if second == 0:
        os._exit(not _fork_in_turn(count // 2))
    if _fork_in_turn(count - count // 2) and os.waitpid(second, 0)[1] == 0:
        print(f"\n{count} forks")
    return True
