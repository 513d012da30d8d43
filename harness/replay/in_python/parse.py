"""Reads printed FX graphs. The text is only ever given to ast.parse, never run."""

from __future__ import annotations

import ast
import re
from typing import Any

from . import runnable
from .expressions import Reader, Sizes, dotted_name, helper_called
from .graph import Formula, Graph, GraphError, Node
from .lines import Block, Line, find_blocks, quote_annotations, split_lines, statements, syntax_of

_HOW_TO_PRINT = (
    "run the model with TORCH_LOGS=aot_graphs, or trace it with make_fx or torch.export and call "
    "print_readable() (PyTorch 2.0 or later)"
)
_NO_SHAPES = f"has no shapes; to print a graph with them, {_HOW_TO_PRINT}"
_SOURCE = re.compile(r"#.{0,2000}?File: (.{1,1000}?:\d+)(?: in \S+?)?(?:, code: ?(.*))?")
_FLATTENING = re.compile(r"(.*?)= *fx_pytree\.tree_flatten_spec\(.*")


class _GraphReader:
    def __init__(self, block: Block, index: int, sizes: Sizes) -> None:
        self._block, self._sizes = block, sizes
        self._graph = Graph(block.title, index)
        self._scope: dict[str, Node] = {}
        self._declared: dict[str, Any] = {}
        self._source = ""
        self._given_inputs = runnable.read_inputs(block, sizes)
        is_script = self._given_inputs is not None
        self._attributes = runnable.read_attributes(block, sizes) if is_script else {}

    def read(self) -> Graph:
        signature, *body = statements(self._block.lines)
        self._read_inputs(signature)
        for line in body:
            try:
                self._read_line(line)
            except RecursionError:
                raise GraphError("this line is nested too deeply", line.number) from None
        if not self._block.has_returned:
            raise GraphError("the graph is cut short: it has no `return`", self._last_line())
        return self._graph

    def _last_line(self) -> int:
        return next(line.number for line in reversed(self._block.lines) if line.text)

    def _add(self, name: str, line: int, **fields: Any) -> Node:
        node = self._scope[name] = self._graph.add(name, line, **fields)
        return node

    def _parameters(self, text: str, line: int) -> list[ast.arg]:
        function = syntax_of(quote_annotations(text) + " pass", line)[0]
        assert isinstance(function, ast.FunctionDef)
        return [parameter for parameter in function.args.args if parameter.arg != "self"]

    def _add_inputs(self, parameters: list[ast.arg], line: int) -> None:
        for parameter in parameters:
            annotated = self._sizes.annotation(parameter.annotation, line, True)
            fallback = self._declared.get(parameter.arg)
            self._add(parameter.arg, line, annotated=fallback if annotated is None else annotated)

    def _read_inputs(self, signature: Line) -> None:
        parameters = self._parameters(signature.text, signature.number)
        self._add_inputs(parameters, signature.number)
        given = self._given_inputs
        if given is None or not self._block.has_returned:
            return
        if len(given) != len(parameters):
            end = (self._block.lines + self._block.after)[-1].number
            raise GraphError(f"the script is cut short or garbled: forward() takes "
                             f"{len(parameters)} inputs, and {len(given)} are described", end)
        for node, annotated in zip(self._graph.nodes, given):
            node.annotated = annotated

    def _read_line(self, line: Line) -> None:
        if line.text.startswith("#"):
            if match := _SOURCE.fullmatch(line.text):
                self._source = f"{match[1]}: {match[2]}" if match[2] else match[1]
            elif "No stacktrace found" in line.text:
                self._source = ""
        elif match := _FLATTENING.fullmatch(line.text):  # The real inputs of an exported graph.
            self._graph.copies.clear()
            self._add_inputs(self._parameters(f"def f({match[1]}):", line.number), line.number)
        else:
            for statement in syntax_of(quote_annotations(line.text), line.number):
                self._read_statement(statement, line.number)

    def _read_statement(self, statement: ast.stmt, line: int) -> None:
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            is_input = statement.value is None or dotted_name(statement.value).startswith("self.")
            annotated = self._sizes.annotation(statement.annotation, line, is_input)
            if statement.value is None:
                self._declared[statement.target.id] = annotated
            else:
                self._define(statement.target.id, statement.value, line, annotated)
        elif isinstance(statement, ast.Assign):
            self._read_assignment(statement, line)
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            self._define("", statement.value, line, None)
        elif not isinstance(statement, (ast.Return, ast.Pass)):
            kind = "text" if isinstance(statement, ast.Expr) else type(statement).__name__
            raise GraphError(f"a graph cannot hold this statement ({kind})", line)

    def _read_assignment(self, statement: ast.Assign, line: int) -> None:
        target, value = statement.targets[0], statement.value
        if isinstance(value, ast.Constant) and value.value is None:  # It frees values.
            return
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        names = [part.id for part in parts if isinstance(part, ast.Name)]
        if len(statement.targets) > 1 or len(names) != len(parts):
            raise GraphError("a graph can only assign to names", line)
        whole = self._define("" if isinstance(target, ast.Tuple) else names[0], value, line, None)
        for position, name in enumerate(names if isinstance(target, ast.Tuple) else []):
            self._add(name, line, formula=Formula("getitem", (whole, position)))

    def _define(self, name: str, value: ast.expr, line: int, annotated: Any) -> Node:
        reader = Reader(line, self._scope.get, self._sizes.devices)
        if (attribute := dotted_name(value)).startswith("self."):
            return self._add(name, line, annotated=self._attributes.get(attribute, annotated))
        target = dotted_name(value.func) if isinstance(value, ast.Call) else ""
        if not isinstance(value, ast.Call) or helper_called(target):
            return self._add(name, line, annotated=annotated, formula=reader.read(value))
        if target == "self._guards_fn":
            return self._add(name, line)
        words = (target or "call").split(".")
        call = Node(name, line, target=target or "an expression")
        if call.is_operator and words[2] != "higher_order":  # Anything else is never called.
            if any(keyword.arg is None for keyword in value.keywords):
                raise GraphError("a graph cannot hold ** arguments", line)
            call.arguments = [reader.read(part) for part in value.args]
            call.keywords = {str(part.arg): reader.read(part.value) for part in value.keywords}
        return self._add(
            name or words[3 if call.is_operator else -1], line, annotated=annotated,
            target=call.target, arguments=call.arguments, keywords=call.keywords,
            source=self._source)


