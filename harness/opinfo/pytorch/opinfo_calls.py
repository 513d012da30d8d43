"""Calls PyTorch's operators and modules for the back end, in whose library this file is embedded.

Values cross to and from C in a plain form: a tensor is a tuple of a DLPack capsule and whether its
bytes are bools, a list holds (key, item) pairs, and a refusal is an exception.
"""

from __future__ import annotations

import ctypes
import functools
import io
import pkgutil
import re
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator

import torch
from torch.utils import dlpack

LARGE_THREADS = 3  # Few sizes divide evenly among them.


class Mistake(Exception):
    """A fault of the description, which must never pass for a refusal by the operator."""


@dataclass
class Arguments:
    positional: tuple[Any, ...] = ()
    keywords: dict[str, Any] = field(default_factory=dict)


def decode_arguments(pairs: list[tuple[str | None, Any]]) -> Arguments:
    return Arguments(
        tuple(decode(item) for key, item in pairs if key is None),
        {key: decode(item) for key, item in pairs if key is not None},
    )


def decode(value: Any) -> Any:
    if isinstance(value, tuple):
        capsule, is_bool = value
        tensor = dlpack.from_dlpack(capsule)
        return tensor.view(torch.bool) if is_bool else tensor
    if isinstance(value, list):
        arguments = decode_arguments(value)
        return arguments if arguments.keywords else arguments.positional
    if isinstance(value, dict):
        return {key: decode(item) for key, item in value.items()}
    return value


def encode(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        tensor = value.detach().resolve_conj().resolve_neg().contiguous()
        is_bool = tensor.dtype == torch.bool
        return dlpack.to_dlpack(tensor.view(torch.uint8) if is_bool else tensor), is_bool
    if isinstance(value, (tuple, list)):
        return [(None, encode(item)) for item in value]
    if isinstance(value, dict):
        return {str(key): encode(item) for key, item in value.items()}
    return value


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


@functools.lru_cache(maxsize=None)
def find(symbol: str) -> Any:
    """A symbol is a dotted name, whose module is imported, or else an expression."""
    try:
        if re.fullmatch(r"[\w.]+", symbol):
            return pkgutil.resolve_name(symbol)
        return eval(symbol, {"torch": torch})
    except Exception as error:
        raise Mistake(f"cannot find {symbol}: {error}") from None


def find_in_place(symbol: str) -> Any:
    function = find(symbol)
    if symbol.startswith("torch.nn.functional."):
        return functools.partial(function, inplace=True)
    return find(re.sub(r"^torch\.(?=\w+$)", "torch.Tensor.", symbol) + "_")


class Call:
    """A function with its arguments, or a module with those of its forward pass."""

    def __init__(self, target: Any, is_module: bool, pairs: list[Any]) -> None:
        arguments = decode_arguments(pairs)
        self.positional, self.keywords = arguments.positional, arguments.keywords
        self.function = target
        self.module: Any = None
        self.state: dict[str, torch.Tensor] = {}
        if is_module:
            init = self.keywords.pop("init", ())
            init = init if isinstance(init, Arguments) else Arguments(init)
            self.construct = functools.partial(target, *init.positional, **init.keywords)
            self.state = self.keywords.pop("state", {})
            self.training = self.keywords.pop("training", False)
            self.function = self.module = self.new_module()
            self.share_state()

    def new_module(self) -> Any:
        module = self.construct().train(self.training).requires_grad_(False)
        for tensor in tensors_in((self.state, self.positional, self.keywords)):
            if tensor.is_floating_point():
                return module.to(tensor.dtype)
        return module

    def share_state(self) -> None:
        """Gives the module the sample's own memory, with its strides and fences."""
        present = self.module.state_dict(keep_vars=True)
        for name, tensor in self.state.items():
            if name not in present:
                raise Mistake(f"the module has no state named {name}, only {list(present)}")
            owner, _, leaf = name.rpartition(".")
            if isinstance(present[name], torch.nn.Parameter):
                tensor = torch.nn.Parameter(tensor, requires_grad=False)
            setattr(self.module.get_submodule(owner), leaf, tensor)

    def run(self) -> Any:
        return self.function(*self.positional, **self.keywords)

    def take_state(self, state: dict[str, torch.Tensor]) -> None:
        for name, tensor in self.state.items():
            tensor.copy_(state[name])

    def run_and_keep_state(self) -> Any:
        result = self.run()
        if self.module is not None:  # It may have replaced a buffer.
            self.take_state(self.module.state_dict())
        return result

    def reload(self) -> None:
        saved = io.BytesIO()
        torch.save(self.module.state_dict(), saved)
        saved.seek(0)
        self.function = self.module = self.new_module()
        self.module.load_state_dict(torch.load(saved))


def attempt(action: Callable[[], Any]) -> Any:
    """The encoded result, or the exception."""
    try:
        result = action()
    except Mistake:
        raise
    except Exception as error:
        return Exception(f"{type(error).__name__}: {str(error).strip()}")
    return encode(result)


def set_threads(count: int) -> None:
    """torch.set_num_threads also starts a pool that kernels hardly use, and whose threads spin."""
    getattr(ctypes.CDLL(torch._C.__file__), "omp_set_num_threads", torch.set_num_threads)(count)


def call(
    symbol: str, is_module: bool, pairs: Any, out: Any, inplace: int, reload: int, is_large: int
) -> Any:
    target = find_in_place(symbol) if inplace else find(symbol)

    def action() -> Any:
        prepared = Call(target, is_module, pairs)
        if out is not None:
            prepared.keywords["out"] = decode(out)
        if reload:
            prepared.reload()
        return prepared.run_and_keep_state()

    if not is_large:
        return attempt(action)
    threads = torch.get_num_threads()
    set_threads(max(threads, LARGE_THREADS))
    try:
        return attempt(action)
    finally:
        set_threads(threads)


def platform() -> str:
    """Such as "torch 2.10.0 AVX512": the kernels differ by version and by vector width."""
    capability = re.search(r"CPU capability usage: (.*)", torch.__config__.show())
    name = capability[1].replace("NO AVX", "DEFAULT") if capability else "DEFAULT"
    return f"torch {torch.__version__} {name}"
