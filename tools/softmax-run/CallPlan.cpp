#include "CallPlan.h"

#include "Messages.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

std::vector<Tensor> HostCall::getTensors() const {
  std::vector<Tensor> tensors = arguments;
  append_range(tensors, results);
  return tensors;
}

std::vector<SoftmaxRtBuffer> HostCall::getBuffers() const {
  std::vector<SoftmaxRtBuffer> buffers;
  for (const Tensor &tensor : getTensors())
    buffers.push_back(tensor.getBuffer());
  return buffers;
}

bool HostCall::isOverwritten(const Tensor &argument) const {
  return any_of(results, [&](const Tensor &result) {
    return &result.getMemory() == &argument.getMemory();
  });
}

Error HostCall::checkGaps() const {
  for (auto [index, result] : enumerate(results))
    if (!result.areGapsIntact())
      return makeError("the kernel wrote outside the elements of result {0}",
                       index + 1);
  return Error::success();
}

static Expected<Input> inventInput(const ValueType &type) {
  if (is_contained(type.shape, ValueType::kDynamic)) {
    ValueType example = type;
    replace(example.shape, ValueType::kDynamic, int64_t(8));
    return makeError("{0} has dynamic sizes, so each argument needs an "
                     "--input, such as --input={1}=random",
                     type.str(), example.str());
  }
  if (Error error = checkLimits(type.shape))
    return error;
  return Input::fromLiteral({type, /*isRandom=*/true, {}}, type);
}

Error CallPlan::planArguments(const Signature &signature,
                              const Options &options) {
  bool isInvented = options.inputs.empty();
  if (!isInvented && options.inputs.size() != signature.arguments.size())
    return makeError("@{0} takes {1}, but got {2} --input", signature.name,
                     countOf(signature.arguments.size(), "argument"),
                     options.inputs.size());
  for (auto [index, type] : enumerate(signature.arguments)) {
    std::string name = formatv("argument {0}", index + 1);
    if (!isInvented) {
      StringRef text = options.inputs[index];
      name += ", " + (Literal::isMeant(text) ? quote(text) : text.str());
    }
    auto input = isInvented ? inventInput(type)
                            : Input::open(options.inputs[index], type);
    if (!input)
      return about(name, input.takeError());
    Layout layout = input->getLayout();
    for (const Placement &placement : options.placements)
      if (type.isTensor && placement.covers(Placement::Group::Arguments, index))
        placement.applyTo(layout);
    arguments.push_back({name, std::move(*input), layout, std::nullopt});
    if (!type.isTensor)
      if (Error error = loadArgument(index))
        return error;
  }
  return Error::success();
}

/// The layout of a result that takes an argument's place. Only an offset can
/// be added, which makes the two overlap in part.
static Expected<Layout> placeOver(const Layout &result, Layout argument) {
  if (result.type.shape != argument.type.shape ||
      result.getElementBytes() != argument.getElementBytes())
    return makeError("it is {0}, which does not fit over {1}",
                     result.type.str(), argument.type.str());
  if (result.transposed || result.pad || !result.strides.empty() ||
      result.fit != GuardedMemory::Fit::Aligned)
    return makeError("over an argument it has that argument's layout");
  argument.type = result.type;
  argument.offset += result.offset;
  return argument;
}

Error CallPlan::planResults(Program &program, const Options &options) {
  auto buffers = program.inferResults(describeArguments());
  if (!buffers)
    return buffers.takeError();
  for (auto [index, type] : enumerate(program.getSignature().results)) {
    std::string name = formatv("result {0}", index + 1);
    Result &result = results.emplace_back();
    result.layout.type = type;
    std::copy_n((*buffers)[index].sizes, type.shape.size(),
                result.layout.type.shape.begin());
    if (Error error = checkLimits(result.layout.type.shape))
      return about(name, std::move(error));

    for (const Placement &placement : options.placements)
      if (placement.covers(Placement::Group::Results, index)) {
        placement.applyTo(result.layout);
        result.over = placement.over ? placement.over : result.over;
      }
    if (result.over)
      if (Error error = placeOver(result.layout, arguments[*result.over].layout)
                            .moveInto(result.layout))
        return about(name, std::move(error));
  }
  return Error::success();
}

Expected<CallPlan> CallPlan::create(Program &program, const Options &options) {
  for (const Placement &placement : options.placements)
    if (Error error = placement.check(program.getSignature()))
      return about("--place", std::move(error));
  CallPlan plan;
  plan.seed = options.seed;
  if (Error error = plan.planArguments(program.getSignature(), options))
    return error;
  if (Error error = plan.planResults(program, options))
    return error;
  return plan;
}

std::vector<SoftmaxRtBuffer> CallPlan::describeArguments() const {
  alignas(64) static char unread;
  std::vector<SoftmaxRtBuffer> buffers;
  buffers.reserve(arguments.size());
  for (const Argument &argument : arguments)
    buffers.push_back(argument.tensor ? argument.tensor->getBuffer()
                                      : argument.layout.getBuffer(&unread));
  return buffers;
}

double CallPlan::getBytes() const {
  double bytes = 0;
  for (const Argument &argument : arguments)
    bytes += double(argument.layout.getBytes());
  for (const Result &result : results)
    bytes += result.over ? 0 : double(result.layout.getBytes());
  return bytes;
}

double CallPlan::getNumResultElements() const {
  double elements = 0;
  for (const Result &result : results)
    elements += double(result.layout.getNumElements());
  return elements;
}

Error CallPlan::loadArgument(unsigned index) {
  Argument &argument = arguments[index];
  if (Error error = Tensor::create(argument.layout, Tensor::Fill::Argument)
                        .moveInto(argument.tensor))
    return about(argument.name, std::move(error));
  ArrayRef<int64_t> scores = arguments.front().layout.type.shape;
  RandomSource random{seed, index, scores.empty() ? 1 : scores.back()};
  auto note = argument.input.read(*argument.tensor, random);
  if (!note)
    return about(argument.name, note.takeError());
  if (!note->empty())
    notes.push_back(argument.name + ": " + *note);
  return Error::success();
}

Expected<HostCall> CallPlan::load() {
  HostCall call;
  for (auto [index, argument] : enumerate(arguments)) {
    if (!argument.tensor)
      if (Error error = loadArgument(index))
        return error;
    call.arguments.push_back(*argument.tensor);
  }
  for (const Result &result : results) {
    Expected<Tensor> tensor =
        result.over ? call.arguments[*result.over].getView(result.layout)
                    : Tensor::create(result.layout, Tensor::Fill::Result);
    if (!tensor)
      return tensor.takeError();
    call.results.push_back(*tensor);
  }
  for (const Tensor &argument : call.arguments)
    if (!call.isOverwritten(argument))
      if (Error error = argument.getMemory().makeReadOnly())
        return error;
  return call;
}
