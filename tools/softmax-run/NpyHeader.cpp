#include "NpyHeader.h"

#include "Layout.h"
#include "Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

using Kind = NpyHeader::Kind;

static constexpr StringLiteral kMagic = "\x93NUMPY";
static constexpr uint32_t kMaxHeaderBytes = 1 << 16;

static bool isSupported(Kind kind, unsigned bytes) {
  switch (kind) {
  case Kind::Float:
    return is_contained({2U, 4U, 8U, unsigned(sizeof(long double))}, bytes);
  case Kind::Signed:
  case Kind::Unsigned:
    return is_contained({1U, 2U, 4U, 8U}, bytes);
  case Kind::Boolean:
    return bytes == 1;
  case Kind::Void:
    return bytes == 2;
  }
  return false;
}

namespace {
/// Reads the Python dictionary that a header is.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  Expected<NpyHeader> parse() {
    StringSet<> keys;
    if (!consume("{"))
      return expected("'{'");
    while (!consume("}")) {
      std::optional<StringRef> key = parseString();
      if (!key || !consume(":"))
        return expected("a key");
      keys.insert(*key);
      if (Error error = parseValue(*key))
        return error;
      if (!consume(",") && !rest.starts_with("}"))
        return expected("',' or '}'");
    }
    for (StringRef key : {"descr", "fortran_order", "shape"})
      if (!keys.contains(key))
        return makeError("its header is damaged: it has no '{0}'", key);
    return header;
  }

private:
  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  Error expected(StringRef what) {
    return makeError("its header is damaged: expected {0} at {1}", what,
                     quote(rest.trim()));
  }

  std::optional<StringRef> parseString() {
    for (StringRef mark : {"'", "\"", "u'"})
      if (consume(mark)) {
        StringRef text;
        std::tie(text, rest) = rest.split(mark.back());
        return text;
      }
    return std::nullopt;
  }

  Error parseValue(StringRef key) {
    if (key == "descr")
      return parseType();
    if (key == "shape")
      return parseShape();
    if (key != "fortran_order")
      return makeError("its header is damaged: {0} is not a key", quote(key));
    header.fortranOrder = consume("True");
    return header.fortranOrder || consume("False") ? Error::success()
                                                   : expected("True or False");
  }

  Error parseType() {
    if (consume("["))
      return makeError("it holds a structured array; save one field of it");
    std::optional<StringRef> name = parseString();
    if (!name)
      return expected("a type");
    StringRef code = name->ltrim("<>|=");
    if (code.starts_with("O"))
      return makeError("it holds pickled Python objects, which are never "
                       "loaded; save an array of numbers");
    header.bigEndian = name->starts_with(">");
    header.kind = Kind(code.empty() ? '\0' : code.front());
    if (code.substr(1).getAsInteger(10, header.elementBytes) ||
        !isSupported(header.kind, header.elementBytes))
      return makeError("its type is {0}, but only floats, integers and "
                       "booleans can be read",
                       quote(*name));
    return Error::success();
  }

  Error parseShape() {
    if (!consume("("))
      return expected("a shape");
    header.shape.clear();
    while (!consume(")")) {
      int64_t size;
      if (rest.starts_with("-") || rest.consumeInteger(10, size))
        return expected("a size");
      header.shape.push_back(size);
      consume("L"); // Python 2's long integers.
      if (!consume(",") && !rest.starts_with(")"))
        return expected("',' or ')'");
    }
    return checkLimits(header.shape);
  }

  StringRef rest;
  NpyHeader header;
};
} // namespace

/// Up to `count` bytes.
static std::string readBytes(std::FILE *file, size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::fread(bytes.data(), 1, count, file));
  return bytes;
}

static Error checkMagic(std::FILE *file) {
  std::string magic = readBytes(file, kMagic.size());
  if (std::ferror(file))
    return errorCodeToError(errnoAsErrorCode());
  if (magic == kMagic)
    return Error::success();
  if (magic.empty())
    return makeError("the file is empty");
  if (StringRef(magic).starts_with("PK"))
    return makeError("it is a zip archive, as numpy.savez and torch.save "
                     "write; save one array with numpy.save");
  return makeError("it is not a .npy file; numpy.save writes one");
}

Expected<NpyHeader> NpyHeader::read(std::FILE *file) {
  if (Error error = checkMagic(file))
    return error;
  int major = std::fgetc(file);
  int minor = std::fgetc(file);
  if (!std::feof(file) && (major < 1 || major > 3))
    return makeError("its format is version {0}.{1}, but only 1 to 3 are known",
                     major, minor);

  std::string lengthField = readBytes(file, major == 1 ? 2 : 4);
  lengthField.resize(4);
  uint32_t length = support::endian::read32le(lengthField.data());
  if (length > kMaxHeaderBytes)
    return makeError("its header has {0} bytes, but the limit is {1}", length,
                     kMaxHeaderBytes);
  std::string text = readBytes(file, length);
  if (std::feof(file))
    return makeError("the file ends inside its header");
  return HeaderParser(text).parse();
}

void NpyHeader::write(raw_ostream &stream) const {
  char order = elementBytes == 1 ? '|' : bigEndian ? '>' : '<';
  std::string text = formatv(
      "{{'descr': '{0}{1}{2}', 'fortran_order': {3}, 'shape': ({4}{5}), }",
      order, char(kind), elementBytes, fortranOrder ? "True" : "False",
      iterator_range(shape), shape.size() == 1 ? "," : "");
  // The format asks for the data to start at a multiple of 64 bytes.
  size_t prefixBytes = kMagic.size() + 4;
  text.resize(alignTo(prefixBytes + text.size() + 1, 64) - prefixBytes, ' ');
  text.back() = '\n';
  stream << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(stream, text.size(), endianness::little);
  stream << text;
}

std::string NpyHeader::getTypeName() const {
  if (kind == Kind::Boolean)
    return "bool";
  const char *stem = kind == Kind::Float    ? "float"
                     : kind == Kind::Signed ? "int"
                     : kind == Kind::Void   ? "bfloat"
                                            : "uint";
  return stem + std::to_string(8 * elementBytes);
}
