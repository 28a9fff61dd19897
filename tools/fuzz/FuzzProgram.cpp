// Fuzzes the compiler with IR: any text gives code or an error, never a crash.

#include "softmax/Jit/Program.h"

using namespace llvm;
using namespace mlir::softmax;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string text(reinterpret_cast<const char *>(data), size);
  auto program = Program::create({text, "fuzz.mlir"}, ProgramOptions());
  consumeError(program ? (*program)->emit("llvm").takeError()
                       : program.takeError());
  return 0;
}
