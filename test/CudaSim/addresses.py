# Bounds, alignment, poison and byte counts.
# RUN: %python %s

import numpy as np
from driver import call, counters, download, fails, get, kernel, launch, start, upload

start()
buffer = get("cuMemAlloc_v2", 30)
assert np.isnan(download(buffer, 15, np.float16)).all()
assert buffer % 256 == 0 and buffer >= 2**56


def run(body, pointer=buffer, **shape):
    launch(kernel(body), pointer, **{"block": 1, **shape})


run("ld.global.u8 %r0, [%buffer+29];")
where = r"kernel k, block \(0,0,0\) thread \(0,0,0\), PTX line 8 `ld.global.u8 %r0, \[%buffer\+30]`"
with fails("ILLEGAL_ADDRESS", where + ".*offset 30, out of bounds of an allocation of 30 bytes"):
    run("ld.global.u8 %r0, [%buffer+30];")
with fails("ILLEGAL_ADDRESS", "write of 4 bytes at offset 28"):
    run("st.global.u32 [%buffer+28], 0;")
with fails("ILLEGAL_ADDRESS", "offset -4"):
    run("ld.u32 %r0, [%buffer+-4];")
with fails("MISALIGNED_ADDRESS", "read of 16 bytes"):
    run("ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%buffer+8];")

host = np.zeros(4)
freed = upload(host)
call("cuMemFree_v2", freed)
upload(host)
for pointer, cause in [(host.ctypes.data, "host pointer"), (0, "null pointer"), (freed, "freed")]:
    with fails("ILLEGAL_ADDRESS", cause):
        run("ld.global.u32 %r0, [%buffer];", pointer)
    with fails("INVALID_VALUE", cause):
        call("cuMemcpyHtoD_v2", pointer, host, 8)
with fails("INVALID_VALUE", "freed"):
    call("cuMemFree_v2", freed)
with fails("INVALID_VALUE", "not the start"):
    call("cuMemFree_v2", buffer + 8)
with fails("INVALID_VALUE", "out of bounds"):
    call("cuMemcpyDtoH_v2", host, buffer, 31)
with fails("INVALID_VALUE", "not a host pointer"):
    call("cuMemcpyHtoD_v2", buffer, buffer, 8)
for size in (81 << 30, 2**64 - 1):
    with fails("OUT_OF_MEMORY"):
        get("cuMemAlloc_v2", size)

for space in ("shared", "local"):
    arrays = f".{space} .align 8 .b8 first[14]; .{space} .align 4 .b8 second[16];"
    run(f"""{arrays} mov.u64 %d0, first; cvta.{space}.u64 %d0, %d0; st.u16 [%d0+12], 77;
        ld.{space}.u16 %r0, [first+12]; st.global.u32 [%buffer], %r0;""")
    assert download(buffer, 1, np.int32) == 77
    with fails("ILLEGAL_ADDRESS", rf"{space} write.*offset 12, out of bounds of first \(14 bytes"):
        run(f"{arrays} st.{space}.u32 [first+12], 0; st.{space}.u32 [second], 0;")
    with fails("MISALIGNED_ADDRESS"):
        run(f"{arrays} st.{space}.u64 [second], 0;")
run("st.shared.u32 [dynamic+96], 0;", shared=100)
with fails("ILLEGAL_ADDRESS", "out of bounds of dynamic"):
    run("st.shared.u32 [dynamic+96], 0;", shared=99)
with fails("LAUNCH_FAILED", "trapped"):
    run("trap;")

# Only the lanes that execute an instruction count.
before = counters()
run(
    """setp.lt.u32 %p0, %thread, 5; @%p0 ld.global.nc.v2.b32 {%r0, %r1}, [%buffer];
    st.global.u16 [%buffer+16], 1;""",
    grid=3,
    block=40,
)
assert list(counters() - before) == [1, 3 * 5 * 8, 3 * 40 * 2]

# Every thread of a three-dimensional launch knows where it is.
names = [f"%{name}.{axis}" for name in ("ctaid", "tid") for axis in "zyx"]
shape = (2, 4, 6, 3, 5, 7)
index = "".join(
    f"mov.u32 %r1, {name}; mov.u32 %r2, %n{name[1:]}; mad.lo.u32 %r0, %r0, %r2, %r1;"
    for name in names
)
places = upload(np.zeros((*shape, 4), np.int32))
run(
    f"""mov.u32 %r0, 0; {index} mad.wide.u32 %d0, %r0, 16, %buffer;
    mov.u32 %r1, %laneid; mov.u32 %r2, %cluster_ctarank;
    mov.u32 %r3, %clusterid.x; mov.u32 %r4, %nclusterid.y;
    st.v4.u32 [%d0], {{%r1, %r2, %r3, %r4}};""",
    places,
    grid=(6, 4, 2),
    block=(7, 5, 3),
    cluster=(3, 2, 1),
)
_, by, bx, z, y, x = np.indices(shape)
expected = np.stack([(x + 7 * y + 35 * z) % 32, bx % 3 + by % 2 * 3, bx // 3, 0 * x + 2], -1)
np.testing.assert_array_equal(download(places, expected.shape, np.int32), expected)
