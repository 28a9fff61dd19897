// Host threads and streams that are in one program at once share nothing.

#include "Device.h"

#include <gtest/gtest.h>

#include <thread>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

static constexpr StringLiteral kSource = R"(
func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = softmax.softmax %x axis(1) : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
})";

/// The result's bytes. Each call has buffers and a stream of its own.
static std::string call(Program &program, Target target, StringRef shape,
                        uint64_t seed) {
  Options options;
  options.inputs = {(shape + "xf32=random").str()};
  options.seed = seed;
  HostCall host = cantFail(cantFail(CallPlan::create(program, options)).load());
  if (target == Target::Cpu) {
    EXPECT_EQ(toString(program.run(host.getBuffers())), "");
  } else {
    auto device = cantFail(Device::open(target, "sm_90"));
    DeviceCall onDevice(*device, host);
    EXPECT_EQ(toString(onDevice.enqueue(program)), "");
    EXPECT_EQ(toString(onDevice.download()), "");
  }
  const Tensor &result = host.results.front();
  return {result.getMemory().data(), size_t(result.getLayout().getBytes())};
}

static void checkAsIfInTurn(Target target, const ProgramOptions &options,
                            int repeats) {
  auto program = cantFail(Program::create({kSource, "f.mlir"}, options));
  softmaxRtSetNumThreads(2);
  // One shape keeps rows in scratch, and the other is split over workspace.
  for (StringRef shape : {"16x4001", "1x300007"}) {
    std::vector<std::string> results(4);
    std::vector<std::thread> threads;
    for (size_t seed = 0; seed < results.size(); ++seed)
      threads.emplace_back([&, seed] {
        results[seed] = call(*program, target, shape, seed);
        for (int repeat = 1; repeat < repeats; ++repeat)
          EXPECT_TRUE(call(*program, target, shape, seed) == results[seed]);
      });
    for (std::thread &thread : threads)
      thread.join();
    for (size_t seed = 0; seed < results.size(); ++seed)
      EXPECT_TRUE(call(*program, target, shape, seed) == results[seed]);
    EXPECT_TRUE(results[0] != results[1]);
  }
}

TEST(Concurrency, HostThreads) {
  checkAsIfInTurn(Target::Cpu, ProgramOptions(), /*repeats=*/20);
}

TEST(Concurrency, Streams) {
  auto device = cantFail(Device::open(Target::CudaSim, "sm_90"));
  ProgramOptions options;
  options.target = "cuda";
  options.device = device->getCall()->device;
  checkAsIfInTurn(Target::CudaSim, options, /*repeats=*/2);
}
