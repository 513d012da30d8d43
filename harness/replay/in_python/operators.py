"""Finds the operator that a name means, and refuses those that a graph must not call."""

from __future__ import annotations

import difflib
import importlib
import re
from dataclasses import dataclass
from typing import Any, Callable

import torch

from .graph import Constant

# The only modules that are ever imported for a graph, by the namespace that they add to.
MODULES = {
    "prims": ("torch._prims", "torch._inductor.inductor_prims"),
    "rngprims": ("torch._prims.rng_prims",),
    "inductor": ("torch._inductor.inductor_prims",),
    "quantized_decomposed": ("torch.ao.quantization.fx._decomposed",),
    "torchvision": ("torchvision",),
    "torchaudio": ("torchaudio",),
}
_FILE_OPERATORS = re.compile(r"(^|_)(file|save|load)(_|$)")
_FILE_ARGUMENTS = re.compile(r"file|path|dir|^(src|uri|url)$")
_OUTSIDE_NAMESPACES = re.compile(r"c10d|dtensor|symm_mem|debug|profiler|^(prim|export)$")


def _same(*arguments: Any, **keywords: Any) -> Any:
    return list(arguments), keywords


def _iota(length: int, *, start: int, step: int, dtype: Any, **_: Any) -> Any:
    return [start, start + length * step, step], {"dtype": dtype}


def _random(size: Any, seed: Any, mode: str, **_: Any) -> Any:
    return [size], {}


def _batch_norm(*given: Any) -> Any:
    statistics = given[3:-3] or (None, None)
    return [*given[:3], *statistics, *given[-3:]], {}


# For a PyTorch that lacks the first: what does the same work, and how it takes the arguments.
_EQUIVALENTS: dict[str, tuple[str, Callable[..., Any]]] = {
    "prims._unsafe_index_put_": ("aten.index_put_.default", _same),
    "aten._unsafe_index_put": ("aten.index_put.default", _same),
    "aten._unsafe_index": ("aten.index.Tensor", _same),
    "aten._native_batch_norm_legit": ("aten.native_batch_norm.default", _batch_norm),
    "aten._native_batch_norm_legit_functional": ("aten.native_batch_norm.default", _same),
    "aten._native_batch_norm_legit_no_training": (
        "aten.native_batch_norm.default", lambda *given: ([*given[:5], False, *given[5:]], {})),
    "aten._safe_softmax": ("aten.softmax.int", _same),
    "aten.sym_size": ("aten.size.int", _same),
    "aten.sym_stride": ("aten.stride.int", _same),
    "aten.sym_numel": ("aten.numel.default", _same),
    "prims.convert_element_type": (
        "aten._to_copy.default", lambda a, dtype: ([a], {"dtype": dtype})),
    "prims.fma": ("aten.addcmul.default", lambda a, b, c: ([c, a, b], {})),
    "prims.iota": ("aten.arange.start_step", _iota),
    "prims.inductor_seeds": (
        "aten.randint.default", lambda count, _: ([2**31, [count]], {"dtype": Constant("int64")})),
    "prims.inductor_lookup_seed": ("aten.select.int", lambda seeds, at: ([seeds, 0, at], {})),
    "prims.inductor_random": ("aten.rand.default", _random),
    "prims.inductor_randint": (
        "aten.randint.low", lambda *given: (list(given[:3]), {"dtype": Constant("int64")})),
}
_SIZE_QUERIES = re.compile(r"aten\.(sym_\w+|size|stride|numel|dim)")


class Unavailable(Exception):
    pass


@dataclass
class Operator:
    name: str
    function: Any
    schemas: list[Any]  # More than one if the graph names no overload.
    modules: list[str]  # Those that had to be imported for it.
    rewrite: Callable[..., Any] | None = None  # Set for an equivalent.


_imported: dict[str, list[str]] = {}


def load_namespace(namespace: str) -> None:
    if namespace in _imported:
        return
    _imported[namespace] = []
    for module in MODULES.get(namespace, ()):
        try:
            importlib.import_module(module)
        except Exception:  # Absent or broken: its operators are then reported as missing.
            continue
        _imported[namespace].append(module)


