// Ops that combine a kernel's instances along an axis.

#ifndef SOFTMAX_DIALECT_COLLECTIVEOPS_TD
#define SOFTMAX_DIALECT_COLLECTIVEOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "softmax/Dialect/Attributes.td"
include "softmax/Dialect/Interfaces.td"

class Softmax_CollectiveOp<string mnemonic, list<Trait> traits = []>
    : Softmax_Op<mnemonic, traits # [Pure, HasParent<"KernelOp">, Softmax_CollectiveOpInterface]>;

// `methods` are those of the interface that the op defines besides `getMonoid`.
class Softmax_ReductionOp<string mnemonic, list<Trait> traits = [], list<string> methods = []>
    : Softmax_Op<mnemonic, traits # [
        Pure, DeclareOpInterfaceMethods<Softmax_ReductionOpInterface, methods>]>;

def Softmax_ReduceOp : Softmax_ReductionOp<"reduce", [
    InferTypeOpAdaptor, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "An ordinary reduction along an axis";
  let description = [{
    | kind | on | result | of nothing |
    | --- | --- | --- | --- |
    | `add` | floats, integers | the sum, in an order that is left open | 0 |
    | `max`, `min` | floats, signed integers | NaN if any value is; the sign of a zero is left open | -inf, +inf, or the type's limit |
    | `and`, `or` | integers | bitwise | all ones, 0 |
    | `argmax` | floats | the lowest `index` of the max; NaN counts as the largest | -1 |

    A `max` of floats with the attribute `quick` leaves its result open if there is a NaN. On tensor
    cores, `padded` says that the terms past the range's end are the identity, and with `of_thread`
    each thread reduces only its own. With `sparse`, the value is an `arith.select` of the identity that
    is seldom true, and a strip in which it is false throughout may be skipped. A `max` with `teams` may
    give any value that so many instances reach, or -inf.

    ```mlir
    %m = softmax.reduce max %s over %j : f32
    ```
  }];
  let arguments = (ins Softmax_ReduceKind:$kind, Softmax_Scalar:$value, Index:$axis);
  let results = (outs Softmax_Scalar:$result);
  let assemblyFormat = "$kind $value `over` $axis attr-dict `:` type($value)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr StringLiteral kQuick = "quick", kSparse = "sparse", kTeams = "teams";
  }];
}

def Softmax_ArgMaxOp : Softmax_ReductionOp<"argmax", [AllTypesMatch<["value", "max"]>]> {
  let summary = "The max along an axis, and where it is";
  let description = [{
    `reduce argmax` as a pair, which parts of a row can combine. Ties go to the lower index, and NaN
    counts as the largest. Of nothing it gives -inf and the highest `index`.

    ```mlir
    %max, %where = softmax.argmax %s over %j : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$value, Index:$axis);
  let results = (outs Softmax_Float:$max, Index:$index);
  let assemblyFormat = "$value `over` $axis attr-dict `:` type($value)";
}

def Softmax_ContractOp : Softmax_ReductionOp<"contract", [
    AllTypesMatch<["lhs", "rhs", "result"]>], ["buildTerms"]> {
  let summary = "A sum of products along an axis";
  let description = [{
    The sum of lhs * rhs. Its order is left open, and so is whether a product is rounded before it
    is added. Where each factor varies along an axis that the other lacks, it is a matrix product.
    With `where`, the instances in which that is false add nothing, whatever their factors are.
    After `--softmax-pack`, the attribute `pairs` says that each factor holds two bf16, and each term
    is a `softmax.dot`. On tensor cores, `padded` says that the left factor is 0 past the range's end.
    With `skips_zeros`, a left factor of 0 adds nothing, and any other gives NaN with a right one that
    is not finite. With `chained`, the terms may be added one after another to the other operand of
    the `arith.addf` that follows.

    ```mlir
    %dot = softmax.contract %q, %k over %d : f32
    %o = softmax.contract %p, %v over %j where %seen : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$lhs, Softmax_Float:$rhs, Index:$axis, Optional<I1>:$where);
  let results = (outs Softmax_Float:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `over` $axis (`where` $where^)? attr-dict `:` type($result)
  }];
  let extraClassDeclaration = [{ static constexpr StringLiteral kPairs = "pairs"; }];
}

