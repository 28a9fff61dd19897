// Runs the target cuda-sim on host arrays, which the simulator cannot address.

#include "Kernel.h"
#include "softmax/Streams.h"

#include <algorithm>
#include <vector>

using namespace softmax::python;

namespace {
/// Host memory that is mirrored on the device, and the tensors that lie in it.
struct Region {
  char *begin, *end;
  bool isWritten;
  std::vector<DLTensor *> tensors;
};
} // namespace

static Region getFootprint(DLTensor &tensor, bool isWritten) {
  int64_t bytes = tensor.dtype.bits / 8, dense = 1;
  char *first = static_cast<char *>(tensor.data) + tensor.byte_offset;
  Region region{first, first + bytes, isWritten, {&tensor}};
  for (int dim = tensor.ndim - 1; dim >= 0; --dim) {
    if (tensor.shape[dim] == 0)
      return {first, first, isWritten, {&tensor}};
    int64_t stride = tensor.strides ? tensor.strides[dim] : dense;
    (stride < 0 ? region.begin : region.end) +=
        (tensor.shape[dim] - 1) * stride * bytes;
    dense *= tensor.shape[dim];
  }
  return region;
}

/// Tensors that share memory on the host must share it on the device.
static std::vector<Region> mergeOverlaps(std::vector<Region> footprints) {
  std::sort(footprints.begin(), footprints.end(),
            [](const Region &a, const Region &b) { return a.begin < b.begin; });
  std::vector<Region> regions;
  for (const Region &next : footprints) {
    if (regions.empty() || regions.back().end <= next.begin) {
      regions.push_back(next);
      continue;
    }
    Region &last = regions.back();
    last.end = std::max(last.end, next.end);
    last.isWritten |= next.isWritten;
    last.tensors.push_back(next.tensors.front());
  }
  return regions;
}

void softmax::python::simulate(SoftmaxProgram *program, DLTensor *arguments,
                               DLTensor *results,
                               const std::function<SoftmaxStatus()> &use) {
  const SoftmaxSignature &signature = *softmaxGetSignature(program);
  std::vector<Region> footprints;
  for (size_t i = 0; i < signature.numArguments; ++i)
    if (!signature.arguments[i].isScalar &&
        arguments[i].device.device_type == kDLCPU)
      footprints.push_back(getFootprint(arguments[i], /*isWritten=*/false));
  for (size_t i = 0; i < signature.numResults; ++i)
    if (results[i].device.device_type == kDLCPU)
      footprints.push_back(getFootprint(results[i], /*isWritten=*/true));
  std::vector<Region> regions = mergeOverlaps(std::move(footprints));

  SoftmaxRtCall call;
  softmaxRtInitCall(&call, softmaxGetDevice(program), /*stream=*/nullptr);
  std::vector<char *> mirrors;
  for (const Region &region : regions) {
    int64_t bytes = region.end - region.begin;
    char *mirror = static_cast<char *>(softmaxRtAllocate(&call, bytes));
    mirrors.push_back(mirror);
    softmaxRtCopyToDevice(&call, mirror, region.begin, bytes);
    for (DLTensor *tensor : region.tensors) {
      tensor->data =
          mirror + (static_cast<char *>(tensor->data) - region.begin);
      tensor->device = {kDLCUDA, 0};
    }
  }
  SoftmaxStatus status = call.failed ? SOFTMAX_OK : use();
  for (size_t i = 0; i < regions.size(); ++i) {
    if (status == SOFTMAX_OK && regions[i].isWritten)
      softmaxRtCopyToHost(&call, regions[i].begin, mirrors[i],
                          regions[i].end - regions[i].begin);
    softmaxRtFree(&call, mirrors[i]);
  }
  check(status);
  if (call.failed)
    throw Error(call.error);
}
