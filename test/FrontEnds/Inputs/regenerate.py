"""Makes each NAME.mlir here with a real front end, and NAME.npz with that framework's results.

    pip install torch torch-mlir jax iree-base-compiler
    python regenerate.py torch|jax|tosa [NAME...]

The TOSA inputs also need mlir-opt on PATH. Each front end runs in a process of its own, since each
brings its own MLIR.
"""

import importlib
import sys
from pathlib import Path

import numpy as np


def main(front_end, *names):
    for name, text, inputs, results in importlib.import_module(f"from_{front_end}").export(names):
        stem = Path(__file__).parent / front_end / name
        stem.parent.mkdir(exist_ok=True)
        stem.with_suffix(".mlir").write_text(text.strip() + "\n")
        arrays = {f"input{n}": each for n, each in enumerate(inputs)}
        arrays |= {f"result{n}": each for n, each in enumerate(results)}
        np.savez_compressed(stem.with_suffix(".npz"), **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
