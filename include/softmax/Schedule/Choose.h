// Picks a schedule from a kernel's program, a call's sizes and the machine.

#ifndef SOFTMAX_SCHEDULE_CHOOSE_H
#define SOFTMAX_SCHEDULE_CHOOSE_H

#include "softmax/Schedule/Fields.h"
#include "softmax/Schedule/Legality.h"
#include "softmax/Schedule/Machine.h"
#include "softmax/Schedule/Roles.h"

namespace mlir::softmax {

/// What a choice needs of a kernel's program. It holds no op, and is computed
/// once for any number of calls.
struct KernelProfile {
  explicit KernelProfile(KernelOp kernel);
  KernelProfile(KernelOp kernel, const AxisAnalysis &analysis);

  /// The name of the form that the kernel takes under `schedule`.
  StringRef getForm(const Schedule &schedule) const;

  /// With the rows that a schedule with a `depth` gives the product.
  KernelProfile asProduct() const;

  struct Buffer {
    AffineMap map;
    Type element;
    bool isOutput;
  };
  SmallVector<Buffer> buffers;
  std::optional<unsigned> rowAxis;
  AxisSet batchAxes;
  SmallVector<std::pair<unsigned, unsigned>> mergeable;
  LegalChoices legal;
  std::optional<ProductAxes> product;

  unsigned sweeps = 0;
  /// The size of the widest float that is computed on, at least f32.
  int64_t computeBytes = 4;
  bool reduces = false, writesRow = false, hasOnline = false;
  /// Whether there is a score to keep between sweeps, and whether its
  /// exponentials serve a later sweep.
  bool hasRowMax = false, reusesExponentials = false;
  bool hasExp = false;
  /// Whether tiles hold loops of their own, and so are costly to unroll.
  bool hasNestedLoops = false;
  /// The block size that an `online` op names, or 0.
  int64_t block = 0;
};

/// No choice depends on more of an address than its offset within this many
/// bytes, to which the runtime aligns temporaries.
constexpr int64_t kLargestAlignment = 64;

/// Where a buffer lies in one call, counted in elements.
struct Layout {
  static Layout dense(ArrayRef<int64_t> sizes);

  /// Empty for a buffer whose layout is not known.
  SmallVector<int64_t> strides;
  /// The dimension whose stride the compiled code knows to be 1, or -1.
  int unitDimension = -1;
  int64_t address = 0;
};

struct CallShape {
  SmallVector<int64_t> extents;
  SmallVector<Layout> layouts;
  SmallVector<int64_t> divisors;
};

struct Preferences {
  /// Whether `online` ops that name no block size get the blocked form.
  bool blocked = true;
  /// Whether a row's bits must depend on that row alone.
  bool batchInvariant = false;
  PinnedFields pinned;

  /// Pins are meant for the kernels that the user knows of.
  Preferences forKernel(KernelOp kernel) const {
    return {blocked, batchInvariant,
            kernel->hasAttr(kHoistedAttribute) ? PinnedFields() : pinned};
  }
};

/// The result suits the whole bucket of sizes around `call`. It may be illegal
/// only where fields are pinned.
Schedule chooseSchedule(const KernelProfile &profile, const CallShape &call,
                        const Machine &machine, const Preferences &preferences);

/// A schedule that serves any call.
Schedule chooseFallback(const KernelProfile &profile, const Machine &machine,
                        const Preferences &preferences);

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_CHOOSE_H
