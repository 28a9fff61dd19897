#include "Placement.h"

#include "Messages.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

/// Small enough that no layout's size overflows.
static constexpr int64_t kMaxGap = 1 << 16;

/// The index of "argN" or "resultN", where N counts from 1 as messages do.
static std::optional<unsigned> parseIndex(StringRef text, StringRef prefix) {
  unsigned index;
  if (!text.consume_front(prefix) || text.getAsInteger(10, index) || index == 0)
    return std::nullopt;
  return index - 1;
}

static Error parseField(StringRef field, Placement &placement) {
  auto [key, value] = field.split('=');
  if (field == "transposed") {
    placement.transposed = true;
  } else if (field == "tight" || field == "front") {
    placement.fit = field == "tight" ? GuardedMemory::Fit::Tight
                                     : GuardedMemory::Fit::Front;
  } else if (key == "strides") {
    placement.strides.clear();
    for (StringRef number : split(value, 'x'))
      if (int64_t &stride = placement.strides.emplace_back();
          number.getAsInteger(10, stride) ||
          stride < -SOFTMAX_RT_MAX_ELEMENTS || stride > SOFTMAX_RT_MAX_ELEMENTS)
        return makeError("strides are whole numbers within the limit of 2^{0} "
                         "elements, as in strides=-64x0x1",
                         Log2_64(SOFTMAX_RT_MAX_ELEMENTS));
  } else if (key == "offset" || key == "pad") {
    int64_t &gap = key == "pad" ? placement.pad : placement.offset;
    if (value.getAsInteger(10, gap) || gap < 0 || gap > kMaxGap)
      return makeError("{0} is a number of elements from 0 to {1}", key,
                       kMaxGap);
  } else if (key == "over") {
    placement.over = parseIndex(value, "arg");
    if (!placement.over || placement.group != Placement::Group::Results ||
        !placement.index)
      return makeError("one result goes over one argument, as in "
                       "result1:over=arg1");
  } else {
    return makeError("{0} is not one of offset=N, pad=N, transposed, "
                     "strides=AxB, tight, front and over=argN",
                     quote(field));
  }
  return Error::success();
}

Expected<Placement> Placement::parse(StringRef text) {
  auto [buffer, fields] = text.split(':');
  Placement placement;
  if (buffer == "scratch") {
    if (fields.trim() != "front")
      return makeError("scratch takes only 'front', as in scratch:front");
    placement.group = Group::Scratch;
    return placement;
  }
  bool isResult = buffer.starts_with("result");
  placement.group = isResult ? Group::Results : Group::Arguments;
  placement.index = parseIndex(buffer, isResult ? "result" : "arg");
  if (fields.empty() ||
      !(placement.index || buffer == "args" || buffer == "results"))
    return makeError("expected argN, resultN, args or results and then its "
                     "layout, as in arg1:offset=1; N counts from 1");
  for (StringRef field : split(fields, ','))
    if (Error error = parseField(field.trim(), placement))
      return error;
  if (!placement.strides.empty() && (placement.transposed || placement.pad))
    return makeError("strides does not go with transposed or pad");
  return placement;
}

static Error checkTensor(ArrayRef<ValueType> types, StringRef noun,
                         std::optional<unsigned> index) {
  if (index && *index >= types.size())
    return makeError("there is no {0} {1}: the function has {2}", noun,
                     *index + 1, countOf(types.size(), noun));
  if (index && !types[*index].isTensor)
    return makeError("{0} {1} is not a tensor", noun, *index + 1);
  return Error::success();
}

Error Placement::check(const Signature &signature) const {
  bool isResult = group == Group::Results;
  ArrayRef<ValueType> types =
      isResult ? signature.results : signature.arguments;
  StringRef noun = isResult ? "result" : "argument";
  if (Error error = checkTensor(types, noun, index))
    return error;
  for (auto [position, type] : enumerate(types))
    if (!strides.empty() && type.isTensor && covers(group, position) &&
        type.shape.size() != strides.size())
      return makeError("{0} {1} has rank {2}, but got {3}", noun, position + 1,
                       type.shape.size(), countOf(strides.size(), "stride"));
  return checkTensor(signature.arguments, "argument", over);
}

void Placement::applyTo(Layout &layout) const {
  layout.transposed |= transposed;
  layout.fit = fit.value_or(layout.fit);
  layout.offset += offset;
  layout.pad = std::max(layout.pad, pad);
  if (!strides.empty())
    layout.strides = strides;
}
