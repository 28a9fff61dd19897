"""Times the compilation of 100 and of 1,000 softmaxes in a chain, as torch-mlir spells them.

softmax-run must be on PATH. The time is to machine code, or to PTX.
"""

import re
import subprocess
import time
from pathlib import Path

SOFTMAX = Path(__file__).parents[1] / "test/FrontEnds/Inputs/torch/softmax_dynamic.mlir"


def write_chain(count: int) -> str:
    text = SOFTMAX.read_text()
    ((name, tensor),) = re.findall(r"func\.func (@\w+)\(%\w+: (tensor<.*?>)", text)
    calls = "".join(
        f"%x{n + 1} = func.call {name}(%x{n}) : ({tensor}) -> {tensor}\n" for n in range(count)
    )
    chain = f"func.func @chain(%x0: {tensor}) -> {tensor} {{\n{calls}return %x{count} : {tensor} }}"
    return text.replace(f"func.func {name}", f"{chain}\nfunc.func private {name}")


def measure(count: int, stage: str) -> float:
    source = write_chain(count)
    command = ["softmax-run", "-", f"--emit={stage}", "--input=64x1000xf32=0"]
    start = time.perf_counter()
    subprocess.run(command, input=source, stdout=subprocess.DEVNULL, text=True, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    for stage in ("asm", "ptx"):
        short, long = measure(100, stage), measure(1000, stage)
        print(f"{stage}: {short:.1f} s for 100, {long:.1f} s for 1,000: {long / short:.1f} times")
