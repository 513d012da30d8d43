"""Finds where a kernel is defined in PyTorch's source, and what does its work."""

from __future__ import annotations

import functools
import os
import re
from typing import Iterator

from .cpp import File, Function, split_list
from .declarations import IN_SOURCE_TREE, Declaration, Kernel, kernels_of, read

_CALL = re.compile(r"(at::|\.|->)?\b(\w+)\s*(?:<[\w\s:,]*>)?\(")
_HANDOVER = re.compile(r"return (at::)(\w+)\(")
_STUB = re.compile(r"(?:DEFINE_DISPATCH\(|DECLARE_DISPATCH\([^;]{1,600}?,)\s*(\w+)\s*\)")
_DEVICE_FOLDERS = {"CUDA": "cuda", "MPS": "mps", "XPU": "xpu"}
# Calls that only make room for a result, or move data into it.
_HOUSEKEEPING = re.compile(r"_?(new_)?(empty|zero|ones|full|fill|resize|copy|clone|local_sc|set_)")
_COMPUTED = re.compile(r"-> \(?Tensor(?!\(\w\))")  # Not a view.
_TELLING_TYPES = "Dimname", "Scalar", "Tensor", "Generator"
_MOST_HELPERS_DEEP, _MOST_OPERATORS_DEEP = 4, 4


def _device_of(path: str) -> str:
    folders = path.split(os.sep)
    return next((key for key, name in _DEVICE_FOLDERS.items() if name in folders), "CPU")


def _mismatch(function: Function, declaration: Declaration) -> tuple[int, int]:
    """How far its parameters are from the schema's, which tells overloads apart."""
    listed = declaration.schema.partition("(")[2].rpartition(") ->")[0]
    wanted = [part for part in split_list(listed.replace("->", "")) if part != "*"]
    given = split_list(function.parameters)
    types = sum(abs(sum(word in part for part in wanted) - sum(word in part for part in given))
                for word in _TELLING_TYPES)
    return types, abs(len(wanted) - len(given))


def _only_fails(function: Function) -> bool:
    """As the twin of a kernel does that is compiled when its library is missing."""
    return bool(re.match(r"\s*(AT_ERROR|throw|TORCH_\w+\(\s*false)", function.body))


class SourceTree:
    def __init__(self, root: str) -> None:
        self.declarations = read(os.path.join(root, IN_SOURCE_TREE))
        self._native = os.path.dirname(os.path.join(root, IN_SOURCE_TREE))
        self._files = [File(os.path.join(folder, name))
                       for folder, _, names in sorted(os.walk(self._native))
                       for name in sorted(names) if name.endswith((".cpp", ".cu", ".mm", ".h"))]
        self._stubs = {name for file in self._files if "_DISPATCH(" in file.text
                       for name in _STUB.findall(file.text)}
        self._overloads: dict[str, list[str]] = {}
        for overload in self.declarations:
            self._overloads.setdefault(overload.split(".")[0], []).append(overload)

    def _device(self, file: File) -> str:
        return _device_of(os.path.relpath(file.path, self._native))

    @functools.lru_cache(maxsize=None)
    def _definitions(self, name: str) -> list[Function]:
        folder, _, word = name.rpartition("::")
        return [function for file in self._files
                if (folder == "ufunc") == (f"{os.sep}ufunc{os.sep}" in file.path)
                and file.may_hold(word) for function in file.definitions(word)]

    def _best(self, kernel: Kernel, key: str) -> Function | None:
        def rank(function: Function) -> tuple[bool, bool, tuple[int, int], bool, int]:
            path = os.path.relpath(function.file.path, self._native)
            return (path.endswith(".h"), _only_fails(function),
                    _mismatch(function, kernel.declaration),
                    self._device(function.file) not in (key, "CPU"), path.count(os.sep))

        found = self._definitions(kernel.name)
        return min(found, key=rank) if found else None

    def _registered(self, stub: str, device: str) -> Iterator[Function]:
        registration = re.compile(
            rf"REGISTER_\w*DISPATCH\(\s*{stub}\s*,(?:\s*[A-Z0-9]+\s*,)?\s*&?\s*([\w:]+)")
        for file in self._files:
            if self._device(file) == device and "REGISTER_" in file.text and file.may_hold(stub):
                names = [name.split("::")[-1] for name in registration.findall(file.code)]
                for name in dict.fromkeys(names):
                    yield from sorted(file.definitions(name), key=_only_fails)[:1]

    def _calls(self, function: Function) -> list[tuple[str, str]]:
        """What it calls, also through functions of its own file. Each has what precedes it."""
        calls: dict[tuple[str, str], None] = {}
        level = [function]
        for _ in range(_MOST_HELPERS_DEEP):
            new = dict.fromkeys(call for each in level for call in _CALL.findall(each.body)
                                if call not in calls)
            calls.update(new)
            calls.update({("", word): None for each in level
                          for word in re.findall(r"\w+", each.body) if word in self._stubs})
            level = [helper for prefix, name in new if not prefix and name != function.name
                     for helper in function.file.definitions(name)]
        return list(calls)

    def _worker(self, name: str, may_be_composite: bool) -> tuple[Function, str] | None:
        """The kernel, and its key, of an operator that computes a tensor."""
        overloads = [] if _HOUSEKEEPING.match(name) else self._overloads.get(name, [])
        for overload in sorted(overloads, key=lambda each: "!)" in self.declarations[each].schema):
            if not _COMPUTED.search(self.declarations[overload].schema):
                continue
            for key, kernel in kernels_of(overload, self.declarations).items():
                if key == "CPU" or (may_be_composite and key.startswith("Composite")):
                    found = self._best(kernel, key)
                    return (found, key) if found else None
        return None

    def _followed(self, function: Function, key: str, depth: int) -> Iterator[str]:
        device = key if key in _DEVICE_FOLDERS else "CPU"
        calls = self._calls(function)
        stubs = [name for prefix, name in calls if not prefix and name in self._stubs]
        for stub in stubs:
            for kernel in self._registered(stub, device):
                is_vector = f"{os.sep}cpu{os.sep}" in kernel.file.path[len(self._native):]
                kind = "vectorised kernel" if is_vector else "kernel"
                yield f"{stub} leads to the {kind} {kernel.name} at {kernel.place}"
        if depth == _MOST_OPERATORS_DEEP:
            return
        if not key.startswith("Composite"):  # It may still hand all its work to another.
            calls = _HANDOVER.findall(function.body) if key == "CPU" and not stubs else []
        names = {re.sub("_symint$", "", name): prefix for prefix, name in calls if prefix}
        for name, prefix in names.items():
            # Further down, only kin are followed, such as convolution from conv2d.
            is_akin = function.name.strip("_")[:4] in name
            worker = self._worker(name, is_akin or (depth == 1 and prefix == "at::"))
            if worker and worker[0] != function:
                found, its_key = worker
                yield f"calls aten.{name}, whose kernel {found.name} is at {found.place}"
                yield from (f"  {line}" for line in self._followed(found, its_key, depth + 1))

    def lines_for(self, kernel: Kernel, key: str) -> list[str]:
        if kernel.name.startswith("ufunc::"):
            forms = self._definitions(kernel.name)
            return [f"{'vectorised' if 'Vectorized' in form.parameters else 'defined'} at "
                    f"{form.place}" for form in forms if key == "CPU" or form is forms[0]]
        function = self._best(kernel, key)
        if not function:
            return ["its definition was not found; the build may generate it"]
        return [f"defined at {function.place}", *self._followed(function, key, 1)]
