#ifndef SOFTMAX_DIALECT_INTERFACES_TD
#define SOFTMAX_DIALECT_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Softmax_CollectiveOpInterface : OpInterface<"CollectiveOpInterface"> {
  let cppNamespace = "::mlir::softmax";
  let description = [{
    An op that combines a kernel's instances along one axis. Its results do not vary along that
    axis. The axis is an SSA operand, so CSE never confuses collectives over different axes.
  }];
  let methods = [
    InterfaceMethod<"The axis that is combined: a block argument of the kernel.",
                    "::mlir::TypedValue<::mlir::IndexType>", "getAxis">,
    InterfaceMethod<"Whether the op visits every index of its axis.", "bool", "needsSweep",
                    (ins), "", "return true;">
  ];
  let verify = [{ return ::mlir::softmax::detail::verifyCollective($_op); }];
}

#endif // SOFTMAX_DIALECT_INTERFACES_TD
