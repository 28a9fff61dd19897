// The dialect's registration and its attributes.

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::softmax;

#include "softmax/Dialect/Dialect.cpp.inc"
#include "softmax/Dialect/Enums.cpp.inc"
#include "softmax/Dialect/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "softmax/Dialect/Attributes.cpp.inc"

namespace {
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void SoftmaxDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "softmax/Dialect/Ops.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "softmax/Dialect/Attributes.cpp.inc"
      >();
  addInterfaces<Inliner>();
}
