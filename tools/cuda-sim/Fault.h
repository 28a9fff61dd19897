//===- Fault.h - Driver results, and the exception that carries one -------===//

#ifndef SOFTMAX_CUDA_SIM_FAULT_H
#define SOFTMAX_CUDA_SIM_FAULT_H

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

namespace cudasim {

/// The values of CUresult that the simulator returns.
enum class Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidDevice = 101,
  InvalidContext = 201,
  InvalidPtx = 218,
  FileNotFound = 301,
  InvalidHandle = 400,
  IllegalState = 401,
  NotFound = 500,
  IllegalAddress = 700,
  ContextDestroyed = 709,
  MisalignedAddress = 716,
  LaunchFailed = 719,
  NotSupported = 801,
  CaptureUnsupported = 900,
  CaptureInvalidated = 901,
  CaptureIsolation = 905,
  CaptureImplicit = 906,
  CapturedEvent = 907,
  CaptureWrongThread = 908,
  InvalidClusterSize = 912,
  Unknown = 999,
};

/// Unwinds to the driver entry point, which returns `result`.
struct Fault : std::runtime_error {
  Fault(Result result, const std::string &message)
      : std::runtime_error(message), result(result) {}
  Result result;
};

struct Hex {
  uint64_t value;
};

inline std::ostream &operator<<(std::ostream &os, Hex hex) {
  return os << "0x" << std::hex << hex.value << std::dec;
}

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream os;
  (os << ... << parts);
  return os.str();
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Result result,
                                                 const Parts &...parts) {
  throw Fault(result, concat(parts...));
}

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_FAULT_H
