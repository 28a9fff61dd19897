# Shuffles, barriers and races, in hand-written PTX. Each fault stands beside its repair.
# RUN: %python %s

import numpy as np
from driver import download, fails, kernel, launch, start, upload

start()
lane = np.arange(32)


def run(body, block=32, **shape):
    """Gives %r1 of each thread of the last block. %d1 points at a scratch word per thread."""
    scratch, result = upload(np.zeros(1024, np.int32)), upload(np.zeros((16, block), np.int32))
    source = f""".shared .align 8 .b32 tile[64]; mov.u32 %r1, 0;
        mad.wide.u32 %d1, %thread, 4, {scratch};
        mov.u32 %r6, tile; mad.lo.u32 %r6, %thread, 4, %r6;
        {body}
        mad.lo.u32 %r7, %block, {block}, %thread; mad.wide.u32 %d0, %r7, 4, %buffer;
        st.global.u32 [%d0], %r1;"""
    launch(kernel(source), result, block=block, **shape)
    return download(result, (16, block), np.int32)[shape.get("grid", 1) - 1]


def gives(expected, body, **shape):
    np.testing.assert_array_equal(run(body, **shape), expected, body)


def faults(pattern, body, error="LAUNCH_FAILED", **shape):
    with fails(error, pattern):
        run(body, **shape)


