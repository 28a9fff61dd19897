# RUN: %python %s %root
"""Every relative link in the docs leads to a file."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
links = [
    (page, target)
    for page in [root / "README.md", *(root / "docs").glob("*.md")]
    for target in re.findall(r"\]\((?!https?:)([^)#\s]+)(?:#[^)]*)?\)", page.read_text())
]
assert links, "no links were found"
broken = [f"{page.name}: {target}" for page, target in links if not (page.parent / target).exists()]
assert not broken, broken
