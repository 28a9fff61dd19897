"""The Python examples, which download distilgpt2 and SmolLM2."""

import runpy

from support import ROOT, run_python


def test_generate():
    text, verdict = run_python(ROOT / "examples/generate.py", "A", "--tokens=12").rsplit("\n\n", 1)
    assert text.startswith("A") and len(text) > 12
    assert verdict.startswith("12 steps match f64")


def test_distil():
    arguments = ROOT / "examples/distil.py", ROOT / "README.md", "--steps=8", "--length=16"
    table, verdict = run_python(*arguments).split("\n\n")
    losses = [float(line.split()[1]) for line in table.splitlines()[1:]]
    assert len(losses) == 8 and losses[-1] < 0.95 * losses[0]
    assert verdict.startswith("The curves agree")


def test_grpo():
    arguments = "--steps=2", "--group=2", "--length=6", "--layers=1"
    table, verdict = run_python(ROOT / "examples/grpo.py", *arguments).split("\n\n")
    first, second = (float(line.split()[1]) for line in table.splitlines()[1:])
    assert second < first
    assert verdict.startswith("The losses and the gradients agree")


def test_jensen_shannon(capsys):
    runpy.run_path(str(ROOT / "examples/jensen_shannon.py"), run_name="__main__")
    assert "Sweeps over each row: 2." in capsys.readouterr().out
