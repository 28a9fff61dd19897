# cp.async, in hand-written PTX. Each fault stands beside its repair.
# RUN: %python %s

import numpy as np
from driver import download, fails, kernel, launch, start, upload

start()
THREADS = 64
SOURCE = np.random.default_rng(0).integers(1, 256, (THREADS, 16), np.uint8)


def run(body, sm=80):
    """Gives the 16 bytes that each thread has read.

    %d1 points at its part of the source, %r4 at its place in the tile, and %r5 at that of the same
    lane in the other warp.
    """
    result = upload(np.zeros_like(SOURCE))
    source = f""".shared .align 16 .b8 tile[2048]; mad.wide.u32 %d1, %thread, 16, {upload(SOURCE)};
        mov.u32 %r7, tile; mad.lo.u32 %r4, %thread, 16, %r7;
        xor.b32 %r5, %thread, 32; mad.lo.u32 %r5, %r5, 16, %r7;
        {body}
        mad.wide.u32 %d0, %thread, 16, %buffer; st.global.v4.b32 [%d0], {{%r0, %r1, %r2, %r3}};"""
    launch(kernel(source, sm=sm), result, block=THREADS)
    return download(result, SOURCE.shape, np.uint8)


def gives(expected, body):
    np.testing.assert_array_equal(run(body), expected, body)


def faults(pattern, body, error="LAUNCH_FAILED"):
    with fails(error, pattern):
        run(body)


def copy(size=16, to="%r4", source="%d1", modifiers="ca"):
    return f"cp.async.{modifiers}.shared.global [{to}], [{source}], {size};"


def read(address="%r4"):
    return f"ld.shared.v4.b32 {{%r0, %r1, %r2, %r3}}, [{address}];"


def wait(pending):
    return f"cp.async.wait_group {pending};"


commit, finish, barrier = "cp.async.commit_group;", "cp.async.wait_all;", "bar.sync 0;"
byte, thread = np.arange(16), np.arange(THREADS)[:, None]

# Sizes and hints.
for size in (4, 8, 16):
    pieces = "".join(copy(size, f"%r4+{at}", f"%d1+{at}") for at in range(0, 16, size))
    gives(SOURCE, pieces + finish + read())
gives(SOURCE, copy(modifiers="cg.L2::128B") + finish + read())
policy = "createpolicy.fractional.L2::evict_first.b64 %d2, 1.0;"
gives(SOURCE, policy + copy("16, %d2", modifiers="cg.L2::cache_hint") + finish + read())
hinted = copy("16, 5, %d2", modifiers="cg.L2::cache_hint")
gives(SOURCE * (byte < 5), policy + hinted + finish + read())
faults("16 bytes", copy(8, modifiers="cg"), "INVALID_PTX")
faults("16 bytes", copy(2), "INVALID_PTX")
with fails("INVALID_PTX", "sm_80"):
    run(copy(), sm=75)

# What the source does not give is zero, and is not read.
partial = "rem.u32 %r6, %thread, 17;" + copy("16, %r6")
gives(SOURCE * (byte < thread % 17), partial + finish + read())
ignoring = "setp.lt.u32 %p0, %thread, 9;" + copy("16, %p0")
gives(SOURCE * (thread >= 9), ignoring + finish + read())
gives(0, copy("16, 0", source="1") + finish + read())
short = upload(SOURCE[0, :5])
gives(SOURCE[:1] * (byte < 5) + 0 * thread, copy("16, 5", source=short) + finish + read())
faults("out of bounds", copy("16, 6", source=short), "ILLEGAL_ADDRESS")
faults("source size of 9 in a copy of 8", copy("8, 9"))
faults("read of 16 bytes", copy("16, 4", source="%d1+4"), "MISALIGNED_ADDRESS")
faults("write of 16 bytes", copy(to="%r4+8"), "MISALIGNED_ADDRESS")
faults("out of bounds of tile", copy("16, 0", to="%r4+2048"), "ILLEGAL_ADDRESS")

# A thread's own copy needs its wait.
early = "no wait orders this {} and a write by an asynchronous copy"
gives(SOURCE, copy() + commit + wait(0) + read())
faults(early.format("read"), copy() + commit + read())
faults(early.format("read"), copy() + commit + barrier + read())
faults(early.format("read"), copy() + wait(0) + read())
faults(early.format("read"), copy("16, 0") + read())
faults(early.format("write"), copy() + "st.shared.u8 [%r4+15], 0;")
faults(early.format("write"), copy() + copy())
gives(SOURCE, copy("16, 0") + finish + copy() + finish + read())
overwrite = "st.global.u32 [%d1], 0;"
faults("global-memory race: no wait orders this write and a read", copy() + overwrite)
gives(SOURCE, copy() + finish + overwrite + read())

# Groups complete in order, and an empty one counts.
two = copy() + commit + copy(to="%r4+1024") + commit
gives(SOURCE, two + wait(1) + read())
faults(early.format("read"), two + wait(1) + read("%r4+1024"))
faults(early.format("read"), two + wait(2) + read())
gives(SOURCE, two + commit + wait(1) + read("%r4+1024"))
some_wait = "setp.ne.u32 %p0, %thread, 37; @%p0 " + wait(0)
faults(r"thread \(37,0,0\).*no wait", two + some_wait + read())

# Another thread needs that wait, and a barrier after it.
swapped, unpublished = np.roll(SOURCE, 32, axis=0), "no wait with a barrier after it"
gives(swapped, copy() + finish + barrier + read("%r5"))
faults(unpublished, copy() + barrier + finish + read("%r5"))
# Here the simulator happens to run the wait first.
faults(unpublished, copy() + barrier + finish + read("tile"))
faults(unpublished, copy() + commit + barrier + read("%r5"))
faults("uninitialised", copy() + finish + read("%r5"))
neighbour = "xor.b32 %r5, %thread, 1; mad.lo.u32 %r5, %r5, 16, %r7;" + copy() + finish
faults(unpublished, neighbour + read("%r5"))
gives(SOURCE[thread[:, 0] ^ 1], neighbour + "bar.warp.sync -1;" + read("%r5"))

# A buffer may be filled again only when its readers are done.
used = copy() + finish + barrier + read("%r5")
faults("race", used + copy() + finish)
faults("no barrier orders this write and a read", copy() + finish + barrier + read("tile") + copy())
gives(swapped, used + barrier + copy() + finish)
