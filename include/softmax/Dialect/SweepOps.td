// Ops of the stages between a kernel and its loops. The program is still scalar and flat, and its
// axes narrow step by step: a range, a block of it, a strip of that.

#ifndef SOFTMAX_DIALECT_SWEEPOPS_TD
#define SOFTMAX_DIALECT_SWEEPOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "softmax/Dialect/Attributes.td"
include "softmax/Dialect/Interfaces.td"
include "softmax/Dialect/LoopOps.td"

def Softmax_RangeOp : Softmax_Op<"range", [
    AttrSizedOperandSegments, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "An axis: all indices from `begin` up to `end` at once";
  let description = [{
    Whatever uses the result has an instance for each index, as in a kernel, and each op finishes
    all of its instances before the next op starts. Two ranges are two axes, even if they are equal.

    With `worker`, the axis has only that worker's share of the indices, as the tiling deals them
    out. With `head`, whole tiles start that far from `begin`.

    Each flag asks one pass for a speed-up, and changes no result beyond rounding:

    | flag | pass | effect |
    | --- | --- | --- |
    | `keep` | `sweeps` | exponentials stay in scratch from one sweep to the next |
    | `quick_max` | `decompose` | a block's max is quick, as under a plan's `quick_max` |
    | `skip` | `decompose` | a block that a mask hides is not computed |
    | `trailing` | `overlap` | a row is written during the next row's sweep |
    | `pairs` | `pack` | a product of bf16 takes two terms at a time |
    | `panels` | `pack` | short rows that lie side by side are transposed on the stack |

    ```mlir
    %j = softmax.range %c0 to %n <block = 2048, lanes = 32, copies = 2, simd = 8> {keep}
    ```
  }];
  let arguments = (ins Index:$begin, Index:$end, Optional<Index>:$head, Optional<Index>:$worker,
                       Softmax_TilingAttr:$tiling, UnitAttr:$keep, UnitAttr:$quick_max,
                       UnitAttr:$skip, UnitAttr:$trailing, UnitAttr:$panels, UnitAttr:$pairs);
  let results = (outs Res<Index, "", [MemAlloc]>:$axis);
  let assemblyFormat = [{
    $begin `to` $end (`head` $head^)? (`worker` $worker^)? $tiling attr-dict
  }];
  let builders = [
    OpBuilder<(ins "Value":$begin, "Value":$end, "const Tiling &":$tiling), [{
      build($_builder, $_state, begin, end, Value(), Value(),
            TilingAttr::get($_builder.getContext(), tiling));
    }]>
  ];
  let hasVerifier = 1;
}

class Softmax_NarrowingOp<string mnemonic> : Softmax_Op<mnemonic, [
    RecursiveMemoryEffects, SingleBlockImplicitTerminator<"YieldOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let results = (outs Variadic<Softmax_Scalar>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The narrower axis, which the body sees.
    BlockArgument getAxis() { return getBody()->getArgument(0); }
    OperandRange getYielded() { return getBody()->getTerminator()->getOperands(); }
  }];
}

def Softmax_SweepOp : Softmax_NarrowingOp<"sweep"> {
  let summary = "Runs its body for each block of a range";
  let description = [{
    The body's axis has the indices of one block. It yields the results of reductions along that
    axis, and the sweep gives their combination over all blocks. Or, with `carry`, it yields the
    values that the next block starts from, and the sweep gives the last. If the range is `once`,
    there is one block, and the body may yield anything that does not vary along its axis.
    A sweep with `backwards` takes the last block first.

    ```mlir
    %sum = softmax.sweep %block in %j carry(%before = %zero) -> (f32) {
      %x = softmax.load %X[%i, %block] : memref<?x?xf32>
      %part = softmax.reduce add %x over %block : f32
      %after = arith.addf %before, %part : f32
      softmax.yield %after : f32
    }
    ```
  }];
  let arguments = (ins Index:$outer, Variadic<Softmax_Scalar>:$carried, UnitAttr:$backwards);
  let builders = [
    // Creates the block, with its arguments and no terminator.
    OpBuilder<(ins "TypeRange":$results, "Value":$outer, CArg<"ValueRange", "{}">:$carried)>
  ];
}

def Softmax_StripOp : Softmax_NarrowingOp<"strip"> {
  let summary = "Runs its body for each register-sized strip of an axis";
  let description = [{
    The body's axis has `copies` tiles of `lanes` indices each. It yields the results of reductions
    along that axis, and the op gives their combination over all strips. The indices that fill no
    whole strip get narrower copies of the body. With `masked` they get the same code, in which the
    others do not exist.

    ```mlir
    %max = softmax.strip %tile in %block {lanes = 32, copies = 2} -> (f32) {
      %x = softmax.load %X[%i, %tile] : memref<?x?xf32>
      %part = softmax.reduce max %x over %tile : f32
      softmax.yield %part : f32
    }
    ```
  }];
  let arguments = (ins Index:$outer, Softmax_PositiveOr<"1">:$lanes, Softmax_PositiveOr<"1">:$copies,
                       UnitAttr:$masked);
  let builders = [
    // Creates the block, with its argument and no terminator.
    OpBuilder<(ins "TypeRange":$results, "Value":$outer, "int64_t":$lanes, "int64_t":$copies,
                   CArg<"bool", "false">:$masked)>
  ];
}

