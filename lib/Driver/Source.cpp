#include "softmax/Driver/Source.h"

#include "Text.h"
#include "softmax/Dialect/Ops.h"
#include "softmax/Driver/Files.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kMaxOps = 1'000'000;

static std::string format(const Diagnostic &diagnostic, StringRef kind = "") {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (auto file = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
    stream << file.getFilename().getValue();
    if (file.getLine() != 0)
      stream << ':' << file.getLine() << ':' << file.getColumn();
    stream << ": ";
  }
  stream << kind << diagnostic;
  for (const Diagnostic &note : diagnostic.getNotes())
    stream << '\n' << format(note, "note: ");
  return text;
}

FirstError::FirstError(MLIRContext *context, Messages *messages)
    : handler(context, [this, messages](Diagnostic &diagnostic) {
        DiagnosticSeverity severity = diagnostic.getSeverity();
        if (severity == DiagnosticSeverity::Error && message.empty())
          message = format(diagnostic);
        if (severity == DiagnosticSeverity::Warning && messages)
          messages->warnings += format(diagnostic, "warning: ") + '\n';
        if (severity == DiagnosticSeverity::Remark && messages)
          messages->remarks += format(diagnostic, "remark: ") + '\n';
      }) {}

llvm::Error FirstError::take(SoftmaxStatus status) {
  return makeFailure(status, message);
}

/// Bytecode has no brackets, so its regions are measured once they are read.
static LogicalResult verifyRegionDepth(ModuleOp module) {
  SmallVector<std::pair<Operation *, size_t>> pending{{module, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > kMaxNesting)
      return op->emitError()
             << "regions nest deeper than the limit of " << kMaxNesting;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        pending.emplace_back(&inner, depth + 1);
  }
  return success();
}

/// The ops of `function` once its calls are inlined.
static FailureOr<int64_t>
countInlinedOps(func::FuncOp function, const SymbolTable &symbols,
                DenseMap<Operation *, int64_t> &counted, size_t depth = 0) {
  if (auto known = counted.find(function); known != counted.end())
    return known->second;
  if (depth > kMaxNesting)
    return function.emitError()
           << "calls recurse, or nest deeper than the limit of " << kMaxNesting;
  int64_t count = 0;
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    FailureOr<int64_t> ops = 1;
    if (auto call = dyn_cast<func::CallOp>(op))
      if (auto callee = symbols.lookup<func::FuncOp>(call.getCallee()))
        ops = countInlinedOps(callee, symbols, counted, depth + 1);
    if (succeeded(ops) && (count += *ops) > kMaxOps)
      return function.emitError()
             << "has more ops, with its calls inlined, than the limit of "
             << kMaxOps;
    return LogicalResult(ops);
  });
  if (result.wasInterrupted())
    return failure();
  return counted[function] = count;
}

LogicalResult softmax::selectEntry(ModuleOp module, StringRef entry,
                                   StringRef fileName) {
  Location file = FileLineColLoc::get(module.getContext(), fileName, 0, 0);
  SmallVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      names.push_back(function.getName());
  if (names.empty())
    return emitError(file, "there is no public function to run");
  if (entry.empty() && names.size() > 1)
    return emitError(file)
           << "there are several public functions; name the entry, one of "
           << llvm::join(names, ", ");
  entry.consume_front("@");
  if (!entry.empty() && !llvm::is_contained(names, entry))
    return emitError(file) << "there is no public function '" << entry
                           << "'; the entries are " << llvm::join(names, ", ");
  for (auto function : module.getOps<func::FuncOp>())
    if (function.getName() != (entry.empty() ? names.front() : entry))
      function.setPrivate();
  DenseMap<Operation *, int64_t> counted;
  return countInlinedOps(getEntry(module), SymbolTable(module), counted);
}

OwningOpRef<ModuleOp> softmax::parseModule(llvm::MemoryBufferRef source,
                                           MLIRContext *context) {
  StringRef name = source.getBufferIdentifier(), text = source.getBuffer();
  Location file = FileLineColLoc::get(context, name, 0, 0);
  if (text.size() > kMaxSourceBytes) {
    emitError(file) << "is larger than the limit of " << (kMaxSourceBytes >> 20)
                    << " MiB";
    return nullptr;
  }
  text.consume_front("\xEF\xBB\xBF");
  if (!isBytecode(source) && failed(verifyText(text, name, context)))
    return nullptr;

  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name),
                             SMLoc());
  auto module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(context, /*verifyAfterParse=*/false));
  if (!module || failed(verifyRegionDepth(*module)) || failed(verify(*module)))
    return nullptr;
  return module;
}

func::FuncOp softmax::getEntry(ModuleOp module) {
  return *llvm::find_if(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
}

static FailureOr<ValueType>
readType(Type type, function_ref<InFlightDiagnostic()> emitError) {
  ValueType value;
  auto tensor = dyn_cast<RankedTensorType>(type);
  std::string name;
  llvm::raw_string_ostream(name) << (tensor ? tensor.getElementType() : type);
  std::optional<ElementType> element = parseElementType(name);
  if (!element || (tensor && tensor.getEncoding()))
    return emitError()
           << " is " << type
           << ", but must be a scalar or a dense ranked tensor of f16, bf16, "
              "f32, f64, i1, i8, i16, i32, i64 or index";
  value.element = *element;
  value.isTensor = tensor != nullptr;
  if (!tensor)
    return value;
  if (tensor.getRank() > kMaxRank)
    return emitError() << " has rank " << tensor.getRank()
                       << ", over the limit of " << kMaxRank;
  for (int64_t size : tensor.getShape())
    value.shape.push_back(ShapedType::isDynamic(size) ? ValueType::kDynamic
                                                      : size);
  if (!fitsElementLimit(value.shape))
    return emitError() << " has more elements than the limit of 2^40";
  return value;
}

FailureOr<Signature> softmax::readSignature(func::FuncOp function) {
  if (llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<MemRefType>))
    return emitError(function.getLoc(),
                     "the function is on buffers, but the module lacks the "
                     "softmax.source that --softmax-bufferize gives it");
  Signature signature;
  signature.name = function.getName();
  auto read = [&](TypeRange types, StringRef kind,
                  std::vector<ValueType> &values) {
    return llvm::all_of(types, [&](Type type) {
      auto error = [&] {
        return emitError(function.getLoc()) << kind << ' ' << values.size() + 1;
      };
      FailureOr<ValueType> value = readType(type, error);
      if (succeeded(value) && kind == "result" && !value->isTensor)
        value = LogicalResult(
            error() << " is a scalar; return a tensor of rank 0 instead");
      if (succeeded(value))
        values.push_back(*value);
      return succeeded(value);
    });
  };
  if (!read(function.getArgumentTypes(), "argument", signature.arguments) ||
      !read(function.getResultTypes(), "result", signature.results))
    return failure();
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have a body of one block");
  return signature;
}

LogicalResult softmax::verifyTensorOps(func::FuncOp function) {
  WalkResult result = function.getBody().walk([](Operation *op) -> WalkResult {
    bool hasTensors =
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    // Calls have a refusal of their own.
    if (!hasTensors || op->hasTrait<OpTrait::IsTerminator>() ||
        isa<bufferization::BufferizableOpInterface, CallOpInterface>(op))
      return success();
    return op->emitOpError("is not supported on tensors: ")
           << (isa<LoopLikeOpInterface>(op)
                   ? "only an scf.for can carry them"
                   : "it has no form on buffers; write it as a linalg.generic");
  });
  return failure(result.wasInterrupted());
}
