// Ops on whole tensors.

#ifndef SOFTMAX_DIALECT_KERNELOPS_TD
#define SOFTMAX_DIALECT_KERNELOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "softmax/Dialect/Attributes.td"

class Softmax_OneLineOp<string mnemonic>
    : Softmax_Op<mnemonic, [Pure, AllTypesMatch<["input", "result"]>]> {
  let results = (outs RankedTensorOf<[F16, BF16, F32, F64]>:$result);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The axis, counted from the front.
    unsigned getDimension();
  }];
}

def Softmax_SoftmaxOp : Softmax_OneLineOp<"softmax"> {
  let summary = "Softmax of a tensor along an axis";
  let description = [{
    exp(x - m) / sum exp(x - m), where m is the max along `axis`. A negative axis counts from the
    back. A row of nothing but -inf gives NaN, or zeros with `zero_masked_rows`. The op has no
    lowering of its own: `--softmax-expand` writes it out as a kernel in the safe form.

    ```mlir
    %y = softmax.softmax %x axis(-1) : tensor<?x50257xf32>
    ```
  }];
  let arguments = (ins RankedTensorOf<[F16, BF16, F32, F64]>:$input, SI64Attr:$axis,
                       UnitAttr:$zero_masked_rows);
  let assemblyFormat = [{
    $input `axis` `(` $axis `)` (`zero_masked_rows` $zero_masked_rows^)? attr-dict `:` type($input)
  }];
}

def Softmax_LogSoftmaxOp : Softmax_OneLineOp<"log_softmax"> {
  let summary = "Logarithm of the softmax of a tensor along an axis";
  let description = [{
    (x - m) - log sum exp(x - m), where m is the max along `axis`. A negative axis counts from the
    back. `--softmax-expand` writes it out as a kernel in the safe form.

    ```mlir
    %y = softmax.log_softmax %x axis(1) : tensor<8x19x64xbf16>
    ```
  }];
  let arguments = (ins RankedTensorOf<[F16, BF16, F32, F64]>:$input, SI64Attr:$axis);
  let assemblyFormat = "$input `axis` `(` $axis `)` attr-dict `:` type($input)";
}

def Softmax_Buffer : AnyTypeOf<[RankedTensorOf<[Softmax_Scalar]>, MemRefOf<[Softmax_Scalar]>]>;

def Softmax_Schedules
    : TypedArrayAttrBase<AnyAttrOf<[Softmax_PlanAttr, Softmax_ScheduleAttr]>, "schedules">;

def Softmax_KernelOp : Softmax_Op<"kernel", [
    AttrSizedOperandSegments, DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "A scalar program with an instance for each point of its axes";
  let description = [{
    The body sees each axis as an index below its extent, and one element of each input. It yields
    one element of each output. It is one block of pure ops on scalars, and may use scalars from
    outside.

    An index is an axis, or `0` for a dimension of size 1. An input's index may also be
    `%axis floordiv %n`, where `%n` is positive. A dimension has exactly the size that its index
    covers; sizes that are not static are compared when the kernel runs.

    An output names each axis at most once, and its value varies along no other axis. Outputs are
    written whole and never read. On tensors each has a result; on memrefs there are none.

    A kernel has at most 16 axes, 32 operands of rank at most 8, and 2,048 ops.

    ```mlir
    %y = softmax.kernel (%i < %rows, %j < %cols)
           ins(%x = %X[%i, %j] : tensor<?x?xf32>) outs(%Y[%i, %j] : tensor<?x?xf32>) {
      %m = softmax.reduce max %x over %j : f32
      %t = arith.subf %x, %m : f32
      %e = math.exp %t : f32
      %d = softmax.reduce add %e over %j : f32
      %p = arith.divf %e, %d : f32
      softmax.yield %p : f32
    }
    ```

    `schedule [#softmax.plan<...>, ...]` may stand before the body.
  }];
  let arguments = (ins Variadic<Index>:$extents, Variadic<Index>:$divisors,
                       Variadic<Softmax_Buffer>:$inputs, Variadic<Softmax_Buffer>:$outputs,
                       AffineMapArrayAttr:$indexing_maps,
                       OptionalAttr<Softmax_Schedules>:$schedule);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let builders = [
    // Creates the block and its arguments, but no terminator. There is a map for each input and
    // then each output, whose dimensions are the axes and whose symbols are the divisors.
    OpBuilder<(ins "ValueRange":$extents, "ValueRange":$inputs, "ValueRange":$outputs,
                   "ArrayRef<AffineMap>":$maps, CArg<"ValueRange", "{}">:$divisors)>
  ];
  let skipDefaultBuilders = 1;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizer = 1;
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }

    Block *getBody() { return &getRegion().front(); }
    OperandRange getYielded() { return getBody()->getTerminator()->getOperands(); }

    unsigned getNumAxes() { return getExtents().size(); }
    BlockArgument getAxis(unsigned axis) { return getBody()->getArgument(axis); }
    /// The body's view of an input.
    BlockArgument getElement(unsigned input) {
      return getBody()->getArgument(getNumAxes() + input);
    }

    /// Inputs and then outputs are the kernel's buffers.
    unsigned getNumBuffers() { return getInputs().size() + getOutputs().size(); }
    Value getBuffer(unsigned buffer) {
      return getOperand(getNumOperands() - getNumBuffers() + buffer);
    }
    AffineMap getMap(unsigned buffer) {
      return cast<AffineMapAttr>(getIndexingMaps()[buffer]).getValue();
    }
    AffineMap getOutputMap(unsigned output) { return getMap(getInputs().size() + output); }
  }];
}

def Softmax_YieldOp : Softmax_Op<"yield", [
    Pure, Terminator, ParentOneOf<["KernelOp", "AllReduceOp", "LaunchOp", "SweepOp", "StripOp"]>]> {
  let summary = "Ends a region of this dialect with its values";
  let description = [{
    ```mlir
    softmax.yield %p, %m : f32, f32
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let builders = [OpBuilder<(ins), [{ /* No values. */ }]>];
}

def Softmax_RequireOp : Softmax_Op<"require", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call unless a condition on sizes holds";
  let description = [{
    If `condition` is false, no later kernel runs and the caller gets `message`, with `{0}` and
    `{1}` replaced by the two sizes. Unlike `cf.assert`, it never ends the process.

    ```mlir
    softmax.require %same, "the mask has {0} columns, but the scores have {1}"(%a, %b)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Index:$first, Index:$second);
  let assemblyFormat = "$condition `,` $message `(` $first `,` $second `)` attr-dict";
  let hasCanonicalizeMethod = 1;
}

#endif // SOFTMAX_DIALECT_KERNELOPS_TD
