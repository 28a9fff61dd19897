# RUN: %python %s %root
"""The design page lists the stages, and the passes of each pipeline, as the tools have them."""

import re
import subprocess
import sys
from pathlib import Path

page = (Path(sys.argv[1]) / "docs" / "design.md").read_text()


def run(*command):
    return subprocess.run(command, input="", capture_output=True, text=True, check=False).stderr


def list_passes(pipeline):
    dump = re.sub(r"\{[^}]*\}", "", run("softmax-opt", pipeline, "--dump-pass-pipeline"))
    names = re.findall(r"^ +([a-z-]+),?$", dump, re.MULTILINE)
    return [name for name in names if name not in ("canonicalize", "cse")]


table = page.partition("| stages | passes |")[2].partition("\n\n")[0]
rows = {
    row.split("|")[1].strip(): re.findall(r"`--([a-z-]+)`", row) for row in table.splitlines()[2:]
}
whole = [name for passes in rows.values() for name in passes]
for_gpus = ("convert-softmax-to-gpu", "softmax-emit-ptx")
for pipeline, documented in {
    "--softmax-to-nvvm": whole,
    "--softmax-to-cpu": [name for name in whole if name not in for_gpus],
    "--softmax-lower-kernels": rows["`dispatch` to `vectorize`"],
    "--softmax-lower-upstream": rows["`llvm-dialect`, upstream's part"],
}.items():
    assert list_passes(pipeline) == documented, (pipeline, list_passes(pipeline))

refusal = run("softmax-run", Path(sys.argv[1], "examples", "softmax.mlir"), "--emit=none")
stages = refusal.partition("the stages are ")[2].partition(", llvm,")[0].split(", ")
assert re.findall(r"^[│├].*[│┤] {3}([a-z-]+)", page, re.MULTILINE) == stages, stages
