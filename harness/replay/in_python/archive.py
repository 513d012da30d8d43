"""Opens what torch.export.save writes. Only the JSON of its graphs is read.

torch.export.load would also unpickle the archive's other files, which can run its author's code.
"""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from typing import Any

from .graph import GraphError

# PyTorch raises these two when a reader of earlier versions would go wrong.
_NEWEST_SCHEMA, _NEWEST_LAYOUT = 8, 0
_OLDEST_SCHEMA = 3
_MOST_GRAPH_BYTES = 64 << 20
_CHUNK_BYTES = 1 << 20
_GRAPH = re.compile(r"(?:.*/)?(?:models/([^/]+)|serialized_exported_program)\.json")


def damaged(reason: object) -> GraphError:
    return GraphError(f"the archive is damaged: {reason}; copy or export it again")


def too_new(program: Any, what: str) -> GraphError:
    version = program.get("torch_version") if isinstance(program, dict) else None
    named = f" ({version})" if version else ""
    return GraphError(f"the archive is from a newer PyTorch{named} than this harness can read: "
                      f"{what}. Update harness, or replay what print(torch.export.load(FILE)) "
                      "prints in that PyTorch")


def _check_sums(archive: zipfile.ZipFile) -> None:
    for member in archive.infolist():
        if member.CRC:  # PyTorch can be told to leave them out.
            with archive.open(member) as file:
                while file.read(_CHUNK_BYTES):
                    pass


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > _MOST_GRAPH_BYTES:
        raise GraphError(f"its {member.filename} is larger than the limit of 64 MiB")
    if not member.CRC:
        del member.CRC  # Then zipfile does not compare it.
    return archive.read(member)


def _check_schema(program: Any) -> None:
    version = program["schema_version"]
    major = version["major"] if isinstance(version, dict) else version
    if major > _NEWEST_SCHEMA:
        raise too_new(program, f"its schema has version {major}, not {_NEWEST_SCHEMA}")
    if major < _OLDEST_SCHEMA:
        raise GraphError("the archive is from a PyTorch before 2.3; export it with a later one")


def _programs(archive: zipfile.ZipFile) -> dict[str, Any]:
    members = archive.infolist()
    for member in members:
        if member.filename.split("/")[-1] == "archive_version":
            if (layout := int(_read(archive, member))) > _NEWEST_LAYOUT:
                raise too_new(None, f"its layout has version {layout}, not {_NEWEST_LAYOUT}")
    _check_sums(archive)
    programs = {match[1] or "model": json.loads(_read(archive, member))
                for member in members if (match := _GRAPH.fullmatch(member.filename))}
    for program in programs.values():
        _check_schema(program)
    if programs:
        return programs
    names = [member.filename for member in members]
    if any("/aotinductor/" in name for name in names):
        raise GraphError("it holds only code that AOTInductor has compiled; replay the archive "
                         "that torch.export.save writes for the same model")
    if any(name.endswith("archive_format") for name in names):
        raise damaged("it has no graph")
    maker = "torch.save or torch.jit.save" if any("data.pkl" in n for n in names) else "elsewhere"
    raise GraphError(f"it is a zip file from {maker}, not an archive from torch.export.save")


def read_programs(path: str) -> dict[str, Any]:
    """The JSON of each exported program, by its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _programs(archive)
    except zipfile.BadZipFile as error:
        is_cut = "not a zip file" in str(error)
        raise damaged("it is cut short, or is no zip file" if is_cut else error) from None
    except (zlib.error, EOFError, OSError, LookupError, RuntimeError, TypeError,
            ValueError) as error:
        raise damaged(f"{type(error).__name__}: {error}") from None
