# A module's `.global` variables, which hold a program's constants.
# RUN: %python %s

import numpy as np
from driver import download, fails, function, launch, load, start, upload, wrap

start()
buffer = upload(np.zeros(4, np.uint32))


def run(variables, body):
    launch(function(load(wrap(body).replace(".visible", f"{variables}\n.visible")), "k"), buffer)
    return download(buffer, 4, np.uint32).tolist()


table = ".global .align 64 .b8 table[12] = {1, 2, 0, 0, 255};\n.global .f32 one = 0f3F800000;"
read = """
  ld.global.v2.u32 {%r0, %r1}, [table]; mov.u64 %d0, table; cvta.global.u64 %d1, %d0;
  ld.u32 %r2, [%d1+8]; ld.global.u32 %r3, [one];
  setp.eq.u32 %p0, %thread, 0; @%p0 st.global.v4.u32 [%buffer], {%r0, %r1, %r2, %r3};
"""
assert run(table, read) == [0x201, 255, 0, 0x3F800000]
with fails("ILLEGAL_ADDRESS", "out of bounds of an allocation of 12 bytes"):
    run(table, "ld.global.u32 %r0, [table+12];")
with fails("INVALID_PTX", "more than 2 initial values"):
    run(".global .u16 pair[2] = {1, 2, 3};", "")
