// A GPU call's workspace, from the allocator of its arrays' library.

#ifndef SOFTMAX_PYTHON_WORKSPACE_H
#define SOFTMAX_PYTHON_WORKSPACE_H

#include "Library.h"

#include <algorithm>

namespace softmax::python {

/// Lends this thread as much as the kernel's earlier calls needed. After a
/// warm-up, a captured graph then has no nodes that allocate.
class LentWorkspace {
public:
  LentWorkspace(int64_t &usualBytes, nb::handle model, const DLTensor &view)
      : usualBytes(usualBytes) {
    if (usualBytes > 0 && Library::of(model).allocates) {
      owner = allocate({{kDLInt, 8, 1}, 0, 1, {usualBytes}}, model, &view);
      Storage storage;
      DLTensor memory = viewArray(owner, Access::Inspect, storage);
      workspace = {static_cast<char *>(memory.data) + memory.byte_offset,
                   memory.shape[0], 0};
    }
    previous = softmaxRtSetWorkspace(&workspace);
  }
  LentWorkspace(const LentWorkspace &) = delete;

  ~LentWorkspace() {
    softmaxRtSetWorkspace(previous);
    if (workspace.needed <= kMostBytes)
      usualBytes = std::max(usualBytes, workspace.needed);
  }

private:
  /// One call with a large temporary must not make every later one hold as
  /// much.
  static constexpr int64_t kMostBytes = 32 << 20;

  int64_t &usualBytes;
  nb::object owner;
  SoftmaxRtWorkspace workspace{}, *previous;
};

} // namespace softmax::python

#endif // SOFTMAX_PYTHON_WORKSPACE_H
