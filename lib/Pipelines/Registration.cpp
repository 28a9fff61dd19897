#include "softmax/Pipelines/Registration.h"

#include "softmax/Conversion/Passes.h"
#include "softmax/Dialect/Ops.h"
#include "softmax/Reference/Reference.h"
#include "softmax/Transforms/Passes.h"

using namespace mlir;

void softmax::registerDialects(DialectRegistry &registry) {
  registry.insert<SoftmaxDialect>();
  registerBufferizationModels(registry);
}

void softmax::registerPassesAndPipelines() {
  registerTransformsPasses();
  registerReferencePasses();
  registerConversionPasses();
}
