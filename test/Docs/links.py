# RUN: %python %s %root
"""Every relative link in the docs leads to a file, and to a heading if it names one."""

import re
import sys
from pathlib import Path


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)


root = Path(sys.argv[1])
links = [
    (page, link)
    for page in [root / "README.md", *(root / "docs").glob("*.md")]
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())
]
assert links, "no links were found"
broken = [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page, link)]
assert not broken, broken
