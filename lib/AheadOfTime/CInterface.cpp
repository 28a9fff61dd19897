#include "CInterface.h"

#include "softmax/AheadOfTime.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::softmax;

namespace {
struct Parameter {
  /// As C declares it, and its type in the LLVM dialect.
  std::string declaration, type;
};
enum class Function : uint8_t { Run, ResultSizes };
} // namespace

/// C has no 16-bit floats, so they are passed as their bits.
static Parameter describeElement(ElementType type) {
  if (type == ElementType::F32 || type == ElementType::F64)
    return {type == ElementType::F32 ? "float" : "double", getName(type).str()};
  std::string bits = std::to_string(8 * getByteSize(type));
  if (type == ElementType::I1)
    return {"bool", "i8"};
  return {(isFloat(type) ? "uint" : "int") + bits + "_t", "i" + bits};
}

/// In the order that the runtime's AheadOfTime.cpp reads them.
static std::vector<Parameter> listParameters(const CInterface &interface,
                                             Function function) {
  bool runs = function == Function::Run;
  std::vector<Parameter> parameters;
  for (auto [index, type] : enumerate(interface.signature.arguments)) {
    std::string name = "arg" + std::to_string(index + 1);
    Parameter element = describeElement(type.element);
    if (type.isTensor && runs)
      parameters.push_back(
          {"const " + element.declaration + " *" + name, "!llvm.ptr"});
    if (!type.isTensor && (runs || !isFloat(type.element)))
      parameters.push_back({element.declaration + " " + name, element.type});
    for (auto [dim, size] : enumerate(type.shape))
      if (size == ValueType::kDynamic)
        parameters.push_back(
            {formatv("int64_t {0}_size{1}", name, dim), "i64"});
  }
  for (auto [index, type] : enumerate(interface.signature.results))
    parameters.push_back(
        {runs ? formatv("{0} *result{1}",
                        describeElement(type.element).declaration, index + 1)
                    .str()
              : formatv("int64_t *result{0}_sizes", index + 1).str(),
         "!llvm.ptr"});
  if (runs && interface.machine.isGpu())
    parameters.push_back({"void *stream", "!llvm.ptr"});
  return parameters;
}

static std::string declare(const std::vector<Parameter> &parameters) {
  if (parameters.empty())
    return "void";
  return "\n    " + join(map_range(parameters,
                                   [](auto &each) { return each.declaration; }),
                         ",\n    ");
}

static constexpr StringLiteral kHeader =
    R"(/* Written by softmax-compile for {1}. Link with the softmax runtime. */

#ifndef SOFTMAX_COMPILED_{0}_H
#define SOFTMAX_COMPILED_{0}_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* Tensors are dense, in C order, and in {2}.
 * Each `?` of an argument is a parameter. f16 and bf16 are passed as bits.
 *
{3} *
 * A result may overlap nothing else. Returns 0, or else a SoftmaxStatus. */
int {0}_run({4});

/* Writes every size of each result whose array is not null. */
int {0}_result_sizes({5});

/* The message of this thread's last failure. */
const char *{0}_error(void);

#ifdef __cplusplus
}
#endif

#endif
)";

std::string CInterface::writeHeader() const {
  std::string types;
  for (auto [index, type] : enumerate(signature.arguments))
    types += formatv(" *   arg{0}: {1}\n", index + 1, type.str());
  for (auto [index, type] : enumerate(signature.results)) {
    types += formatv(" *   result{0}: {1}", index + 1, type.str());
    for (unsigned argument = 0; argument < 64; ++argument)
      if (mayOverwrite[index] >> argument & 1)
        types += formatv(", may be exactly arg{0}", argument + 1);
    types += "\n";
  }
  return formatv(kHeader.data(), name, machine.processor,
                 machine.isGpu() ? "the current device's memory. The work\n * "
                                   "is enqueued on `stream`, "
                                   "a CUstream or cudaStream_t"
                                 : "host memory",
                 types, declare(listParameters(*this, Function::Run)),
                 declare(listParameters(*this, Function::ResultSizes)));
}

