// The execution tests rely on softmax-run to catch a stray access. No compiled
// kernel should make one, so these tests make them by hand.

#include "Device.h"
#include "Faults.h"
#include "GuardedScratch.h"

#include "softmax/Streams.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;
using testing::ExitedWithCode;
using testing::HasSubstr;
using Fit = GuardedMemory::Fit;

/// Three rows of five bytes, at 2, 8 and 14.
static Tensor createPadded(Tensor::Fill fill, Fit fit = Fit::Aligned) {
  Layout layout;
  layout.type = {ElementType::I8, /*isTensor=*/true, {3, 5}};
  layout.offset = 2;
  layout.pad = 1;
  layout.fit = fit;
  return cantFail(Tensor::create(layout, fill));
}

TEST(Guards, NoticeAWriteOutsideTheElements) {
  for (int at = -3; at < 24; ++at) {
    HostCall call{{}, {createPadded(Tensor::Fill::Result)}};
    call.results[0].getMemory().data()[at] = 0;
    bool isElement = at >= 2 && at < 19 && at != 7 && at != 13;
    EXPECT_EQ(errorToBool(call.checkGaps()), !isElement) << at;
  }
}

TEST(Guards, NoticeAWriteBetweenAnyStrides) {
  Layout layout;
  layout.type = {ElementType::I8, /*isTensor=*/true, {2, 3}};
  layout.strides = {-2, 5};
  for (int at = -1; at < 15; ++at) {
    HostCall call{{}, {cantFail(Tensor::create(layout, Tensor::Fill::Result))}};
    call.results[0].getMemory().data()[at] = 0;
    EXPECT_EQ(errorToBool(call.checkGaps()),
              !is_contained({0, 2, 5, 7, 10, 12}, at))
        << at;
  }
}

/// Has a task write one byte at `at` in 100 bytes of scratch.
static std::string writeScratch(Fit fit, int at) {
  return toString(runWithGuardedScratch(fit, [&] {
    SoftmaxRtCall call;
    softmaxRtInitCall(&call, nullptr, nullptr);
    auto task = [](const void *closure, int64_t, int64_t, void *scratch) {
      static_cast<char *>(scratch)[*static_cast<const int *>(closure)] = 0;
    };
    softmaxRtParallelFor(&call, task, &at, 1, 1, 100);
    return Error::success();
  }));
}

TEST(GuardsDeathTest, NoticeAWriteOutsideScratch) {
  for (Fit fit : {Fit::Aligned, Fit::Front}) {
    EXPECT_EQ(writeScratch(fit, 0), "");
    EXPECT_EQ(writeScratch(fit, 99), "");
    EXPECT_THAT(writeScratch(fit, 100), HasSubstr("outside its scratch"));
  }
  EXPECT_THAT(writeScratch(Fit::Aligned, -1), HasSubstr("outside its scratch"));
  EXPECT_EXIT((handleFaults(), writeScratch(Fit::Aligned, 128)),
              ExitedWithCode(1), "outside the buffers");
  EXPECT_EXIT((handleFaults(), writeScratch(Fit::Front, -1)), ExitedWithCode(1),
              "outside the buffers");
}

TEST(GuardsDeathTest, ReportAStrayAccessOnTheHost) {
  Tensor tensor = createPadded(Tensor::Fill::Argument, Fit::Tight);
  cantFail(tensor.getMemory().makeReadOnly());
  volatile char *bytes = tensor.getMemory().data();
  EXPECT_EQ(bytes[18], char(0xFF));
  EXPECT_EXIT((handleFaults(), void(char(bytes[19]))), ExitedWithCode(1),
              "outside the buffers");
  EXPECT_EXIT((handleFaults(), bytes[2] = 0), ExitedWithCode(1),
              "write to an argument");
}

TEST(Guards, NoticeAStrayWriteOnTheDevice) {
  auto device = cantFail(Device::open(Target::CudaSim, "sm_90"));
  HostCall host{{createPadded(Tensor::Fill::Argument)},
                {createPadded(Tensor::Fill::Result)}};
  DeviceCall call(*device, host);
  auto clear = [&](size_t buffer, int at) {
    char *data = static_cast<char *>(call.getBuffers()[buffer].data);
    softmaxRtCopyToDevice(device->getCall(), data + at, "", 1);
  };
  clear(1, 5);
  EXPECT_EQ(toString(call.download()), "");
  EXPECT_THAT(toString(host.checkGaps()), HasSubstr("outside the elements"));
  clear(0, 0);
  EXPECT_THAT(toString(call.download()), HasSubstr("wrote to argument 1"));
}
