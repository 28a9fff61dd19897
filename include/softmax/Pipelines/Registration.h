#ifndef SOFTMAX_PIPELINES_REGISTRATION_H
#define SOFTMAX_PIPELINES_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::softmax {

/// Adds the dialects and interface models that the pipelines read or make.
void registerDialects(DialectRegistry &registry);

/// Makes this project's passes and pipelines known by name.
void registerPassesAndPipelines();

} // namespace mlir::softmax

#endif // SOFTMAX_PIPELINES_REGISTRATION_H
