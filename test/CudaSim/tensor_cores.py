# mma against a model in exact fractions, ldmatrix against the manual's layout, and their faults.
# RUN: %python %s

import itertools
import math
from fractions import Fraction

import numpy as np
from driver import call, download, fails, kernel, launch, start, upload
from matrices import decode, encode

start()
random = np.random.default_rng(0)
LEAST_EXPONENT = {"f16": -14, "bf16": -126, "f32": -126}
# The products in a group, and the bits that a term keeps after the point.
ADDERS = {80: (8, 24), 89: (8, 24), 90: (16, 25)}

# The manual's formulas, for element i of each lane.
GROUP, PLACE = np.divmod(np.arange(32)[:, None], 4)


def place_a(depth):
    i = np.arange(depth // 2)
    return GROUP + 8 * np.isin(i, (2, 3, 6, 7)), 2 * PLACE + (i & 1) + 8 * (i >= 4)


def place_b(depth):
    i = np.arange(depth // 4)
    return 2 * PLACE + (i & 1) + 8 * (i >= 2), GROUP + 0 * i


def place_c():
    i = np.arange(4)
    return GROUP + 8 * (i >= 2), 2 * PLACE + (i & 1)


def braces(name, count):
    return "{" + ", ".join(f"%{name}{i}" for i in range(count)) + "}"


def multiply(a, b, c, element, chip):
    """One mma. a and b hold bits. The code is for sm_80, whichever chip runs it."""
    call("cudaSimSetChip", chip)
    depth, result = len(b), upload(np.zeros((32, 4), np.float32))
    body, operands = ".reg .b32 %a<4>, %b<2>, %c<4>;", []
    for name, held in zip("abc", (a[place_a(depth)], b[place_b(depth)], c[place_c()])):
        size = held[0].nbytes
        operands.append(braces(name, size // 4))
        body += f"mad.wide.u32 %d0, %thread, {size}, {upload(held)};"
        body += "".join(f"ld.global.b32 %{name}{i}, [%d0+{4 * i}];" for i in range(size // 4))
    body += f"""mma.sync.aligned.m16n8k{depth}.row.col.f32.{element}.{element}.f32
            {operands[2]}, {", ".join(operands)};
        mad.wide.u32 %d0, %thread, 16, %buffer; st.global.v4.b32 [%d0], {operands[2]};"""
    launch(kernel(body, sm=80), result)
    d = np.empty((16, 8), np.float32)
    d[place_c()] = download(result, (32, 4), np.float32)
    return d


def exponent_of(x, element):
    return max(math.frexp(x)[1] - 1, LEAST_EXPONENT[element])


def cut(value, exponent):
    unit = Fraction(2) ** exponent
    return math.trunc(value / unit) * unit


def add_group(pairs, c, element, bits):
    if special := [x for x in (c, *(x * y for x, y in pairs)) if not math.isfinite(x)]:
        return sum(special)
    terms = [(Fraction(c), exponent_of(c, "f32"))]
    terms += [
        (Fraction(x) * Fraction(y), exponent_of(x, element) + exponent_of(y, element))
        for x, y in pairs
    ]
    largest = max((exponent for value, exponent in terms if value), default=0)
    total = sum(cut(value, largest - bits) for value, _ in terms)
    if abs(total) >= 2**128:
        return math.copysign(math.inf, total)
    return float(cut(total, exponent_of(total, "f32") - 23))


def model(a, b, c, element, chip):
    size, bits = ADDERS[chip]
    a, b, d = decode(a, element).tolist(), decode(b, element).T.tolist(), c.tolist()
    for i, j in itertools.product(range(16), range(8)):
        pairs = list(zip(a[i], b[j]))
        for first in range(0, len(pairs), size):
            d[i][j] = add_group(pairs[first : first + size], d[i][j], element, bits)
    return np.array(d, np.float32)


def spread(shape, low, high):
    return random.uniform(-2, 2, shape) * 2.0 ** random.integers(low, high, shape, endpoint=True)


def sprinkle(values, specials, share):
    chosen = random.random(values.shape) < share
    return np.where(chosen, random.choice(specials, values.shape), values)


def draw_cases(element, depth):
    """Triples of a, b and c."""
    shapes = (16, depth), (depth, 8), (16, 8)
    least, most = LEAST_EXPONENT[element], 1 - LEAST_EXPONENT[element]
    for ranges in (
        [(0, 0)] * 3,
        [(-12, 12), (-12, 12), (-24, 24)],
        # Subnormal factors, subnormal results, and sums on both sides of overflow.
        [(least - 8, least + 1), (most - 4, most - 1), (-20, -10)],
        [(least // 2 - 9, least // 2 - 2)] * 2 + [(-149, -130)],
        [(most // 2 - 2, most // 2 + 1)] * 2 + [(100, 127)],
    ):
        yield [spread(shape, *each) for shape, each in zip(shapes, ranges)]
    a, b, c = (spread(shape, -8, -4) for shape in shapes)
    # A zero beside a large factor must not set the alignment.
    yield sprinkle(a, [0], 0.9), sprinkle(b, [2.0**15], 0.2), sprinkle(c, [0], 0.5)
    yield a, b, sprinkle(c, [np.inf, -np.inf, np.nan], 0.3)
    yield [sprinkle(sprinkle(x, [0], 0.2), [np.inf, -np.inf, np.nan], 0.03) for x in (a, b, c)]
    # The largest sum that the adder can meet.
    yield [np.full(shape, 2 - 2.0**-10) for shape in shapes]


for element, depth in itertools.product(("f16", "bf16"), (8, 16)):
    for a, b, c in draw_cases(element, depth):
        operands = encode(a, element), encode(b, element), c.astype(np.float32), element
        for chip in (80, 90):
            np.testing.assert_array_equal(multiply(*operands, chip), model(*operands, chip))


def add_to_one(products, chip):
    a, b = encode(np.tile(products, (16, 1)), "bf16"), encode(np.ones((16, 8)), "bf16")
    return float(multiply(a, b, np.ones((16, 8), np.float32), "bf16", chip)[0, 0]) - 1


# By hand: the bits that a term keeps, the size of a group, and the direction of the last cut.
assert [add_to_one([2.0**-24] * 16, chip) for chip in ADDERS] == [2.0**-20] * 3
assert [add_to_one([2.0**-25] * 16, chip) for chip in ADDERS] == [0, 0, 2.0**-21]
assert [add_to_one([-(2.0**-26)] * 16, chip) for chip in ADDERS] == [0, 0, 0]
assert [add_to_one([2.0**-24, *[0] * 7] * 2, chip) for chip in ADDERS] == [0, 0, 2.0**-23]
assert [add_to_one([2.0**-24] * 3 + [0] * 13, chip) for chip in ADDERS] == [2.0**-23] * 3

# ldmatrix. Thread t stores row t, and %r5 points at the row that it names.
ROWS = np.arange(256, dtype=np.uint16).reshape(32, 8)
FILL = f""".shared .align 16 .b8 tile[512]; .reg .b32 %m<4>;
    mad.wide.u32 %d0, %thread, 16, {upload(ROWS)}; ld.global.v4.b32 {braces("m", 4)}, [%d0];
    mov.u32 %r7, tile; mad.lo.u32 %r6, %thread, 16, %r7; st.shared.v4.b32 [%r6], {braces("m", 4)};
    mul.lo.u32 %r5, %thread, 5; and.b32 %r5, %r5, 31; mad.lo.u32 %r5, %r5, 16, %r7;"""
READY = FILL + "bar.warp.sync -1; setp.lt.u32 %p0, %thread, 16;"


def run(body, block=32):
    result = upload(np.zeros((32, 4, 2), np.uint16))
    body += f"mad.wide.u32 %d0, %thread, 16, %buffer; st.global.v4.b32 [%d0], {braces('m', 4)};"
    launch(kernel(body, sm=80), result, block=block)
    return download(result, (32, 4, 2), np.uint16)


def ldmatrix(count=4, modifiers=".shared", address="%r5"):
    return f"ldmatrix.sync.aligned.m8n8.x{count}{modifiers}.b16 {braces('m', count)}, [{address}];"


named = ROWS[np.arange(32) * 5 % 32].reshape(4, 8, 8)
for count, transposes in itertools.product((1, 2, 4), (False, True)):
    # The other lanes' addresses are not looked at.
    spoil = f"setp.ge.u32 %p1, %thread, {8 * count}; @%p1 mov.u32 %r5, 1;"
    held = run(READY + spoil + ldmatrix(count, ".trans" * transposes + ".shared"))
    for i in range(count):
        matrix = named[i].T if transposes else named[i]
        np.testing.assert_array_equal(held[:, i], matrix[GROUP, 2 * PLACE + np.arange(2)])
generic = "cvt.u64.u32 %d1, %r5; cvta.shared.u64 %d1, %d1;" + ldmatrix(4, "", "%d1")
np.testing.assert_array_equal(run(READY + generic), run(READY + ldmatrix()))

with fails("MISALIGNED_ADDRESS", "16 bytes"):
    run(READY + ldmatrix(1, address="%r6+8"))
with fails("ILLEGAL_ADDRESS", r"thread \(31,0,0\).*out of bounds of tile"):
    run(READY + ldmatrix(address="%r6+16"))
with fails("ILLEGAL_ADDRESS"):
    run(READY + ldmatrix(4, "", "%buffer"))
# A lane names the row that it stored itself, but other lanes receive it.
with fails("LAUNCH_FAILED", "race.*read and a write"):
    run(FILL + ldmatrix(address="%r6"))
# A warp may overwrite what it has loaded. Another may not.
overwrite = "st.shared.u32 [%r5], 0;"
np.testing.assert_array_equal(run(READY + ldmatrix() + overwrite), run(READY + ldmatrix()))
first_warp = ".shared .align 16 .b8 row[16]; .reg .b32 %m<4>; setp.lt.u32 %p0, %thread, 32;"
with fails("LAUNCH_FAILED", r"race.*write and a read by the warp of.*thread \(0,0,0\)"):
    run(
        first_warp
        + "st.shared.v4.b32 [row], {0, 0, 0, 0}; bar.sync 0;"
        + f"@%p0 {ldmatrix(address='row')} @!%p0 st.shared.u32 [row], 1; @!%p0 ret;",
        block=64,
    )

MMA = "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {0}, {{0, 0}}, {{0}}, {0};"
for instruction in (MMA.format(braces("m", 4)), ldmatrix(1, address="%r6")):
    for body in ("@%p0 {}", "@%p0 ret; {}", "@%p0 bra other; {0} bra done; other: {0} done:"):
        with fails("LAUNCH_FAILED", "divergent matrix instruction"):
            run(READY + body.format(instruction))
    with fails("LAUNCH_FAILED", "divergent matrix instruction"):
        run(READY + instruction, block=31)
    # Lanes that come late, by a block placed after it, are waited for.
    late = f"@%p0 bra late; join: {instruction} bra done; late: bra join; done:"
    np.testing.assert_array_equal(run(READY + late), run(READY + instruction))

for wrong in (
    MMA.replace("row.col", "col.row"),
    MMA.replace("f16.f16", "f16.bf16"),
    MMA.replace("k8", "k16"),
    MMA.replace(".aligned", ""),
):
    with fails("INVALID_PTX"):
        run(READY + wrong.format(braces("m", 4)))
