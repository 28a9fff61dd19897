// Ops that appear once kernels are loops, and that each target lowers in its own way.

#ifndef SOFTMAX_DIALECT_LOOPOPS_TD
#define SOFTMAX_DIALECT_LOOPOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "softmax/Dialect/Dialect.td"

def Softmax_Singles : AnyTypeOf<[F32, FixedVectorOfRankAndType<[1], [F32]>]>;
def Softmax_WideFloats : AnyTypeOf<[F32, F64, FixedVectorOfRankAndType<[1], [F32, F64]>]>;

class Softmax_PositiveOr<string default>
    : DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, default>;

def Softmax_LaunchOp : Softmax_Op<"launch", [
    AutomaticAllocationScope, RecursiveMemoryEffects,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "Runs units of work in parallel";
  let description = [{
    The units below `units` are divided into ranges, none empty. For each range, `cluster` groups of `threads`
    workers run the body, which is given the range's first unit and its end, the worker's number
    within the cluster, and `scratch` bytes that belong to the group. `cost` is the number of
    elements in a unit, from which a target judges how many threads are worth waking.

    On a CPU a group is one thread of the pool. On a GPU it is a block, scratch is shared memory,
    and each range holds one unit. The attributes `pace` and `occupancy` are as in a plan.

    ```mlir
    softmax.launch %rows cost(%cols) scratch(%bytes) {
    ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
      softmax.yield
    } {threads = 128}
    ```
  }];
  let arguments = (ins Index:$units, Index:$cost, Index:$scratch,
                       Softmax_PositiveOr<"1">:$threads, Softmax_PositiveOr<"1">:$cluster);
  let regions = (region MinSizedRegion<1>:$region);
  let assemblyFormat = "$units `cost` `(` $cost `)` `scratch` `(` $scratch `)` $region attr-dict";
  let builders = [
    // Creates the block, with its arguments and terminator.
    OpBuilder<(ins "Value":$units, "Value":$cost, "Value":$scratch,
                   CArg<"int64_t", "1">:$threads, CArg<"int64_t", "1">:$cluster)>
  ];
  let skipDefaultBuilders = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// Discardable, since a new property would change the op's bytecode.
    static constexpr StringLiteral kPace = "pace", kOccupancy = "occupancy";
    Block *getBody() { return &getRegion().front(); }
    BlockArgument getFirstUnit() { return getBody()->getArgument(0); }
    BlockArgument getEndUnit() { return getBody()->getArgument(1); }
    BlockArgument getWorker() { return getBody()->getArgument(2); }
    BlockArgument getScratchBuffer() { return getBody()->getArgument(3); }
  }];
}

def Softmax_MergeOp : Softmax_Op<"merge", [Pure, SameVariadicOperandSize]> {
  let summary = "Combines two states of `softmax.online`";
  let description = [{
    A state (m, a...) stands for the sums a * exp(m). The result is the state of both:
    m = max(m1, m2), and a = a1 * exp(m1 - m) + a2 * exp(m2 - m), where equal bases have a factor
    of 1 even if they are infinite. So two empty states (-inf, 0) merge to an empty one. Vectors
    merge lane by lane, and a scalar base may serve vector sums; the op then lists each type.

    With `lazy`, m stays m1 unless m2 exceeds it by more than 1. A running sum is then rescaled
    only when that shrinks its earlier errors, so it does not drift on a slowly rising row.

    ```mlir
    %m, %d = softmax.merge (%m1, %d1), (%m2, %d2) : vector<8xf32>
    ```
  }];
  let arguments = (ins Variadic<Softmax_WideFloats>:$lhs, Variadic<Softmax_WideFloats>:$rhs,
                       UnitAttr:$lazy);
  let results = (outs Variadic<Softmax_WideFloats>:$merged);
  let assemblyFormat = [{
    (`lazy` $lazy^)? ` ` `(` $lhs `)` `,` `(` $rhs `)` attr-dict `:`
    custom<StateType>(ref($lhs), type($lhs), type($rhs), type($merged))
  }];
  let builders = [
    OpBuilder<(ins "ValueRange":$lhs, "ValueRange":$rhs, CArg<"bool", "false">:$lazy), [{
      build($_builder, $_state, lhs.getTypes(), lhs, rhs, lazy);
    }]>
  ];
  let hasVerifier = 1;
}

def Softmax_DecayOp : Softmax_Op<"decay", [Pure, SameOperandsAndResultType]> {
  let summary = "exp of a value that is not positive";
  let description = [{
    exp(t) for t <= 0, which needs no test for overflow. It is exactly 1 at 0, exactly 0 at -inf
    and NaN at NaN, and may be 0 where the true value is subnormal. For a positive t the value is
    left open. With `bits`, a relative error of 2^-bits is good enough.

    ```mlir
    %e = softmax.decay %t : vector<8xf32>
    ```
  }];
  let arguments = (ins Softmax_WideFloats:$exponent,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$bits);
  let results = (outs Softmax_WideFloats:$result);
  let assemblyFormat = "$exponent (`bits` $bits^)? attr-dict `:` type($result)";
}

def Softmax_DotOp : Softmax_Op<"dot", [Pure, SameOperandsAndResultType]> {
  let summary = "Adds two products of bf16 to a sum";
  let description = [{
    The bits of each f32 of `lhs` and `rhs` are two bf16. The result is `sum`, plus the product of
    the high halves, plus that of the low ones. A subnormal value may count as 0.

    ```mlir
    %next = softmax.dot %a, %b, %sum : vector<16xf32>
    ```
  }];
  let arguments = (ins Softmax_Singles:$lhs, Softmax_Singles:$rhs, Softmax_Singles:$sum);
  let results = (outs Softmax_Singles:$result);
  let assemblyFormat = "$lhs `,` $rhs `,` $sum attr-dict `:` type($result)";
}

def Softmax_AllReduceOp : Softmax_Op<"all_reduce", [
    AllTypesMatch<["values", "combined"]>, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Combines a tuple over the workers of a row";
  let description = [{
    `workers` workers of a launch, whose numbers are `stride` apart, each give a tuple and all get
    the same combination of them. The region combines two tuples, and must be commutative and
    associative. Both counts are powers of two. Every worker of the launch must reach the op, which
    has a side effect so that nothing moves it under a condition. Before `--softmax-vectorize`, the
    attribute `in_lanes` says that the workers are the equal parts of one vector.

    ```mlir
    %m, %d = softmax.all_reduce %m0, %d0 workers 128 stride 1 : f32, f32 {
    ^bb0(%m1: f32, %d1: f32, %m2: f32, %d2: f32):
      %r:2 = softmax.merge (%m1, %d1), (%m2, %d2) : f32
      softmax.yield %r#0, %r#1 : f32, f32
    }
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Softmax_Scalar, FixedVectorOfRankAndType<[1], [Softmax_Scalar]>]>>:$values,
                       ConfinedAttr<I64Attr, [IntPowerOf2]>:$workers,
                       ConfinedAttr<I64Attr, [IntPowerOf2]>:$stride);
  let results = (outs Variadic<AnyType>:$combined);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $values `workers` $workers `stride` $stride attr-dict `:` type($values) $region
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{ static constexpr StringLiteral kInLanes = "in_lanes"; }];
}

#endif // SOFTMAX_DIALECT_LOOPOPS_TD
