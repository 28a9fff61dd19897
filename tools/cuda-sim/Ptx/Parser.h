//===- Parser.h - PTX text to kernels -------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_PTX_PARSER_H
#define SOFTMAX_CUDA_SIM_PTX_PARSER_H

#include "Ptx/Kernel.h"

#include <string_view>

namespace cudasim {

/// Parses and decodes a module. Fails at the first thing that it does not know.
std::vector<Kernel> parseModule(std::string_view text);

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_PTX_PARSER_H
