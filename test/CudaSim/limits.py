# What a module and a launch may ask of each chip.
# RUN: env CUDA_SIM_CHIP=sm_80 %python %s

import ctypes
import os

from driver import LaunchConfig, call, fails, function, get, kernel, launch, load, start, wrap

start()
MAJOR, MULTIPROCESSORS, OPT_IN_SHARED, POOLS, CLUSTERS = 75, 16, 97, 115, 120
MAX_DYNAMIC_SHARED, NON_PORTABLE_CLUSTER = 8, 14


def attributes():
    names = (MAJOR, MULTIPROCESSORS, OPT_IN_SHARED, CLUSTERS)
    return [get("cuDeviceGetAttribute", name, 0, kind=ctypes.c_int) for name in names]


def refuses(error, pattern, refused, **shape):
    with fails(error, pattern):
        launch(refused, 0, **shape)


def largest_cluster(asked):
    config = LaunchConfig((1, 1, 1), (32, 1, 1))
    return get("cuOccupancyMaxPotentialClusterSize", asked, ctypes.byref(config))


assert attributes() == [8, 108, 163 * 1024, 0]
with fails("INVALID_PTX", "sm_90 cannot run on sm_80"):
    kernel("")
with fails("INVALID_PTX", "sm_90 or later"):
    kernel("barrier.cluster.arrive;", sm=80)
refuses("NOT_SUPPORTED", "no clusters", kernel("", sm=80), grid=2, cluster=2)
with fails("INVALID_VALUE", "no chip 'sm_91'"):
    call("cudaSimSetChip", 91)
call("cudaSimSetChip", 90)
assert attributes() == [9, 132, 227 * 1024, 1]

empty = kernel("")
launch(empty, 0, grid=(1, 65535, 1), block=1)
launch(empty, 0, block=(16, 1, 64))
for grid in (0, 2**31, (1, 65536, 1)):
    refuses("INVALID_VALUE", "the grid", empty, grid=grid)
for block in (0, 1025, (33, 32, 1), (1, 1, 65)):
    refuses("INVALID_VALUE", "the block", empty, block=block)
launch(kernel("", directives=".maxntid 64, 2"), 0, block=128)
refuses("INVALID_VALUE", "maxntid", kernel("", directives=".maxntid 64, 2"), block=129)
refuses("INVALID_VALUE", "reqntid", kernel("", directives=".reqntid 64"), block=32)

tiled = kernel(".shared .b8 tile[1024]; st.shared.u8 [tile], 0;")
launch(tiled, 0, shared=47 * 1024)
refuses("INVALID_VALUE", "MAX_DYNAMIC_SHARED", tiled, shared=47 * 1024 + 1)
with fails("INVALID_VALUE", "has room for"):
    call("cuFuncSetAttribute", tiled, MAX_DYNAMIC_SHARED, 226 * 1024 + 1)
call("cuFuncSetAttribute", tiled, MAX_DYNAMIC_SHARED, 226 * 1024)
launch(tiled, 0, shared=226 * 1024)
refuses("INVALID_VALUE", "exceed the 232448 of sm_90", tiled, shared=226 * 1024 + 1)
with fails("INVALID_PTX", "static shared memory"):
    kernel(".shared .b8 tile[49153]; st.shared.u8 [tile], 0;")

launch(empty, 0, grid=16, cluster=8)
refuses("INVALID_CLUSTER_SIZE", "not a multiple", empty, grid=12, cluster=8)
refuses("INVALID_CLUSTER_SIZE", "NON_PORTABLE", empty, grid=16, cluster=16)
assert largest_cluster(empty) == 8
call("cuFuncSetAttribute", empty, NON_PORTABLE_CLUSTER, 1)
assert largest_cluster(empty) == 16
launch(empty, 0, grid=16, cluster=16)
refuses("INVALID_CLUSTER_SIZE", "16 blocks", empty, grid=32, cluster=32)
paired = kernel("", directives=".explicitcluster .reqnctapercluster 2, 1, 1")
launch(paired, 0, grid=4)
assert largest_cluster(paired) == 2
refuses("INVALID_CLUSTER_SIZE", "not a multiple", paired, grid=3)
refuses("INVALID_CLUSTER_SIZE", "differs", paired, grid=4, cluster=4)

for body, pattern in [
    ("atom.global.add.u32 %r0, [%buffer], 1;", "line 8: unknown instruction 'atom.global.add.u32'"),
    ("add.cc.u32 %r0, %r0, 1;", "unknown modifier '.cc'"),
    (".branchtargets a;", "unknown directive '.branchtargets'"),
    ("add.u32 %r0, %r0, %d0;", "'%d0' is not a 32-bit register"),
    ("add.u32 %r0, %r0;", "too few operands"),
    ("bar.sync 0, 64;", "too many operands"),
    ("{ .reg .b32 t; } mov.u32 t, 0;", "unknown name 't'"),
    ("bra nowhere;", "unknown label"),
    ("max.f32 %r0, %r0, %r1, %r2;", "sm_100 or later"),
]:
    with fails("INVALID_PTX", pattern):
        kernel(body)
with fails("NOT_FOUND", "no kernel 'absent'"):
    function(load(wrap("")), "absent")

log = ctypes.create_string_buffer(64)
options, values = (ctypes.c_int * 2)(5, 6), (ctypes.c_void_p * 2)(ctypes.addressof(log), 24)
with fails("INVALID_PTX"):
    get("cuModuleLoadDataEx", wrap("brkpt;").encode(), 2, options, values)
assert (log.value, values[1]) == (b"PTX line 8: unknown ins", 23)

# Text that ends anywhere inside a kernel is refused.
text = wrap("@!%p0 ld.global.v2.b32 {%r0, %r1}, [%buffer+-8]; /* note */ end: ret;")
for length in range(text.index(".visible") + 1, len(text)):
    with fails("INVALID_PTX"):
        load(text[:length])

os.environ.update(CUDA_SIM_LARGEST_CLUSTER="7", CUDA_SIM_MEMORY_POOLS="0")
call("cudaSimSetChip", 90)
assert largest_cluster(empty) == 7
refuses("INVALID_CLUSTER_SIZE", "7 blocks", empty, grid=8, cluster=8)
assert get("cuDeviceGetAttribute", POOLS, 0) == 0
for name, *arguments in [("cuDeviceGetDefaultMemPool", 0), ("cuMemAllocAsync", 4, 0)]:
    with fails("NOT_SUPPORTED", "no memory pools"):
        get(name, *arguments)
os.environ["CUDA_SIM_MEMORY_POOLS"] = "no"
with fails("INVALID_VALUE", "must be a number"):
    call("cudaSimSetChip", 90)
