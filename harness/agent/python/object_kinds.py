"""How to see what an object of each kind holds, and how to make it hold that again.

None of the objects' own Python code is run."""

from __future__ import annotations

import _random
import _thread
import array
import collections
import contextlib
import contextvars
import ctypes
import functools
import gc
import itertools
import os
import sys
import types
import weakref
import zlib
from typing import Any, Callable, NamedTuple, Sequence

MOST_BUFFER_BYTES = 16 << 20
FRAMEWORK_PACKAGES = {"_pytest", "pytest", "pluggy", "py", "_harness", "coverage", "xdist"}

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
MISSING = object()

_OPAQUE = (
    types.ModuleType,
    types.CodeType,
    types.FrameType,
    types.TracebackType,
    types.GeneratorType,
    types.BuiltinFunctionType,
    types.WrapperDescriptorType,
    types.MethodDescriptorType,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
    property,
    weakref.ref,
    ctypes.CDLL,  # It keeps each function that is looked up.
    type(os.environ),  # That is one of the settings.
)
_LRU_CACHE: Any = type(functools.lru_cache(maxsize=None)(len))
_CELL: Any = getattr(types, "CellType")


class View(NamedTuple):
    parts: list[Any]
    keys: Sequence[Any] | None = None  # With keys, the order of the parts does not count.


class Kind(NamedTuple):
    view: Callable[[Any], View]
    put_back: Callable[[Any, View], object] | None = None
    memory: Callable[[Any], memoryview | None] | None = None  # Its bytes, to copy and put back.
    is_hidden: bool = False  # It can change without referring to other objects than before.


def package_of(module_name: object) -> str:
    return module_name.partition(".")[0] if type(module_name) is str else ""


def module_name_of(kind: type) -> Any:
    try:
        return vars(type)["__module__"].__get__(kind)
    except AttributeError:
        return ""


def _view_referents(value: Any) -> View:
    return View(gc.get_referents(value))


def _view_instance(value: Any) -> View:
    with contextlib.suppress(AttributeError):
        # Create the dict now. Otherwise the referents would change when a test first asks for it.
        object.__getattribute__(value, "__dict__")
    return View(gc.get_referents(value))


def _view_dict(value: Any) -> View:
    return View(list(dict.values(value)), list(dict.keys(value)))


def _put_dict(value: Any, old: View) -> None:
    base: Any = collections.OrderedDict if isinstance(value, collections.OrderedDict) else dict
    base.clear(value)
    for key, item in zip(old.keys or (), old.parts):
        base.__setitem__(value, key, item)


def _view_set(value: Any) -> View:
    items = list(set.__iter__(value))
    return View(items, items)


def _sequence(base: Any, extend: Callable[[Any, Any], None], view: Any = None) -> Kind:
    def put_back(value: Any, old: View) -> None:
        base.clear(value)
        extend(value, old.parts)

    return Kind(view or (lambda value: View(list(base.__iter__(value)))), put_back)


def _fields(getters: list[Any]) -> Kind:
    """For an object whose parts are those of these descriptors."""

    def get(field: Any, value: Any) -> Any:
        try:
            return field.__get__(value)
        except (AttributeError, ValueError):
            return MISSING

    def put_back(value: Any, old: View) -> None:
        for field, part in zip(getters, old.parts):
            if part is MISSING and get(field, value) is not part:
                field.__delete__(value)
            elif get(field, value) is not part:
                field.__set__(value, part)

    return Kind(lambda value: View([get(field, value) for field in getters]), put_back)


def _fields_of(kind: type, names: str) -> Kind:
    return _fields([vars(kind)[name] for name in names.split()])


def _memory_of_buffer(value: Any) -> memoryview | None:
    with contextlib.suppress(TypeError, ValueError, BufferError):
        return memoryview(value)
    return None


def view_buffer(value: Any) -> list[int]:
    with contextlib.suppress(TypeError, ValueError, BufferError), memoryview(value) as memory:
        if memory.nbytes <= MOST_BUFFER_BYTES:
            return [zlib.crc32(memory if memory.c_contiguous else memory.tobytes())]
    return []


def _memory_of_tensor(tensor: Any) -> memoryview | None:
    torch = sys.modules["torch"]
    with contextlib.suppress(RuntimeError), torch._C.DisableTorchFunction():
        if tensor.device.type == "cpu" and tensor.layout == torch.strided and tensor.data_ptr():
            last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride()))
            length = (last + 1) * tensor.element_size() if tensor.numel() else 0
            return memoryview((ctypes.c_char * length).from_address(tensor.data_ptr()))
    return None


def _view_tensor(tensor: Any) -> View:
    """Where the numbers are many or out of reach, PyTorch's count of the writes stands in."""
    with contextlib.suppress(RuntimeError), sys.modules["torch"]._C.DisableTorchFunction():
        numbers = view_buffer(_memory_of_tensor(tensor)) or [tensor._version]
        gradient = tensor.grad if tensor.is_leaf else None
        return View([gradient, tensor.requires_grad, f"{tensor.shape}{tensor.dtype}", *numbers])
    return View([])


