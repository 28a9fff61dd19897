// The algebra. Each rule has a file of its name, and docs/rules.md explains
// them. "Invariant" means not varying along the axis that is reduced.

#ifndef SOFTMAX_LIB_TRANSFORMS_RULES_RULES_H
#define SOFTMAX_LIB_TRANSFORMS_RULES_RULES_H

#include "../KernelRewriter.h"

namespace mlir::softmax::rules {

/// exp(s) / sum exp(s) and log sum exp(s) get the max subtracted.
LogicalResult shift(Operation *op, KernelRewriter &rewriter);

/// s - (m + log d) = (s - m) - log d
LogicalResult reassociate(Operation *op, KernelRewriter &rewriter);

/// log(exp(a) / d) = a - log d
LogicalResult log(Operation *op, KernelRewriter &rewriter);

/// c * tanh(x / c) = x, where x / c is tiny
LogicalResult cap(Operation *op, KernelRewriter &rewriter);

/// top_k f(s) = f(top_k s) for an increasing f
LogicalResult monotone(Operation *op, KernelRewriter &rewriter);

/// sum select(j == label, v, 0) = v at label
LogicalResult pick(Operation *op, KernelRewriter &rewriter);

/// max (s - r) = max s - r
LogicalResult peak(Operation *op, KernelRewriter &rewriter);

/// and (s == -inf) = (max s == -inf)
LogicalResult masked(Operation *op, KernelRewriter &rewriter);

/// select(m is NaN, x, m) = m, where such a row is NaN either way
LogicalResult poison(Operation *op, KernelRewriter &rewriter);

/// sum w * exp(s - r) = exp(m - r) * sum w * exp(s - m)
LogicalResult rebase(Operation *op, KernelRewriter &rewriter);

/// select(c, exp(s), 0) = exp(select(c, s, -inf))
LogicalResult hide(Operation *op, KernelRewriter &rewriter);

/// exp2(t) = exp(t * log 2), where a max is subtracted in t
LogicalResult base(Operation *op, KernelRewriter &rewriter);

/// sum e * (v - r) = sum e * (v - c) + (c - r) * sum e, and likewise its square
LogicalResult centre(Operation *op, KernelRewriter &rewriter);

/// Online ops and moments of one score and axis become one op.
LogicalResult share(Operation *op, KernelRewriter &rewriter);

/// Invariant factors, divisors, terms and selects leave a sum.
LogicalResult linearity(Operation *op, KernelRewriter &rewriter);

/// Linearity that may drop a `truncf` and `extf` pair in its way.
LogicalResult linearityPastRounding(Operation *op, KernelRewriter &rewriter);

} // namespace mlir::softmax::rules

#endif // SOFTMAX_LIB_TRANSFORMS_RULES_RULES_H
