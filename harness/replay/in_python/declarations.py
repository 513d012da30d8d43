"""Reads native_functions.yaml. That is done by line, because PyYAML may not be installed."""

from __future__ import annotations

import importlib.util
import os
import re
from dataclasses import dataclass, field

IN_SOURCE_TREE = os.path.join("aten", "src", "ATen", "native", "native_functions.yaml")


@dataclass
class Declaration:
    place: str
    schema: str
    kernels: dict[str, str] = field(default_factory=dict)  # By dispatch key.
    delegate: str = ""  # The overload whose structured kernels it uses.
    loop: str = ""  # The function of elements from which its kernels are generated.


@dataclass
class Kernel:
    name: str
    declaration: Declaration
    through: str = ""


def installed_path() -> str:
    spec = importlib.util.find_spec("torchgen")
    folder = os.path.dirname(spec.origin) if spec and spec.origin else os.devnull
    return os.path.join(folder, "packaged", "ATen", "native", "native_functions.yaml")


def read(path: str) -> dict[str, Declaration]:
    """By overload, such as "add.Tensor"."""
    if not os.path.exists(path):
        return {}
    found: dict[str, Declaration] = {}
    entry, section = Declaration("", ""), ""
    with open(path, encoding="utf-8") as file:
        for number, line in enumerate(file, 1):
            if match := re.match(r"- func: (([\w.]+)\(.*)", line):
                entry = found[match[2]] = Declaration(f"{path}:{number}", match[1])
            elif match := re.match(r"  (\w+): *([\w.]*)", line):
                section = match[1]
                entry.delegate = match[2] if section == "structured_delegate" else entry.delegate
            elif match := re.match(r" {4}([\w, ]+): *([\w:]+)", line):
                if section == "dispatch":
                    entry.kernels.update({key.strip(): match[2] for key in match[1].split(",")})
                entry.loop = match[2] if section == "ufunc_inner_loop" else entry.loop
    return found


def kernels_of(overload: str, declarations: dict[str, Declaration]) -> dict[str, Kernel]:
    """By dispatch key. The names are those in the namespace at::native."""
    declaration = declarations.get(overload)
    if not declaration:
        return {}
    names = dict(declaration.kernels)
    if declaration.loop:
        names = {"CPU": f"ufunc::{declaration.loop}", "CUDA": f"ufunc::{declaration.loop}", **names}
    if not names and not declaration.delegate:
        word, _, variant = overload.partition(".")
        suffix = "_out" if re.search(r"(^|_)out$", variant) else ""
        names["CompositeImplicitAutograd"] = word + suffix
    kernels = {key: Kernel(name, declaration) for key, name in names.items()}
    for key, kernel in kernels_of(declaration.delegate, declarations).items():
        kernels.setdefault(key, Kernel(kernel.name, kernel.declaration, declaration.delegate))
    return kernels
