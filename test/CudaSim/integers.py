# Integer instructions against Python's unbounded integers.
# RUN: %python %s

import itertools
import operator

import numpy as np
from driver import call, evaluate, start

start()
call("cudaSimSetChip", 100)


def dtype(name):
    return np.dtype(f"{'i' if name[0] == 's' else 'u'}{int(name[1:]) // 8}")


def array(values, name):
    return np.array([int(v) % 2 ** int(name[1:]) for v in values], np.uint64).astype(dtype(name))


def samples(name):
    if name == "amount":
        return array([0, 1, 7, 15, 16, 31, 32, 33, 63, 64, 200], "u32")
    top = 2 ** (int(name[1:]) - 1)
    return array([0, 1, 3, -1, -7, top, top - 1, 0x9E3779B97F4A7C15, 0x123456789ABCDEF0], name)


def check(instruction, result, sources, reference):
    cases = list(itertools.product(*(samples(name).tolist() for name in sources)))
    cases = [case for case in cases if reference(*case) is not None]
    columns = [np.array(c, samples(name).dtype) for c, name in zip(zip(*cases), sources)]
    if " " not in instruction:
        instruction += " d, " + ", ".join("abce"[: len(sources)])
    expected = array([reference(*case) for case in cases], result)
    np.testing.assert_array_equal(
        evaluate(instruction, dtype(result), *columns), expected, instruction
    )


def quotient(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else None


def extract(bits, is_signed, a, start, length):
    """Bit by bit, as the manual gives bfe."""
    sign = a >> min(start + length - 1, bits - 1) & 1 if is_signed and length else 0
    return sum(
        (a >> (start + i) & 1 if i < length and start + i < bits else sign) << i
        for i in range(bits)
    )


def insert(field, base, start, length):
    return base & ~(2**length - 1 << start) | field % 2**length << start


def check_type(sign, bits):
    t, wide = f"{sign}{bits}", f"{sign}{2 * bits}"
    check(f"add.{t}", t, [t, t], operator.add)
    check(f"sub.{t}", t, [t, t], operator.sub)
    check(f"min.{t}", t, [t, t], min)
    check(f"max.{t}", t, [t, t], max)
    check(f"mul.lo.{t}", t, [t, t], operator.mul)
    check(f"mul.hi.{t}", t, [t, t], lambda a, b: a * b >> bits)
    check(f"mad.lo.{t}", t, [t, t, t], lambda a, b, c: a * b + c)
    check(f"div.{t}", t, [t, t], quotient)
    check(f"rem.{t}", t, [t, t], lambda a, b: a - b * quotient(a, b) if b else None)
    check(f"shr.{t}", t, [t, "amount"], operator.rshift)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        select = f"setp.{name}.{t} %p1, a, b; selp.{t} d, 1, 0, %p1"
        check(select, t, [t, t], getattr(operator, name))
    if bits < 64:
        check(f"mad.wide.{t}", wide, [t, t, wide], lambda a, b, c: a * b + c)
    if bits > 16:
        check(f"bfe.{t}", t, [t, "amount", "amount"], lambda *a: extract(bits, sign == "s", *a))
    for to in ("s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64"):
        limits = np.iinfo(dtype(to))
        check(f"cvt.{to}.{t}", to, [t], int)
        check(f"cvt.sat.{to}.{t}", to, [t], lambda a, r=limits: max(r.min, min(a, r.max)))


def check_width(bits):
    t, signed = f"b{bits}", f"s{bits}"
    check(f"neg.{signed}", signed, [signed], operator.neg)
    check(f"abs.{signed}", signed, [signed], abs)
    check(f"and.{t}", t, [t, t], operator.and_)
    check(f"or.{t}", t, [t, t], operator.or_)
    check(f"xor.{t}", t, [t, t], operator.xor)
    check(f"not.{t}", t, [t], operator.inv)
    check(f"shl.{t}", t, [t, "amount"], operator.lshift)
    if bits > 16:
        half = f"b{bits // 2}"
        check(f"clz.{t}", "u32", [t], lambda a: bits - a.bit_length())
        check(f"popc.{t}", "u32", [t], lambda a: bin(a).count("1"))
        check(f"bfi.{t}", t, [t, t, "amount", "amount"], insert)
        check(f"mov.{t} d, {{a, b}}", t, [half, half], lambda a, b: a | b << bits // 2)
        check(f"mov.{t} {{_, d}}, a", half, [t], lambda a: a >> bits // 2)


for width in (16, 32, 64):
    check_type("s", width)
    check_type("u", width)
    check_width(width)


def permute(a, b, selectors):
    source = (b << 32 | a).to_bytes(8, "little")
    nibbles = [selectors >> 4 * i & 15 for i in range(4)]
    picked = [source[n] if n < 8 else 255 * (source[n - 8] > 127) for n in nibbles]
    return int.from_bytes(picked, "little")


words = ["b32"] * 3
check("prmt.b32", "b32", words, permute)
check("lop3.b32 d, a, b, c, 0x1A", "b32", words, lambda a, b, c: (a & b | c) ^ a)
check("shf.l.wrap.b32", "b32", words, lambda a, b, n: (b << 32 | a) << n % 32 >> 32)
check("shf.r.clamp.b32", "b32", words, lambda a, b, n: (b << 32 | a) >> min(n, 32))
check("add.s16x2", "b32", words[:2], lambda a, b: (a + b) % 65536 | (a >> 16) + (b >> 16) << 16)
check("ld.global.s8 d, [a_at]", "s64", ["s8"], int)
check("ld.global.u16 d, [a_at]", "u64", ["u16"], int)
check("cvt.s32.s8 d, a", "s32", ["u32"], lambda a: (a + 128) % 256 - 128)