def Softmax_PickOp : Softmax_CollectiveOp<"pick", [AllTypesMatch<["value", "result"]>]> {
  let summary = "A value at one index of an axis";
  let description = [{
    What `value` is in the instance whose `axis` equals `index`. It costs no sweep. The index must
    not vary along the axis. Out of range it gives NaN, or 0 for an integer, and reads nothing out
    of bounds.

    ```mlir
    %logit = softmax.pick %s at %label over %j : f32
    ```
  }];
  let arguments = (ins Softmax_Scalar:$value, Index:$index, Index:$axis);
  let results = (outs Softmax_Scalar:$result);
  let assemblyFormat = "$value `at` $index `over` $axis attr-dict `:` type($value)";
  let extraClassDeclaration = [{ bool needsSweep() { return false; } }];
}

def Softmax_OnlineOp : Softmax_ReductionOp<"online", [
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>],
    ["buildTerms", "dependsOn"]> {
  let summary = "A max and sums of exponentials under it, in one sweep";
  let description = [{
    From scores s and weights w_k, all of one type, it gives m = max s and, for each weight,
    a_k = sum w_k * exp(s - m). The order of the sums is left open.

    Where m is -inf each sum is 0. In any other row a score of -inf adds 0 times its weight, which
    is NaN unless that is finite. A score of +inf adds infinity times its weight, or for weights of
    1 something positive. A NaN score makes every result NaN.

    The op is closed under splitting: the (m, a) of each part of a row, fed back as (score, weight),
    give the (m, a) of the whole. Without `block` the sums are rescaled at each element. With it,
    each block of that many elements finds its own (m, a), and the blocks are merged. The last
    block may be short. The attribute `bits` is that of `softmax.decay`, for the blocked form.
    With `hides`, a mask that makes a score -inf hides its weights too, whatever they are, and an
    added mask of -inf hides the score that it is added to. With `rounds`, a type of 16-bit floats, an
    exponential may be rounded to that type before it multiplies a weight that has more axes. The gradient
    gives the attribute to its `math.exp`, and a multiple of that may be rounded alike.

    ```mlir
    %m, %d = softmax.online %s weights(%one) over %j : f32
    %m, %d, %o = softmax.online %s weights(%one, %v) over %j block 128 : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$score, Variadic<Softmax_Float>:$weights, Index:$axis,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<1073741824>]>>:$block);
  let results = (outs Softmax_Float:$max, Variadic<Softmax_Float>:$sums);
  let assemblyFormat = [{
    $score `weights` `(` $weights `)` `over` $axis (`block` $block^)? attr-dict `:` type($score)
    `` custom<TypeOfEach>(ref(type($score)), ref($weights), type($weights), type($max), type($sums))
  }];
  let builders = [
    OpBuilder<(ins "Value":$score, "ValueRange":$weights, "Value":$axis,
                   CArg<"IntegerAttr", "{}">:$block), [{
      build($_builder, $_state, score.getType(), weights.getTypes(), score, weights, axis, block);
    }]>
  ];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr StringLiteral kBits = "bits", kHides = "hides", kRounds = "rounds";
    bool hasUnitWeights();
  }];
}

def Softmax_MomentsOp : Softmax_ReductionOp<"moments", [
    AttrSizedOperandSegments, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "A max, and moments of values under its exponentials, in one sweep";
  let description = [{
    With m = max s and e = exp(rate * (s - m)), it gives m and sum e, and then for each value v:

    | of | results |
    | --- | --- |
    | `weights` | sum e * v |
    | `below` | a centre c, and sum e * (v - c) |
    | `around` | a centre c, sum e * (v - c), and sum e * (v - c)^2 |

    A centre is finite and otherwise left open, so a program's results must not depend on it. Each
    block takes the max of its values for `below`, and their weighted mean for `around`. Nothing then
    cancels if the values lie far from 0. With a `rate`, the last result is that rate again.

    Where m is -inf, e is 0, and where it is +inf, sum e is positive. With `hides`, a value whose e is
    0 adds nothing, whatever it is. Every value has the score's type. The op is always blocked.

    ```mlir
    %m, %d, %c, %b = softmax.moments %s below(%s) over %j : f32
    %m, %d, %r = softmax.moments %s rate(%inverse_temperature) over %j : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$score, Optional<Softmax_Float>:$rate,
                       Variadic<Softmax_Float>:$weights, Variadic<Softmax_Float>:$below,
                       Variadic<Softmax_Float>:$around, Index:$axis, UnitAttr:$hides);
  let results = (outs Softmax_Float:$max, Softmax_Float:$sum, Variadic<Softmax_Float>:$others);
  let builders = [
    OpBuilder<(ins "Value":$score, "Value":$rate, "ArrayRef<Moment>":$moments, "Value":$axis,
                   "bool":$hides)>
  ];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// One for each value, in the order of the results.
    SmallVector<Moment> getMoments();
    /// The results for one of those: its centre, if it has one, and its sums.
    ResultRange getResultsOf(const Moment &moment);
  }];
}