def _check_shapes(graph: Graph, sizes: Sizes) -> None:
    inputs = [n for n in graph.nodes if not n.target and n.formula is None and n.users]
    lacking = [node for node in inputs if node.annotated is None]
    if lacking and len(lacking) == len(inputs) and not sizes.given:
        raise GraphError(f"the graph {_NO_SHAPES}", lacking[0].line)
    if lacking:
        raise GraphError(f"the input `{lacking[0].name}` has no shape that can be worked out; to "
                         f"print a graph with shapes, {_HOW_TO_PRINT}", lacking[0].line)


def parse(data: bytes, sizes: Sizes) -> list[Graph]:
    lines = split_lines(data)
    if not lines:
        raise GraphError(f"the file is empty; to print a graph, {_HOW_TO_PRINT}", 1)
    blocks = find_blocks(lines)
    if not blocks:
        for line in lines:
            if re.search(r"= (placeholder|call_function)\[target=|^opcode +name", line.text):
                raise GraphError(f"this form of graph {_NO_SHAPES}", line.number)
        line = next((line for line in lines if "torch.ops." in line.text), lines[0])
        raise GraphError(f"found no `def forward(` of an FX graph; to print one, {_HOW_TO_PRINT}",
                         line.number)
    # A log or a note may also hold the model itself, or Dynamo's graph of it.
    wanted = [block for block in blocks
              if (block is blocks[-1] and not block.has_returned)
              or any("torch.ops." in line.text for line in block.lines)]
    if not wanted:
        raise GraphError("the graph calls no operator of torch.ops, and nothing else is run; to "
                         f"print one that does, {_HOW_TO_PRINT}", blocks[0].lines[0].number)
    graphs = [_GraphReader(block, index, sizes).read() for index, block in enumerate(wanted)]
    sizes.check()
    for graph in graphs:
        _check_shapes(graph, sizes)
    return graphs
