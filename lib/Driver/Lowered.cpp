#include "softmax/Driver/Lowered.h"

#include "softmax/Conversion/Passes.h"
#include "softmax/Driver/Source.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::softmax;

bool softmax::isLowered(ModuleOp module) {
  return module->hasAttr(kSourceAttribute);
}

OwningOpRef<ModuleOp> softmax::parseKeptSource(ModuleOp lowered) {
  auto kept =
      lowered->getAttrOfType<DenseResourceElementsAttr>(kSourceAttribute);
  ArrayRef<char> text = kept ? kept.getData() : ArrayRef<char>();
  if (text.empty()) {
    emitError(lowered.getLoc())
        << "the module's " << kSourceAttribute
        << " is missing; keep the dialect_resources at the end of the file";
    return nullptr;
  }
  return parseModule({StringRef(text.data(), text.size()), kSourceAttribute},
                     lowered.getContext());
}

Stage softmax::findNextStage(ModuleOp lowered) {
  if (lowered.getOps<func::FuncOp>().empty())
    return Stage::End;
  return lowered.getOps<gpu::GPUModuleOp>().empty() ? Stage::Dispatch
                                                    : Stage::LLVMDialect;
}

LogicalResult softmax::matchSource(ModuleOp lowered, func::FuncOp source,
                                   const Machine &machine) {
  MLIRContext *context = lowered.getContext();
  auto entry = lowered.lookupSymbol<FunctionOpInterface>(source.getName());
  if (!entry || entry.isExternal())
    return emitError(lowered.getLoc())
           << "there is no function '" << source.getName() << "', which "
           << kSourceAttribute << " has";
  for (auto other : llvm::make_early_inc_range(lowered.getOps<func::FuncOp>()))
    if (other != entry.getOperation() &&
        SymbolTable::symbolKnownUseEmpty(other.getOperation(), lowered))
      other.erase();

  Type expected = FunctionType::get(context, getParameterTypes(source), {});
  if (isa<LLVM::LLVMFuncOp>(entry)) {
    Type pointer = LLVM::LLVMPointerType::get(context);
    expected = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context),
                                           {pointer, pointer});
  }
  if (entry.getFunctionType() != expected)
    return emitError(entry.getLoc())
           << "the function must keep the type that its source gives it, "
           << expected;

  bool isForGpu = !lowered.getOps<gpu::GPUModuleOp>().empty();
  if (findNextStage(lowered) > Stage::Target && isForGpu != machine.isGpu())
    return emitError(entry.getLoc())
           << "the function has been lowered for the target "
           << (isForGpu ? "cuda" : "cpu");
  return success();
}
