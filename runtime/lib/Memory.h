#ifndef SOFTMAX_RUNTIME_MEMORY_H
#define SOFTMAX_RUNTIME_MEMORY_H

#include <cstdint>

namespace softmax::runtime {

/// The running thread's scratch, for as long as one range of a task runs.
class Scratch {
public:
  explicit Scratch(int64_t bytes);
  ~Scratch();
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  /// On a cache line's boundary; null if there is no memory.
  void *data() const { return memory; }

private:
  void *memory = nullptr;
};

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_MEMORY_H
