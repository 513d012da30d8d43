"""Prints how to embed this interpreter: its path, compiler flags and linker flags, a line each.

For configure. Fails with the reason if it cannot serve the PyTorch back end.
"""

import importlib.util
import os
import sys
import sysconfig


def main() -> None:
    headers = sysconfig.get_path("include")
    folder = sysconfig.get_config_var("LIBDIR")
    library = f"{folder}/libpython{sysconfig.get_config_var('LDVERSION')}.so"
    if sys.hexversion < 0x03090000:
        sys.exit("is older than Python 3.9")
    if not importlib.util.find_spec("torch"):
        sys.exit("has no torch")
    for needed in (f"{headers}/Python.h", library):
        if not os.path.exists(needed):
            sys.exit(f"has no {needed}")
    print(sys.executable)
    print(f"-isystem {headers}")
    # With -L, the linker would take every other library from this folder too.
    # Conda's PyTorch finds its libraries by the program's RPATH, which a RUNPATH does not replace.
    search = "" if folder.startswith("/usr/lib") else f" -Wl,--disable-new-dtags,-rpath,{folder}"
    print(library + search)


main()
