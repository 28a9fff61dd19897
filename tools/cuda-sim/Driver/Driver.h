//===- Driver.h - The state behind the driver API -------------------------===//

#ifndef SOFTMAX_CUDA_SIM_DRIVER_DRIVER_H
#define SOFTMAX_CUDA_SIM_DRIVER_DRIVER_H

#include "Fault.h"
#include "Machine/Chip.h"
#include "Machine/GlobalMemory.h"

#include <chrono>
#include <map>
#include <thread>

#define CUDA_SIM_API extern "C" [[gnu::visibility("default")]] cudasim::Result

namespace cudasim {

/// Stands for each of the API's opaque pointers. None is given out twice, so a
/// stale one, or one of another kind, is caught.
using Handle = uintptr_t;
Handle makeHandle();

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

/// What the primary context owns.
struct Context {
  HandleTable<Module> modules{"module"};
  HandleTable<Function> functions{"function"};
  HandleTable<Stream> streams{"stream"};
  HandleTable<Event> events{"event"};
};

struct Driver {
  const Chip &getChip();

  /// Runs `work` now, or records it where the stream is capturing.
  void submit(Handle stream, Work work);
  /// Checks a use of the stream, and returns its capture if it has one.
  Capture *findCapture(Handle stream);
  /// Fails where a capture forbids calls that it cannot record.
  void checkUnsafeCall(const char *name);

  bool isInitialized = false;
  const Chip *chip = nullptr;
  GlobalMemory memory;
  Handle poolHandle = makeHandle();
  uint64_t poolReleaseThreshold = 0;
  Counters counters;
  Handle contextHandle = makeHandle();
  unsigned contextRetains = 0;
  Context context;
  HandleTable<Graph> graphs{"graph"}, executableGraphs{"executable graph"};
};

void checkDevice(int device);

/// There is one context, so a thread's stack of current ones is just a depth.
unsigned &getContextDepth();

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
