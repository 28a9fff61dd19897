"""The oracle's values and bounds, run by upstream's tools, against the contract worked by hand."""

# RUN: %python %s %examples

import math
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

INF, NAN, EPS = math.inf, math.nan, 2.0**-23
LIBRARIES = Path(shutil.which("mlir-runner")).resolve().parent.parent / "lib"
LOWER = shlex.split("""mlir-opt --one-shot-bufferize=bufferize-function-boundaries
    --convert-linalg-to-loops --convert-scf-to-cf --expand-strided-metadata --lower-affine
    --convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts""")
RUNNER = ["mlir-runner", "--entry-point-result=void"] + [
    f"--shared-libs={LIBRARIES}/libmlir_{name}_utils.so" for name in ("runner", "c_runner")
]


def pipe(command, text):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def evaluate(program, *constants, options="", before=()):
    """Each result of the oracle, flattened. Arguments are given as MLIR constants."""
    passes = [*before, f"--softmax-reference={options}"]
    oracle = pipe(["softmax-opt", "--no-implicit-module", *passes], program)
    name, arguments, results = re.search(r"func.func (@\w+)\((.*)\) -> \((.*)\)", oracle).groups()
    types = re.findall(r": ([^,]+)", arguments)
    lines = []
    for i, (constant, type_) in enumerate(zip(constants, types)):
        lines.append(f"%a{i} = arith.constant {constant}")
        if "tensor" in type_:
            given = constant.split(" : ")[1]
            lines[-1] = f"%k{i} = arith.constant {constant}"
            lines.append(f"%a{i} = tensor.cast %k{i} : {given} to {type_}")
    operands = ", ".join(f"%a{i}" for i in range(len(types)))
    count = len(results.split(", "))
    lines.append(f"%r:{count} = call {name}({operands}) : ({', '.join(types)}) -> ({results})")
    for i, type_ in enumerate(results.split(", ")):
        lines.append(f"%u{i} = tensor.cast %r#{i} : {type_} to tensor<*xf64>")
        lines.append(f"call @printMemrefF64(%u{i}) : (tensor<*xf64>) -> ()")
    main = "\n".join(["func.func @main() {", *lines, "return }"])
    printer = "func.func private @printMemrefF64(tensor<*xf64>)"
    printed = pipe(RUNNER, pipe(LOWER, f"{oracle}\n{printer}\n{main}"))
    tensors = re.split(r"Unranked.*\n", printed)[1:]
    return [[float(word) for word in re.findall(r"[^\s\[\],]+", text)] for text in tensors]


def expect(actual, *wanted):
    """The runner prints six digits."""
    assert [len(values) for values in actual] == [len(values) for values in wanted], actual
    for a, b in zip(sum(actual, []), sum(wanted, [])):
        assert math.isclose(a, b, rel_tol=1e-5) or (math.isnan(a) and math.isnan(b)), (actual, b)


def example(name):
    return (Path(sys.argv[1]) / f"{name}.mlir").read_text()


def one_line(op, type_):
    return f"""func.func @f(%x: {type_}) -> {type_} {{
      %y = softmax.{op} %x axis(0) : {type_}
      return %y : {type_} }}"""


def over_row(body, type_="f64", result="f64"):
    row, scalar = f"tensor<?x{type_}>", f"tensor<{result}>"
    return f"""func.func @f(%X: {row}) -> {scalar} {{
      %c0 = arith.constant 0 : index
      %n = tensor.dim %X, %c0 : {row}
      %Y = tensor.empty() : {scalar}
      %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : {row}) outs(%Y[] : {scalar}) {{
        {body} : {type_}
        softmax.yield %y : {result} }}
      return %r : {scalar} }}"""


ROW = "dense<[[1000.0, 1001.0, 1002.0, 0.0]]> : tensor<1x4xf32>"
GAPS = [2, 1, 0]
SUM = sum(math.exp(-t) for t in GAPS)
P = [math.exp(-t) / SUM for t in GAPS]
LOG_P = [-t - math.log(SUM) for t in [*GAPS, 1002]]

for base, options in [(32, ""), (32 + 4 / 2, "online-drift")]:
    bounds = [(base + 2 * t) * EPS * p for t, p in zip(GAPS, P)]
    expect(evaluate(example("naive_softmax"), ROW, options=options), [*P, 0], [*bounds, 2.0**-125])

# No pass of the compiler has run above. They may, and then the oracle is the same.
derived = evaluate(
    example("naive_softmax"), ROW, before=["--softmax-stabilize", "--softmax-online"]
)
expect(derived, *evaluate(example("naive_softmax"), ROW))

expect(evaluate(example("log_softmax"), ROW), LOG_P, [(32 - 2 * y) * EPS for y in LOG_P])

