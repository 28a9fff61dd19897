// Weights arrive as globals and resources. Every later stage sees constants.

#include "Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::softmax;

static LogicalResult inlineGlobal(Operation *load,
                                  ml_program::GlobalOp global) {
  auto value = dyn_cast_or_null<ElementsAttr>(global.getValueAttr());
  if (!value || value.getType() != load->getResult(0).getType())
    return load->emitOpError()
           << "reads '" << global.getName()
           << "', which has no value here; pass it as an argument instead";
  IRRewriter rewriter(load);
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(load, cast<TypedAttr>(value));
  return success();
}

static LogicalResult inlineResource(arith::ConstantOp constant) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant.getValue());
  if (!resource)
    return success();
  ShapedType type = resource.getType();
  ArrayRef<char> bytes = resource.getData();
  int64_t expected =
      type.getElementType().isIntOrFloat()
          ? type.getNumElements() * ((type.getElementTypeBitWidth() + 7) / 8)
          : -1;
  if (static_cast<int64_t>(bytes.size()) != expected)
    return constant.emitOpError()
           << "needs the resource '" << resource.getRawHandle().getKey()
           << "' to hold a " << type << ", but it has " << bytes.size()
           << " bytes; export the program with its weights";
  // A resource has a byte for each i1, and an attribute a bit.
  constant.setValueAttr(
      type.getElementType().isInteger(1)
          ? DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)))
          : DenseElementsAttr::getFromRawBuffer(type, bytes));
  return success();
}

LogicalResult softmax::inlineConstants(ModuleOp module) {
  SymbolTableCollection symbols;
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (auto load = dyn_cast<ml_program::GlobalLoadConstOp>(op))
      return inlineGlobal(load, load.getGlobalOp(symbols));
    if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op))
      return inlineGlobal(load, load.getGlobalOp(symbols));
    if (isa<ml_program::MLProgramDialect>(op->getDialect()) &&
        !isa<ml_program::GlobalOp>(op))
      return op->emitOpError("is not supported: a program keeps no state "
                             "between calls");
    return success();
  });
  if (result.wasInterrupted())
    return failure();
  module.walk([](ml_program::GlobalOp global) { global.erase(); });
  return failure(module
                     .walk([](arith::ConstantOp constant) {
                       return WalkResult(inlineResource(constant));
                     })
                     .wasInterrupted());
}
