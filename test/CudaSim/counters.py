# Instructions, bank conflicts and sectors, on patterns that can be counted by hand.
# RUN: %python %s

import numpy as np
from driver import counters, kernel, launch, read_counters, start, upload

start()
lane = np.arange(32)
buffer = upload(np.zeros(8192, np.uint8))
FOUR = "{%r0, %r1, %r2, %r3}"
DATA = {1: ".u8", 2: ".u16", 4: ".b32", 8: ".v2.b32", 16: ".v4.b32"}
REGISTERS = {1: "%r0", 2: "%r0", 4: "%r0", 8: "{%r0, %r1}", 16: FOUR}


def total(body, **shape):
    before = read_counters()
    launch(kernel(body), buffer, **shape)
    return read_counters() - before


def count(body, before="", **shape):
    """What `body` adds to the counters."""
    return total(before + body, **shape) - total(before, **shape)


def count_at(offsets, body):
    """%r6 and %d1 lie at each lane's offset, and %r5 and %d2 at 16 bytes a lane, in shared and in
    global memory. A lane with a negative offset has %p0 false."""
    clear = "".join(f"st.shared.v4.b32 [%r5+{at}], {{0, 0, 0, 0}};" for at in range(0, 8192, 512))
    before = f""".shared .align 16 .b8 tile[8192];
        mad.wide.u32 %d0, %thread, 4, {upload(np.int32(offsets))}; ld.global.s32 %r6, [%d0];
        setp.ge.s32 %p0, %r6, 0; mad.wide.s32 %d1, %r6, 1, %buffer;
        mov.u32 %r7, tile; add.u32 %r6, %r6, %r7;
        mad.lo.u32 %r5, %thread, 16, %r7; mad.wide.u32 %d2, %thread, 16, %buffer;
        {clear} bar.sync 0;"""
    return count(body, before)


def expect(actual, expected, context):
    assert actual == expected, f"{actual}, not {expected}: {context}"


# The kernel's frame loads a parameter, reads two special registers and ends.
frame = {"launches": 1, "instructions.move": 3 * 6, "instructions.control": 6}
expect(dict(total("", grid=2, block=70)), frame, "two blocks of three warps")

CLASSES = {
    "matrix": [f"mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {FOUR}, {{0, 0}}, {{0}}, {FOUR}"],
    "float": ["fma.rn.f32 %r0, %r0, %r0, %r0", "setp.lt.f32 %p0, %r0, %r0"],
    "special_function": ["ex2.approx.ftz.f32 %r0, %r0", "div.rn.f32 %r0, %r0, %r0"],
    "integer": ["xor.b32 %r0, %r0, 1", "setp.lt.u32 %p0, %r0, 1", "cvta.global.u64 %d0, %d0"],
    "convert": ["cvt.rn.bf16x2.f32 %r0, %r0, %r1"],
    "move": ["mov.b32 %r0, {%h0, %h1}", "selp.b32 %r0, 1, 2, %p0"],
    "shuffle": ["shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1", "vote.sync.any.pred %p0, %p0, -1"],
    "global": ["ld.global.u32 %r0, [%buffer]", "@%p1 st.global.u32 [%buffer], 0"],
    "shared": ["ld.shared.u32 %r0, [row]", "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [row]"],
    "local": ["st.local.u32 [own], 0"],
    "async_copy": ["@%p1 cp.async.ca.shared.global [row], [%buffer], 4", "cp.async.wait_all"],
    "barrier": ["bar.sync 0", "bar.red.or.pred %p0, 0, %p0", "bar.warp.sync -1"],
    "control": ["bra next; next: .reg .b32 unused", "@%p1 ret"],
}
prepare = """.shared .align 16 .b8 row[16]; .local .b32 own; setp.eq.u32 %p1, 0, 1;
    st.shared.v4.b32 [row], {0, 0, 0, 0}; bar.sync 0;"""
expect(
    [name for name in read_counters() if name.startswith("instructions.")],
    [f"instructions.{kind}" for kind in CLASSES],
    "the classes",
)
for kind, lines in CLASSES.items():
    for line in lines:
        counts = count(line + ";", prepare, block=64)
        counts = {name: n for name, n in counts.items() if name.startswith("instructions.")}
        expect(counts, {f"instructions.{kind}": 2}, line)

