# Floating-point instructions against NumPy and exact fractions.
# RUN: %python %s

from fractions import Fraction

import numpy as np
from driver import call, evaluate, fails, start

start()
call("cudaSimSetChip", 100)
np.seterr(all="ignore")
random = np.random.default_rng(0)
f16, f32, f64 = np.float16, np.float32, np.float64


def check(instruction, expected, *sources):
    if " " not in instruction:
        instruction += " d, " + ", ".join("abc"[: len(sources)])
    result = evaluate(instruction, expected.dtype, *sources)
    np.testing.assert_array_equal(result, expected, instruction)
    return result


def samples(dtype):
    limits = np.finfo(dtype)
    special = [0, -0.0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan, limits.max, limits.tiny / 4]
    return np.array([*special, *random.standard_normal(19) * 100], dtype)


def round_exactly(exact, dtype, mode):
    near = dtype(float(exact))
    around = [np.nextafter(near, dtype(-np.inf)), near, np.nextafter(near, dtype(np.inf))]
    below = max(x for x in around if Fraction(float(x)) <= exact)
    above = min(x for x in around if Fraction(float(x)) >= exact)
    return {"rn": near, "rm": below, "rp": above, "rz": below if exact > 0 else above}[mode]


for t, dtype in [("f16", f16), ("f32", f32), ("f64", f64)]:
    a, b = (grid.ravel() for grid in np.meshgrid(samples(dtype), samples(dtype)))
    check(f"add.rn.{t}", a + b, a, b)
    check(f"sub.{t}", a - b, a, b)
    check(f"mul.{t}", a * b, a, b)
    check(f"neg.{t}", -a, a)
    check(f"abs.{t}", abs(a), a)
    check(f"max.{t}", np.fmax(a, b), a, b)
    check(f"min.{t}", np.fmin(a, b), a, b)
    check(f"cvt.rni.{t}.{t}", np.rint(a), a)
    check(f"cvt.rmi.{t}.{t}", np.floor(a), a)
    check(
        f"cvt.rzi.s16.{t}",
        np.nan_to_num(np.clip(a.astype(f64), -32768, 32767), nan=-32768 * (t == "f64")).astype(
            np.int16
        ),
        a,
    )
    tests = {"lt": a < b, "ge": a >= b, "ne": (a < b) | (a > b), "neu": a != b, "leu": ~(a > b)}
    for name, holds in tests.items():
        check(f"setp.{name}.{t} %p1, a, b; selp.u32 d, 1, 0, %p1", holds.astype(np.uint32), a, b)
    if t != "f16":
        check(f"div.rn.{t}", a / b, a, b)
        check(f"rcp.rn.{t}", 1 / a, a)
        check(f"sqrt.rn.{t}", np.sqrt(a), a)
        check(f"copysign.{t}", np.copysign(b, a), a, b)
        finite = np.isfinite(a).astype(np.uint32)
        check(f"testp.finite.{t} %p1, a; selp.u32 d, 1, 0, %p1", finite, a)
    if t != "f64":
        check(f"max.NaN.{t}", np.maximum(a, b), a, b)
        word = f"u{2 * a.itemsize}"
        packed = evaluate(f"mul.rn.{t}x2 d, a, b", word, a.view(word), b.view(word))
        np.testing.assert_array_equal(packed.view(dtype), a * b)

    a, b, c = random.standard_normal((3, 200)).astype(dtype)
    exact = [Fraction(x) * Fraction(y) + Fraction(z) for x, y, z in np.c_[a, b, c].tolist()]
    for mode in ["rn"] if t == "f16" else ["rn", "rz", "rm", "rp"]:
        check(f"fma.{mode}.{t}", np.array([round_exactly(x, dtype, mode) for x in exact]), a, b, c)

a = samples(f32)
check("max.NaN.f32", np.maximum(np.maximum(a, -a[::-1]), a * 2), a, -a[::-1], a * 2)
check("cvt.sat.f32.f32", np.clip(np.nan_to_num(a), 0, 1), a)
check("mul.ftz.f32", f32([0, 0, 2**-126]), f32([2**-130, 2**-126, 2**-125]), f32([64, 0.5, 0.5]))
check("max.f32", np.uint32([0, 0]), f32([0.0, -0.0]), f32([-0.0, 0.0]))
check("sub.f32", np.uint32([0x7FFFFFFF]), f32([np.inf]), f32([np.inf]))

