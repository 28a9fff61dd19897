// Passes from kernels on tensors to kernels on tensors. None knows the target.

#ifndef SOFTMAX_TRANSFORMS_PASSES_TD
#define SOFTMAX_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandPass : Pass<"softmax-expand"> {
  let summary = "Writes the one-line softmax ops out as kernels in the safe form";
  let description = [{
    Replaces `softmax.softmax`, `softmax.log_softmax` and `linalg.softmax` on tensors by a kernel
    that takes the max, sums exp(x - max) and normalises. f16 and bf16 are extended to f32 first and
    rounded once at the end.

    `zero_masked_rows` costs nothing per element: where the max is -inf, the shift becomes 0 and the
    denominator 1. A row with a NaN stays NaN.

    In any kernel, `softmax.contract`, `softmax.argmax` and `softmax.split_exp` become the plain ops
    that the rules know. A 16-bit product that only a sum uses gets the flag `contract`.
  }];
  let dependentDialects = ["::mlir::softmax::SoftmaxDialect"];
}

def FusePass : Pass<"softmax-fuse"> {
  let summary = "Inlines kernels into the kernels that read them";
  let description = [{
    Merges a producer into its consumer wherever each reduction stays one sweep of each row. A value
    that is needed elsewhere is computed again if it is cheap, and otherwise becomes another result.
    Reshapes between kernels move out of the way, by splitting axes that are not reduced. A kernel
    reads the parts of a concatenation in its place, if it only reduces them or gives slices that
    are whole parts.

    Reductions are repeated in one case: dot products that feed a softmax, which is itself only
    reduced against a further operand along the same axis. A value for each row, such as a
    logsumexp, may be needed beside that.

    It takes the sizes of a kernel's operands to match its extents, so run `--softmax-check-shapes`
    first. A kernel that has a schedule is left alone.
  }];
  let dependentDialects = ["::mlir::softmax::SoftmaxDialect"];
}

def WidenPass : Pass<"softmax-widen"> {
  let summary = "Computes f16 and bf16 kernels in f32";
  let description = [{
    Afterwards only `arith.extf`, `arith.truncf` and `arith.bitcast` touch a 16-bit float inside a
    kernel. Collectives, exponentials and whatever depends on them stay in f32 until they are
    yielded. Any other op, such as a score's scale, is rounded to its declared type by a `truncf`
    and `extf` pair. A `truncf` that the user wrote stays. A product with the flag `contract` is
    not rounded on its way into a sum.
  }];
}

def StabilizePass : Pass<"softmax-stabilize"> {
  let summary = "Turns the naive form into the safe form";
  let description = [{
    Subtracts the max from s in exp(s) / sum exp(s) and in log sum exp(s), however the quotient is
    spelled and whatever weights the sums have. A term that is added to the sum, as in
    exp(s) / (1 + sum exp(s)), takes part in the shift. A logarithm shifts by 0 where the max is
    infinite. All of this holds for `exp2` too.

    It also keeps what is computed from them accurate: s - (m + log d) becomes (s - m) - log d, and
    log(exp(a) / d) becomes a - log d. A soft-cap c * tanh(x / c) keeps x where the quotient is
    tiny. A warning points at each sum of exponentials that is left to overflow. A function with
    the attribute `softmax.stable` is left alone.
  }];
}

def OnlinePass : Pass<"softmax-online"> {
  let summary = "Derives the online form from the safe form";
  let description = [{
    Applies the rules log, monotone, pick, peak, masked, poison, share, rebase, base, linearity and
    centre to each kernel until none matches, so that a sum of exponentials no longer waits for its max.
    The rules change rounding. A remark gives the sweeps before and after, and others say why a rule declined.
  }];
  let options = [
    Option<"dropRounding", "drop-rounding", "bool", "true",
           "Let a divisor leave a sum through a truncf and extf pair, which is then dropped, as "
           "half-precision attention needs">
  ];
}

def GradientPass : Pass<"softmax-gradient", "ModuleOp"> {
  let summary = "Derives the gradient of each public function";
  let description = [{
    Beside a function `@f(arguments) -> results` it adds

    ```
    @f_forward(arguments) -> (results, saved)
    @f_backward(arguments, saved, cotangents) -> gradients
    ```

    There is a cotangent for each result of floats, and a gradient for each argument in `wrt`. That
    of a scalar is a tensor of rank 0. `saved` has a few values for each row, and whatever tensors
    pass between kernels. All else is computed again. Run it after `--softmax-online`, so that the
    forward function takes the fewest sweeps.
  }];
  let options = [
    ListOption<"wrt", "wrt", "unsigned",
               "The positions of the arguments that get a gradient; by default all floats">,
    ListOption<"unused", "unused", "unsigned",
               "The positions of the results that get no cotangent. The forward function stays the same">,
    Option<"save", "save", "bool", "true",
           "Save values for the backward function, which otherwise computes them again">,
    Option<"ofSum", "of-sum", "bool", "false",
           "Take no cotangents, and give the gradient of the sum of all results">
  ];
  let dependentDialects = ["::mlir::softmax::SoftmaxDialect"];
}

def HoistPass : Pass<"softmax-hoist"> {
  let summary = "Gives a reduction that would be repeated a kernel of its own";
  let description = [{
    A kernel sweeps one axis, and any other reduction is an inner loop where its result is needed.
    That repeats a reduction over columns for every row, and repeats it again for each further
    change of axis. Such a reduction moves to an earlier kernel, and its results become inputs. One
    stays if no operand spans all of its axes, as with attention's scores, which are too many to
    store. A kernel that has a schedule is left alone. The earlier kernel is marked
    `softmax.hoisted`, and pinned fields of a schedule do not apply to it.

    Outputs that sum the same scores along different axes, as attention's gradients do, get kernels of
    their own too, each of which computes the scores again.
  }];
  let options = [
    Option<"rowStarts", "row-starts", "bool", "false",
           "Also move the costly values that each row starts with, as suits a CPU">,
    Option<"additions", "additions", "bool", "false",
           "Keep outputs together if a lone worker can add to them in memory, as a CPU's can">,
    Option<"scores", "scores", "bool", "false",
           "Store a matrix of scores that no tiles serve, rather than compute it for each column "
           "of a later product">,
    Option<"factors", "factors", "bool", "false",
           "Take what scales a 16-bit factor out of a matrix product, or give it to the other "
           "factor, as suits tensor cores">
  ];
  let dependentDialects = ["tensor::TensorDialect"];
}

def BlockPass : Pass<"softmax-block"> {
  let summary = "Turns the online form into the blocked form";
  let description = [{
    Sets the block size of every `softmax.online`: each block finds its own max and sums, and the
    blocks are merged. The size need not divide the row. A remark points at each kernel that has no
    such op.
  }];
  let options = [Option<"size", "size", "int64_t", "128", "Elements in a block, from 1 to 2^30">];
}

def SafePass : Pass<"softmax-safe"> {
  let summary = "Turns the online and blocked forms back into the safe form";
  let description = [{
    Writes each `softmax.online` out as a `softmax.reduce max` and a `softmax.reduce add` for each
    weight, and each `softmax.moments` likewise. Infinite and NaN scores give what those ops document.
  }];
}

#endif // SOFTMAX_TRANSFORMS_PASSES_TD