def schemas_of(packet: str) -> list[Any]:
    """Of all overloads of a name such as "aten.add"."""
    namespace, _, name = packet.partition(".")
    if not re.fullmatch(r"\w+\.\w+", packet, re.ASCII):
        return []
    load_namespace(namespace)
    return list(torch._C._jit_get_schemas_for_operator(f"{namespace}::{name}"))


def dispatcher_name(schema: Any) -> str:
    return str(schema.name + (f".{schema.overload_name}" if schema.overload_name else ""))


def overload_name(schema: Any) -> str:
    return f"{schema.name.replace('::', '.')}.{schema.overload_name or 'default'}"


def positional_names(name: str) -> list[str]:
    """The arguments that an overload such as "aten.add.Tensor" takes by position."""
    return [argument.name for schema in schemas_of(name.rpartition(".")[0])
            if overload_name(schema) == name
            for argument in schema.arguments if not argument.kwarg_only]


def is_dispatched(schema: Any) -> bool:
    """The others are built-ins of TorchScript's interpreter."""
    return bool(torch._C._dispatch_has_kernel(dispatcher_name(schema)))


def all_packets() -> list[str]:
    names = {schema.name for schema in torch._C._jit_get_all_schemas()}
    return sorted(name.replace("::", ".") for name in names)


def nearest(name: str) -> list[str]:
    packet = ".".join(name.split(".")[:2])
    if schemas := schemas_of(packet):
        overloads = [overload_name(schema) for schema in schemas]
        return difflib.get_close_matches(name, overloads, 5, 0)
    namespace, _, wanted = packet.lower().rpartition(".")
    matcher = difflib.SequenceMatcher(b=wanted.strip("_"))
    scored = []
    for candidate in all_packets():
        home, _, word = candidate.lower().partition(".")
        matcher.set_seq1(word.strip("_"))
        if matcher.quick_ratio() >= 0.6 and matcher.ratio() >= 0.6:
            scored.append((-matcher.ratio() - 0.05 * (home == namespace), len(word), candidate))
    return [candidate for _, _, candidate in sorted(scored)[:5]]


def missing(name: str) -> str:
    names = nearest(name)
    hint = f"; the nearest names are {', '.join(names)}" if names else ""
    return f"PyTorch {torch.__version__} has no operator {name}{hint}"


def _refusal(packet: str, schemas: list[Any]) -> str:
    namespace, _, name = packet.partition(".")
    takes_path = any(
        str(argument.type) in ("str", "Optional[str]") and _FILE_ARGUMENTS.search(argument.name)
        for schema in schemas for argument in schema.arguments)
    if takes_path or _FILE_OPERATORS.search(name):
        return "it touches files"
    if namespace == "higher_order":
        return "it runs other code"
    if _OUTSIDE_NAMESPACES.search(namespace):
        return "it reaches beyond the tensors of this process"
    if schemas and not any(map(is_dispatched, schemas)) and not _SIZE_QUERIES.fullmatch(packet):
        return "it is a built-in of TorchScript, not a tensor operator"
    return ""


def find(name: str) -> Operator:
    """`name` is such as "aten.add.Tensor" or "aten.add"."""
    namespace, word, *overload = name.split(".")
    packet = f"{namespace}.{word}"
    schemas = schemas_of(packet)
    if reason := _refusal(packet, schemas):
        raise Unavailable(f"refused: {name} is not run, because {reason}")
    schemas = [schema for schema in schemas if not overload or overload_name(schema) == name]
    if schemas:
        function = getattr(getattr(torch.ops, namespace), word)
        function = getattr(function, overload[0]) if overload else function
        return Operator(name, function, schemas, _imported[namespace])
    if packet not in _EQUIVALENTS:
        raise Unavailable(missing(name))
    equivalent, rewrite = _EQUIVALENTS[packet]
    operator = find(equivalent)
    operator.rewrite = rewrite
    return operator


def find_for(name: str, arguments: list[Any]) -> Operator:
    """Like find, where the equivalent depends on the arguments."""
    operator = find(name)
    if operator.rewrite is _random and "randn" in arguments:
        operator = find("aten.randn.default")
        operator.rewrite = _random
    return operator
