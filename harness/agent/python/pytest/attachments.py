"""Carries the objects that plugins and tests hang on a report, which would else arrive as text."""

from __future__ import annotations

import io
import pickle
from typing import Any

from . import notes

_AS_TEXT = (
    "report.{} cannot be copied between processes ({}), so the hooks that get the reports after "
    "the last test saw it as text; use --isolate none if they need the object"
)


def _known_objects(item: Any) -> list[Any]:
    """These travel as their places in this list."""
    return [item.config, *item.listchain()] if item else []


class _Pickler(pickle.Pickler):
    places: dict[int, int]

    def persistent_id(self, value: Any) -> int | None:
        return self.places.get(id(value))


class _Unpickler(pickle.Unpickler):
    known: list[Any]

    def persistent_load(self, place: int) -> Any:
        return self.known[place]


def pack(values: dict[str, Any], item: Any) -> dict[str, bytes]:
    packed = {}
    for name, value in values.items():
        file = io.BytesIO()
        pickler = _Pickler(file, pickle.HIGHEST_PROTOCOL)
        pickler.places = {id(each): place for place, each in enumerate(_known_objects(item))}
        try:
            pickler.dump(value)
            packed[name] = file.getvalue()
        except Exception as error:
            notes.add(_AS_TEXT.format(name, type(error).__name__))
    return packed


def unpack(packed: dict[str, bytes], report: Any, item: Any) -> None:
    for name, data in packed.items():
        unpickler = _Unpickler(io.BytesIO(data))
        unpickler.known = _known_objects(item)
        try:
            setattr(report, name, unpickler.load())
        except Exception as error:
            notes.add(_AS_TEXT.format(name, type(error).__name__))
