"""Turns syntax into the data of graph.py. What is not listed here is refused."""

from __future__ import annotations

import ast
import math
import re
from typing import Any, Callable

from .graph import DTYPES, HELPERS, Constant, Device, Formula, GraphError, TensorType, evaluate
from .lines import syntax_of

_SIGNS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.USub: "neg", ast.UAdd: "pos", ast.Not: "not_",
    ast.BitAnd: "and_", ast.BitOr: "or_", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt",
    ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip
# How SymPy and torch.sym_* spell some helpers.
_SPELLINGS = {
    "cleandiv": "floordiv", "pythonmod": "mod", "inttruediv": "truediv", "floattruediv": "truediv",
    "ceiling": "ceil", "ceiltoint": "ceil", "floortoint": "floor", "trunctoint": "trunc",
    "roundtoint": "round", "tofloat": "float", "powbynatural": "pow", "floatpow": "pow",
    "not": "not_",
}  # fmt: skip
_HELPER_NAME = re.compile(r"(?:math\.|_?operator\.|torch\._?sym_)?(\w+)")
_NUMBERS = {"inf": math.inf, "nan": math.nan}
_NUMBERS.update({"math.inf": math.inf, "torch.inf": math.inf, "math.nan": math.nan})
_NUMBERS.update({"torch.nan": math.nan, "math.pi": math.pi, "math.e": math.e})
_OTHER_DTYPE_NAMES = {"float": "float32", "double": "float64", "half": "float16", "long": "int64"}
_OTHER_DTYPE_NAMES.update({"int": "int32", "short": "int16"})
_CONSTANTS = {*DTYPES.values(), "qint8", "quint8", "qint32", "strided", "sparse_coo", "sparse_csr"}
_CONSTANTS |= {"contiguous_format", "preserve_format", "channels_last", "channels_last_3d"}
_PLAIN_NUMBERS = re.compile(r"\d{1,18}(?:, ?\d{1,18})*")
_TENSOR = re.compile(r"(\w+)\[([^][]*)\](?:\[([^][]*)\])? *([a-z]+)?(?::\d+)?")


def dotted_name(syntax: ast.AST) -> str:
    """Such as "torch.ops.aten.mm", or "" for anything but a name."""
    if isinstance(syntax, ast.Attribute):
        owner = dotted_name(syntax.value)
        return owner and f"{owner}.{syntax.attr}"
    return syntax.id if isinstance(syntax, ast.Name) else ""


def helper_called(name: str) -> str:
    """The helper that a function's name means, or ""."""
    if name in ("device", "torch.device"):
        return "device"
    match = _HELPER_NAME.fullmatch(name)
    helper = _SPELLINGS.get(match[1].lower(), match[1].lower()) if match else ""
    return helper if helper in HELPERS or helper == "getitem" else ""


class Reader:
    """Reads the expressions of one statement. `look_up` gives a name's value, or None."""

    def __init__(self, line: int, look_up: Callable[[str], Any], devices: set[str]) -> None:
        self._line, self._look_up, self._devices = line, look_up, devices

    def read(self, syntax: Any) -> Any:
        if isinstance(syntax, ast.Constant) and not isinstance(syntax.value, (bytes, type(...))):
            return syntax.value
        if isinstance(syntax, (ast.List, ast.Tuple)):
            return [self.read(item) for item in syntax.elts]
        if name := dotted_name(syntax):
            return self._named(name)
        if isinstance(syntax, ast.Call):
            return self._call(syntax)
        if isinstance(syntax, ast.Subscript):
            index: Any = syntax.slice
            is_wrapped = type(index).__name__ == "Index"  # Before Python 3.9.
            return self._formula("getitem", syntax.value, index.value if is_wrapped else index)
        if isinstance(syntax, ast.BinOp) and type(syntax.op) in _SIGNS:
            return self._formula(_SIGNS[type(syntax.op)], syntax.left, syntax.right)
        if isinstance(syntax, ast.UnaryOp) and type(syntax.op) in _SIGNS:
            return self._formula(_SIGNS[type(syntax.op)], syntax.operand)
        if isinstance(syntax, ast.Compare) and len(syntax.ops) == 1:
            if sign := _SIGNS.get(type(syntax.ops[0])):
                return self._formula(sign, syntax.left, syntax.comparators[0])
        kind = type(syntax).__name__
        raise GraphError(f"a graph cannot hold this expression ({kind})", self._line)

    def _formula(self, helper: str, *parts: Any) -> Any:
        arguments = [self.read(part) for part in parts]
        if helper == "sum" and len(arguments) == 1 and isinstance(arguments[0], list):
            arguments = arguments[0]
        formula = Formula(helper, tuple(arguments))
        result = formula.apply(arguments)
        return formula if result is None else result

    def _named(self, name: str) -> Any:
        value = self._look_up(name)
        if value is not None:
            return value
        if name in _NUMBERS:
            return _NUMBERS[name]
        module, _, attribute = name.partition(".")
        attribute = _OTHER_DTYPE_NAMES.get(attribute, attribute)
        if module == "torch" and attribute in _CONSTANTS:
            return Constant(attribute)
        if name.startswith("torch.ops."):  # For a higher-order operator, which is refused.
            return name
        raise GraphError(f"`{name}` is not defined at this point of the graph", self._line)

    def _call(self, call: ast.Call) -> Any:
        name = dotted_name(call.func)
        helper = helper_called(name)
        if not helper:
            what = f"`{name}`" if name else "this"
            raise GraphError(f"{what} is not a call that an argument may hold", self._line)
        if helper == "device":
            words = [self.read(part) for part in [*call.args, *(k.value for k in call.keywords)]]
            self._devices.update(word.split(":")[0] for word in words if isinstance(word, str))
            return Device()
        if helper == "float" and len(call.args) == 1:
            if (word := self.read(call.args[0])) in ("inf", "-inf", "nan"):
                return float(word)
        return self._formula(helper, *call.args)


