#include "Literal.h"

#include "Elements.h"
#include "Messages.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

bool Literal::isMeant(StringRef text) {
  return text.contains('=') && !text.split('=').first.contains('/') &&
         !text.ends_with_insensitive(".npy") && !sys::fs::exists(text);
}

static Expected<ValueType> parseType(StringRef text) {
  ValueType type;
  text = text.trim();
  if (text.consume_front("tensor<"))
    text.consume_back(">");
  while (!text.empty() && !isAlpha(text.front())) {
    int64_t size;
    if (!isDigit(text.front()) || text.consumeInteger(10, size) ||
        !text.consume_front("x"))
      return makeError("expected sizes and a type before '=', as in "
                       "2x3xf32=1,2,3,4,5,6");
    type.shape.push_back(size);
  }
  std::optional<ElementType> element = parseElementType(text);
  if (!element)
    return makeError("{0} is not an element type; they are f16, bf16, f32, "
                     "f64, i1, i8, i16, i32, i64 and index",
                     quote(text));
  type.element = *element;
  if (Error error = checkLimits(type.shape))
    return error;
  return type;
}

/// Commas or spaces part the values. Brackets are skipped, so that a nested
/// list can be pasted as Python or NumPy prints it.
static Expected<SmallVector<StringRef>> splitValues(StringRef text) {
  SmallVector<StringRef> values;
  bool hasCommas = text.contains(',');
  for (StringRef rest = text; !rest.trim().empty();) {
    StringRef field;
    std::tie(field, rest) = rest.split(',');
    size_t before = values.size();
    SplitString(field, values, " \t\r\n[]");
    if (values.size() == before && !field.contains('[') && !field.contains(']'))
      return makeError("value {0} is missing", before + 1);
    // Such as "1,5 2,5", whose commas may be decimal marks.
    if (hasCommas && values.size() > before + 1 && !field.contains(']'))
      return makeError("some values are parted by commas and {0} by a space; "
                       "the decimal mark is '.'",
                       quote(field.trim()));
  }
  return values;
}

static const fltSemantics &getSemantics(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return APFloat::IEEEhalf();
  case ElementType::BF16:
    return APFloat::BFloat();
  case ElementType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

static Error parseFloat(StringRef text, ElementType type, char *element) {
  // APFloat takes "." and "1e" for numbers, so strtod has the first word.
  std::string terminated = text.str();
  char *end = nullptr;
  double approximation = std::strtod(terminated.c_str(), &end);
  if (end != terminated.c_str() + terminated.size())
    return makeError("{0} is not a number", quote(text));
  if (isAlpha(text.ltrim("+-").front())) {
    storeFloat(type, element, approximation);
    return Error::success();
  }
  // Rounding straight to the type avoids rounding twice.
  APFloat value(getSemantics(type));
  auto status = value.convertFromString(text, APFloat::rmNearestTiesToEven);
  if (errorToBool(status.takeError()))
    return makeError("{0} is not a number", quote(text));
  if (value.isInfinity())
    return makeError("{0} does not fit {1}; for an infinity write inf or -inf",
                     quote(text), getName(type));
  storeFloat(type, element, value.convertToDouble());
  return Error::success();
}

static Error parseInteger(StringRef text, ElementType type, char *element) {
  bool isBoolean = type == ElementType::I1;
  StringRef digits = text;
  digits.consume_front("+");
  int64_t value = 0;
  if (isBoolean && text.equals_insensitive("true"))
    value = 1;
  else if (!(isBoolean && text.equals_insensitive("false")) &&
           (digits.getAsInteger(10, value) || value < getMinInteger(type) ||
            value > getMaxInteger(type)))
    return makeError("{0} is not an {1}, a whole number from {2} to {3}",
                     quote(text), getName(type), getMinInteger(type),
                     getMaxInteger(type));
  storeInteger(type, element, value);
  return Error::success();
}

Expected<Literal> Literal::parse(StringRef text) {
  auto [typeText, valuesText] = text.split('=');
  Literal literal;
  if (Error error = parseType(typeText).moveInto(literal.type))
    return error;
  literal.isRandom = valuesText.trim() == "random";
  if (literal.isRandom)
    return literal;

  auto values = splitValues(valuesText);
  if (!values)
    return values.takeError();
  int64_t needed = product_of(literal.type.shape);
  if (values->size() != 1 && int64_t(values->size()) != needed)
    return makeError("{0} has {1}, but the list has {2}", literal.type.str(),
                     countOf(needed, "element"), values->size());

  ElementType type = literal.type.element;
  auto parseValue = isFloat(type) ? parseFloat : parseInteger;
  literal.elements.resize(values->size() * getByteSize(type));
  for (auto [index, value] : enumerate(*values))
    if (Error error = parseValue(value, type,
                                 &literal.elements[index * getByteSize(type)]))
      return error;
  return literal;
}

void Literal::writeTo(const Tensor &tensor) const {
  int64_t total = tensor.getNumElements();
  if (elements.size() != getByteSize(type.element))
    return tensor.write(0, total, elements.data());

  std::vector<char> chunk;
  for (int64_t i = 0; i < std::min(Tensor::kChunk, total); ++i)
    append_range(chunk, elements);
  for (int64_t first = 0; first < total; first += Tensor::kChunk)
    tensor.write(first, std::min(Tensor::kChunk, total - first), chunk.data());
}
