// Fuzzes what softmax-run reads from users: --input lists, .npy files and
// --place. Whatever is accepted must stay inside its buffer, and come back the
// same from a .npy file.

#include "Elements.h"
#include "Input.h"
#include "Npy.h"
#include "Placement.h"

#include <cmath>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

static constexpr int64_t kMaxBytes = 1 << 16;

static std::FILE *openBytes(StringRef bytes) {
  return fmemopen(const_cast<char *>(bytes.data()), bytes.size(), "rb");
}

static std::optional<Tensor> load(Expected<Input> input,
                                  const Placement &placement) {
  if (errorToBool(input.takeError()))
    return std::nullopt;
  Layout layout = input->getLayout();
  placement.applyTo(layout);
  // Strides may have another rank, or lay elements over one another.
  layout.strides.clear();
  if (layout.getBytes() > kMaxBytes)
    return std::nullopt;
  Tensor tensor = cantFail(Tensor::create(layout, Tensor::Fill::Argument));
  if (errorToBool(input->read(tensor, RandomSource()).takeError()))
    return std::nullopt;
  if (!tensor.areGapsIntact())
    report_fatal_error("reading an input wrote outside its elements");
  return tensor;
}

static double getElement(const Tensor &tensor, int64_t index) {
  char element[sizeof(double)];
  tensor.read(index, 1, element);
  return loadNumber(tensor.getElementType(), element);
}

static void checkRoundTrip(const Tensor &tensor) {
  std::string file;
  raw_string_ostream stream(file);
  writeNpy(tensor, stream);
  std::optional<Tensor> again =
      load(Input::fromNpy(openBytes(file), tensor.getLayout().type), {});
  if (!again)
    report_fatal_error("a written file cannot be read");
  for (int64_t index = 0; index < tensor.getNumElements(); ++index) {
    double before = getElement(tensor, index);
    double after = getElement(*again, index);
    if (before != after && !(std::isnan(before) && std::isnan(after)))
      report_fatal_error("a value changed on its way through a file");
  }
}

static Expected<Input> openLiteral(StringRef text) {
  auto literal = Literal::parse(text);
  if (!literal)
    return literal.takeError();
  return Input::fromLiteral(*literal, literal->type);
}

/// For an argument that has the file's shape.
static Expected<Input> openNpy(StringRef bytes, ElementType element) {
  std::FILE *file = openBytes(bytes);
  auto header = NpyHeader::read(file);
  std::fclose(file);
  if (!header)
    return header.takeError();
  return Input::fromNpy(openBytes(bytes), {element, true, header->shape});
}

/// The data is an input, which a placement and a newline may precede.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef text(reinterpret_cast<const char *>(data), size);
  Placement placement;
  auto [firstLine, rest] = text.split('\n');
  if (!errorToBool(Placement::parse(firstLine).moveInto(placement)))
    text = rest;
  if (text.empty())
    return 0;

  if (auto tensor = load(openLiteral(text), placement))
    checkRoundTrip(*tensor);
  for (ElementType element :
       {ElementType::F16, ElementType::BF16, ElementType::F64, ElementType::I1,
        ElementType::I8, ElementType::I64})
    if (auto tensor = load(openNpy(text, element), placement))
      checkRoundTrip(*tensor);
  return 0;
}
