# RUN: %python %s %root
"""Runs each `console` listing of the docs, and looks for its lines in the output, in order."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1])
pages = [root / "README.md", root / "docs" / "walkthrough.md"]
listings = [
    listing.splitlines()
    for page in pages
    for listing in re.findall(r"```console\n\$ (.*?)```", page.read_text(), re.DOTALL)
]
assert len(listings) >= 20, "the listings were not found"

for command, *expected in listings:
    words = shlex.split(command.replace("./dev run", "softmax-run"))
    output = subprocess.run(words, cwd=root, check=True, stdout=subprocess.PIPE, text=True).stdout
    lines = (" ".join(line.split()) for line in output.splitlines())
    for line in expected:
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
        assert any(re.fullmatch(pattern, actual) for actual in lines), f"{command}\nlacks {line}"
