// What softmax-opt and softmax-lsp-server know by name. A build links one of
// two definitions: all of MLIR, or the part that the compiler uses.

#ifndef SOFTMAX_TOOLS_REGISTRY_H
#define SOFTMAX_TOOLS_REGISTRY_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::softmax {

void registerUpstreamDialects(DialectRegistry &registry);
void registerUpstreamPasses();

} // namespace mlir::softmax

#endif // SOFTMAX_TOOLS_REGISTRY_H