def Softmax_WindowOp : Softmax_Op<"window", [
    Pure, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "Where an axis lies in its range";
  let description = [{
    The number of the block that `axis` lies in, and bounds that include all of its indices, those
    of other workers too. None of them varies along the axis.

    ```mlir
    %number, %first, %last = softmax.window %block
    ```
  }];
  let arguments = (ins Index:$axis);
  let results = (outs Index:$number, Index:$first, Index:$last);
  let assemblyFormat = "$axis attr-dict";
  let hasVerifier = 1;
}

def Softmax_SlotOp : Softmax_Op<"slot", [
    Pure, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "An index's place in a buffer that keeps a value for a whole range";
  let description = [{
    Each index of each worker has its own slot. Tiles are aligned there, whatever the range's head,
    and the tiles of neighbouring workers are neighbours.

    ```mlir
    %slot = softmax.slot %block
    ```
  }];
  let arguments = (ins Index:$axis);
  let results = (outs Index:$slot);
  let assemblyFormat = "$axis attr-dict";
  let hasVerifier = 1;
}

class Softmax_AccessOp<string mnemonic, list<Trait> traits = []>
    : Softmax_Op<mnemonic, traits # [Softmax_AccessOpInterface]> {
  dag hints = (ins OptionalAttr<ConfinedAttr<I64Attr, [IntPowerOf2]>>:$alignment, UnitAttr:$padded,
                   OptionalAttr<DenseI64ArrayAttr>:$ahead);
}

class Softmax_HasElementType<string value> : TypesMatchWith<
    "'" # value # "' has the buffer's element type", "buffer", value,
    "::llvm::cast<MemRefType>($_self).getElementType()">;

def Softmax_LoadOp : Softmax_AccessOp<"load", [
    AttrSizedOperandSegments, Softmax_HasElementType<"result">]> {
  let summary = "Reads an element in each instance";
  let description = [{
    The element lies at the sum of each index times its stride, so an index may run on into the next
    dimension. An instance that does not exist, such as a lane past the end of a range, reads
    nothing. Nor does one whose `condition` is false, which gets 0.

    | attribute | meaning |
    | --- | --- |
    | `alignment` | a whole tile of neighbouring elements starts at a multiple of this many bytes |
    | `padded` | even the instances that do not exist have a place in the buffer |
    | `ahead` | what is added to the indices for a prefetch, which `--softmax-overlap` places; in a tiled product it goes with the load |
    | `shifted` | a warp reads aligned vectors, and passes their elements from worker to worker |
    | `staged` | the buffer holds factors for tensor cores, as under `softmax.await`; only the right factor of a `softmax.contract` may extend the result |

    ```mlir
    %x = softmax.load %X[%i, %j] {alignment = 16} : memref<?x?xf32>
    ```
  }];
  let arguments = !con((ins Arg<MemRefOf<[Softmax_Scalar]>, "", [MemRead]>:$buffer,
                            Variadic<Index>:$indices, Optional<I1>:$condition, UnitAttr:$shifted),
                       hints);
  let results = (outs Softmax_Scalar:$result);
  let assemblyFormat = "$buffer `[` $indices `]` (`if` $condition^)? attr-dict `:` type($buffer)";
  let builders = [
    OpBuilder<(ins "Value":$buffer, "ValueRange":$indices), [{
      build($_builder, $_state, buffer, indices, Value(), false, nullptr, false, nullptr);
    }]>
  ];
}

def Softmax_StoreOp : Softmax_AccessOp<"store", [Softmax_HasElementType<"value">]> {
  let summary = "Writes an element in each instance";
  let description = [{
    It addresses memory as `softmax.load` does, and has its `alignment`, `padded` and `ahead`. With
    `nontemporal`, aligned tiles go past the cache. With `adds`, each instance adds its float to the
    element, and several instances of one worker may name the same element.

    ```mlir
    softmax.store %p, %Y[%i, %j] : memref<?x?xf32>
    ```
  }];
  let arguments = !con((ins Softmax_Scalar:$value,
                            Arg<MemRefOf<[Softmax_Scalar]>, "", [MemWrite]>:$buffer,
                            Variadic<Index>:$indices, UnitAttr:$nontemporal, UnitAttr:$adds),
                       hints);
  let assemblyFormat = "$value `,` $buffer `[` $indices `]` attr-dict `:` type($buffer)";
  let builders = [
    OpBuilder<(ins "Value":$value, "Value":$buffer, "ValueRange":$indices), [{
      build($_builder, $_state, value, buffer, indices, false, false, nullptr, false, nullptr);
    }]>
  ];
}

