"""`harness op`: what the installed PyTorch tells about one operator."""

from __future__ import annotations

import os
import re
from typing import Any

import torch

from . import declarations, operators
from .declarations import Declaration, Kernel
from .definitions import SourceTree

_REGISTRATION = re.compile(r"(\w+)(?:\[alias\])?: (fallthrough )?registered at (.+?:\d+)")
_ROLES = {
    "CompositeExplicitAutograd": "every back end without a kernel of its own",
    "CompositeExplicitAutogradNonFunctional": "every back end without a kernel of its own",
    "CompositeImplicitAutograd": "every back end, by calling other operators",
}
_BACK_ENDS = re.compile(r"CPU|CUDA|Composite|MPS|XPU|Meta")


def _in_source_tree(place: str) -> str:
    """Without the folder that PyTorch happened to be built in."""
    if place.startswith(os.devnull):  # What PyTorch 1 says for Python.
        return "an unknown line of Python"
    if os.path.exists(place.rpartition(":")[0]):
        return place
    match = re.search(r"(?:^|/)((?:build/)?aten/src/.*|torch/csrc/.*)", place)
    return match[1] if match else place


def _python_source(schema: Any) -> str:
    """Of a prim, for which the dispatcher knows only where its whole library was made."""
    namespace, word, overload = operators.overload_name(schema).split(".")
    if namespace != "prims":
        return ""
    function = getattr(getattr(torch.ops.prims, word), overload)
    code = getattr(getattr(function, "impl_aten", None), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else ""


def _kernel_text(kernel: Kernel) -> str:
    return f"at::native::{kernel.name}" + (kernel.through and f" (through {kernel.through})")


def _overload(schema: Any, declared: dict[str, Declaration], tree: SourceTree | None) -> list[str]:
    lines = [operators.overload_name(schema), f"  schema    {schema}"]
    if not operators.is_dispatched(schema):
        return lines + ["  a built-in of TorchScript, which has no kernels"]
    name = operators.dispatcher_name(schema)
    matches = map(_REGISTRATION.match, torch._C._dispatch_dump(name).splitlines())
    places = {match[1]: _in_source_tree(match[3]) for match in matches if match and not match[2]}
    overload = name[len("aten::"):] if name.startswith("aten::") else ""
    declaration = declared.get(overload)
    defined = places.pop("debug", "")
    if declaration or defined:
        lines.append(f"  declared  {declaration.place if declaration else defined}")
    if place := _python_source(schema):
        lines.append(f"  source    {place}")
    kernels = declarations.kernels_of(overload, declared)
    for key in sorted({*places, *kernels}, key=lambda key: (not _BACK_ENDS.match(key), key)):
        role = f" ({_ROLES[key]})" if key in _ROLES else ""
        place = f"registered at {places[key]}" if key in places else "not in this build"
        kernel = kernels.get(key)
        lines.append(f"  {key}{role}: {_kernel_text(kernel) + ', ' if kernel else ''}{place}")
        if tree and kernel:
            lines += [f"    {line}" for line in tree.lines_for(kernel, key)]
    return lines


def _advice(source: str | None) -> list[str]:
    if source is None:
        return ["To see where each kernel is defined, add --source with PyTorch's source folder."]
    path = os.path.join(source, "version.txt")
    if not os.path.isfile(path):
        return []
    with open(path, encoding="utf-8", errors="replace") as file:
        version = file.read().strip()
    is_same = version.split(".")[:2] == torch.__version__.split(".")[:2]
    return [] if is_same else [f"note: the kernels' names and places are those of {version}"]


def describe(asked: str, source: str | None) -> str:
    """Takes "aten.add", "aten::add.Tensor", "torch.ops.aten.add.Tensor" or just "add"."""
    name = re.sub(r"^torch\.(ops\.|nn\.functional\.|Tensor\.)?", "", asked.strip())
    name = name.replace("::", ".")
    if operators.schemas_of("aten." + name.split(".")[0]):
        name = name if operators.schemas_of(".".join(name.split(".")[:2])) else "aten." + name
    packet = ".".join(name.split(".")[:2])
    schemas = [schema for schema in operators.schemas_of(packet)
               if name in (packet, operators.overload_name(schema))]
    if not schemas:
        operators.load_namespace("prims")
        raise operators.Unavailable(operators.missing(name))
    tree = None if source is None else SourceTree(source)
    declared = tree.declarations if tree else declarations.read(declarations.installed_path())
    schemas.sort(key=lambda schema: not operators.is_dispatched(schema))
    parts = [f"{packet} in PyTorch {torch.__version__}"]
    parts += ["\n".join(_overload(schema, declared, tree)) for schema in schemas]
    return "\n\n".join(parts + _advice(source)) + "\n"
