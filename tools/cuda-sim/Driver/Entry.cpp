//===- Entry.cpp - Entering the driver, and reporting its errors ----------===//

#include "Driver/Driver.h"

#include <cstdio>
#include <mutex>

using namespace cudasim;

// Thread-local state has no destructors: they would run before those of a
// client's static objects, which may still call in.
static thread_local Result lastResult = Result::Success;
static thread_local char lastMessage[1024];

Handle cudasim::makeHandle() {
  // Small values name the default streams.
  static Handle next = 0x1000;
  return next += 0x10;
}

static void checkNeeds(Driver &driver, Needs needs) {
  if (needs != Needs::Nothing && !driver.isInitialized)
    fail(Result::NotInitialized, "cuInit has not been called");
  if (needs == Needs::Context)
    driver.getContext();
}

Result cudasim::enter(Needs needs, const std::function<void(Driver &)> &body) {
  // Never destroyed, since a client's static destructors may still call in.
  static auto *mutex = new std::mutex;
  static auto *driver = new Driver;
  auto report = [](Result result, const char *message) {
    std::snprintf(lastMessage, sizeof lastMessage, "%s", message);
    return lastResult = result;
  };
  try {
    std::scoped_lock lock(*mutex);
    checkNeeds(*driver, needs);
    body(*driver);
    return Result::Success;
  } catch (const Fault &fault) {
    return report(fault.result, fault.what());
  } catch (const std::bad_alloc &) {
    return report(Result::OutOfMemory, "out of memory on the simulator's host");
  } catch (const std::exception &error) {
    return report(Result::Unknown, error.what());
  }
}

static const char *findName(Result result) {
  static constexpr std::pair<Result, const char *> names[] = {
      {Result::Success, "CUDA_SUCCESS"},
      {Result::InvalidValue, "CUDA_ERROR_INVALID_VALUE"},
      {Result::OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
      {Result::NotInitialized, "CUDA_ERROR_NOT_INITIALIZED"},
      {Result::InvalidDevice, "CUDA_ERROR_INVALID_DEVICE"},
      {Result::InvalidContext, "CUDA_ERROR_INVALID_CONTEXT"},
      {Result::InvalidPtx, "CUDA_ERROR_INVALID_PTX"},
      {Result::FileNotFound, "CUDA_ERROR_FILE_NOT_FOUND"},
      {Result::InvalidHandle, "CUDA_ERROR_INVALID_HANDLE"},
      {Result::IllegalState, "CUDA_ERROR_ILLEGAL_STATE"},
      {Result::NotFound, "CUDA_ERROR_NOT_FOUND"},
      {Result::IllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {Result::ContextDestroyed, "CUDA_ERROR_CONTEXT_IS_DESTROYED"},
      {Result::MisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS"},
      {Result::LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED"},
      {Result::NotSupported, "CUDA_ERROR_NOT_SUPPORTED"},
      {Result::CaptureUnsupported, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"},
      {Result::CaptureInvalidated, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED"},
      {Result::CaptureIsolation, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION"},
      {Result::CaptureImplicit, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT"},
      {Result::CapturedEvent, "CUDA_ERROR_CAPTURED_EVENT"},
      {Result::CaptureWrongThread, "CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD"},
      {Result::InvalidClusterSize, "CUDA_ERROR_INVALID_CLUSTER_SIZE"},
      {Result::Unknown, "CUDA_ERROR_UNKNOWN"}};
  for (auto [known, name] : names)
    if (known == result)
      return name;
  return nullptr;
}

CUDA_SIM_API cuGetErrorName(Result result, const char **name) {
  if (!name)
    return Result::InvalidValue;
  *name = findName(result);
  return *name ? Result::Success : Result::InvalidValue;
}

CUDA_SIM_API cuGetErrorString(Result result, const char **text) {
  if (!text || result != lastResult || result == Result::Success)
    return cuGetErrorName(result, text);
  *text = lastMessage;
  return Result::Success;
}
