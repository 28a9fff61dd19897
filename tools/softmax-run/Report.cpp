#include "Report.h"

#include "Elements.h"
#include "Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

static constexpr int64_t kMaxPrintedElements = 1000;
static constexpr int64_t kEdge = 3;

static void printElement(const Tensor &tensor, int64_t index,
                         raw_ostream &stream) {
  char element[sizeof(int64_t)];
  tensor.read(index, 1, element);
  ElementType type = tensor.getElementType();
  if (isFloat(type))
    stream << formatNumber(loadNumber(type, element));
  else
    stream << loadInteger(type, element);
}

static void printTensor(const Tensor &tensor, raw_ostream &stream) {
  int64_t total = tensor.getNumElements();
  if (total == 0)
    return;
  auto printEach = [&](int64_t count, StringRef separator,
                       function_ref<void(int64_t)> print) {
    bool isElided = total > kMaxPrintedElements && count > 2 * kEdge;
    for (int64_t index = 0; index < count; ++index) {
      if (index > 0)
        stream << separator;
      if (isElided && index == kEdge) {
        stream << "..." << separator;
        index = count - kEdge;
      }
      print(index);
    }
  };
  ArrayRef<int64_t> shape = tensor.getLayout().type.shape;
  int64_t columns = shape.empty() ? 1 : shape.back();
  printEach(total / columns, "\n", [&](int64_t row) {
    printEach(columns, " ", [&](int64_t column) {
      printElement(tensor, row * columns + column, stream);
    });
  });
  stream << "\n";
}

void runner::printResults(ArrayRef<Tensor> results, raw_ostream &stream) {
  for (auto [index, result] : enumerate(results)) {
    if (results.size() > 1)
      stream << formatv("result {0}: {1}\n", index + 1,
                        result.getLayout().type.str());
    printTensor(result, stream);
  }
}

static std::string formatTime(double seconds) {
  if (seconds < 1e-3)
    return formatNumber(seconds * 1e6, 4) + " us";
  return formatv("{0:f3} ms", seconds * 1e3);
}

/// 0 in place of a NaN or an infinity, which JSON cannot hold.
static double divide(double dividend, double divisor) {
  return divisor > 0 ? dividend / divisor : 0;
}

static double getGigabytesPerSecond(const Timings &timings, double seconds) {
  return divide(double(timings.bytes) * 1e-9, seconds);
}

void Statistics::printTimings(raw_ostream &stream) const {
  if (!timings)
    return;
  double seconds = timings->seconds.front();
  stream << formatv(
      "median {0}, {1:f1} GB/s, {2:P0} of a copy's {3:f1} GB/s, on {4}{5}\n",
      formatTime(seconds), getGigabytesPerSecond(*timings, seconds),
      divide(timings->copySeconds, seconds),
      getGigabytesPerSecond(*timings, timings->copySeconds),
      device ? device->getInfo().name
             : countOf(softmaxRtGetNumThreads(), "thread"),
      counters ? " (the simulator's time, not a GPU's)" : "");
}

void Statistics::printJson(raw_ostream &stream) const {
  json::OStream json(stream);
  // Measurements have nowhere near the 17 digits that `attribute` prints.
  auto printMeasurement = [&](StringRef key, double value) {
    json.attributeBegin(key);
    json.rawValue(formatNumber(value));
    json.attributeEnd();
  };
  json.objectBegin();
  program->printStatistics(*executable, json);
  if (device)
    json.attribute("device", StringRef(device->getInfo().name));
  else
    json.attribute("threads", softmaxRtGetNumThreads());
  if (counters) {
    for (auto [name, count] : counters->totals)
      json.attribute(name, count);
    json.attributeObject("instructions", [&] {
      for (auto [name, count] : counters->instructions)
        json.attribute(name, count);
    });
  }
  if (shareOfBound)
    printMeasurement("share_of_bound", *shareOfBound);
  if (timings) {
    double seconds = timings->seconds.front();
    json.attribute("bytes", timings->bytes);
    printMeasurement("median_us", seconds * 1e6);
    printMeasurement("gb_per_s", getGigabytesPerSecond(*timings, seconds));
    printMeasurement("copy_us", timings->copySeconds * 1e6);
    printMeasurement("share_of_copy", divide(timings->copySeconds, seconds));
  }
  json.objectEnd();
  stream << "\n";
}
