"""Writes a function of linalg ops, and computes the same in NumPy's f64.

An op's indexing maps are given as in `einsum`: "ij,i->ij".
"""

from dataclasses import dataclass

import numpy as np
from harness import run
from reference import assert_near

SCALAR_OPS = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.negf": np.negative,
    "math.exp": np.exp,
    "math.log": np.log,
    "math.tanh": np.tanh,
    None: np.copy,
}
STARTS = {"arith.addf": 0, "arith.mulf": 1, "arith.maximumf": -np.inf, "arith.minimumf": np.inf}


@dataclass(eq=False)
class Tensor:
    name: str
    type: str
    value: np.ndarray

    @property
    def axes(self):
        return "ijklmn"[: self.value.ndim]


class Graph:
    def __init__(self, dynamic=False, seed=0):
        self.dynamic, self.random = dynamic, np.random.default_rng(seed)
        self.arguments, self.lines = [], []

    def tensor(self, name, value):
        sizes = ["?" if self.dynamic and size != 1 else size for size in value.shape]
        return Tensor(name, f"tensor<{''.join(f'{size}x' for size in sizes)}f32>", value)

    def emit(self, text):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def argument(self, *shape, value=None):
        value = np.float32(self.random.standard_normal(shape) if value is None else value)
        self.arguments.append(self.tensor(f"%arg{len(self.arguments)}", np.asarray(value, float)))
        return self.arguments[-1]

    def size(self, tensor, dimension):
        index = self.emit(f"arith.constant {dimension} : index")
        return self.emit(f"tensor.dim {tensor.name}, {index} : {tensor.type}")

    def empty(self, value, letters, operands):
        """A destination whose sizes are those that `letters` have among `operands`."""
        source = {a: (each, n) for axes, each in operands for n, a in enumerate(axes)}
        dynamic = [a for a, size in zip(letters, value.shape) if self.dynamic and size != 1]
        sizes = ", ".join(self.size(*source[a]) for a in dynamic)
        result = self.tensor("", value)
        result.name = self.emit(f"tensor.empty({sizes}) : {result.type}")
        return result

    def generic(self, spec, operands, body, compute, start=None):
        """`body` makes %y of %a, %b and %out. `compute` gets each operand over all loops."""
        inputs, output = spec.split("->")
        inputs = inputs.split(",")
        loops = "".join(dict.fromkeys(output + "".join(inputs)))
        spread = [
            np.expand_dims(
                np.einsum(f"{axes}->{''.join(a for a in loops if a in axes)}", each.value),
                [n for n, a in enumerate(loops) if a not in axes],
            )
            for axes, each in zip(inputs, operands)
        ]
        reduced = tuple(range(len(output), len(loops)))
        with np.errstate(all="ignore"):
            value = np.asarray(compute(*np.broadcast_arrays(*spread), reduced))
        result = self.empty(value, output, list(zip(inputs, operands)))
        outs = f"outs({result.name} : {result.type})"
        if start is not None:
            bits = self.emit(f"arith.constant 0x{np.float32(start).view(np.uint32):08X} : f32")
            filled = self.emit(f"linalg.fill ins({bits} : f32) {outs} -> {result.type}")
            outs = f"outs({filled} : {result.type})"
        maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(a)})>" for a in (*inputs, output)]
        kinds = ['"parallel"' if a in output else '"reduction"' for a in loops]
        names = ", ".join(each.name for each in operands)
        types = ", ".join(each.type for each in operands)
        elements = "".join(f"%{a}: f32, " for a in "ab"[: len(operands)])
        result.name = self.emit(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], "
            f"iterator_types = [{', '.join(kinds)}]}} ins({names} : {types}) {outs} {{\n"
            f"^bb0({elements}%out: f32):\n{body} : f32\n}} -> {result.type}"
        )
        return result

    def map(self, op, spec, *operands):
        """With no op it copies its first operand."""
        elements = ", ".join(["%a", "%b"][: len(operands)])
        body = f"%y = {op} {elements} : f32\nlinalg.yield %y" if op else "linalg.yield %a"
        count = len(operands) if op else 1
        return self.generic(spec, operands, body, lambda *x: SCALAR_OPS[op](*x[:count]))

    def apply(self, op, x):
        return self.map(op, f"{x.axes}->{x.axes}", x)

    def reduce(self, op, spec, x, start=None):
        start = STARTS[op] if start is None else start
        body = f"%y = {op} %a, %out : f32\nlinalg.yield %y"
        return self.generic(
            spec, [x], body, lambda a, axes: SCALAR_OPS[op].reduce(a, axes, initial=start), start
        )

    def contract(self, spec, x, y):
        body = "%p = arith.mulf %a, %b : f32\n%y = arith.addf %out, %p : f32\nlinalg.yield %y"
        return self.generic(spec, [x, y], body, lambda a, b, axes: (a * b).sum(axes), 0)

    def normalize(self, x, axis, reduction, op):
        """`op` of x and its own `reduction` along `axis`."""
        rest = x.axes.replace(x.axes[axis], "")
        total = self.reduce(reduction, f"{x.axes}->{rest}", x)
        return self.map(op, f"{x.axes},{rest}->{x.axes}", x, total)

    def softmax(self, x, axis=-1):
        exp = self.apply("math.exp", self.normalize(x, axis, "arith.maximumf", "arith.subf"))
        return self.normalize(exp, axis, "arith.addf", "arith.divf")

    def _groups(self, rank, first):
        groups = [[n] for n in range(first)] + [[first, first + 1]]
        return groups + [[n] for n in range(first + 2, rank)]

    def collapse(self, x, first):
        """Joins dimension `first` and the next."""
        shape = x.value.shape
        result = self.tensor("", x.value.reshape(*shape[:first], -1, *shape[first + 2 :]))
        groups = self._groups(len(shape), first)
        result.name = self.emit(
            f"tensor.collapse_shape {x.name} {groups} : {x.type} into {result.type}"
        )
        return result

    def expand(self, x, first, like):
        """Undoes `collapse(like, first)`."""
        shape = like.value.shape
        sizes = [self.size(like, n) if self.dynamic and s != 1 else s for n, s in enumerate(shape)]
        name = self.emit(
            f"tensor.expand_shape {x.name} {self._groups(len(shape), first)} "
            f"output_shape [{', '.join(map(str, sizes))}] : {x.type} into {like.type}"
        )
        return self.tensor(name, x.value.reshape(shape))

    def text(self, *results):
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        names = ", ".join(each.name for each in results)
        types = ", ".join(each.type for each in results)
        body = "\n".join(self.lines)
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"

    def check(self, results, *options):
        """Runs the function against NumPy, and gives the sweeps of each kernel."""
        inputs = [each.value.astype(np.float32) for each in self.arguments]
        done = run(self.text(*results), inputs, *options, results=len(results))
        for number, (actual, result) in enumerate(zip(done.outputs, results)):
            assert_near(actual, result.value, f"result {number + 1}")
        return [kernel["sweeps"] for kernel in done.stats["kernels"]]
