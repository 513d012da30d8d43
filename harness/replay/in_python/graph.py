"""An FX graph as data. Nothing here needs PyTorch."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator

# As annotations spell them, and as PyTorch does.
DTYPES = {
    "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64",
    "c32": "complex32", "c64": "complex64", "c128": "complex128", "b8": "bool",
    "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64",
    "u8": "uint8", "u16": "uint16", "u32": "uint32", "u64": "uint64",
    "f8e4m3fn": "float8_e4m3fn", "f8e5m2": "float8_e5m2", "f8e8m0fnu": "float8_e8m0fnu",
    "f8e4m3fnuz": "float8_e4m3fnuz", "f8e5m2fnuz": "float8_e5m2fnuz",
}  # fmt: skip
_SHORT_DTYPES = {long: short for short, long in DTYPES.items()}
_LARGEST_NUMBER = 2**128


class GraphError(Exception):
    """The file is not a graph that can be replayed. `line` is 0 if no one line is to blame."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def is_integer(dtype: str) -> bool:
    return dtype.startswith(("int", "uint"))


@dataclass(frozen=True)
class TensorType:
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None

    def __str__(self) -> str:
        return f"{_SHORT_DTYPES.get(self.dtype, self.dtype)}{list(self.shape)}"


@dataclass(frozen=True)
class Constant:
    """A dtype, layout or memory format: the attribute of `torch` with this name."""

    name: str


@dataclass(frozen=True)
class Device:
    """Any device, since all operators are run on the CPU."""


def _power(base: float, exponent: float) -> Any:
    if abs(base) > 1 and exponent > 128:
        raise OverflowError("the power is too large")
    return base**exponent


# All that a graph may call besides operators. These take numbers only.
HELPERS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(operator, name)
        for name in "add sub mul truediv floordiv mod neg pos eq ne lt le gt ge and_ or_".split()
    },
    "not_": operator.not_, "pow": _power, "abs": abs, "min": min, "max": max, "round": round,
    "int": int, "float": float, "complex": complex,
    "floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "sqrt": math.sqrt,
    "sum": lambda *terms: sum(terms), "ite": lambda test, yes, no: yes if test else no,
}  # fmt: skip


@dataclass(frozen=True)
class Formula:
    """One of HELPERS, or "getitem", applied to arguments."""

    helper: str
    arguments: tuple[Any, ...]

    def apply(self, values: list[Any]) -> Any:
        """None if a value is unknown or unfit."""
        try:
            if self.helper == "getitem":
                return values[0][values[1]] if isinstance(values[0], list) else None
            if not all(isinstance(value, (int, float)) for value in values):
                return None
            result = HELPERS[self.helper](*values)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return None
        return None if isinstance(result, int) and abs(result) > _LARGEST_NUMBER else result


@dataclass(eq=False, repr=False)
class Node:
    """An input, a call, or a name for a formula. In arguments it stands for its value."""

    name: str
    line: int
    annotated: Any = None  # A TensorType or a number, if the file tells.
    target: str = ""  # What a call calls, as it is written.
    arguments: list[Any] = field(default_factory=list)
    keywords: dict[str, Any] = field(default_factory=dict)
    formula: Any = None
    source: str = ""
    graph: int = 0
    users: list[Node] = field(default_factory=list)

    @property
    def is_operator(self) -> bool:
        return self.target.startswith("torch.ops.") and self.target.count(".") in (3, 4)

    @property
    def op(self) -> str:
        """Such as "aten.add.Tensor"."""
        return self.target[len("torch.ops."):] if self.is_operator else self.target

    @property
    def family(self) -> str:
        """Such as "add", for aten.add_.Tensor too."""
        return self.op.split(".")[1].strip("_") if self.is_operator else ""

    def argument(self, position: int, keyword: str = "", default: Any = None) -> Any:
        if position < len(self.arguments):
            return self.arguments[position]
        return self.keywords.get(keyword, default)

    def operands(self) -> list[Node]:
        given = [self.arguments, *self.keywords.values(), self.formula]
        return list(dict.fromkeys(nodes_in(given)))


def nodes_in(value: Any) -> Iterator[Node]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, (list, Formula)):
        for item in value if isinstance(value, list) else value.arguments:
            yield from nodes_in(item)


def evaluate(value: Any, value_of: Callable[[Node], Any]) -> Any:
    if isinstance(value, Node):
        return value_of(value)
    if isinstance(value, list):
        return [evaluate(item, value_of) for item in value]
    if isinstance(value, Formula):
        return value.apply([evaluate(item, value_of) for item in value.arguments])
    return value


def calls_behind(nodes: list[Node]) -> list[Node]:
    """The calls whose results these nodes are, directly or through formulas."""
    found, pending = dict.fromkeys(nodes), list(nodes)
    while pending:
        node = pending.pop()
        for operand in [] if node.target else node.operands():
            if operand not in found:
                found[operand] = None
                pending.append(operand)
    return [node for node in found if node.target]


@dataclass
class Graph:
    title: str
    index: int = 0
    nodes: list[Node] = field(default_factory=list)
    copies: dict[str, int] = field(default_factory=dict)  # How many nodes have had each name.

    def add(self, name: str, line: int, **fields: Any) -> Node:
        copy = self.copies[name] = self.copies.get(name, 0) + 1
        node = Node(name if copy == 1 else f"{name}#{copy}", line, graph=self.index, **fields)
        for operand in node.operands():
            operand.users.append(node)
        self.nodes.append(node)
        return node
