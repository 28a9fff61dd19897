// mlir-opt with the softmax dialect and its passes.

#include "Registry.h"
#include "softmax/Pipelines/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

extern "C" int softmaxOptMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::softmax::registerUpstreamDialects(registry);
  mlir::softmax::registerDialects(registry);
  mlir::softmax::registerUpstreamPasses();
  mlir::softmax::registerPassesAndPipelines();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "softmax-mlir optimizer\n", registry));
}
