"""Turns the JSON of an exported program into graphs."""

from __future__ import annotations

import ast
import functools
import re
from typing import Any, Callable

from .archive import damaged, too_new
from .expressions import Sizes, helper_called, tensor_type
from .graph import Constant, Device, Formula, Graph, GraphError, Node

# The numbers of torch/_export/serde/schema.py.
_DTYPES = dict(enumerate(
    "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool "
    "bfloat16".split(), 1))
_DTYPES.update(enumerate("uint16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz "
                         "float8_e8m0fnu uint32 uint64".split(), 28))
_CONSTANTS = {
    "as_scalar_type": _DTYPES,
    "as_layout": {1: "sparse_coo", 2: "sparse_csr", 3: "sparse_csc", 4: "sparse_bsr",
                  5: "sparse_bsc", 6: "_mkldnn", 7: "strided"},
    "as_memory_format": {1: "contiguous_format", 2: "channels_last", 3: "channels_last_3d",
                         4: "preserve_format"},
}  # fmt: skip
_KEYWORD = 2

_PLAIN = re.compile(r"as_(int|bool|string)s?|as_int_lists|as_operator")
_WRAPPED = re.compile(r"as_(sym_(int|bool|float)|optional_tensor)(?P<many>s)?")
_FRAME = re.compile(r'File "(.*)", line (\d+), in .*(?:\n +(?!File ")(.*))?')
_SYMBOL = re.compile(r"Symbol\('(\w+)'[^()]*\)")
_ITEM = re.compile(r"torch\.ops\.aten\.(item|_local_scalar_dense)\.default")
_SIGNS = {"Add": ast.Add, "Mul": ast.Mult}

# For an operator such as "aten.add.Tensor", the arguments that it takes by position.
Positions = Callable[[str], "list[str]"]


class _Unknown(Exception):
    pass


class _FromSympy(ast.NodeTransformer):
    def visit_Call(self, call: ast.Call) -> Any:
        name, parts = getattr(call.func, "id", ""), [self.visit(part) for part in call.args]
        if name == "Integer":
            return parts[0]
        if name in _SIGNS:
            return functools.reduce(lambda x, y: ast.BinOp(x, _SIGNS[name](), y), parts)
        return ast.Call(ast.Name("truediv") if name == "Rational" else call.func, parts, [])


def _only(union: Any) -> tuple[str, Any]:
    (kind, value), = union.items()
    return kind, value


def _source_of(call: Any) -> str:
    frames = _FRAME.findall(call["metadata"].get("stack_trace", ""))
    frames = [frame for frame in frames if "/torch/" not in frame[0]] or frames
    file, line, code = frames[-1] if frames else ("", "", "")
    return file and f"{file}:{line}" + (code and f": {code.strip()}")


