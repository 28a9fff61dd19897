#ifndef SOFTMAX_DIALECT_INTERFACES_TD
#define SOFTMAX_DIALECT_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Softmax_CollectiveOpInterface : OpInterface<"CollectiveOpInterface"> {
  let cppNamespace = "::mlir::softmax";
  let description = [{
    An op that combines a program's instances along one axis. Its results do not vary along that
    axis. The axis is an SSA operand, so CSE never confuses collectives over different axes.
  }];
  let methods = [
    InterfaceMethod<"The axis that is combined.",
                    "::mlir::TypedValue<::mlir::IndexType>", "getAxis">,
    InterfaceMethod<"Whether the op visits every index of its axis.", "bool", "needsSweep",
                    (ins), "", "return true;">
  ];
  let verify = [{ return ::mlir::softmax::detail::verifyCollective($_op); }];
}

def Softmax_ReductionOpInterface
    : OpInterface<"ReductionOpInterface", [Softmax_CollectiveOpInterface]> {
  let cppNamespace = "::mlir::softmax";
  let description = [{
    A collective whose results are the combination of one tuple from each instance. That is all
    that the lowering knows of it: lanes, blocks, workers and slices each combine their own share.
  }];
  let methods = [
    InterfaceMethod<"The tuple of no instance, and how two tuples combine.",
                    "::mlir::softmax::Monoid", "getMonoid">,
    InterfaceMethod<"Builds an instance's tuple from its operands, which may be vectors.",
                    "::mlir::softmax::Values", "buildTerms",
                    (ins "::mlir::softmax::CodeBuilder &":$b, "::mlir::ValueRange":$operands), "",
                    "return Values(operands.take_front($_op->getNumResults()));">,
    InterfaceMethod<"Whether a result depends on an operand, given their numbers.", "bool",
                    "dependsOn", (ins "unsigned":$result, "unsigned":$operand), "", "return true;">
  ];
}

def Softmax_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::mlir::softmax";
  let description = [{ An op that names an element of a buffer in each instance. }];
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::MemRefType>", "getBuffer">,
    InterfaceMethod<"", "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getIndicesMutable">
  ];
  let verify = [{ return ::mlir::softmax::detail::verifyAccess($_op); }];
}

#endif // SOFTMAX_DIALECT_INTERFACES_TD
