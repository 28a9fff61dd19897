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

LogicalResult ScheduleAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, int64_t across, int64_t width,
    int64_t unroll, int64_t workers, int64_t rows, int64_t cluster,
    int64_t splits, int64_t block, bool blocked, Residency residency,
    int64_t capacity, int64_t maxRows, Alignment alignment, int64_t unaligned,
    bool nontemporal, bool overlap) {
  struct Field {
    StringRef name;
    int64_t value, lowest, highest;
    bool powerOfTwo;
  };
  constexpr int64_t any = int64_t(1) << 40;
  for (Field field : {Field{"across", across, -1, kMaxAxes - 1, false},
                      Field{"width", width, 1, 64, true},
                      Field{"unroll", unroll, 1, 16, true},
                      Field{"workers", workers, 1, 1024, true},
                      Field{"rows", rows, 1, 1024, true},
                      Field{"cluster", cluster, 1, 16, true},
                      Field{"splits", splits, 1, 1024, false},
                      Field{"block", block, 1, 1 << 30, false},
                      Field{"capacity", capacity, 0, any, false},
                      Field{"max_rows", maxRows, 0, any, false},
                      Field{"unaligned", unaligned, 0, UINT32_MAX, false}})
    if (field.value < field.lowest || field.value > field.highest ||
        (field.powerOfTwo && !llvm::isPowerOf2_64(field.value)))
      return emitError() << "'" << field.name << "' must be "
                         << (field.powerOfTwo ? "a power of two " : "")
                         << "from " << field.lowest << " to " << field.highest
                         << ", but is " << field.value;
  if (workers * rows > 1024)
    return emitError() << "a group has at most 1024 workers, but 'workers' "
                          "times 'rows' is "
                       << workers * rows;
  if (cluster > 1 && (rows > 1 || workers < 32))
    return emitError() << "a cluster needs 'rows' = 1 and at least 32 workers";
  if (across >= 0 && (splits > 1 || alignment == Alignment::Peeled))
    return emitError() << "tiles across rows can be neither split nor peeled";
  if (splits > 1 && residency != Residency::Streaming)
    return emitError() << "a split row must be streaming, since each sweep is "
                          "a launch of its own";
  if (residency == Residency::Registers && block > 256)
    return emitError() << "a worker holds at most 256 values in registers, "
                          "but 'block' is "
                       << block;
  return success();
}
