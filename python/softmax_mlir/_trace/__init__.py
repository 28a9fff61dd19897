"""Turns a function of NumPy arrays or PyTorch tensors into a program.

Each layer uses only those above it:

    tape, numbers, source, trees    what a call must check and compute in Python; the user's line
    flow                            what depends on what in a program
    trace                           a program under construction, and its tensors
    elementwise, views, reductions, joining, indexing, products, attention
                                    the operations, each a view or a small kernel
    proxy, numpy_*, torch_*         each library's names, signatures and types for them
    own_functions                   the same for `sm.softmax` and its kin
    watched, introspection, captures
                                    stand-ins for all that a function can reach
    jit                             the cache of traces
"""
