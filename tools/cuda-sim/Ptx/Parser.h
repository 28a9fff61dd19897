//===- Parser.h - PTX text to kernels -------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_PTX_PARSER_H
#define SOFTMAX_CUDA_SIM_PTX_PARSER_H

#include "Ptx/Kernel.h"

#include <functional>
#include <string_view>

namespace cudasim {

/// Puts a `.global` variable's bytes on the device, and gives their address.
using GlobalPlacer = std::function<uint64_t(const std::vector<uint8_t> &)>;

/// Parses and decodes a module. Fails at the first thing that it does not know.
std::vector<Kernel> parseModule(std::string_view text,
                                const GlobalPlacer &place);

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_PTX_PARSER_H
