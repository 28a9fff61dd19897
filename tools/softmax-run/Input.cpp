#include "Input.h"

#include "Messages.h"
#include "Npy.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

static Error checkShape(const ValueType &given, const ValueType &argument) {
  auto fits = [](int64_t size, int64_t declared) {
    return declared == ValueType::kDynamic || size == declared;
  };
  if (given.element == argument.element &&
      all_of_zip(given.shape, argument.shape, fits))
    return Error::success();
  return makeError("it is {0}, but the argument is {1}", given.str(),
                   argument.str());
}

Expected<Input> Input::fromLiteral(Literal literal, const ValueType &argument) {
  if (Error error = checkShape(literal.type, argument))
    return error;
  Input input;
  input.layout.type = argument;
  input.layout.type.shape = literal.type.shape;
  input.literal = std::move(literal);
  return input;
}

Expected<Input> Input::fromNpy(std::FILE *file, const ValueType &argument) {
  Input input;
  input.file.reset(file);
  if (Error error = NpyHeader::read(file).moveInto(input.header))
    return error;
  input.layout.type = argument;
  input.layout.type.shape = input.header.shape;
  input.layout.transposed = input.header.fortranOrder;
  if (Error error = checkShape(input.layout.type, argument))
    return error;
  if (Error error = checkNpyData(file, input.header, argument.element))
    return error;
  return input;
}

Expected<Input> Input::open(StringRef text, const ValueType &argument) {
  if (Literal::isMeant(text)) {
    auto literal = Literal::parse(text);
    if (!literal)
      return literal.takeError();
    return fromLiteral(std::move(*literal), argument);
  }
  if (std::FILE *file = std::fopen(text.str().c_str(), "rb"))
    return fromNpy(file, argument);
  std::string cause = errnoAsErrorCode().message();
  if (text.ends_with_insensitive(".npy") || text.contains('/'))
    return makeError("{0}", cause);
  return makeError("{0}; values are written after their type, as in "
                   "2xf32=1,2 or 8x64xf32=random",
                   cause);
}

Expected<std::string> Input::read(const Tensor &tensor,
                                  const RandomSource &random) {
  if (file)
    return readNpyData(file.get(), header, tensor);
  if (literal.isRandom)
    fillRandomly(tensor, random);
  else
    literal.writeTo(tensor);
  return "";
}