class Sizes:
    """Works out annotations from the symbolic sizes that were given."""

    def __init__(self, given: dict[str, int]) -> None:
        self.given = given
        self.defaults: dict[str, int] = {}
        self.seen: set[str] = set()
        self.missing: set[str] = set()  # Those that inputs need.
        self.devices: set[str] = set()

    def check(self) -> None:
        """Call this when all graphs have been read."""
        if unknown := sorted(set(self.given) - self.seen):
            known = ", ".join(sorted(self.seen)) or "none"
            raise GraphError(
                f"--size {unknown[0]} is none of its symbolic sizes, which are: {known}")
        if self.missing:
            options = " ".join(f"--size {name}=8" for name in sorted(self.missing))
            raise GraphError(f"it has symbolic sizes; give each a value, as in {options}")

    def numbers(self, syntax: Any, line: int, is_needed: bool) -> Any:
        """A number or a list of them, with None for each that depends on an unknown size."""

        def look_up(name: str) -> Any:
            if "." in name or name in _NUMBERS:
                return None
            self.seen.add(name)
            value = self.given.get(name, self.defaults.get(name))
            if value is None and is_needed:
                self.missing.add(name)
            return Formula("int", (None,)) if value is None else value

        return evaluate(Reader(line, look_up, self.devices).read(syntax), lambda node: None)

    def _numbers_in(self, text: str, line: int, is_needed: bool) -> Any:
        if _PLAIN_NUMBERS.fullmatch(text):  # Nearly all are, and this is far quicker.
            return [int(word) for word in text.split(",")]
        statement = syntax_of(f"[{text}]", line)[0]
        try:
            return self.numbers(getattr(statement, "value", None), line, is_needed)
        except GraphError:
            if is_needed:
                raise
            return [None]  # A function of SymPy's that is unknown here; running it will tell.

    def annotation(self, syntax: ast.expr | None, line: int, is_needed: bool) -> Any:
        """A TensorType, a number, or None."""
        text = syntax.value if isinstance(syntax, ast.Constant) else None
        if not isinstance(text, str):
            return None
        if match := re.fullmatch(r"Sym\((.+)\)", text):
            return next(iter(self._numbers_in(match[1], line, is_needed)), None)
        match = _TENSOR.fullmatch(text)
        if not match or match[1] not in DTYPES:
            if re.match(r"[a-z]+\d+\w*\[", text):
                raise GraphError(f"`{text[:80]}` is not a known type and shape", line)
            return None
        self.devices.add(match[4] or "cpu")
        shape = self._numbers_in(match[2], line, is_needed)
        strides = self._numbers_in(match[3], line, is_needed) if match[3] else None
        return tensor_type(DTYPES[match[1]], shape, strides, line)


def tensor_type(dtype: str, shape: Any, strides: Any, line: int) -> TensorType | None:
    """None if a size is unknown."""
    if not isinstance(shape, list) or not isinstance(strides, (list, type(None))):
        raise GraphError("a shape must be a list of sizes", line)
    numbers = shape + (strides or [])
    if None in numbers:
        return None
    if not all(isinstance(n, (int, float)) and 0 <= n < 2**63 and n == int(n) for n in numbers):
        raise GraphError(f"sizes and strides must be whole and not negative: {numbers}", line)
    if strides and len(strides) != len(shape):
        raise GraphError(f"the shape {shape} and the strides {strides} do not match", line)
    return TensorType(dtype, tuple(map(int, shape)), tuple(map(int, strides)) if strides else None)