def _put_tensor(tensor: Any, old: View) -> None:
    if tensor.is_leaf:
        tensor.grad, tensor.requires_grad = old.parts[:2]


def _view_variable(variable: Any) -> View:
    try:
        return View([variable.get()])
    except LookupError:
        return View([MISSING])


def _put_variable(variable: Any, old: View) -> None:
    if old.parts[0] is not MISSING:
        variable.set(old.parts[0])
        return
    context = contextvars.Context()  # Only a token could unset it in the present one.
    for other, value in contextvars.copy_context().items():
        if other is not variable:
            context.run(other.set, value)
    ctypes.pythonapi.PyContext_Enter(ctypes.py_object(context))


def _view_cache(cache: Any) -> View:
    """The results in it, and not the table, which would be inconsistent if it were put back."""
    own = cache.__dict__
    parts = [own]
    for part in gc.get_referents(cache):
        parts += part.values() if type(part) is dict and part is not own else [part]
    return View([cache.cache_info().currsize, *parts], ["size", *map(id, parts)])


def _number_in(counter: Any) -> Any:
    return ctypes.c_ssize_t.from_address(id(counter) + object.__basicsize__)


def _put_lock(lock: Any, old: View) -> object:
    return lock.acquire(False) if old.parts[0] else lock.release()


def _view_logger(logger: Any) -> View:
    names = [name for name in vars(logger) if name != "_cache"]
    return View([vars(logger)[name] for name in names], names)


def _put_logger(logger: Any, old: View) -> None:
    _put_dict(vars(logger), View([*old.parts, {}], [*(old.keys or ()), "_cache"]))
    logger.manager._clear_cache()


_BUFFER = Kind(lambda value: View(view_buffer(value)), None, _memory_of_buffer, True)
_BY_BASE: list[tuple[type, Kind]] = [
    (dict, Kind(_view_dict, _put_dict)),
    (list, _sequence(list, list.extend)),
    (set, _sequence(set, set.update, _view_set)),
    (collections.deque, _sequence(collections.deque, collections.deque.extend)),
    (types.FunctionType, _fields_of(types.FunctionType, "__defaults__ __kwdefaults__ __closure__ "
                                    "__dict__")),
    (_CELL, _fields_of(_CELL, "cell_contents")),
    (_LRU_CACHE, Kind(_view_cache, lambda cache, old: cache.cache_clear(), is_hidden=True)),
    (bytearray, _BUFFER),
    (array.array, _BUFFER),
    (itertools.count, Kind(lambda counter: View([_number_in(counter).value]),
                           lambda counter, old: setattr(_number_in(counter), "value", *old.parts),
                           is_hidden=True)),
    (_thread.LockType, Kind(lambda lock: View([lock.locked()]), _put_lock, is_hidden=True)),
    (contextvars.ContextVar, Kind(_view_variable, _put_variable, is_hidden=True)),
    (_random.Random, Kind(lambda value: View([array.array("I", _random.Random.getstate(value))
                                              .tobytes()]),
                          lambda value, old: _random.Random.setstate(
                              value, tuple(array.array("I", old.parts[0]))),
                          is_hidden=True)),
]
_BY_NAME: dict[tuple[str, str], Kind] = {
    ("numpy", "ndarray"): _BUFFER,
    ("torch", "Tensor"): Kind(_view_tensor, _put_tensor, _memory_of_tensor, True),
    ("logging", "Logger"): Kind(_view_logger, _put_logger, is_hidden=True),
}


def kind_of(kind: type) -> Kind | None:
    """None for a type whose objects are not looked into."""
    # issubclass would ask an abstract base, which runs hooks and fills caches.
    if kind in ATOMS or any(type.__subclasscheck__(base, kind) for base in (type, *_OPAQUE)):
        return None
    if package_of(module_name_of(kind)) in FRAMEWORK_PACKAGES:
        return None
    for base, found in _BY_BASE:
        if issubclass(kind, base):
            return found
    for base in kind.__mro__:
        name = package_of(module_name_of(base)), base.__name__
        if name == ("decimal", "Context") and "prec" in vars(base):
            return _fields_of(base, "prec rounding Emin Emax")._replace(is_hidden=True)
        if name in _BY_NAME:
            return _BY_NAME[name]
    dicts = [vars(base)["__dict__"] for base in kind.__mro__ if "__dict__" in vars(base)][:1]
    dicts = [field for field in dicts if isinstance(field, types.GetSetDescriptorType)]
    slots = [field for base in kind.__mro__ if "__slots__" in vars(base)
             for field in vars(base).values() if isinstance(field, types.MemberDescriptorType)]
    if slots:
        return _fields(slots + dicts)
    return Kind(_view_instance if dicts else _view_referents)
