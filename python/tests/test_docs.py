"""Runs every code block of the manual. docs/contributing.md has the conventions."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import softmax_mlir as sm
from support import ROOT

BUILD = Path(sm._native.__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read_blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def run_listing(text):
    for listing in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, *expected = listing.splitlines()
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.replace("./dev run", "softmax-run")],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode != 0) == ("error:" in "".join(expected)), command + done.stdout
        lines = (" ".join(line.split()) for line in done.stdout.splitlines())
        for line in expected:
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
            is_found = any(re.fullmatch(pattern, actual) for actual in lines)
            assert is_found, f"{command}\nlacks {line}\nin {done.stdout[-2000:]}"


def run_session(text, names, page):
    session = doctest.DocTestParser().get_doctest(text.replace("…", "..."), {}, page, page, 0)
    session.globs = names
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(
        session, clear_globs=False
    )
    assert tried and not failed


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    for name, target in (
        ("build", BUILD),
        ("examples", ROOT / "examples"),
        ("test", ROOT / "test"),
    ):
        (tmp_path / name).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    path = [Path(sys.executable).parent, BUILD / "bin", os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    monkeypatch.setenv(
        "HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    for name in ("XDG_CONFIG_HOME", "SOFTMAX_TUNING_FILE"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("page", list(filter(read_blocks, PAGES)), ids=lambda page: page.stem)
def test_code_blocks(page, in_empty_folder):
    names, blocks = {}, read_blocks(page)
    for number, (kind, text) in enumerate(blocks):
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
        elif kind == "pycon":
            run_session(text, names, page.name)
        elif kind == "console":
            run_listing(text)
        elif kind in ("c", "mlir"):
            file = Path(text.splitlines()[0].removeprefix("// "))
            assert file.name in blocks[number + 1][1], f"nothing runs {file}"
            file.write_text(text)
        else:
            # test/Docs/pipelines.py checks that diagram.
            assert (page.name, kind) == ("design.md", "text")


def test_the_reference_s_examples_parse():
    """They are fragments, so they may use values that they do not define."""
    blocks = [text for kind, text in read_blocks(ROOT / "docs/reference/dialect.md") if kind]
    examples = [each for text in blocks for each in re.split(r"\n(?=%|softmax)", text)]
    source = "\n// -----\n".join(f"#a = {text}" if text[0] == "#" else text for text in examples)
    done = subprocess.run(
        [BUILD / "bin/softmax-opt", "--split-input-file"],
        input=source,
        capture_output=True,
        text=True,
    )
    assert set(re.findall(r"error: (.*)", done.stderr)) == {"use of undeclared SSA value name"}
