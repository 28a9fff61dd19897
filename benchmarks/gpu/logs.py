"""A run's logs, for a host that gives back few files and only the end of what was printed."""

from __future__ import annotations

import io
import tarfile
from collections.abc import Mapping
from pathlib import Path

ARCHIVE = "logs.tar.xz"
# Of each log. A sanitizer can write a report for every thread.
KEPT_BYTES = 256 << 10
# For all failures together.
PRINTED_CHARACTERS = 9000


def read_tail(log: Path) -> bytes:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - KEPT_BYTES, 0))
        return file.read()


def pack(logs: Path, archive: Path, stage: str) -> None:
    """Makes the files in `logs` the archive's folder `stage`, and keeps its other folders."""
    contents = {}
    if archive.exists():
        with tarfile.open(archive) as old:
            for member in old:
                if not member.name.startswith(f"{stage}/") and (file := old.extractfile(member)):
                    contents[member.name] = file.read()
    contents |= {f"{stage}/{log.name}": read_tail(log) for log in sorted(logs.iterdir())}
    draft = archive.with_name(f".{archive.name}")
    with tarfile.open(draft, "w:xz", preset=1) as new:
        for name, data in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            new.addfile(member, io.BytesIO(data))
    draft.replace(archive)


def format_failures(outputs: Mapping[str, str]) -> str:
    """The end of each output under its title. Many failures get less room each."""
    room = PRINTED_CHARACTERS // max(len(outputs), 4)
    return "\n".join(
        f"--- {title}\n{output.strip()[-max(room - len(title), 200) :] or 'no output'}"
        for title, output in outputs.items()
    )
