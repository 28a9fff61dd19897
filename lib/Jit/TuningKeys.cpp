#include "TuningKeys.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::softmax;

/// The row's axis and then any others that do not count rows.
static SmallVector<unsigned> listInnerAxes(const KernelProfile &profile,
                                           unsigned axes) {
  SmallVector<unsigned> inner;
  if (profile.rowAxis)
    inner.push_back(*profile.rowAxis);
  for (unsigned axis = 0; axis < axes; ++axis)
    if (axis != profile.rowAxis && !profile.batchAxes.contains(axis))
      inner.push_back(axis);
  return inner;
}

std::string softmax::describeKernel(KernelOp kernel,
                                    const KernelProfile &profile,
                                    bool prefersBlocks) {
  std::string text = prefersBlocks && profile.hasOnline ? "blocked\n" : "";
  llvm::raw_string_ostream stream(text);
  // Axes of rows, and values from outside, are all number 0.
  DenseMap<Value, unsigned> numbers;
  auto define = [&](Value value) {
    unsigned number = numbers.size() + 1;
    numbers[value] = number;
    stream << " -> " << value.getType();
  };
  SmallVector<unsigned> inner = listInnerAxes(profile, kernel.getNumAxes());
  for (unsigned axis : inner)
    define(kernel.getAxis(axis));
  for (auto [number, buffer] : llvm::enumerate(profile.buffers)) {
    stream << '\n'
           << buffer.element << ' '
           << (AxisSet::of(buffer.map) & profile.batchAxes).empty();
    for (unsigned axis : inner)
      stream << buffer.map.isFunctionOfDim(axis);
    if (!buffer.isOutput)
      define(kernel.getElement(number));
  }
  for (Operation &op : *kernel.getBody()) {
    stream << '\n' << op.getName();
    if (!op.hasTrait<OpTrait::ConstantLike>())
      stream << op.getAttrDictionary();
    for (Value operand : op.getOperands())
      stream << ' ' << numbers.lookup(operand);
    llvm::for_each(op.getResults(), define);
  }
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true, 16);
}

std::string softmax::describeMachine(const Machine &machine, StringRef device) {
  if (machine.isGpu())
    return llvm::formatv("{0}, {1}, {2} multiprocessors", device,
                         machine.processor, machine.cores);
  return llvm::formatv("{0}, {1} thread{2}", machine.processor, machine.cores,
                       machine.cores == 1 ? "" : "s");
}

std::string softmax::describeSizes(const KernelProfile &profile,
                                   const CallShape &call) {
  uint64_t rows = 1;
  for (unsigned axis : profile.batchAxes.list())
    rows = llvm::SaturatingMultiply<uint64_t>(rows, call.extents[axis]);
  auto roundUp = [](uint64_t size) {
    return std::to_string(llvm::bit_ceil(std::min(size, uint64_t(1) << 62)));
  };
  std::string text = "up to " + roundUp(rows);
  for (unsigned axis : listInnerAxes(profile, call.extents.size()))
    text += "x" + roundUp(call.extents[axis]);

  bool isContiguous = true;
  for (auto [buffer, layout] : llvm::zip(profile.buffers, call.layouts))
    if (buffer.map.isFunctionOfDim(*profile.rowAxis))
      isContiguous &= layout.unitDimension >= 0 &&
                      buffer.map.getResult(layout.unitDimension)
                          .isFunctionOfDim(*profile.rowAxis);
  return text + (isContiguous ? ", contiguous" : ", strided");
}
