#include "Check.h"

#include "Elements.h"
#include "Messages.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <cstdlib>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

double Check::estimateBytes(const CallPlan &plan, const Options &options) {
  // A wide number takes four doubles. The value and the bound are each built
  // and then copied out.
  constexpr double kBytesPerElement = 8 * sizeof(double);
  bool copies = !options.storedResults.empty() ||
                any_of(options.placements,
                       [](const Placement &each) { return each.over; });
  return kBytesPerElement * plan.getNumResultElements() +
         (copies ? plan.getBytes() : 0);
}

static Expected<Tensor> copyOf(const Tensor &tensor) {
  auto copy = Tensor::create(tensor.getLayout(), Tensor::Fill::Argument);
  if (copy)
    std::copy_n(tensor.getMemory().data(), tensor.getLayout().getBytes(),
                copy->getMemory().data());
  return copy;
}

static Expected<Tensor> loadStored(StringRef text, const Tensor &result) {
  auto input = Input::open(text, result.getLayout().type);
  if (!input)
    return input.takeError();
  auto stored = Tensor::create(input->getLayout(), Tensor::Fill::Argument);
  if (stored)
    if (Error error = input->read(*stored, {0, 0, 1}).takeError())
      return error;
  return stored;
}

Expected<Check> Check::prepare(MemoryBufferRef source, const Options &options,
                               const HostCall &call) {
  Check check;
  check.tolerance = options.tolerance;
  check.judged = call.results;
  if (!options.storedResults.empty() &&
      options.storedResults.size() != call.results.size())
    return makeError("the function has {0}, but got {1} --stored",
                     countOf(call.results.size(), "result"),
                     options.storedResults.size());
  for (auto [index, text] : enumerate(options.storedResults))
    if (Error error =
            loadStored(text, call.results[index]).moveInto(check.judged[index]))
      return about(formatv("--stored for result {0}", index + 1),
                   std::move(error));

  check.arguments = call.arguments;
  for (Tensor &argument : check.arguments)
    if (call.isOverwritten(argument))
      if (Error error = copyOf(argument).moveInto(argument))
        return error;
  if (Error error = Program::createReference(source, options.program)
                        .moveInto(check.reference))
    return error;
  return check;
}

namespace {
struct Comparison {
  int64_t index = 0;
  double actual = 0;
  double expected = 0;
  double bound = 0;

  /// The error over the bound.
  double getShare(ElementType type) const {
    if (actual == expected || (std::isnan(actual) && std::isnan(expected)))
      return 0;
    // The right answer may be too large for the result's type.
    if (std::isinf(actual) && actual == roundTo(type, expected))
      return 0;
    double share = std::abs(actual - expected) / bound;
    return std::isnan(share) ? INFINITY : share;
  }
};
} // namespace

static std::string formatIndex(ArrayRef<int64_t> shape, int64_t index) {
  SmallVector<int64_t> indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    indices[axis] = index % shape[axis];
  return formatv("[{0}]", iterator_range(indices));
}

static Expected<double> compareResult(const Tensor &result,
                                      const Tensor &expected,
                                      const Tensor &bounds,
                                      std::optional<Tolerance> tolerance) {
  ElementType type = result.getElementType();
  int64_t total = result.getNumElements();
  int64_t elementBytes = getByteSize(type);
  auto *expectedValues = static_cast<double *>(expected.getBuffer().data);
  auto *boundValues = static_cast<double *>(bounds.getBuffer().data);

  Comparison worst;
  double worstShare = 0;
  int64_t failures = 0;
  std::vector<char> chunk(Tensor::kChunk * elementBytes);
  for (int64_t index = 0; index < total; ++index) {
    int64_t inChunk = index % Tensor::kChunk;
    if (inChunk == 0)
      result.read(index, std::min(Tensor::kChunk, total - index), chunk.data());
    Comparison each{index, loadNumber(type, &chunk[inChunk * elementBytes]),
                    expectedValues[index], boundValues[index]};
    if (tolerance)
      each.bound =
          tolerance->absolute + tolerance->relative * std::abs(each.expected);
    double share = each.getShare(type);
    failures += share > 1;
    if (share > worstShare) {
      worstShare = share;
      worst = each;
    }
  }
  if (failures == 0)
    return worstShare;
  int digits = type == ElementType::F64 ? 17 : 9;
  return makeError("{0} of {1} past the bound; the worst, at {2}, is {3} but "
                   "should be {4} within {5}",
                   failures, countOf(total, "element"),
                   formatIndex(result.getLayout().type.shape, worst.index),
                   formatNumber(worst.actual, digits),
                   formatNumber(worst.expected, digits),
                   formatNumber(worst.bound, 3));
}

/// The system would grant more than it has, and end the process later.
static void *allocateIfAvailable(int64_t bytes) {
  return errorToBool(checkMemoryIsAvailable(double(bytes)))
             ? nullptr
             : std::aligned_alloc(64, alignTo(bytes, 64));
}

static Error runReference(Program &reference, const HostCall &call) {
  static constexpr SoftmaxRtAllocator kChecked = {allocateIfAvailable,
                                                  std::free};
  softmaxRtSetHostAllocator(&kChecked);
  Error error = reference.run(call.getBuffers());
  softmaxRtSetHostAllocator(nullptr);
  return about("the reference of --check", std::move(error));
}

Expected<double> Check::run() const {
  // The reference would still compute a value for each empty row.
  if (all_of(judged,
             [](const Tensor &result) { return result.getNumElements() == 0; }))
    return 0;

  // For each result, the expected values and then their bounds.
  HostCall call{arguments, {}};
  for (size_t index = 0; index < 2 * judged.size(); ++index) {
    Layout layout;
    layout.type = judged[index / 2].getLayout().type;
    layout.type.element = ElementType::F64;
    if (Error error = Tensor::create(layout, Tensor::Fill::Result)
                          .moveInto(call.results.emplace_back()))
      return error;
  }
  if (Error error = runReference(*reference, call))
    return error;

  double worstShare = 0;
  for (auto [index, result] : enumerate(judged)) {
    auto share = compareResult(result, call.results[2 * index],
                               call.results[2 * index + 1], tolerance);
    if (!share)
      return about(formatv("check failed for result {0}", index + 1),
                   share.takeError());
    worstShare = std::max(worstShare, *share);
  }
  return worstShare;
}