/// A `SoftmaxRtFunction` and its `SoftmaxRtParameter`s.
static std::vector<int64_t> describeToRuntime(const CInterface &interface) {
  std::vector<int64_t> words;
  auto append = [&](const auto &fields) {
    const auto *first = reinterpret_cast<const int64_t *>(&fields);
    words.insert(words.end(), first, first + sizeof(fields) / sizeof(int64_t));
  };
  auto arguments = static_cast<int64_t>(interface.signature.arguments.size());
  auto results = static_cast<int64_t>(interface.signature.results.size());
  append(SoftmaxRtFunction{SOFTMAX_RT_ABI_VERSION, interface.machine.isGpu(),
                           arguments, results});
  for (int64_t index = 0; index < arguments + results; ++index) {
    const ValueType &type = interface.signature.getBuffer(index);
    SoftmaxRtParameter parameter = {};
    parameter.kind = type.isTensor           ? SOFTMAX_RT_TENSOR
                     : isFloat(type.element) ? SOFTMAX_RT_FLOAT
                                             : SOFTMAX_RT_INTEGER;
    parameter.elementBytes = getByteSize(type.element);
    if (index >= arguments)
      parameter.mayOverwrite =
          static_cast<int64_t>(interface.mayOverwrite[index - arguments]);
    parameter.rank = static_cast<int64_t>(type.shape.size());
    copy(type.shape, parameter.sizes);
    append(parameter);
  }
  return words;
}

static constexpr StringLiteral kSharedDefinitions = R"(
llvm.mlir.global private constant @softmaxFunction(dense<[{1}]> : tensor<{2}xi64>)
  : !llvm.array<{2} x i64>
llvm.func @softmaxRtRunFunction(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @softmaxRtGetResultSizes(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @softmaxRtGetFunctionError() -> !llvm.ptr
llvm.func @{0}_error() -> !llvm.ptr {{
  %message = llvm.call @softmaxRtGetFunctionError() : () -> !llvm.ptr
  llvm.return %message : !llvm.ptr
}
)";

/// Stores its parameters in slots, and calls `callee` with `entries`.
static void defineFunction(raw_ostream &stream, const Twine &name,
                           const std::vector<Parameter> &parameters,
                           StringRef callee, ArrayRef<StringRef> entries) {
  stream << "llvm.func @" << name << '(';
  for (auto [index, parameter] : enumerate(parameters))
    stream << formatv("{0}%p{1}: {2}", index ? ", " : "", index,
                      parameter.type);
  stream << formatv(R"() -> i32 {{
  %count = llvm.mlir.constant({0} : i64) : i64
  %slots = llvm.alloca %count x i64 : (i64) -> !llvm.ptr
  %function = llvm.mlir.addressof @softmaxFunction : !llvm.ptr
)",
                    parameters.size());
  for (auto [index, parameter] : enumerate(parameters))
    stream << formatv(R"(
  %slot{0} = llvm.getelementptr %slots[{0}] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %p{0}, %slot{0} : {1}, !llvm.ptr
)",
                      index, parameter.type);
  std::string operands = "%function, %slots", types = "!llvm.ptr, !llvm.ptr";
  for (StringRef entry : entries) {
    stream << formatv("  %{0} = llvm.mlir.addressof @{0} : !llvm.ptr\n", entry);
    operands += ", %" + entry.str();
    types += ", !llvm.ptr";
  }
  stream << formatv(R"(
  %status = llvm.call @{0}({1}) : ({2}) -> i32
  llvm.return %status : i32
}
)",
                    callee, operands, types);
}

std::string CInterface::writeDefinitions(StringRef entry,
                                         StringRef sizes) const {
  std::vector<int64_t> words = describeToRuntime(*this);
  std::string text = formatv(kSharedDefinitions.data(), name,
                             iterator_range(words), words.size());
  raw_string_ostream stream(text);
  defineFunction(stream, name + "_run", listParameters(*this, Function::Run),
                 "softmaxRtRunFunction", {sizes, entry});
  defineFunction(stream, name + "_result_sizes",
                 listParameters(*this, Function::ResultSizes),
                 "softmaxRtGetResultSizes", {sizes});
  return text;
}
