#ifndef SOFTMAX_DIALECT_OPS_TD
#define SOFTMAX_DIALECT_OPS_TD

include "softmax/Dialect/CollectiveOps.td"
include "softmax/Dialect/KernelOps.td"
include "softmax/Dialect/LoopOps.td"
include "softmax/Dialect/MatrixOps.td"
include "softmax/Dialect/SweepOps.td"

#endif // SOFTMAX_DIALECT_OPS_TD