class _Reader:
    """Adds one graph of the JSON to `graph`. The subgraph of a `with` block goes there too."""

    def __init__(self, program: _Program, source: Any, graph: Graph) -> None:
        self._program, self._source, self._graph = program, source, graph
        self._scope: dict[str, Any] = {}

    def read(self, given: list[Any] | None = None) -> list[Any]:
        """Returns its outputs. Without values for its inputs, they are the graph's own."""
        tensors = self._source["tensor_values"]
        for position, argument in enumerate(self._source["inputs"]):
            for name in self._names_in(argument):
                if "as_tensor" in argument and given is None and name not in tensors:
                    raise damaged(f"the input {name} has no shape")
                self._scope[name] = self._add(name, True) if given is None else given[position]
        for call in self._source["nodes"]:
            self._read_call(call)
        return [self._value(output) for output in self._source["outputs"]]

    def _names_in(self, value: Any) -> list[str]:
        if isinstance(value, list):
            return [name for item in value for name in self._names_in(item)]
        if not isinstance(value, dict):
            return []
        name = value.get("name") or value.get("as_name")
        return [name] if name else self._names_in(list(value.values()))

    def _annotation(self, name: str, is_needed: bool) -> Any:
        size = functools.partial(self._program.size, is_needed=is_needed)
        if tensor := self._source["tensor_values"].get(name):
            self._program.sizes.devices.add(tensor["device"]["type"])
            shape, strides = (list(map(size, tensor[key])) for key in ("sizes", "strides"))
            dtype = self._value({"as_scalar_type": tensor["dtype"]}).name
            return tensor_type(dtype, shape, None if None in strides else strides, 0)
        number = self._source["sym_int_values"].get(name)
        return number and size(number)

    def _add(self, name: str, is_input: bool = False, **fields: Any) -> Node:
        node = self._graph.add(name, len(self._graph.nodes) + 1,
                               annotated=self._annotation(name, is_input), **fields)
        self._scope[name] = node
        return node

    def _value(self, argument: Any) -> Any:
        kind, value = _only(argument)
        if _PLAIN.fullmatch(kind):
            return value
        if wrapped := _WRAPPED.fullmatch(kind):
            return list(map(self._value, value)) if wrapped["many"] else self._value(value)
        if kind in _CONSTANTS:
            if value not in _CONSTANTS[kind]:
                raise _Unknown(f"{kind[3:]} {value}")
            return Constant(_CONSTANTS[kind][value])
        if kind in ("as_tensor", "as_name", "as_custom_obj", "as_tensors"):
            nodes = [self._scope[name] for name in self._names_in(argument)]
            return nodes if kind == "as_tensors" else nodes[0]
        if kind in ("as_float", "as_floats"):  # Those that are not finite are text.
            return float(value) if kind == "as_float" else list(map(float, value))
        if kind == "as_complex":
            return complex(float(value["real"]), float(value["imag"]))
        if kind not in ("as_none", "as_device"):
            raise _Unknown(f"an argument of the kind {kind}")
        return Device() if kind == "as_device" else None

    def _arguments(self, call: Any) -> tuple[list[Any], dict[str, Any]]:
        arguments: list[Any] = []
        keywords: dict[str, Any] = {}
        for item in call["inputs"]:
            is_keyword = item.get("kind") == _KEYWORD
            if not item.get("kind") and call["target"].startswith("torch.ops."):  # Before 2.6.
                names = self._program.positions(call["target"][len("torch.ops."):])
                is_keyword = names[len(arguments):len(arguments) + 1] != [item["name"]]
            if is_keyword:
                keywords[item["name"]] = self._value(item["arg"])
            else:
                arguments.append(self._value(item["arg"]))
        return arguments, keywords

    def _read_higher_order(self, call: Any) -> bool:
        """Returns whether the call was a block that changes nothing for a replay."""
        inputs = [item["arg"] for item in call["inputs"]]
        for position, argument in enumerate(inputs):
            if "as_graph" not in argument:
                continue
            name, source = argument["as_graph"]["name"], argument["as_graph"]["graph"]
            if call["target"].endswith(".wrap_with_set_grad_enabled") or (
                    call["target"].endswith(".wrap_with_autocast") and not self._value(inputs[2])):
                given = list(map(self._value, inputs[position + 1:]))
                results = _Reader(self._program, source, self._graph).read(given)
                self._scope.update(zip(self._names_in(call["outputs"]), results))
                return True
            self._program.add_graph(f"{self._graph.title}.{name}", source)
        return False

    def _keep_in_range(self, name: str) -> None:
        """A number that is read from drawn data must still be what the model checks it to be."""
        number = self._source["sym_int_values"].get(name, {})
        symbol = _SYMBOL.fullmatch(number.get("as_expr", {}).get("expr_str", ""))
        limits = self._program.ranges.get(symbol[1], {}) if symbol else {}
        for helper, key in ("max", "min_val"), ("min", "max_val"):
            if limits.get(key) is not None:
                self._add(name, formula=Formula(helper, (self._scope[name], limits[key])))

    def _read_call(self, call: Any) -> None:
        target, outputs = call["target"], call["outputs"]
        fields: dict[str, Any] = {"target": target, "source": _source_of(call)}
        if "higher_order" in target:
            if self._read_higher_order(call):
                return
        elif helper := helper_called(target):
            fields = {"formula": Formula(helper, tuple(self._arguments(call)[0]))}
        elif target.startswith("torch.ops."):
            fields["arguments"], fields["keywords"] = self._arguments(call)
        names = self._names_in(outputs)
        is_single = len(outputs) == len(names) == 1 and "as_tensors" not in outputs[0]
        if is_single and "higher_order" not in target:
            self._add(names[0], **fields)
            if _ITEM.fullmatch(target):
                self._keep_in_range(names[0])
            return
        word = target.split(".")[3 if target.startswith("torch.ops.") else -1]
        whole = self._graph.add(word, len(self._graph.nodes) + 1, **fields)
        for position, output in enumerate(outputs):
            part: Any = whole if len(outputs) == 1 else Formula("getitem", (whole, position))
            for index, name in enumerate(self._names_in(output)):
                is_list = "as_tensors" in output
                self._add(name, formula=Formula("getitem", (part, index)) if is_list else part)


