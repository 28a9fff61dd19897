//===- Symbols.cpp - Names and constants, resolved to rows ----------------===//

#include "Ptx/Symbols.h"

#include "Fault.h"
#include "Machine/Launch.h"

#include <algorithm>

using namespace cudasim;

using SpecialReader = decltype(SpecialRow::read);

static SpecialReader findSpecialRegister(const std::string &name) {
  using P = ThreadPosition;
  static const std::pair<std::string, Dim3 P::*> vectors[] = {
      {"%tid", &P::thread},
      {"%ntid", &P::blockSize},
      {"%ctaid", &P::block},
      {"%nctaid", &P::gridSize},
      {"%clusterid", &P::cluster},
      {"%nclusterid", &P::clusterCount},
      {"%cluster_ctaid", &P::blockInCluster},
      {"%cluster_nctaid", &P::clusterSize}};
  for (const auto &[prefix, member] : vectors)
    for (unsigned axis = 0; axis < 3; ++axis)
      if (name == prefix + '.' + "xyz"[axis])
        return [at = member, axis](const P &p) { return (p.*at)[axis]; };
  if (name == "%laneid")
    return [](const P &p) { return p.lane; };
  if (name == "%cluster_ctarank")
    return [](const P &p) { return p.rank; };
  if (name == "%cluster_nctarank")
    return [](const P &p) { return uint32_t(p.clusterSize.count()); };
  if (name == "WARP_SZ")
    return [](const P &) { return warpSize; };
  return nullptr;
}

void Symbols::declare(const std::string &name, Symbol symbol) {
  // Parameters keep their order, used or not.
  if (symbol.space == Space::Param)
    symbol.location = place(symbol);
  if (!scopes.back().emplace(name, std::move(symbol)).second)
    fail(Result::InvalidPtx, "'", name, "' is declared twice");
}

const Symbol &Symbols::lookup(std::string_view name) {
  std::string key(name);
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    auto found = scope->find(key);
    if (found == scope->end())
      continue;
    if (!found->second.location)
      found->second.location = place(found->second);
    return found->second;
  }
  return addSpecialRegister(key);
}

const Symbol &Symbols::addSpecialRegister(const std::string &name) {
  SpecialReader read = findSpecialRegister(name);
  if (!read)
    fail(Result::InvalidPtx, "unknown name '", name, "'");
  if (name.find("cluster") != std::string::npos && kernel.target.sm < 90)
    fail(Result::InvalidPtx, name, " needs .target sm_90 or later");
  Symbol &symbol = scopes.front()[name];
  symbol.bits = 32;
  symbol.isReadOnly = true;
  symbol.location = addRows(0, 1);
  kernel.specialRows.push_back({uint32_t(*symbol.location), std::move(read)});
  return symbol;
}

uint32_t Symbols::place(const Symbol &symbol) {
  switch (symbol.space) {
  case Space::Param:
    return kernel.params.add(symbol.variable);
  case Space::Shared:
    return kernel.shared.add(symbol.variable);
  case Space::Local:
    return kernel.local.add(symbol.variable);
  default:
    return addRows(~uint64_t(0), symbol.bits == 64 ? 2 : 1);
  }
}

uint32_t Symbols::addRows(uint64_t value, unsigned count) {
  uint32_t first = kernel.initialRows.size();
  for (unsigned i = 0; i < count; ++i)
    std::fill_n(kernel.initialRows.emplace_back().lanes, warpSize,
                uint32_t(value >> (32 * i)));
  return first;
}

uint32_t Symbols::constant(uint64_t value) {
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew)
    entry->second = addRows(value, 2);
  return entry->second;
}

uint32_t Symbols::temporary() {
  if (temporariesInUse == temporaries.size())
    temporaries.push_back(addRows(0, 2));
  return temporaries[temporariesInUse++];
}
