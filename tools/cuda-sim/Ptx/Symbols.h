//===- Symbols.h - Names and constants, resolved to rows ------------------===//

#ifndef SOFTMAX_CUDA_SIM_PTX_SYMBOLS_H
#define SOFTMAX_CUDA_SIM_PTX_SYMBOLS_H

#include "Ptx/Kernel.h"

#include <map>
#include <string_view>
#include <unordered_map>

namespace cudasim {

struct Symbol {
  /// The width of a register; 0 for a variable.
  unsigned bits = 0;
  Space space = Space::Generic;
  Variable variable;
  /// A register's row or a variable's address. It is given at the first use, so
  /// that a kernel pays nothing for what it only declares.
  std::optional<uint64_t> location;
  bool isReadOnly = false;
};

using Scope = std::unordered_map<std::string, Symbol>;

/// The nested scopes of one kernel. Allocates its rows and variables.
class Symbols {
public:
  Symbols(Kernel &kernel, const Scope &moduleScope)
      : kernel(kernel), scopes{moduleScope} {}

  void pushScope() { scopes.emplace_back(); }
  void popScope() { scopes.pop_back(); }
  bool isAtModuleScope() const { return scopes.size() == 1; }
  void declare(const std::string &name, Symbol symbol);
  /// The result has a location.
  const Symbol &lookup(std::string_view name);

  /// These return two rows, so they serve for every width.
  uint32_t constant(uint64_t value);
  uint32_t temporary();
  /// Lets the next instruction use the same temporaries.
  void releaseTemporaries() { temporariesInUse = 0; }

private:
  uint32_t addRows(uint64_t value, unsigned count);
  uint32_t place(const Symbol &symbol);
  const Symbol &addSpecialRegister(const std::string &name);

  Kernel &kernel;
  std::vector<Scope> scopes;
  std::map<uint64_t, uint32_t> constants;
  std::vector<uint32_t> temporaries;
  size_t temporariesInUse = 0;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_PTX_SYMBOLS_H
