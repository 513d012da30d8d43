"""Usage: python start.py PART MODULE OTHER-PYTHONS [ARGUMENT...]

Calls main(arguments) of the file PART.py beside this one, in the first interpreter that has MODULE.
OTHER-PYTHONS are those to try after this one, joined by colons.
"""

import importlib
import importlib.util
import os
import sys

PACKAGE = "_harness"
OLDEST_PYTHON = (3, 8)


def try_other_pythons(part: str, module: str, others: str) -> None:
    while others:
        python, _, others = others.partition(":")
        try:
            os.execv(python, [python, "-u", __file__, part, module, others] + sys.argv[4:])
        except OSError:
            continue


def run_part(part: str) -> object:
    """Loads our files under a name of their own, so that they hide none of the user's."""
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "__init__.py")
    spec = importlib.util.spec_from_file_location(PACKAGE, path)
    assert spec is not None
    package = sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    # Any bytecode in the installed folder would be left there by `make uninstall`.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    loaded = importlib.import_module("." + part, package.__name__)
    sys.dont_write_bytecode = writes_none
    return loaded.main(sys.argv[4:])


def main() -> object:
    part, module, others = sys.argv[1:4]
    if sys.path and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    if sys.version_info >= OLDEST_PYTHON and importlib.util.find_spec(module):
        return run_part(part)
    try_other_pythons(part, module, others)
    return (
        "found no Python 3.8 or later that has {0} (the last one tried was {1}); install {0}, "
        "activate an environment that has it, or give --python".format(module, sys.executable)
    )


if __name__ == "__main__":
    sys.exit(main())  # type: ignore[arg-type]
