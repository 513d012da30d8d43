"""Finds functions in C++ source by its text. Nothing is compiled, and no header is followed."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import Iterator

_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'""", re.S)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.M)
_MACRO = re.compile(r"\s*#\s*define +(\w+)\(([\w ,]*)\)(.*)", re.S)
_BRACKET = re.compile(r"[(){}]")
_BODY = re.compile(r"\s*(?:const\s*|noexcept\s*|__ubsan\w+\s*)*\{")
_KEYWORDS = {"if", "for", "while", "switch", "catch", "constexpr", "operator"}
_MOST_EXPANSIONS = 4


def _closing(text: str, start: int) -> int:
    """The position after the bracket that closes the one at `start`."""
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] in "({" else -1
        if depth == 0:
            return bracket.end()
    return len(text)


def split_list(text: str) -> list[str]:
    """At the commas that are in no brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "(<[{") - (character in ")>]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _blank(match: re.Match[str]) -> str:
    return " " + "\n" * match[0].count("\n")


def _expand(text: str, macros: dict[str, tuple[list[str], str]]) -> str:
    """An expansion stays on the line of the macro's use."""
    def expansion(use: re.Match[str]) -> str:
        names, body = macros[use[1]]
        values = dict(zip(names, split_list(use[2].replace("\n", " "))))
        pasted = re.sub(r"\w+", lambda word: values.get(word[0], word[0]), body)
        return re.sub(r"\s*##\s*", "", pasted) + _blank(use)

    uses = re.compile(rf"\b({'|'.join(macros)})\s*\(((?:[^()]|\([^()]*\))*)\)")
    for _ in range(_MOST_EXPANSIONS if macros else 0):
        text = uses.sub(expansion, text)
    return text


@dataclass(frozen=True)
class Function:
    file: File
    name: str
    line: int
    parameters: str
    body: str

    @property
    def place(self) -> str:
        return f"{self.file.path}:{self.line}"


class File:
    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, encoding="utf-8", errors="replace") as file:
            self.text = file.read()

    @functools.cached_property
    def code(self) -> str:
        """Without comments and strings, and with the file's own macros expanded."""
        text = _NOT_CODE.sub(_blank, self.text)
        found = (_MACRO.match(line) for line in _DIRECTIVE.findall(text))
        macros = {macro[1]: (split_list(macro[2]), macro[3].replace("\\\n", " "))
                  for macro in found if macro}
        return _expand(_DIRECTIVE.sub(_blank, text), macros)

    def may_hold(self, name: str) -> bool:
        """A macro may paste the name together."""
        return name in self.text or ("##" in self.text and name.split("_")[0] in self.text)

    def definitions(self, name: str) -> Iterator[Function]:
        """Also those of the form SOME_MACRO(name)(parameters) {...}."""
        code = "" if name in _KEYWORDS else self.code
        for match in re.finditer(rf"{re.escape(name)}\s*(?:\)\s*)?(\()", code):
            before = code[max(match.start() - 16, 0):match.start()]
            is_wrapped = ")" in match[0]
            if not re.search(r"IMPL_FUNC\(\s*$" if is_wrapped else r"(?:^|[\s&*:])$", before):
                continue
            end = _closing(code, match.start(1))
            if body := _BODY.match(code, end):
                yield Function(self, name, code.count("\n", 0, match.start()) + 1,
                               code[match.end():end - 1],
                               code[body.end():_closing(code, body.end() - 1)])
