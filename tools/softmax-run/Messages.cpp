#include "Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

std::string runner::quote(StringRef text) {
  constexpr size_t kMaxLength = 60;
  std::string quoted = "'";
  raw_string_ostream stream(quoted);
  printEscapedString(text.take_front(kMaxLength), stream);
  return quoted + (text.size() > kMaxLength ? "...'" : "'");
}

std::string runner::countOf(int64_t count, StringRef noun) {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string runner::formatNumber(double value, int digits) {
  if (std::isnan(value))
    return "nan";
  std::string text;
  raw_string_ostream(text) << format("%.*g", digits, value);
  return text;
}
