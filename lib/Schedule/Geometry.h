// A call seen by axes, after merging those that can be.

#ifndef SOFTMAX_SCHEDULE_GEOMETRY_H
#define SOFTMAX_SCHEDULE_GEOMETRY_H

#include "softmax/Schedule/Choose.h"

namespace mlir::softmax {

class Geometry {
public:
  Geometry(const KernelProfile &profile, const CallShape &call, bool mergesRows)
      : profile(profile), call(call), extents(call.extents) {
    for (auto [outer, inner] : profile.mergeable)
      if ((mergesRows || inner != profile.rowAxis) &&
          stridesAgree(outer, inner, call.extents[inner])) {
        merged |= 1 << outer;
        extents[inner] *= std::exchange(extents[outer], 1);
      }
  }

  int64_t getMerged() const { return merged; }
  int64_t getExtent(unsigned axis) const { return extents[axis]; }

  /// Saturates, since axes that no one buffer spans can exceed any limit.
  int64_t count(AxisSet axes) const {
    uint64_t elements = 1;
    for (unsigned axis : axes.list())
      elements = llvm::SaturatingMultiply<uint64_t>(elements, extents[axis]);
    return static_cast<int64_t>(std::min(elements, uint64_t(1) << 44));
  }

  int64_t countBytes(unsigned buffer) const {
    return count(AxisSet::of(profile.buffers[buffer].map)) *
           getByteSize(profile.buffers[buffer].element);
  }

  bool isContiguous(unsigned buffer, unsigned axis) const {
    int unit = call.layouts[buffer].unitDimension;
    AffineMap map = profile.buffers[buffer].map;
    return unit >= 0 &&
           map.getResult(unit) == getAffineDimExpr(axis, map.getContext());
  }

  /// The bytes that tiles along `axis` would move by whole vectors.
  int64_t countContiguousBytes(unsigned axis) const {
    int64_t bytes = 0;
    for (unsigned buffer = 0; buffer < profile.buffers.size(); ++buffer)
      bytes += isContiguous(buffer, axis) ? countBytes(buffer) : 0;
    return bytes;
  }

  /// Whether each step of `outer` is one over all of `inner`.
  bool interleaves(unsigned outer, unsigned inner) const {
    return stridesAgree(outer, inner, extents[inner]);
  }

  const Layout &getLayout(unsigned buffer) const {
    return call.layouts[buffer];
  }

  bool isKnown(unsigned buffer) const {
    return call.layouts[buffer].strides.size() ==
           profile.buffers[buffer].map.getNumResults();
  }

  /// How far a buffer's address, and a step of each other axis, are from a
  /// multiple of `unit`.
  SmallVector<int64_t> getPhases(unsigned buffer, unsigned along,
                                 int64_t unit) const {
    SmallVector<int64_t> phases{call.layouts[buffer].address & (unit - 1)};
    for (unsigned axis = 0; axis < extents.size(); ++axis)
      if (axis != along && extents[axis] > 1)
        phases.push_back(getStride(buffer, axis) & (unit - 1));
    return phases;
  }

private:
  int64_t getStride(unsigned buffer, unsigned axis) const {
    int64_t total = 0;
    for (auto [index, stride] :
         llvm::zip(profile.buffers[buffer].map.getResults(),
                   call.layouts[buffer].strides))
      total += index.isFunctionOfDim(axis) ? stride : 0;
    return total;
  }

  bool stridesAgree(unsigned outer, unsigned inner, int64_t extent) const {
    return llvm::all_of(
        llvm::seq<unsigned>(profile.buffers.size()), [&](unsigned buffer) {
          return isKnown(buffer) &&
                 getStride(buffer, outer) == getStride(buffer, inner) * extent;
        });
  }

  const KernelProfile &profile;
  const CallShape &call;
  SmallVector<int64_t> extents;
  int64_t merged = 0;
};

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_GEOMETRY_H