# Shuffles and votes.
gives(lane ^ 5, "shfl.sync.bfly.b32 %r1, %thread, 5, 31, -1;")
gives(np.where(lane < 29, lane + 3, lane), "shfl.sync.down.b32 %r1, %thread, 3, 31, -1;")
gives(np.where(lane % 8 < 3, lane, lane - 3), "shfl.sync.up.b32 %r1, %thread, 3, 0x1800, -1;")
gives(lane // 8 * 8 + 2, "shfl.sync.idx.b32 %r1, %thread, 10, 0x181F, -1;")
gives(lane < 29, "shfl.sync.down.b32 %r2|%p1, %thread, 3, 31, -1; selp.u32 %r1, 1, 0, %p1;")
low = "setp.lt.u32 %p0, %thread, 16;"
gives(-65536, low + "vote.sync.ballot.b32 %r1, !%p0, -1;")
halves = low + "selp.b32 %r2, 0xFFFF, 0xFFFF0000, %p0;"
gives(lane < 16, halves + "vote.sync.any.pred %p1, %p0, %r2; selp.u32 %r1, 1, 0, %p1;")
gives(lane ^ 8, halves + "shfl.sync.bfly.b32 %r1, %thread, 8, 31, %r2;")
faults("lane 16, which this thread reads", halves + "shfl.sync.bfly.b32 %r1, %r1, 16, 31, %r2;")
faults("leaves out the thread itself", "shfl.sync.bfly.b32 %r1, %r1, 1, 31, 0xFFFF;")
faults("divergent shuffle", low + "@%p0 ret; shfl.sync.bfly.b32 %r1, %r1, 16, 31, -1;")
faults("divergent shuffle", low + "@%p0 shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1; bar.sync 0;")
faults("divergent shuffle", "shfl.sync.bfly.b32 %r1, %r1, 16, 31, -1;", block=20)

# Lanes that come late, by a block placed after the shuffle, are waited for.
gives(
    np.where(lane < 16, 0, 7),
    low
    + """@%p0 bra late;
    join: shfl.sync.bfly.b32 %r1, %r1, 16, 31, -1; bra done;
    late: mov.u32 %r1, 7; bra join;
    done:""",
)

# Block barriers.
two_sites = low + "@%p0 bra other; {0} 0; bra done; other: {0} {1}; done:"
faults("divergent barrier.*waits at the one in line", two_sites.format("bar.sync", 0))
faults("divergent barrier", two_sites.format("barrier.sync", 1))
gives(0, two_sites.format("barrier.sync", 0))
faults(r"thread \(0,0,0\) exited without", low + "@%p0 ret; bar.sync 0;", block=64)
gives(0, low + "@%p0 ret; barrier.sync 0;", block=64)

# Barriers that reduce. The last warp is not full.
for voters in (0, 1, 40, 70):
    vote = f"setp.lt.u32 %p0, %thread, {voters};"
    gives(voters, vote + "bar.red.popc.u32 %r1, 0, %p0;", block=70)
    gives(70 - voters, vote + "barrier.cta.red.popc.aligned.u32 %r1, 1, !%p0;", block=70)
    for mode, expected in (("or", voters > 0), ("and", voters == 70)):
        reduce = f"bar.red.{mode}.pred %p0, 0, %p0; selp.u32 %r1, 1, 0, %p0;"
        gives(expected, vote + reduce, block=70)
faults("divergent barrier", low + "@%p0 ret; bar.red.or.pred %p1, 0, %p0;")

# Shared memory: after a write, after a read, and between writes.
publish, peek = "st.shared.u32 [%r6], %thread;", "ld.shared.u32 %r1, [tile+12];"
gives(3, publish + "bar.sync 0;" + peek, block=64)
gives(3, publish + "bar.warp.sync -1;" + peek)
gives(3, publish + low + "bar.red.or.pred %p1, 0, %p0;" + peek, block=64)
faults(r"race.*read and a write by block \(0,0,0\) thread \(3,0,0\)", publish + peek)
faults(r"thread \(32,0,0\).*race", publish + "bar.warp.sync -1;" + peek, block=64)
faults(r"thread \(16,0,0\).*race", halves + publish + "bar.warp.sync %r2;" + peek)
faults("race.*write and a read", publish + "bar.sync 0;" + peek + publish, block=64)
gives(3, (publish + "bar.sync 0;" + peek + "bar.sync 0;") * 2, block=64)
faults("race.*write and a write", "st.shared.u32 [tile], %thread;")
gives(9, "st.shared.u32 [tile+12], 9; bar.sync 0;" + peek)
faults("uninitialised", "st.shared.u16 [%r6], 1; bar.sync 0;" + peek)
only_first = "setp.eq.u32 %p1, %block, 0; @%p1 "
faults(r"block \(1,0,0\).*uninitialised", only_first + publish + "bar.sync 0;" + peek, grid=2)

# Global memory.
gives(lane, "ld.u32 %r1, [%d1]; st.u32 [%d1], %thread; ld.u32 %r1, [%d1];")
shift = "ld.global.u32 %r1, [%d1+4]; {} st.global.u32 [%d1], %thread;"
faults("global-memory race.*write and a read", shift.format(""))
gives(0, shift.format("bar.sync 0;"))
faults("global-memory race.*another block", shift.format("bar.sync 0;"), grid=2)
faults("non-coherent", "st.global.u32 [%d1], 1; ld.global.nc.u32 %r1, [%d1];")

# Distributed shared memory. Each block reads a word of the other.
pair = {"grid": 2, "cluster": 2, "block": 64}
sync = "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;"
relaxed = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
fill = "add.u32 %r2, %block, 10; st.shared.u32 [%r6], %r2;"
aim = "mov.u32 %r3, %cluster_ctarank; xor.b32 %r3, %r3, 1; mapa.shared::cluster.u32 %r4, %r6, %r3;"
fetch = aim + "ld.shared::cluster.u32 %r1, [%r4];"
gives(10, fill + sync + fetch + sync, **pair)
gives(10, fill + sync + fetch + relaxed, **pair)
push = relaxed + aim + "add.u32 %r2, %block, 10; st.shared::cluster.u32 [%r4], %r2;"
gives(10, push + sync + "ld.shared.u32 %r1, [%r6];", **pair)
faults("may not have started", fill + fetch + sync, **pair)
faults("may have exited", fill + sync + fetch, **pair)
faults("may have exited", fill + sync + only_first + "bra done;" + fetch + "done:", **pair)
faults("may have exited", fill + sync + fetch + "barrier.cluster.arrive;", **pair)
early = "barrier.cluster.arrive;" + fetch + "barrier.cluster.wait;"
faults("may have exited", fill + sync + early, **pair)
faults("shared-memory race", fill + relaxed + fetch + sync, **pair)
faults("shared-memory race", fill + sync + fetch + fill + sync, **pair)
faults("second arrival", "barrier.cluster.arrive;" * 2, **pair)
faults("no arrival", "barrier.cluster.wait;", **pair)
faults("divergent barrier", low + "@%p0 barrier.cluster.arrive; bar.sync 0;", **pair)
faults("shared::cluster", sync + aim + "ld.shared.u32 %r1, [%r4];", "ILLEGAL_ADDRESS", **pair)
faults("rank 1, out of bounds", sync + fetch, "ILLEGAL_ADDRESS")

# Asynchronous stores. Each block's thread 0 sends a word to the other, whose mbarrier counts it.
first = "setp.eq.u32 %p2, %thread, 0; mov.u32 %r5, tile; @%p2 "
prepare = first + "mbarrier.init.shared::cta.b64 [%r5+8], 1;"
fence = "fence.mbarrier_init.release.cluster;"
ready = prepare + fence + relaxed
expect = first + "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%r5+8], {};"
send = (
    aim
    + "add.u32 %r2, %block, 10; @%p2 "
    + "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%r4], %r2, [%r4+8];"
)
wait = "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 %p3, [%r5+8], 0;"
read = "ld.shared.u32 %r1, [tile];"
gives(10, ready + expect.format(4) + send + wait + read, **pair)
gives(10, ready + send + expect.format(4) + wait + read, **pair)
faults("initialisation", prepare + relaxed + expect.format(4) + send + wait, **pair)
faults("initialisation", prepare + fence + expect.format(4) + send + wait, **pair)
faults("race.*asynchronous", ready + expect.format(4) + send + sync + read + wait, **pair)
faults("may have exited", ready + expect.format(4) + send, **pair)
faults("never gets exactly", ready + expect.format(8) + send + wait, **pair)
faults("never gets exactly", ready + send + wait, **pair)
faults("already ended", ready + expect.format(0) + sync + send + wait, **pair)
faults("more arrivals", ready + expect.format(4) * 2, **pair)
