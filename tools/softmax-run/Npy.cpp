#include "Npy.h"

#include "Elements.h"
#include "Messages.h"

#include "llvm/Support/MathExtras.h"

#include <sys/stat.h>

#include <cmath>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

using Kind = NpyHeader::Kind;

static Kind getKind(ElementType type) {
  if (type == ElementType::BF16)
    return Kind::Void;
  if (type == ElementType::I1)
    return Kind::Boolean;
  return isFloat(type) ? Kind::Float : Kind::Signed;
}

static Error makeLengthError(const NpyHeader &header, bool isShort) {
  return makeError("the file is {0} than the {1} of {2} that its header "
                   "promises; {3}",
                   isShort ? "shorter" : "longer",
                   countOf(product_of(header.shape), "element"),
                   header.getTypeName(),
                   isShort ? "it was cut off or is damaged"
                           : "it holds several arrays or is damaged");
}

Error runner::checkNpyData(std::FILE *file, const NpyHeader &header,
                           ElementType type) {
  if (header.kind == Kind::Boolean && isFloat(type))
    return makeError("it holds booleans, but the argument is {0}",
                     getName(type));
  if (header.kind == Kind::Void && type != ElementType::BF16)
    return makeError("it holds 2-byte values of no stated type, which only a "
                     "bf16 argument takes");
  // A pipe has no length until it has been read.
  struct stat status;
  if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode))
    return Error::success();
  int64_t found = status.st_size - std::ftell(file);
  int64_t promised = product_of(header.shape) * header.elementBytes;
  return found == promised ? Error::success()
                           : makeLengthError(header, found < promised);
}

/// A `long double` holds every 64-bit integer exactly.
static long double decode(const NpyHeader &header, const char *element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, std::min(header.elementBytes, 8U));
  if (header.kind == Kind::Boolean)
    return bits != 0;
  if (header.kind == Kind::Unsigned)
    return bits;
  if (header.kind == Kind::Signed)
    return SignExtend64(bits, 8 * header.elementBytes);
  switch (header.elementBytes) {
  case 2:
    return loadNumber(ElementType::F16, element);
  case 4:
    return loadAs<float>(element);
  case 8:
    return loadAs<double>(element);
  default:
    return loadAs<long double>(element);
  }
}

namespace {
/// Turns a file's elements into an argument's. Floats are rounded to a float
/// type; every other value must be kept exactly.
struct Converter {
  const NpyHeader &header;
  ElementType type;
  int64_t overflows = 0;

  bool isNeeded() const {
    return header.kind != getKind(type) ||
           header.elementBytes != getByteSize(type);
  }

  Error convert(const char *from, char *to) {
    long double value = decode(header, from);
    if (isFloat(type)) {
      storeFloat(type, to, double(value));
      double stored = loadNumber(type, to);
      overflows += std::isinf(stored) && std::isfinite(value);
      if (header.kind == Kind::Float || stored == value)
        return Error::success();
    } else if (value >= getMinInteger(type) && value <= getMaxInteger(type) &&
               value == std::trunc(value)) {
      storeInteger(type, to, int64_t(value));
      return Error::success();
    }
    return makeError("it holds the {0} value {1}, which does not fit {2}",
                     header.getTypeName(), formatNumber(double(value), 17),
                     getName(type));
  }

  std::string getNote() const {
    if (!isNeeded())
      return "";
    std::string note = formatv("converted from {0} to {1}",
                               header.getTypeName(), getName(type));
    if (overflows)
      note += formatv("; {0} became infinite", countOf(overflows, "value"));
    return note;
  }
};
} // namespace

Expected<std::string> runner::readNpyData(std::FILE *file,
                                          const NpyHeader &header,
                                          const Tensor &tensor) {
  Tensor inFileOrder = header.fortranOrder ? tensor.getTransposed() : tensor;
  Converter converter{header, tensor.getElementType()};
  int64_t fromBytes = header.elementBytes;
  int64_t toBytes = tensor.getLayout().getElementBytes();
  // A boolean's byte may be anything, but an i1's is 0 or 1.
  bool isVerbatim = !converter.isNeeded() && header.kind != Kind::Boolean;
  std::vector<char> from(Tensor::kChunk * fromBytes);
  std::vector<char> to(Tensor::kChunk * toBytes);

  int64_t total = tensor.getNumElements();
  for (int64_t first = 0; first < total; first += Tensor::kChunk) {
    int64_t count = std::min(Tensor::kChunk, total - first);
    if (std::fread(from.data(), fromBytes, count, file) != size_t(count))
      return std::ferror(file) ? errorCodeToError(errnoAsErrorCode())
                               : makeLengthError(header, /*isShort=*/true);
    for (int64_t i = 0; header.bigEndian && i < count; ++i)
      std::reverse(&from[i * fromBytes], &from[i * fromBytes] + fromBytes);
    for (int64_t i = 0; !isVerbatim && i < count; ++i)
      if (Error error =
              converter.convert(&from[i * fromBytes], &to[i * toBytes]))
        return error;
    inFileOrder.write(first, count, isVerbatim ? from.data() : to.data());
  }
  if (std::fgetc(file) != EOF)
    return makeLengthError(header, /*isShort=*/false);
  return converter.getNote();
}

void runner::writeNpy(const Tensor &tensor, raw_ostream &stream) {
  ElementType type = tensor.getElementType();
  ElementType written = type == ElementType::BF16 ? ElementType::F32 : type;
  NpyHeader header;
  header.kind = getKind(written);
  header.elementBytes = getByteSize(written);
  header.shape = tensor.getLayout().type.shape;
  header.write(stream);

  std::vector<char> chunk(Tensor::kChunk * header.elementBytes);
  int64_t total = tensor.getNumElements();
  for (int64_t first = 0; first < total; first += Tensor::kChunk) {
    int64_t count = std::min(Tensor::kChunk, total - first);
    tensor.read(first, count, chunk.data());
    // A bf16 is the top half of an f32. Going backwards widens in place.
    for (int64_t i = count; written != type && i-- > 0;)
      storeAs(&chunk[4 * i], uint32_t(loadAs<uint16_t>(&chunk[2 * i])) << 16);
    stream.write(chunk.data(), count * header.elementBytes);
  }
}
