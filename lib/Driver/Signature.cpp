#include "softmax/Driver/Signature.h"

#include <array>

using namespace mlir::softmax;

namespace {
struct ElementInfo {
  llvm::StringLiteral name;
  unsigned bytes;
};
} // namespace

/// In the order of `ElementType`.
static constexpr std::array<ElementInfo, 10> kElements = {{{"f16", 2},
                                                           {"bf16", 2},
                                                           {"f32", 4},
                                                           {"f64", 8},
                                                           {"i1", 1},
                                                           {"i8", 1},
                                                           {"i16", 2},
                                                           {"i32", 4},
                                                           {"i64", 8},
                                                           {"index", 8}}};

unsigned mlir::softmax::getByteSize(ElementType type) {
  return kElements[static_cast<size_t>(type)].bytes;
}

bool mlir::softmax::isFloat(ElementType type) {
  return type <= ElementType::F64;
}

llvm::StringRef mlir::softmax::getName(ElementType type) {
  return kElements[static_cast<size_t>(type)].name;
}

std::optional<ElementType>
mlir::softmax::parseElementType(llvm::StringRef name) {
  for (size_t index = 0; index < kElements.size(); ++index)
    if (kElements[index].name == name)
      return static_cast<ElementType>(index);
  return std::nullopt;
}

bool mlir::softmax::fitsElementLimit(llvm::ArrayRef<int64_t> sizes) {
  int64_t room = SOFTMAX_RT_MAX_ELEMENTS;
  for (int64_t size : sizes)
    room /= std::max<int64_t>(size, 1);
  return room > 0;
}

std::string ValueType::str() const {
  std::string text;
  for (int64_t size : shape)
    text += (size == kDynamic ? "?" : std::to_string(size)) + "x";
  return text + getName(element).str();
}