class _Program:
    def __init__(self, sizes: Sizes, positions: Positions) -> None:
        self.sizes, self.positions = sizes, positions
        self.graphs: list[Graph] = []
        self.ranges: dict[str, Any] = {}

    def add_graph(self, title: str, source: Any) -> None:
        for tensor in source["tensor_values"].values():
            for number in tensor["sizes"]:
                self._note_example(number)
        for number in source["sym_int_values"].values():
            self._note_example(number)
        self.graphs.append(Graph(title, len(self.graphs)))
        _Reader(self, source, self.graphs[-1]).read()

    def _note_example(self, number: Any) -> None:
        formula = number.get("as_expr") or {}
        if (symbol := _SYMBOL.fullmatch(formula.get("expr_str", ""))) and formula.get("hint"):
            self.sizes.defaults[symbol[1]] = _only(formula["hint"])[1]

    def size(self, number: Any, is_needed: bool) -> Any:
        """As in the example that it was exported with, unless sizes were given."""
        kind, value = _only(number)
        if kind == "as_int":
            return value
        if value.get("hint") and not self.sizes.given:
            return _only(value["hint"])[1]
        syntax = ast.parse(_SYMBOL.sub(r"\1", value["expr_str"]), mode="eval").body
        try:
            return self.sizes.numbers(_FromSympy().visit(syntax), 0, is_needed)
        except GraphError:
            if is_needed:
                raise
            return None  # A function of SymPy's that is unknown here; running it will tell.


def _check_sizes(ranges: dict[str, Any], sizes: Sizes) -> None:
    for name, value in sizes.given.items():
        if name in ranges and name.startswith("u"):
            raise GraphError(f"--size cannot set {name}, which depends on the data")
        limits = ranges.get(name, {})
        low, high = limits.get("min_val") or 0, limits.get("max_val")
        if value < low or (high is not None and value > high):
            allowed = f"{low} or more" if high is None else f"{low} to {high}"
            raise GraphError(f"--size {name}={value} is not what it was exported for: {allowed}")


def read_graphs(programs: dict[str, Any], sizes: Sizes, positions: Positions) -> list[Graph]:
    reader = _Program(sizes, positions)
    for name, program in programs.items():
        try:
            reader.ranges = program["range_constraints"]
            _check_sizes(reader.ranges, sizes)
            reader.add_graph(name, program["graph_module"]["graph"])
        except _Unknown as error:
            raise too_new(program, f"it has {error}") from None
        except (AttributeError, LookupError, RecursionError, SyntaxError, TypeError,
                ValueError) as error:
            raise damaged(f"its graph is garbled ({type(error).__name__}: {error})") from None
    sizes.check()
    return reader.graphs