def Softmax_DetachOp : Softmax_Op<"detach", [Pure, SameOperandsAndResultType]> {
  let summary = "A value that passes no gradient";
  let description = [{
    Gives its operand. `--softmax-gradient` takes the result for a constant.

    ```mlir
    %target = softmax.detach %p : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$value);
  let results = (outs Softmax_Float:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def Softmax_SplitExpOp : Softmax_Op<"split_exp", [
    Pure, AllTypesMatch<["score", "max", "exp", "base"]>,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "The exponential of a score, under a base that is left open";
  let description = [{
    Gives exp(score - base) and base, or exp(score) where base is -inf. The base is `max`, which
    must be the max of the scores along some axis, or the max of just this instance's block. So the
    exponentials that the blocked form computes for its sums can serve again. `bits` is that of
    `softmax.decay`.

    ```mlir
    %e, %base = softmax.split_exp %s under %m : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$score, Softmax_Float:$max,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$bits);
  let results = (outs Softmax_Float:$exp, Softmax_Float:$base);
  let assemblyFormat = "$score `under` $max (`bits` $bits^)? attr-dict `:` type($score)";
}

def Softmax_TopKOp : Softmax_CollectiveOp<"top_k", [AllTypesMatch<["value", "largest"]>]> {
  let summary = "The k largest values along an axis, and their indices";
  let description = [{
    The results vary along `rank` in place of `axis`: instance r gets the r-th largest value and its
    index. So k is the extent of `rank`, along which `value` must not vary. Ties go to the lower
    index, and NaN counts as the largest. A call fails if k is over 1,024 or over the extent of
    `axis`.

    ```mlir
    %best, %where = softmax.top_k %p over %j into %r : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$value, Index:$axis, Index:$rank);
  let results = (outs Softmax_Float:$largest, Index:$index);
  let assemblyFormat = "$value `over` $axis `into` $rank attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Softmax_ThresholdOp : Softmax_CollectiveOp<"threshold", [
    AllTypesMatch<["key", "weight", "amount", "value"]>,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "The last of the fewest largest keys whose weights reach an amount";
  let description = [{
    Take the instances from the largest `key` down, with ties to the lower index, and add their weights.
    The results are the key and the index at which that sum is first positive and at least `amount`.
    With `share`, the amount is that part of the sum of all weights. Nothing is sorted.

    A key of -inf is not counted. If the amount is not reached, the results are -inf and the highest
    `index`. That takes no time for an amount of +inf, or a share of 1 or more. The order of each sum
    is left open, and so are the results if an operand is NaN or a weight is negative or infinite.
    The amount must not vary along the axis. No gradient passes.

    ```mlir
    %kth, %where = softmax.threshold %x by %one reaching %k over %j : f32
    %least, %last = softmax.threshold %x by %e reaching share %p over %j : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$key, Softmax_Float:$weight, Softmax_Float:$amount, Index:$axis,
                       UnitAttr:$share);
  let results = (outs Softmax_Float:$value, Index:$index);
  let assemblyFormat = [{
    $key `by` $weight `reaching` (`share` $share^)? $amount `over` $axis attr-dict `:` type($key)
  }];
}

def Softmax_SearchOp : Softmax_CollectiveOp<"search", [
    AllTypesMatch<["weight", "amount", "total"]>,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "The first index at which a running sum exceeds an amount";
  let description = [{
    It also gives the sum of all weights. With `share`, the amount is that part of this total, so a
    uniform number in [0, 1) draws an index in proportion to its weight.

    The index always has a positive weight: it is the last such one if the amount is never exceeded,
    and -1 if the total is not positive. The order of each sum is left open. If an operand is NaN or a
    weight is negative or infinite, so is the index, but it is -1 or in range. The amount must not vary
    along the axis.

    ```mlir
    %drawn, %total = softmax.search %e exceeding share %uniform over %j : f32
    ```
  }];
  let arguments = (ins Softmax_Float:$weight, Softmax_Float:$amount, Index:$axis, UnitAttr:$share);
  let results = (outs Index:$index, Softmax_Float:$total);
  let assemblyFormat = [{
    $weight `exceeding` (`share` $share^)? $amount `over` $axis attr-dict `:` type($weight)
  }];
}

#endif // SOFTMAX_DIALECT_COLLECTIVEOPS_TD
