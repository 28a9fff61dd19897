//===- Driver.h - The state behind the driver API -------------------------===//

#ifndef SOFTMAX_CUDA_SIM_DRIVER_DRIVER_H
#define SOFTMAX_CUDA_SIM_DRIVER_DRIVER_H

#include "Fault.h"
#include "Machine/Chip.h"
#include "Machine/GlobalMemory.h"

#include <chrono>
#include <cstddef>
#include <map>
#include <set>
#include <thread>

#define CUDA_SIM_API extern "C" [[gnu::visibility("default")]] cudasim::Result

namespace cudasim {

/// Stands for each of the API's opaque pointers. None is given out twice, so a
/// stale one, or one of another kind, is caught.
using Handle = uintptr_t;
Handle makeHandle();

using DevicePointer = uint64_t;

template <typename T>
class HandleTable {
public:
  explicit HandleTable(const char *kind) : kind(kind) {}

  Handle add(T object) {
    return objects.emplace(makeHandle(), std::move(object)).first->first;
  }
  T &operator[](Handle handle) {
    auto found = objects.find(handle);
    if (found == objects.end())
      fail(Result::InvalidHandle, Hex{handle}, " is not a live ", kind);
    return found->second;
  }
  void remove(Handle handle) {
    (*this)[handle];
    objects.erase(handle);
  }

  std::map<Handle, T> objects;

private:
  const char *kind;
};

struct Driver;
/// What a stream does at once, or a graph at each launch.
using Work = std::function<void(Driver &)>;
using Graph = std::vector<Work>;

enum class CaptureMode : int { Global, ThreadLocal, Relaxed };

struct Capture {
  CaptureMode mode;
  std::thread::id thread;
  Graph graph;
  bool isInvalidated = false;
};

struct Stream {
  /// Whether it synchronises with the legacy default stream.
  bool isBlocking = true;
  std::optional<Capture> capture;
};

struct Event {
  bool isTimed = true;
  bool isCaptured = false;
  std::optional<std::chrono::steady_clock::time_point> time;
};

struct Function {
  Kernel kernel;
  FunctionAttributes attributes;
};

struct Module {
  std::map<std::string, Handle> functions;
  std::vector<uint64_t> globals;
};

struct Context {
  Handle handle = 0;
  HandleTable<Module> modules{"module of this context"};
  HandleTable<Function> functions{"function of this context"};
  HandleTable<Stream> streams{"stream of this context"};
  HandleTable<Event> events{"event of this context"};
  /// What ends with it, if nothing has freed it sooner. A pool's does not.
  std::vector<DevicePointer> allocations;
};

struct Driver {
  const Chip &getChip();
  /// The one that is current on this thread.
  Context &getContext();

  /// Runs `work` now, or records it where the stream is capturing.
  void submit(Handle stream, Work work);
  /// Checks a use of the stream, and returns its capture if it has one.
  Capture *findCapture(Handle stream);
  /// Fails where a capture forbids calls that it cannot record.
  void checkUnsafeCall(const char *name);

  bool isInitialized = false;
  std::optional<Chip> chip;
  GlobalMemory memory;
  std::set<DevicePointer> graphAllocations;
  std::map<void *, std::vector<std::max_align_t>> hostAllocations;
  Handle poolHandle = makeHandle();
  uint64_t poolReleaseThreshold = 0;
  Counters counters;
  Handle primaryContext = makeHandle();
  unsigned primaryRetains = 0;
  std::map<Handle, Context> contexts;
  HandleTable<Graph> graphs{"graph"}, executableGraphs{"executable graph"};
};

void checkDevice(int device);

enum class Needs { Nothing, Init, Context };

/// Runs the body of an entry point under the driver's lock, and turns an
/// exception into a result.
Result enter(Needs needs, const std::function<void(Driver &)> &body);

template <typename T>
T &deref(T *pointer) {
  if (!pointer)
    fail(Result::InvalidValue, "a required pointer argument is null");
  return *pointer;
}

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_DRIVER_DRIVER_H
