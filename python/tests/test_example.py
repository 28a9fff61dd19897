"""The Python examples, which download distilgpt2."""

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
