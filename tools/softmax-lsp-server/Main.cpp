// MLIR's language server with the softmax dialect, for editors.

#include "Registry.h"
#include "softmax/Pipelines/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

extern "C" int softmaxLspServerMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::softmax::registerUpstreamDialects(registry);
  mlir::softmax::registerDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry)) ? 1 : 0;
}
