"""Random calls for the guard-page sweep: a kernel, each operand's own layout, and options."""

from dataclasses import dataclass

import numpy as np
from drawn_kernels import KINDS, Kernel

CPU_PINS = {
    "residency": ["registers", "scratch", "streaming"],
    "splits": [1, 2, 5],
    "block": [1, 3, 8, 24, 64, 200],
    "across": [-1, 0, 1],
    "width": [1, 4, 6, 8, 16, 64],
    "unroll": [1, 2],
    "alignment": ["none", "whole", "peeled"],
    "nontemporal": ["true"],
    "overlap": ["true"],
    "trailing": ["true", "false"],
    "bundle": [1, 2],
}
GPU_PINS = {name: CPU_PINS[name] for name in ("residency", "splits", "across", "alignment")} | {
    "workers": [1, 2, 8, 32, 64, 256],
    "rows": [1, 2, 16],
    "cluster": [1, 2, 8],
    "block": [8, 16, 64],
    "width": [1, 2, 4, 8],
    "occupancy": [1, 4],
    "bundle": [1, 2],
}


def draw_size(rng, limit):
    """Small sizes and the neighbours of powers of two are the likeliest."""
    size = 2 ** rng.uniform(0, np.log2(limit))
    if rng.random() < 0.5:
        size = 2 ** round(np.log2(size)) + rng.integers(-1, 2)
    return max(int(size), 1)


def any_shape(rng):
    rank, length = int(rng.integers(1, 5)), draw_size(rng, 5000)
    shape = [draw_size(rng, max((20000 / length) ** (1 / rank), 2)) for _ in range(rank)]
    axis = int(rng.integers(rank)) if rng.random() < 0.6 else rank - 1
    shape[axis] = length
    if rng.random() < 0.03:
        shape[rng.integers(rank)] = 0
    return shape, axis


def long_rows(rng):
    return [int(rng.integers(1, 5)), int(rng.integers(1000, 40000))], 1


def many_short_rows(rng):
    return [int(rng.integers(30, 100)), draw_size(rng, 64)], 1


def a_few_interleaved_rows(rng):
    shape = [int(rng.integers(8, 300)), int(rng.choice([2, 2, 3, 4, 6, 12]))]
    other = int(rng.choice([0, 0, 2]))
    shape.insert(other, int(rng.integers(2, 40)))
    return shape, int(other == 0)


SHAPES = [any_shape, long_rows, any_shape, many_short_rows, a_few_interleaved_rows]


def draw_order(rng, indices, follower):
    """Any order of the dimensions in which the axis `follower`, if it follows j, still does."""
    groups = []
    for dim, index in enumerate(indices):
        if index == follower and indices[dim - 1] == "j":
            groups[-1].append(dim)
        else:
            groups.append([dim])
    return [dim for group in rng.permutation(len(groups)) for dim in groups[group]]


def draw_strides(rng, shape, order, is_result, wildness):
    """Dense in `order`, but for steps, gaps, reversals and broadcasts."""

    def changes(share):
        return rng.random() < wildness * share

    strides, stride = [0] * len(shape), 1 + changes(0.15)
    for dim in reversed(order):
        if not is_result and changes(0.1):
            continue
        strides[dim] = -stride if changes(0.1) else stride
        stride = stride * max(shape[dim], 1) + int(rng.choice([1, 3, 16])) * changes(0.2)
    return strides


@dataclass
class Call:
    kind: str
    kernel: Kernel
    options: list
    pins: str
    # For each buffer that has memory of its own, the fields of --place.
    places: dict
    is_ahead_of_time: bool

    @property
    def inputs(self):
        shapes = ((self.kernel.shape_of(each), each.element) for each in self.kernel.inputs)
        return ["x".join([*map(str, shape), element]) + "=random" for shape, element in shapes]

    def against(self, guard):
        """The options that put each buffer against the `first` guard or the `last`."""
        fit = "front" if guard == "first" else "tight"
        places = [f"--place={name}:{fields}{fit}" for name, fields in self.places.items()]
        return places + ["--place=scratch:front"] * (guard == "first")


