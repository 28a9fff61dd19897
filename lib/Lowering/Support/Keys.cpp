#include "Support/Keys.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

Value softmax::makeKey(CodeBuilder &b, Value value) {
  unsigned width = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Value bits = b.bitcast(value, b.getIntegerType(width));
  Value highest = b.integer(llvm::maxIntN(width), bits.getType());
  Value magnitude = b.both(bits, highest), zero = b.integer(0, bits.getType());
  Value key = b.select(b.less(bits, zero), b.sub(zero, magnitude), magnitude);
  return b.select(b.isNaN(value), highest, key);
}

Value softmax::readKey(CodeBuilder &b, Value key, Type type) {
  Value zero = b.integer(0, key.getType());
  Value magnitude = b.bitcast(b.max(key, b.sub(zero, key)), type);
  return b.select(b.less(key, zero), arith::NegFOp::create(b, magnitude),
                  magnitude);
}
