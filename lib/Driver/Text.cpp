#include "Text.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;
using namespace mlir::softmax;

/// A copy with spaces for comments, and for what lies between quotes.
static std::string keepCode(StringRef text) {
  std::string code = text.str();
  for (size_t at = 0; at < text.size(); ++at) {
    size_t first = at;
    if (text[at] == '"') {
      ++first;
      while (++at < text.size() && text[at] != '"' && text[at] != '\n')
        at += text[at] == '\\' ? 1 : 0;
    } else if (text.substr(at).starts_with("//")) {
      at = text.find_first_of("\r\n", at);
    }
    at = std::min(at, text.size());
    std::fill_n(code.begin() + static_cast<ptrdiff_t>(first), at - first, ' ');
  }
  return code;
}

/// Where brackets or signs first nest too deeply for the recursive parser. A
/// `<` may be a comparison and never be closed.
static std::optional<size_t> findDeepNesting(StringRef code) {
  SmallVector<char> open;
  size_t signs = 0;
  for (auto [at, c] : llvm::enumerate(code)) {
    if (StringRef("([{<").contains(c)) {
      open.push_back(c);
    } else if (StringRef(")]}").contains(c)) {
      while (!open.empty() && open.pop_back_val() == '<')
        ;
    } else if (c == '>' && signs == 0 && !open.empty() && open.back() == '<') {
      open.pop_back();
    }
    signs = c == '-' ? signs + 1 : llvm::isSpace(c) ? signs : 0;
    if (open.size() + signs > kMaxNesting)
      return at;
  }
  return std::nullopt;
}

/// White space, of which MLIR's lexer takes a null byte to be one.
static constexpr auto kBlanks = StringLiteral::withInnerNUL(" \t\r\n\0");

static bool startsWithIntegers(StringRef code) {
  if (!code.consume_front("[") || !code.contains(']'))
    return false;
  StringRef items = code.split(']').first.trim(kBlanks);
  return items.empty() ||
         llvm::all_of(llvm::split(items, ','), [](StringRef item) {
           int64_t value = 0;
           item = item.trim(kBlanks);
           return !item.getAsInteger(item.starts_with("0x") ? 0 : 10, value);
         });
}

/// Where one of linalg's ops has a malformed list of axes. MLIR 22 reports
/// that, and then goes on with a null attribute.
static std::optional<size_t> findMalformedAxes(StringRef code) {
  auto isInWord = [](char c) {
    return llvm::isAlnum(c) || StringRef("_.$%@#!^").contains(c);
  };
  // How deep the brackets are since the name of such an op.
  std::optional<int64_t> depth;
  for (size_t at = 0; at < code.size();) {
    StringRef word = code.substr(at).take_while(isInWord);
    if (depth)
      *depth += StringRef("({").contains(code[at]) -
                StringRef(")}").contains(code[at]);
    at += std::max<size_t>(word.size(), 1);
    if (word == "linalg.broadcast" || word == "linalg.reduce" ||
        word == "linalg.transpose") {
      depth = 0;
    } else if (depth == 0 && (word == "dimensions" || word == "permutation")) {
      depth.reset();
      if (StringRef rest = code.substr(at).ltrim(kBlanks);
          rest.consume_front("=") && !startsWithIntegers(rest.ltrim(kBlanks)))
        return at;
    }
  }
  return std::nullopt;
}

LogicalResult softmax::verifyText(StringRef text, StringRef name,
                                  MLIRContext *context) {
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    return emitError(FileLineColLoc::get(context, name, 0, 0),
                     "is UTF-16; save it as UTF-8");
  auto emitErrorAt = [&](size_t at) {
    return emitError(FileLineColLoc::get(
        context, name, text.take_front(at).count('\n') + 1, 1));
  };
  std::string code = keepCode(text);
  if (std::optional<size_t> at = findDeepNesting(code))
    return emitErrorAt(*at)
           << "brackets nest deeper than the limit of " << kMaxNesting;
  if (std::optional<size_t> at = findMalformedAxes(code))
    return emitErrorAt(*at) << "expected a list of axes, such as [0, 1]";
  return success();
}
