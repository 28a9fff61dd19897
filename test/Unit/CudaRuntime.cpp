// The runtime's CUDA side, against the simulator.

#include "softmax/Streams.h"

#include <gmock/gmock.h>

#include <dlfcn.h>

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

/// Each block adds 1 to its own counter.
static constexpr const char *kCountPtx = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry count(.param .u64 counters) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [counters];
  mov.u32 %r0, %ctaid.x;
  mul.wide.u32 %rd1, %r0, 4;
  add.s64 %rd2, %rd0, %rd1;
  ld.global.u32 %r1, [%rd2];
  add.s32 %r2, %r1, 1;
  st.global.u32 [%rd2], %r2;
  ret;
})";

template <typename Signature>
static Signature *findInSimulator(const char *name) {
  return reinterpret_cast<Signature *>(
      dlsym(dlopen(SIMULATOR_PATH, RTLD_NOW), name));
}

namespace {
class CudaRuntime : public testing::Test {
protected:
  static constexpr int kBlocks = 32;

  void SetUp() override {
    softmaxRtInitCall(&call, nullptr, nullptr);
    softmaxRtOpenDevice(&call, SIMULATOR_PATH, 0);
    softmaxRtCreateStream(&call);
    counters = softmaxRtAllocate(&call, sizeof(int) * kBlocks);
    int zeros[kBlocks] = {};
    softmaxRtCopyToDevice(&call, counters, zeros, sizeof(zeros));
    ASSERT_STREQ(call.error, "");
  }

  void TearDown() override {
    softmaxRtFree(&call, counters);
    softmaxRtDestroyStream(&call);
  }

  void launch(int64_t clusters, int64_t sharedBytes = 0) {
    void *parameters[] = {&counters};
    softmaxRtLaunch(&call, &kernel, clusters, sharedBytes, parameters);
  }

  std::vector<int> readCounters() {
    std::vector<int> counts(kBlocks, -1);
    softmaxRtCopyToHost(&call, counts.data(), counters, sizeof(int) * kBlocks);
    EXPECT_STREQ(call.error, "");
    return counts;
  }

  SoftmaxRtCall call;
  void *counters = nullptr;
  SoftmaxRtKernel kernel = {kCountPtx, "count", /*moduleHash=*/1,
                            /*threads=*/1, /*cluster=*/1};
};
} // namespace

TEST_F(CudaRuntime, OpensADeviceOnce) {
  SoftmaxRtCall other;
  softmaxRtInitCall(&other, nullptr, nullptr);
  softmaxRtOpenDevice(&other, SIMULATOR_PATH, 0);
  EXPECT_EQ(other.device, call.device);
  const SoftmaxRtDeviceInfo &info = *softmaxRtGetDeviceInfo(call.device);
  EXPECT_EQ(info.chip, 90);
  EXPECT_EQ(info.multiprocessors, 132);
  EXPECT_EQ(info.sharedBytes, 227 << 10);
  EXPECT_TRUE(info.hasClusters);
  EXPECT_EQ(info.largestCluster, 16);
}

TEST_F(CudaRuntime, SaysWhyADeviceCannotBeOpened) {
  auto open = [](const char *path, int ordinal) -> std::string {
    SoftmaxRtCall other;
    softmaxRtInitCall(&other, nullptr, nullptr);
    softmaxRtOpenDevice(&other, path, ordinal);
    EXPECT_EQ(other.device, nullptr);
    return other.error;
  };
  EXPECT_THAT(open(SIMULATOR_PATH ".absent", 0), HasSubstr("no CUDA driver"));
  EXPECT_THAT(open("libm.so.6", 0), HasSubstr("has no cuInit"));
  EXPECT_THAT(open(SIMULATOR_PATH, 5),
              HasSubstr("cuDeviceGet failed with CUDA_ERROR_INVALID_DEVICE"));
}

TEST_F(CudaRuntime, CompilesAModuleOnce) {
  launch(kBlocks);
  kernel.ptx = "never read";
  launch(kBlocks);
  launch(0);
  EXPECT_THAT(readCounters(), Each(2));
}

TEST_F(CudaRuntime, LeavesTheThreadItsContext) {
  launch(kBlocks);
  void *context = &call;
  findInSimulator<int(void **)>("cuCtxGetCurrent")(&context);
  EXPECT_EQ(context, nullptr);
}

TEST_F(CudaRuntime, OptsInToLargeClustersAndSharedMemory) {
  kernel.cluster = 16;
  launch(kBlocks / 16, 100 << 10);
  launch(kBlocks / 16, 200 << 10);
  EXPECT_THAT(readCounters(), Each(2));
  launch(1, 228 << 10);
  EXPECT_THAT(call.error, HasSubstr("233472 bytes of shared memory"));
}

TEST_F(CudaRuntime, RefusesAGridPastTheLimit) {
  kernel.cluster = 2;
  launch(int64_t(1) << 30);
  EXPECT_THAT(call.error, HasSubstr("a grid holds at most 2147483647"));
}

TEST_F(CudaRuntime, ReportsBadPtxWithTheLog) {
  std::string ptx = kCountPtx;
  ptx.replace(ptx.find("ret;"), 3, "frobnicate");
  kernel.ptx = ptx.c_str();
  kernel.moduleHash = 2;
  launch(1);
  EXPECT_THAT(call.error, AllOf(HasSubstr("cuModuleLoadDataEx failed with "
                                          "CUDA_ERROR_INVALID_PTX"),
                                testing::ContainsRegex("\n.*frobnicate")));
}

TEST_F(CudaRuntime, ReportsAKernelsFault) {
  launch(kBlocks + 1);
  softmaxRtSynchronize(&call);
  EXPECT_THAT(call.error, AllOf(HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"),
                                HasSubstr("out of bounds")));
}

TEST_F(CudaRuntime, FirstLaunchAndWorkspaceCanBeCaptured) {
  kernel.moduleHash = 3;
  softmaxRtBeginCapture(&call);
  void *workspace = softmaxRtAllocate(&call, 256);
  launch(kBlocks);
  softmaxRtFree(&call, workspace);
  SoftmaxRtGraph *graph = softmaxRtEndCapture(&call);
  EXPECT_THAT(readCounters(), Each(0));
  softmaxRtTimeGraph(&call, graph);
  softmaxRtTimeGraph(&call, graph);
  softmaxRtDestroyGraph(&call, graph);
  EXPECT_THAT(readCounters(), Each(2));
}

TEST_F(CudaRuntime, LaunchNeedsADevice) {
  SoftmaxRtCall onHost;
  softmaxRtInitCall(&onHost, nullptr, nullptr);
  softmaxRtLaunch(&onHost, &kernel, 1, 0, nullptr);
  EXPECT_THAT(onHost.error, HasSubstr("no device"));
}