def draw_places(rng, kernel, options, follower):
    chances = [(0, 0), (0.5, 0), (0.2, 0.5), (0.9, 1)]
    reorders, wildness = (0.5, 0.1) if follower else rng.choice(chances)
    places = {}
    for group, operands in (("arg", kernel.inputs), ("result", kernel.outputs)):
        for number, operand in enumerate(operands, 1):
            shape, order = kernel.shape_of(operand), range(len(operand.indices))
            if rng.random() < reorders:
                order = draw_order(rng, operand.indices, follower)
            strides = draw_strides(rng, shape, order, group == "result", wildness)
            fields = f"strides={'x'.join(map(str, strides))}," * bool(strides)
            places[f"{group}{number}"] = fields + f"offset={rng.choice([0, 0, 0, 0, 1, 6])},"
    first, result = kernel.inputs[0], kernel.outputs[0]
    if (first.indices, first.element) == (result.indices, result.element) and rng.random() < 0.15:
        places["arg1"] = places.pop("result1")
        options.append("--place=result1:over=arg1")
    return places


def draw_product_pins(rng, kind):
    """Tiles across the queries, or along the keys."""
    if kind == "attention" and rng.random() < 0.6:
        return "across = 1"
    fields = {"width": [8, 16, 48], "unroll": [1, 3, 6], "bundle": [2, 7, 50], "block": [5, 64]}
    drawn = (f"{name} = {rng.choice(values)}" for name, values in fields.items())
    return ", ".join(["across = -1", "pairs = true", *drawn])


def draw_tensor_core_pins(rng):
    fields = {"warps": [1, 2, 8], "unroll": [1, 2], "block": [16, 48, 128], "stages": [2, 3]}
    drawn = [f"{name} = {rng.choice(values)}" for name, values in fields.items()]
    return ", ".join(drawn + ["splits = 3"] * (rng.random() < 0.4))


def draw_call(seed, is_gpu):
    rng = np.random.default_rng(seed)
    draw_shape = SHAPES[seed % len(SHAPES)]
    shape, axis = draw_shape(rng)
    # Long enough to be split.
    if draw_shape is a_few_interleaved_rows and seed % 4 == 0:
        shape, axis = [shape[axis] + 20_000, shape[axis + 1]], 0
    # A fold needs so much to go right that chance alone would seldom find one.
    follower = f"i{axis + 1}" if draw_shape is a_few_interleaved_rows else None
    kinds = [*KINDS, *["softmax"] * 7, *["attention"] * 5, "matrix_product"]
    kinds += ["attention_gradient"] * 2 + ["rounded_attention"]
    # The kinds take turns, so that none is left out.
    kind = kinds[(seed - seed // len(SHAPES)) % len(kinds)]
    if follower:
        kind = str(rng.choice(["softmax", "log_softmax", "gradient"]))
    element = str(rng.choice(["f32", "f32", "f32", "bf16", "f16", "f64"]))
    # So much else must suit tensor cores that they need a share of their own.
    for_tensor_cores = is_gpu and ("attention" in kind or kind == "matrix_product") and seed % 3
    if for_tensor_cores:
        element = ("f16", "bf16")[seed % 2]
    kernel = KINDS[kind](rng, shape, axis, element)
    kernel.static = rng.random() < 0.25

    form = rng.choice(["auto"] * 6 + ["safe", "online", "blocked"])
    form = "auto" if for_tensor_cores else form
    options = [f"--form={form}", f"--threads={rng.integers(1, 5)}", f"--seed={seed}"]
    if form == "blocked":
        options.append(f"--block-size={draw_size(rng, 300) * (8 if is_gpu else 1)}")
        # It then has no tiles, and takes time with the square of the keys.
        if kind == "attention_gradient":
            kernel.extents["j"] = min(kernel.extents["j"], 24)
    if rng.random() < 0.07:
        options.append("--batch-invariant")
    places = draw_places(rng, kernel, options, follower)

    choices = GPU_PINS if is_gpu else CPU_PINS
    names = rng.choice(
        sorted(choices), 0 if follower else rng.choice([0, 0, 1, 2, 3]), replace=False
    )
    pins = ", ".join(f"{name} = {rng.choice(choices[name])}" for name in names)
    # Two pins must meet for this.
    if not (is_gpu or pins or follower) and seed % 3 == 0:
        pins = "nontemporal = true, alignment = none"
    if not is_gpu and "attention" in kind and rng.random() < 0.4:
        pins = draw_product_pins(rng, kind)
    if for_tensor_cores:
        pins = draw_tensor_core_pins(rng) if rng.random() < 0.4 else ""
    return Call(kind, kernel, options, pins, places, not pins and rng.random() < 0.06)
