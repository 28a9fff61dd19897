"""Random kernels for the guard-page sweep. A new kind of kernel joins it by an entry in KINDS."""

import re
import subprocess
from dataclasses import dataclass, field

from harness import OPT
from programs import tensor_type


@dataclass
class Operand:
    """A tensor whose element is %name. An index is an axis, 0, or an axis `floordiv` a constant."""

    name: str
    element: str
    indices: list


@dataclass
class Kernel:
    """The body computes on floats of the type !real, along the axis j."""

    extents: dict
    real: str
    inputs: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    body: str = ""
    static: bool = False

    def shape_of(self, operand):
        def size(axis, _=None, divisor=1):
            return 1 if axis == "0" else -(-self.extents[axis] // int(divisor))

        return [size(*index.split()) for index in operand.indices]

    def type_of(self, operand):
        sizes = zip(operand.indices, self.shape_of(operand))
        fixed = [str(size) if self.static or index in "0r" else "?" for index, size in sizes]
        return tensor_type(fixed, operand.element)

    def _access(self, operand):
        indices = (
            index if index == "0" else "%" + index.replace("floordiv ", "floordiv %c")
            for index in operand.indices
        )
        return f"%{operand.name}.all[{', '.join(indices)}] : {self.type_of(operand)}"

    def _extent(self, axis):
        for operand in self.inputs:
            if axis in operand.indices:
                dimension = operand.indices.index(axis)
                return f"tensor.dim %{operand.name}.all, %c{dimension} : {self.type_of(operand)}"
        return f"arith.constant {self.extents[axis]} : index"

    def _stored(self, operand):
        is_narrow = operand.element in ("f16", "bf16")
        return f"%{operand.name}" + ".stored" * is_narrow

    def __str__(self):
        lowest = "0xFFF0000000000000" if self.real == "f64" else "0xFF800000"
        lines = [f"%c{number} = arith.constant {number} : index" for number in range(9)]
        lines += [f"%{axis}.size = {self._extent(axis)}" for axis in self.extents]
        loads, stores = [], []
        for each in self.inputs:
            if (stored := self._stored(each)) != f"%{each.name}":
                loads.append(f"%{each.name} = arith.extf {stored} : {each.element} to !real")
        for each in self.outputs:
            dynamic = [f"%{i}.size" for i in each.indices if not self.static and i not in "0r"]
            empty = f"tensor.empty({', '.join(dynamic)}) : {self.type_of(each)}"
            lines.append(f"%{each.name}.all = {empty}")
            if (stored := self._stored(each)) != f"%{each.name}":
                stores.append(f"{stored} = arith.truncf %{each.name} : !real to {each.element}")

        def listed(write, operands):
            return ", ".join(map(write, operands))

        parameters = listed(lambda x: f"%{x.name}.all: {self.type_of(x)}", self.inputs)
        results = listed(lambda x: f"%{x.name}.new", self.outputs)
        types = listed(self.type_of, self.outputs)
        return "\n".join(
            [
                f"!real = {self.real}",
                f"func.func @drawn({parameters}) -> ({types}) {{",
                *lines,
                "%zero = arith.constant 0.0 : !real",
                "%one = arith.constant 1.0 : !real",
                f"%minus_inf = arith.constant {lowest} : !real",
                f"{results} = softmax.kernel",
                f"({listed(lambda axis: f'%{axis} < %{axis}.size', self.extents)})",
                f"ins({listed(lambda x: f'{self._stored(x)} = {self._access(x)}', self.inputs)})",
                f"outs({listed(self._access, self.outputs)}) {{",
                *loads,
                self.body,
                *stores,
                f"softmax.yield {listed(self._stored, self.outputs)}",
                f": {listed(lambda x: x.element, self.outputs)} }}",
                f"return {results} : {types} }}",
            ]
        )


def broadcast(rng, axes):
    """Some of `axes`: leading ones are left out, and others have a size of 1."""
    kept = [axis if rng.random() < 0.7 else "0" for axis in axes]
    return kept[rng.integers(len(kept) + 1) :] if rng.random() < 0.2 else kept


def add_score(rng, kernel, value, axes, element):
    """Adds a softmax of `value` after some of a scale, a soft-cap and masks. Gives its score."""
    rows = [axis for axis in axes if axis != "j"]
    steps = {
        "scale": "arith.mulf {}, %scale",
        "capped": "math.tanh {}",
        "bias": "arith.addf {}, %bias",
        "mask": "arith.select %mask, {}, %minus_inf",
        "causal": "arith.select %seen, {}, %minus_inf",
    }
    for (step, op), chance in zip(steps.items(), (0.15, 0.1, 0.15, 0.3, 0.15)):
        if rng.random() >= chance or (step == "causal" and not rows):
            continue
        if step == "causal":
            kernel.body += f"""
                %edge = arith.muli %{rows[-1]}, %c{rng.choice([1, 7])} : index
                %seen = arith.cmpi {rng.choice(["sle", "sge"])}, %j, %edge : index"""
        elif step != "capped":
            indices = broadcast(rng, rows if step == "scale" else axes)
            kernel.inputs.append(Operand(step, "i1" if step == "mask" else element, indices))
        kernel.body += f"\n%after.{step} = {op.format(value)} : !real"
        value = f"%after.{step}"
    kernel.body += SOFTMAX.replace("%score", value)
    return value


SOFTMAX = """
    %max = softmax.reduce max %score over %j : !real
    %empty = arith.cmpf oeq, %max, %minus_inf : !real
    %shift = arith.select %empty, %zero, %max : !real
    %shifted = arith.subf %score, %shift : !real
    %exp = math.exp %shifted : !real
    %sum = softmax.reduce add %exp over %j : !real
    %divisor = arith.select %empty, %one, %sum : !real
    %p = arith.divf %exp, %divisor : !real
    %log = math.log %sum : !real
    %log_p = arith.subf %shifted, %log : !real
    %total = arith.addf %shift, %log : !real
"""


def on_rows(outputs, body="", inputs=()):
    """A kind of kernel on the rows of %x. In its operands `*` is all axes, and `rows` all but j."""

    def draw(rng, shape, axis, element):
        axes = ["j" if dim == axis else f"i{dim}" for dim in range(len(shape))]
        kernel = Kernel(dict(zip(axes, shape)), "f64" if element == "f64" else "f32")
        spans = {
            "*": axes,
            "rows": [each for each in axes if each != "j"],
            "ranks": ["r" if each == "j" else each for each in axes],
        }

        def operand(text):
            name, span, own = [*text.split(), element][:3]
            return Operand(name, own, spans[span])

        kernel.inputs = [operand(text) for text in ("x *", *inputs)]
        kernel.outputs = [operand(text) for text in outputs]
        if "into %r" in body:
            kernel.extents["r"] = min(shape[axis], int(rng.choice([1, 3, 8, 40])))
        score = add_score(rng, kernel, "%x", axes, element)
        kernel.body += body.replace("%score", score)
        return kernel

    return draw


def attention(rng, shape, axis, element, depths=(1, 8, 16, 24, 33, 64, 80)):
    """The shape gives only the number of keys."""
    depth = int(rng.choice(depths))
    group = int(rng.choice([1, 1, 2, 3]))
    extents = {
        "h": group * int(rng.integers(1, 3)),
        "i": int(rng.choice([1, 1, 2, 3, 4, 9, 17, 40])),
        "j": min(shape[axis], 1100),
        "d": depth,
        "w": depth if rng.random() < 0.6 else int(rng.integers(1, 50)),
    }
    kernel = Kernel(extents, "f64" if element == "f64" else "f32")
    head = f"h floordiv {group}" if group > 1 else "h"
    kernel.inputs = [
        Operand("q", element, ["h", "i", "d"]),
        Operand("k", element, [head, "j", "d"]),
        Operand("v", element, [head, "j", "w"]),
    ]
    kernel.outputs = [Operand("o", element, ["h", "i", "w"])]
    others = [("total", "hi"), ("total", "hi"), ("p", "hij"), ("spread", "hi"), ("norm", "hi")]
    if rng.random() < 0.5:
        name, axes = others[rng.integers(len(others))]
        kernel.outputs.append(Operand(name, element, list(axes)))
    kernel.body = """
        %qk = arith.mulf %q, %k : !real
        %dot = softmax.reduce add %qk over %d : !real
        %spread = softmax.reduce min %dot over %j : !real
        %eighth = arith.constant 0.125 : !real
        %scaled = arith.mulf %dot, %eighth : !real"""
    score = "%scaled"
    if rng.random() < 0.25:
        kernel.extents["t"] = int(rng.integers(1, 40))
        kernel.inputs.append(Operand("table", element, ["h", "t"][rng.integers(2) :]))
        kernel.body += """
            %apart = arith.addi %i, %j : index
            %bucket = arith.remui %apart, %t.size : index
            %entry = softmax.pick %table at %bucket over %t : !real
            %relative = arith.addf %scaled, %entry : !real"""
        score = "%relative"
    add_score(rng, kernel, score, ["h", "i", "j"], element)
    kernel.body += """
        %pv = arith.mulf %p, %v : !real
        %o = softmax.reduce add %pv over %j : !real
        %square = arith.mulf %o, %o : !real
        %norm = softmax.reduce add %square over %w : !real"""
    return kernel


def product(rng, shape, axis, element):
    """A matrix product, with either factor transposed. The shape gives only the inner size."""
    rows, columns = (int(rng.choice([1, 4, 7, 16, 33, 130, 300])) for _ in range(2))
    extents = {"h": int(rng.integers(1, 3)), "i": rows, "w": columns, "j": min(shape[axis], 300)}
    kernel = Kernel(extents, "f64" if element == "f64" else "f32")
    kernel.inputs = [
        Operand("a", element, ["h", *rng.permutation(["i", "j"])]),
        Operand("b", element, ["h", *rng.permutation(["j", "w"])]),
    ]
    kernel.outputs = [Operand("c", element, ["h", "i", "w"])]
    kernel.body = "%c = softmax.contract %a, %b over %j : !real"
    return kernel


MEAN = """%pg = arith.mulf %p, %g : !real
          %mean = softmax.reduce add %pg over %j : !real
"""


class Derived(Kernel):
    """The gradient of a kernel's sum, for the inputs that are given as its outputs."""

    def __str__(self):
        loss = Kernel(self.extents, self.real, self.inputs, self.loss, self.body, self.static)
        wrt = ",".join(str(self.inputs.index(each)) for each in self.outputs)
        options = ["--softmax-widen", "--softmax-online"]
        options.append(f"--softmax-gradient=wrt={wrt} save=false of-sum=true")
        text = subprocess.check_output(
            [OPT, *options], input=str(loss), text=True, stderr=subprocess.DEVNULL
        )
        return re.sub(r"func @(drawn|drawn_forward)\(", r"func private @\1(", text)


def derived_gradient(rng, shape, axis, element):
    body = MEAN + "%loss = arith.addf %mean, %total : !real"
    kernel = Derived(**vars(on_rows(["loss rows"], body, ["g *"])(rng, shape, axis, element)))
    kernel.loss, kernel.outputs = kernel.outputs, kernel.inputs[:1]
    return kernel


def attention_gradient(rng, shape, axis, element):
    """For some of q, k, v, a bias and a table. The second output keeps each far from 0."""
    kernel = Derived(**vars(attention(rng, [min(shape[axis], 200)], 0, element)))
    kernel.extents["i"] = int(rng.choice([1, 3, 7, 20, 200]))
    kernel.loss = [kernel.outputs[0], Operand("total", element, ["h", "i"])]
    floats = [each for each in kernel.inputs if each.element != "i1"]
    kernel.outputs = [each for each in floats if rng.random() < 0.7] or floats[:1]
    return kernel


def rounded_attention(rng, shape, axis, element):
    kernel = attention(rng, shape, axis, "bf16", depths=[16, 48, 64, 80])
    kernel.outputs = kernel.outputs[:1]
    kernel.body = kernel.body.replace(
        "%pv = arith.mulf %p,",
        """%narrow = arith.truncf %p : f32 to bf16
           %rounded = arith.extf %narrow : bf16 to f32
           %pv = arith.mulf %rounded,""",
    )
    return kernel


KINDS = {
    "softmax": on_rows(["p *"]),
    "log_softmax": on_rows(["log_p *"]),
    "logsumexp": on_rows(["total rows"]),
    "softmax_and_logsumexp": on_rows(["p *", "total rows"]),
    "loss": on_rows(
        ["loss rows"],
        """%column = arith.index_cast %label : i64 to index
           %loss = softmax.pick %log_p at %column over %j : !real""",
        ["label rows i64"],
    ),
    "top_k": on_rows(
        ["best ranks", "where ranks index"],
        "%best, %where = softmax.top_k %x over %j into %r : !real",
    ),
    "softmax_top_k": on_rows(
        ["best ranks"], "%best, %where = softmax.top_k %p over %j into %r : !real"
    ),
    # Whole weights keep each sum exact, so rounding cannot move an index.
    "threshold": on_rows(
        ["last rows index", "found rows index", "kept *"],
        """%many = arith.constant 9.0 : !real
           %least, %last = softmax.threshold %x by %one reaching %many over %j : !real
           %is_kept = arith.cmpf oge, %x, %least : !real
           %weight = arith.select %is_kept, %one, %zero : !real
           %part = arith.constant 0.75 : !real
           %higher, %unused = softmax.threshold %x by %weight reaching share %part over %j : !real
           %found, %count = softmax.search %weight exceeding share %part over %j : !real
           %is_high = arith.cmpf oge, %x, %higher : !real
           %kept = arith.select %is_high, %p, %zero : !real""",
    ),
    "argmax": on_rows(["where rows index"], "%where = softmax.reduce argmax %x over %j : !real"),
    "gradient": on_rows(
        ["grad *"],
        """%product = arith.mulf %g, %x : !real
           %least = softmax.reduce min %product over %j : !real
           %grad = arith.subf %g, %least : !real""",
        ["g *"],
    ),
    "saved_gradient": on_rows(
        ["grad *"],
        """%below = arith.subf %x, %saved : !real
           %e = math.exp %below : !real
           %term = arith.mulf %e, %g : !real
           %largest = softmax.reduce max %term over %j : !real
           %centred = arith.addf %g, %largest : !real
           %grad = arith.mulf %centred, %e : !real""",
        ["g *", "saved rows"],
    ),
    "derived_gradient": derived_gradient,
    "entropy": on_rows(
        ["entropy rows"],
        """%product = arith.mulf %p, %log_p : !real
           %possible = arith.cmpf ogt, %p, %zero : !real
           %term = arith.select %possible, %product, %zero : !real
           %negative = softmax.reduce add %term over %j : !real
           %entropy = arith.subf %one, %negative : !real""",
    ),
    "variance": on_rows(
        ["spread rows", "mean rows"],
        MEAN
        + """%apart = arith.subf %g, %mean : !real
           %square = arith.mulf %apart, %apart : !real
           %term = arith.mulf %p, %square : !real
           %variance = softmax.reduce add %term over %j : !real
           %spread = arith.addf %one, %variance : !real""",
        ["g *"],
    ),
    "base_two": on_rows(
        ["y *"],
        """%power = math.exp2 %shifted : !real
           %powers = softmax.reduce add %power over %j : !real
           %y = arith.divf %power, %powers : !real""",
    ),
    "elementwise": on_rows(["y *"], "%y = arith.maximumf %score, %zero : !real"),
    "attention": attention,
    "attention_gradient": attention_gradient,
    "rounded_attention": rounded_attention,
    "matrix_product": product,
}