total = 1002 + math.log(SUM)
expect(evaluate(example("logsumexp"), ROW), [total], [(32 + 2 * total) * EPS + 512 * EPS])

entropy = -sum(p * math.log(p) for p in P)
expect(evaluate(example("entropy"), ROW), [entropy], [2e-5 * entropy])

# Labels: in range, out of range, ignored.
zeros, labels = "dense<0.0> : tensor<3x2xf32>", "dense<[1, 2, -100]> : tensor<3xi64>"
bounds = [(32 + 2 * math.log(2)) * EPS, 0, 32 * EPS]
expect(evaluate(example("cross_entropy"), zeros, labels), [math.log(2), NAN, 0], bounds)

# Ties go to the lower index, and indices must be exact.
ties = "dense<[[0.0, 1.0, 0.0, 1.0, 2.0, 0.0]]> : tensor<1x6xf32>"
expect(evaluate(example("softmax_topk"), ties)[2:], [4, 1, 3, 0, 2], [0] * 5)

# Two query heads share one head of keys and values.
queries = "dense<[[[1.0, 0.0]], [[0.0, 1.0]]]> : tensor<2x1x2xf32>"
keys = "dense<[[[1.0, 0.0], [0.0, 2.0]]]> : tensor<1x2x2xf32>"
values = "dense<[[[10.0], [20.0]]]> : tensor<1x2x1xf32>"
means = [10 + 10 / (1 + math.exp(gap)) for gap in (1, -2)]
attention = evaluate(example("attention"), queries, keys, values, "1.0 : f32")
expect(attention, means, [2e-5 * means[1]] * 2)

# In f16 the scaled scores round to 701 and 701.5. A result gets one unit in its last place more,
# which is never less than the smallest subnormal.
half = example("scaled_masked_softmax").replace("0xFF800000", "0xFC00").replace("f32", "f16")
low = 1 / (1 + math.exp(0.5))
bounds = [32 * EPS + 2.0**-10, 2.0**-24, 33 * EPS * low + 2.0**-12, 32 * EPS * (1 - low) + 2.0**-11]
scores = "dense<[[0.0, 0.0], [1001.0, 1002.0]]> : tensor<2x2xf16>"
expect(evaluate(half, scores, "0.7 : f16"), [1, 0, low, 1 - low], bounds)

pair = evaluate(one_line("softmax", "tensor<2xf64>"), "dense<1.0> : tensor<2xf64>")
expect(pair, [0.5, 0.5], [16 * 2.0**-52] * 2)

# A result overflows where its own type does.
far = "dense<[3.0e38, -3.0e38]> : tensor<2xf32>"
expect(evaluate(one_line("log_softmax", "tensor<2xf32>"), far)[:1], [0, -INF])

NAN_BITS, LOWEST = "0x7FF8000000000000", "0xFFF0000000000000"
ONLINE = "%m, %y = softmax.online %x weights(%x) over %j"
for body, type_, result, row, wanted in [
    ("%y = softmax.reduce add %x over %j", "f64", "f64", ["1.0e17", "1.0", "-1.0e17"], 1),
    ("%y = softmax.reduce min %x over %j", "f64", "f64", ["1.0", NAN_BITS], NAN),
    ("%y = softmax.reduce max %x over %j", "i8", "i8", ["-5", "-3"], -3),
    ("%y = softmax.reduce and %x over %j", "i32", "i32", ["6", "3"], 2),
    ("%y = softmax.reduce argmax %x over %j", "f64", "index", ["9.0", NAN_BITS, NAN_BITS], 1),
    ("%y = softmax.reduce argmax %x over %j", "f64", "index", [LOWEST, LOWEST], 0),
    ("%y = softmax.reduce argmax %x over %j", "f64", "index", [], -1),
    (ONLINE, "f64", "f64", ["1.0", "2.0"], 2 + 1 / math.e),
    (ONLINE, "f64", "f64", [LOWEST, LOWEST], 0),
]:
    constant = f"dense<[{', '.join(row)}]> : tensor<{len(row)}x{type_}>"
    expect(evaluate(over_row(body, type_, result), constant)[:1], [wanted])

# Upstream ops are widened too: in f32 this product would lose its 1.
PRODUCT = """func.func @f(%a: tensor<3xf32>) -> tensor<f32> {
  %ones = arith.constant dense<1.0> : tensor<3xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.dot ins(%a, %ones : tensor<3xf32>, tensor<3xf32>) outs(%zero : tensor<f32>)
      -> tensor<f32>
  return %y : tensor<f32> }"""
expect(evaluate(PRODUCT, "dense<[1.0e9, 1.0, -1.0e9]> : tensor<3xf32>"), [1], [2e-5])