# Conversions round once, also from f64 and to subnormals.
wide = np.r_[random.standard_normal(300) * 10.0 ** random.integers(-8, 4, 300), 1 + 2**-11 + 2**-40]
integers = random.integers(-(2**40), 2**40, 100)
for mode in ("rn", "rz", "rm", "rp"):
    for types, dtype, source in [
        ("f16.f64", f16, wide),
        ("f16.f32", f16, wide.astype(f32)),
        ("f32.f64", f32, wide),
        ("f32.s64", f32, integers),
    ]:
        expected = [round_exactly(Fraction(x), dtype, mode) for x in source.tolist()]
        check(f"cvt.{mode}.{types}", np.array(expected), source)
check("cvt.rn.f16.f32", a.astype(f16), a)
check("cvt.rz.f16.f32", f16([65504, -np.inf]), f32([1e9, -np.inf]))
every_half = np.arange(65536, dtype=np.uint16)
check("cvt.f32.f16", every_half.view(f16).astype(f32), every_half)
check("cvt.f32.bf16", (every_half.astype(np.uint32) << 16).view(f32), every_half)
ties = f32([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-23, 3.4e38, np.nan])
check("cvt.rn.bf16.f32", np.uint16([0x3F80, 0x3F82, 0x3F81, 0x7F80, 0x7FFF]), ties)
check("cvt.rn.bf16x2.f32", np.uint32([0x3F80C000]), f32([1]), f32([-2]))

# Mixed precision: the sources before the last have 16 bits, and the result is rounded once.
x, y, c = random.standard_normal((3, 200)).astype(f32)
for t, narrow, widen in [
    ("f16", f16, f32),
    ("bf16", lambda x: np.uint16(x.view("u4") >> 16), lambda x: (np.uint32(x) << 16).view(f32)),
]:
    a, b = narrow(x), narrow(y)
    rows = [[*map(Fraction, row)] for row in np.c_[widen(a), widen(b), c].tolist()]
    for op, exact, sources in [
        ("add", [p + r for p, _, r in rows], (a, c)),
        ("sub", [p - r for p, _, r in rows], (a, c)),
        ("fma", [p * q + r for p, q, r in rows], (a, b, c)),
    ]:
        for mode in ("rn", "rz", "rm", "rp"):
            expected = np.array([round_exactly(each, f32, mode) for each in exact])
            check(f"{op}.{mode}.f32.{t}", expected, *sources)
    check(f"add.sat.f32.{t}", np.clip(widen(a) + c, 0, 1), a, c)
    for instruction in (f"mul.f32.{t}", f"add.ftz.f32.{t}"):
        with fails("INVALID_PTX", "unknown instruction"):
            check(instruction, c, a, c)


def check_approximation(instruction, exact, ulps, *sources):
    """Within the manual's bound, yet not correctly rounded."""
    result = evaluate(instruction, f32, *sources)
    assert (abs(result - exact) <= ulps * np.spacing(abs(exact).astype(f32))).all(), instruction
    assert (result != exact.astype(f32)).any(), instruction


x = random.uniform(-125, 125, 5000).astype(f32)
check_approximation("ex2.approx.ftz.f32 d, a", np.exp2(f64(x)), 2, x)
check_approximation("rcp.approx.f32 d, a", 1 / f64(x), 1, x)
check_approximation("div.full.f32 d, a, b", f64(x) / x[::-1], 2, x, x[::-1])
check_approximation("lg2.approx.f32 d, a", np.log2(f64(abs(x))), 2, abs(x))
check_approximation("rsqrt.approx.f32 d, a", f64(abs(x)) ** -0.5, 2, abs(x))
edges = f32([0, -0.0, 3, -np.inf, np.inf, np.nan, -1e30, 128, -130])
check("ex2.approx.f32", f32([1, 1, 8, 0, np.inf, np.nan, 0, np.inf, 2**-130]), edges)
check("ex2.approx.ftz.f32", f32([1, 1, 8, 0, np.inf, np.nan, 0, np.inf, 0]), edges)
check("rcp.approx.f32", f32([1, 0.5, np.inf, 0, np.nan]), f32([1, 2, 0, np.inf, np.nan]))