def Softmax_AwaitOp : Softmax_Op<"await", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for copies into shared memory, and then for the group";
  let description = [{
    A `staged` store is complete only some time later. This op closes a batch of those that came since
    the last one, and waits for all batches but the `pending` latest. Then the threads of the group
    meet, and see each other's stores.

    A `staged` access has a buffer of 16-bit floats, and three indices: the number of a stage, and two
    axes, each counted from its first index. Instances that do not exist store 0. The elements of a stage
    lie in panels of 16 columns, and the halves of a row change places in every other four rows. So
    neither a copy nor a load of matrices meets a bank twice.

    ```mlir
    softmax.store %k, %K[%free, %next, %d] {staged} : memref<2x65x64xf16>
    softmax.await pending 0
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<7>]>:$pending);
  let assemblyFormat = "`pending` $pending attr-dict";
  let extraClassDeclaration = [{ static constexpr StringLiteral kStaged = "staged"; }];
}

def Softmax_PrefetchOp : Softmax_AccessOp<"prefetch", [MemoryEffects<[MemWrite]>]> {
  let summary = "Asks the cache for elements that will soon be needed";
  let description = [{
    The indices may lie outside the buffer. Only a tile of neighbouring elements is asked for.

    ```mlir
    softmax.prefetch %Y[%i, %later] {write} : memref<?x?xf32>
    ```
  }];
  let arguments = (ins MemRefOf<[Softmax_Scalar]>:$buffer, Variadic<Index>:$indices, UnitAttr:$write);
  let assemblyFormat = "$buffer `[` $indices `]` attr-dict `:` type($buffer)";
}

class Softmax_VoteOp<string mnemonic> : Softmax_Op<mnemonic, [
    Pure, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let arguments = (ins I1:$condition);
  let results = (outs I1:$result);
  let assemblyFormat = "$condition attr-dict";
  let extraClassDefinition = "void $cppClass::getAsmResultNames(OpAsmSetValueNameFn setName) {"
                             "setName(getResult(), \"" # mnemonic # "\"); }";
}

def Softmax_AnyOp : Softmax_VoteOp<"any"> {
  let summary = "Whether a condition holds in any instance";
  let description = [{
    A branch's condition must not vary along an axis, and this result does not. It may guard only
    code that is right either way in the instances where `condition` is false, because it is asked
    again for each strip. On tensor cores each warp has its own answer, unless the op says `of_group`.
    With `padded`, instances that do not exist may count.

    ```mlir
    %again = softmax.any %is_nan
    ```
  }];
}

def Softmax_MaybeOp : Softmax_VoteOp<"maybe"> {
  let summary = "False only if a condition is false in every instance";
  let description = [{
    Like `softmax.any`, but it need compute no instance: `--softmax-strip` answers it from the bounds
    of the axes. Where those do not tell, it searches the instances if the branch holds a product, and
    otherwise answers true.

    ```mlir
    %visible = softmax.maybe %seen
    ```
  }];
}

def Softmax_Tally : Type<
    CPred<"$_self == ::mlir::MemRefType::get({2}, ::mlir::IndexType::get($_self.getContext()))">,
    "memref<2xindex>", "::mlir::MemRefType">,
    BuildableType<"::mlir::MemRefType::get({2}, $_builder.getIndexType())">;

def Softmax_OfferOp : Softmax_Op<"offer", [AttrSizedOperandSegments]> {
  let summary = "Offers each instance's value to a sorted list of the best";
  let description = [{
    The first `count` entries of `values` and `indices` are a list in the order of `softmax.top_k`.
    Each pair of `value` and `axis` that comes before the last entry takes its place in that order.
    A value below `floor` may be left out. With `exact`, fewer than `count` values lie between the
    floor and NaN.

    With a `tally`, the list has twice as many entries, in the order of their indices. It gets the
    first `count` values that equal the floor, and the first `count` that come before it. The tally
    counts each kind.

    ```mlir
    softmax.offer %s over %block to %values, %indices count %k : memref<8xf32>, memref<8xindex>
    ```
  }];
  let arguments = (ins AnyTypeOf<[F32, F64]>:$value, Index:$axis,
                       Arg<MemRefRankOf<[F32, F64], [1]>, "", [MemRead, MemWrite]>:$values,
                       Arg<MemRefRankOf<[Index], [1]>, "", [MemRead, MemWrite]>:$indices,
                       Index:$count, Optional<AnyTypeOf<[F32, F64]>>:$floor,
                       Arg<Optional<Softmax_Tally>, "", [MemRead, MemWrite]>:$tally, UnitAttr:$exact);
  let assemblyFormat = [{
    $value `over` $axis `to` $values `,` $indices `count` $count (`floor` $floor^)?
    (`tally` $tally^)? attr-dict `:` type($values) `,` type($indices)
    `` custom<ElementTypes>(ref(type($values)), ref($floor), type($value), type($floor))
  }];
  let hasVerifier = 1;
}

#endif // SOFTMAX_DIALECT_SWEEPOPS_TD