# A loop runs as long as its slowest lane, and lanes that wait for others count nothing.
loop = "mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.le.u32 %p0, %r0, %thread; @%p0 bra again;"
expect(count(loop)["instructions.integer"], 2 * 32, "a loop")
late = """setp.lt.u32 %p0, %thread, 16; @%p0 bra late;
    join: shfl.sync.bfly.b32 %r1, %r1, 16, 31, -1; bra done; late: bra join; done:"""
expect(count(late)["instructions.shuffle"], 1, "a shuffle that waits")

for size, offsets, conflicts in (
    (4, 4 * lane, 0),
    (4, 0 * lane, 0),
    (4, 8 * lane, 1),
    (4, 128 * lane, 31),
    (4, 132 * lane, 0),
    (4, 128 * (lane % 3), 2),
    (4, np.where(lane < 5, 128 * lane, -1), 4),
    (1, lane, 0),
    (2, 64 * lane, 15),
    # Half a warp at a time.
    (8, 8 * lane, 0),
    (8, 16 * lane, 2),
    (8, 128 * lane, 2 * 15),
    # A quarter at a time. The last is even over the warp, but not within its quarters.
    (16, 16 * lane, 0),
    (16, 0 * lane, 0),
    (16, 32 * lane, 4),
    (16, 144 * lane, 0),
    (16, 128 * (lane % 8) + 16 * (lane // 8), 4 * 7),
):
    for body in (
        f"@%p0 ld.shared{DATA[size]} {REGISTERS[size]}, [%r6];",
        f"@%p0 st.shared{DATA[size]} [%r6], {REGISTERS[size]};",
    ):
        expect(count_at(offsets, body)["bank_conflicts"], conflicts, (body, offsets))

# Rows of 128 bytes, of 64, and of 128 with their pieces swizzled.
for offsets, each in ((128 * lane, 7), (64 * lane, 3), (128 * lane + 16 * (lane % 8), 0)):
    for tiles, result in ((1, "{%r0}"), (2, "{%r0, %r1}"), (4, FOUR)):
        body = f"ldmatrix.sync.aligned.m8n8.x{tiles}.shared.b16 {result}, [%r6];"
        expect(count_at(offsets, body)["bank_conflicts"], tiles * each, (body, offsets))
    body = "cp.async.cg.shared.global [%r6], [%d2], 16;"
    expect(count_at(offsets, body)["bank_conflicts"], 4 * each, (body, offsets))

for size, offsets, sectors in (
    (4, 4 * lane, 4),
    (4, 4 * lane + 4, 5),
    (4, 0 * lane, 1),
    (4, 32 * lane, 32),
    (4, 64 * (lane % 3), 3),
    (4, np.where(lane < 9, 4 * lane, -1), 2),
    (16, 16 * lane[::-1], 16),
    (16, 16 * lane + 16, 17),
):
    moved = size * (offsets >= 0).sum()
    for body, way in (
        (f"@%p0 ld.global{DATA[size]} {REGISTERS[size]}, [%d1];", "read"),
        (f"@%p0 cp.async.ca.shared.global [%r5], [%d1], {size};", "read"),
        (f"@%p0 st.global{DATA[size]} [%d1], {REGISTERS[size]};", "written"),
    ):
        counts = {n: v for n, v in count_at(offsets, body).items() if n.endswith(("read", "ten"))}
        expect(counts, {f"sectors_{way}": sectors, f"global_bytes_{way}": moved}, (body, offsets))

# Nothing is cached from one instruction to the next, and a copy counts only what it reads.
expect(count_at(4 * lane, "ld.global.u32 %r0, [%d1];" * 2)["sectors_read"], 8, "two loads")
for given, sectors in ((0, 0), (3, 16)):
    counts = count_at(lane, f"cp.async.cg.shared.global [%r5], [%d2], 16, {given};")
    expect((counts["global_bytes_read"], counts["sectors_read"]), (32 * given, sectors), given)

expect(list(counters()), list(read_counters().values())[:3], "cudaSimGetCounters")
