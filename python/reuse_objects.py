"""A compiler launcher for the wheel's build, which copies what another build has compiled.

    reuse_objects.py BUILD COMPILER ARGUMENTS...

BUILD must be up to date with the same sources. ccache cannot serve here, because a precompiled
header ties each object to the path of its build.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from pathlib import Path


def describe(command: list[str], build: Path) -> list[str]:
    """The command's arguments, but for the dependency file and where the trees lie."""
    source = (build / "CMakeCache.txt").read_text().split("CMAKE_HOME_DIRECTORY:INTERNAL=")[1]
    if "-MD" in command:  # -MD -MT OBJECT -MF FILE
        start = command.index("-MD")
        command = command[:start] + command[start + 5 :]
    return [
        word.replace(str(build), "<build>").replace(source.splitlines()[0], "<source>")
        for word in command[1:]
    ]


def main() -> None:
    other, command = Path(sys.argv[1]), sys.argv[2:]
    output = command[command.index("-o") + 1]
    if output.endswith(".o") and (other / output).exists():
        for entry in json.loads((other / "compile_commands.json").read_text()):
            if output in entry["command"] and (
                describe(shlex.split(entry["command"]), other) == describe(command, Path.cwd())
            ):
                shutil.copyfile(other / output, output)
                return
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
