"""Random edits that are likely to break a test. Each kind takes a generator and the files that it
may choose from, and gives None if the one that it chose has no place for it."""
import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
C_SWAPS = {" == ": " != ", " != ": " == ", " < ": " >= ", " > ": " <= ", " && ": " || ",
           "return 0;": "return -1;", "if (!": "if ("}


@dataclass(frozen=True)
class Edit:
    path: Path
    content: bytes | None  # None removes the file.
    place: str = ""


Kind = Callable[[Random, Sequence[Path]], Edit | None]
Choices = Iterator[tuple[ast.AST, str]]


def python_edit(choices: Callable[[ast.Module], Choices]) -> Kind:
    """Makes a kind of a function that offers nodes, each with the text to put in its place."""
    def edit(random: Random, files: Sequence[Path]) -> Edit | None:
        path = random.choice(files)
        source = path.read_bytes()
        offers = list(choices(ast.parse(source)))
        if not offers:
            return None
        node, text = random.choice(offers)
        lines = source.splitlines(keepends=True)
        start = sum(map(len, lines[:node.lineno - 1])) + node.col_offset
        end = sum(map(len, lines[:(node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
        return Edit(path, source[:start] + text.encode() + source[end:], f":{node.lineno}")
    return edit


def outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, FUNCTIONS) and child in node.body):
            yield from outside_functions(child)


@python_edit
def body(tree: ast.Module) -> Choices:
    for function in (node for node in outside_functions(tree) if isinstance(node, FUNCTIONS)):
        for node in ast.walk(function):
            if isinstance(node, (ast.If, ast.IfExp, ast.Assert)):
                yield node.test, f"(not ({ast.unparse(node.test)}))"
            elif isinstance(node, ast.Return) and node.value:
                yield node.value, "None"


@python_edit
def constant(tree: ast.Module) -> Choices:
    holders = (node for node in outside_functions(tree)
               if isinstance(node, (ast.Assign, ast.AnnAssign, ast.arguments)))
    for node in (node for holder in holders for node in ast.walk(holder)):
        value = node.value if isinstance(node, ast.Constant) else None
        if isinstance(value, (int, str)):
            other = (not value if isinstance(value, bool) else
                     value + 1 if isinstance(value, int) else "x" + value)
            yield node, repr(other)


@python_edit
def decorator(tree: ast.Module) -> Choices:
    for node in outside_functions(tree):
        for each in getattr(node, "decorator_list", ()):
            yield each, "(lambda same: same)"


@python_edit
def base_class(tree: ast.Module) -> Choices:
    for node in outside_functions(tree):
        for each in getattr(node, "bases", ()):
            yield each, "Exception" if ast.unparse(each) == "object" else "type('Other', (), {})"


def data(random: Random, files: Sequence[Path]) -> Edit | None:
    path = random.choice(files)
    content = path.read_bytes()
    place = random.randrange(len(content) + 1)
    changed = content[:place] + b"7" + content[place + 1:]
    return Edit(path, None if random.random() < 0.2 else changed)


def new_python_file(random: Random, files: Sequence[Path]) -> Edit | None:
    """`files` has the project's modules and its tests. The new file spoils one of its functions."""
    tests = [path for path in files if path.name.startswith("test_")]
    module = random.choice([path for path in files if path not in tests])
    names = [node.name for node in ast.parse(module.read_bytes()).body
             if isinstance(node, FUNCTIONS)]
    if not names:
        return None
    top = max((folder for folder in module.parents if (folder / "__init__.py").exists()),
              key=lambda folder: -len(folder.parts))
    dotted = ".".join(module.relative_to(top.parent).with_suffix("").parts)
    function = f"importlib.import_module({dotted!r}).{random.choice(names)}"
    spoil = f"{function}.__defaults__ = None"
    folder = random.choice(tests).parent
    path, text = random.choice([
        (folder / "test_new.py", spoil),
        (folder / "test_new.py", f"def test_new():\n    assert {function} is None"),
        (top.parent / "conftest.py", f"@pytest.fixture(autouse=True)\ndef spoil():\n    {spoil}")])
    return None if path.exists() else Edit(path, f"import importlib, pytest\n{text}\n".encode())


def new_settings_file(random: Random, files: Sequence[Path]) -> Edit | None:
    """Each of jansson's cases is a folder, in which its driver looks for a file of settings."""
    path = random.choice(files).with_name("env")
    return None if path.exists() else Edit(path, b"JSON_INDENT=3\n")


def text_edit(pattern: str, replace: Callable[[str], str]) -> Kind:
    def edit(random: Random, files: Sequence[Path]) -> Edit | None:
        path = random.choice(files)
        text = path.read_text()
        matches = list(re.finditer(pattern, text, re.MULTILINE))
        if not matches:
            return None
        match = random.choice(matches)
        changed = text[:match.start(1)] + replace(match[1]) + text[match.end(1):]
        return Edit(path, changed.encode(), f":{text.count(chr(10), 0, match.start()) + 1}")
    return edit


c_source = text_edit(f"({'|'.join(map(re.escape, C_SWAPS))})", C_SWAPS.__getitem__)
c_constant = text_edit(r"^#define \w+ +(0x[0-9a-fA-F]+|\d+)$", lambda old: str(int(old, 0) + 1))
