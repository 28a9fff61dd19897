"""examples/generate.py, which downloads distilgpt2."""

from support import ROOT, run_python


def test_generate():
    text, verdict = run_python(ROOT / "examples/generate.py", "A", "--tokens=12").rsplit("\n\n", 1)
    assert text.startswith("A") and len(text) > 12
    assert verdict.startswith("12 steps match f64")
