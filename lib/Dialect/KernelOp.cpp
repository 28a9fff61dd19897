// The builder, effects and verifier of `softmax.kernel`.

#include "softmax/Dialect/AxisAnalysis.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

void KernelOp::build(OpBuilder &builder, OperationState &state,
                     ValueRange extents, ValueRange inputs, ValueRange outputs,
                     ArrayRef<AffineMap> maps, ValueRange divisors) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.indexing_maps = builder.getAffineMapArrayAttr(maps);
  for (auto [size, operands] :
       llvm::zip(properties.operandSegmentSizes,
                 std::array{extents, divisors, inputs, outputs})) {
    size = static_cast<int32_t>(operands.size());
    state.addOperands(operands);
  }
  for (Type type : outputs.getTypes())
    if (isa<TensorType>(type))
      state.addTypes(type);

  Block &body = state.addRegion()->emplaceBlock();
  for (Type type : extents.getTypes())
    body.addArgument(type, state.location);
  for (Value input : inputs)
    body.addArgument(getElementTypeOrSelf(input), state.location);
}

void KernelOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &input : getInputsMutable())
    if (isa<MemRefType>(input.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &input);
  for (OpOperand &output : getOutputsMutable())
    if (isa<MemRefType>(output.get().getType()))
      effects.emplace_back(MemoryEffects::Write::get(), &output);
}

static std::string nameBuffer(KernelOp kernel, unsigned buffer) {
  unsigned inputs = kernel.getInputs().size();
  return buffer < inputs ? "input " + std::to_string(buffer + 1)
                         : "output " + std::to_string(buffer - inputs + 1);
}

static bool isDividedAxis(AffineExpr index) {
  auto division = dyn_cast<AffineBinaryOpExpr>(index);
  return division && index.getKind() == AffineExprKind::FloorDiv &&
         isa<AffineDimExpr>(division.getLHS()) &&
         isa<AffineSymbolExpr>(division.getRHS());
}

static LogicalResult verifyIndices(KernelOp kernel, unsigned buffer) {
  auto type = cast<ShapedType>(kernel.getBuffer(buffer).getType());
  AffineMap map = kernel.getMap(buffer);
  bool isOutput = buffer >= kernel.getInputs().size();
  auto error = [&] { return kernel.emitOpError(nameBuffer(kernel, buffer)); };

  if (type.getRank() > kMaxRank)
    return error() << " has rank " << type.getRank() << ", over the limit of "
                   << kMaxRank;
  if (map.getNumResults() != type.getRank())
    return error() << " has rank " << type.getRank() << ", but "
                   << map.getNumResults() << " indices";
  if (map.getNumDims() != kernel.getNumAxes() ||
      map.getNumSymbols() != kernel.getDivisors().size())
    return error() << " needs a map with a dimension for each axis and a "
                      "symbol for each divisor";
  if (isOutput && !llvm::all_of(map.getResults(), [&](AffineExpr index) {
        return index == 0 || (isa<AffineDimExpr>(index) &&
                              llvm::count(map.getResults(), index) == 1);
      }))
    return error() << " must be indexed by distinct axes or 0";

  for (auto [dim, index] : llvm::enumerate(map.getResults())) {
    std::optional<int64_t> covered;
    if (auto axis = dyn_cast<AffineDimExpr>(index))
      covered = getConstantIntValue(kernel.getExtents()[axis.getPosition()]);
    else if (index == 0)
      covered = 1;
    else if (!isDividedAxis(index))
      return error() << " must be indexed by an axis, 0, or an axis "
                        "'floordiv' a value";
    if (covered && !type.isDynamicDim(dim) && type.getDimSize(dim) != *covered)
      return error() << " has size " << type.getDimSize(dim) << " in dimension "
                     << dim << ", but its index covers " << *covered;
  }
  return success();
}

LogicalResult KernelOp::verify() {
  if (getNumAxes() > kMaxAxes)
    return emitOpError() << "has " << getNumAxes()
                         << " axes, over the limit of " << kMaxAxes;
  if (getNumBuffers() > kMaxKernelBuffers)
    return emitOpError() << "has " << getNumBuffers()
                         << " inputs and outputs, over the limit of "
                         << kMaxKernelBuffers;
  if (getOutputs().empty())
    return emitOpError("needs at least one output");
  if (getIndexingMaps().size() != getNumBuffers())
    return emitOpError("needs an indexing map for each input and output");
  if (!hasPureTensorSemantics() && !hasPureBufferSemantics())
    return emitOpError("cannot mix tensors and memrefs");
  if (getSchedule() && getSchedule()->empty())
    return emitOpError("needs at least one schedule in its list");
  for (unsigned buffer = 0; buffer < getNumBuffers(); ++buffer)
    if (failed(verifyIndices(*this, buffer)))
      return failure();
  return success();
}

bool softmax::isScalar(Type type) {
  return type.isIndex() ||
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1, 8, 16, 32, 64}, type.getIntOrFloatBitWidth()));
}

static LogicalResult verifyBodyOp(Operation &op) {
  if (op.getNumRegions() != 0 || !isMemoryEffectFree(&op))
    return op.emitOpError("cannot stand in a kernel, whose ops have no regions "
                          "and no side effects");
  if (!llvm::all_of(op.getOperandTypes(), isScalar) ||
      !llvm::all_of(op.getResultTypes(), isScalar))
    return op.emitOpError("cannot stand in a kernel, whose values are f16, "
                          "bf16, f32, f64, i1, i8, i16, i32, i64 or index");
  return success();
}

/// Checks that no value varies along an axis where its user needs one answer.
static LogicalResult verifyVariation(KernelOp kernel) {
  AxisAnalysis analysis(kernel);
  Block *body = kernel.getBody();
  for (PickOp pick : body->getOps<PickOp>())
    if (analysis.varies(pick.getIndex(), positionOf(pick.getAxis())))
      return pick.emitOpError("needs an index that does not vary along its "
                              "axis");
  // The amount comes just before the axis.
  for (auto op : body->getOps<CollectiveOpInterface>())
    if (isa<ThresholdOp, SearchOp>(*op) &&
        analysis.varies(op->getOperands().drop_back().back(),
                        positionOf(op.getAxis())))
      return op.emitOpError(
          "needs an amount that does not vary along its axis");
  for (TopKOp topK : body->getOps<TopKOp>())
    if (analysis.varies(topK.getValue(), positionOf(topK.getRank())))
      return topK.emitOpError("needs a value that does not vary along the axis "
                              "after 'into'");
  for (auto [output, value] : llvm::enumerate(kernel.getYielded())) {
    AxisSet extra =
        analysis.axesOf(value) - AxisSet::of(kernel.getOutputMap(output));
    if (extra.empty())
      continue;
    unsigned axis = extra.list().front();
    InFlightDiagnostic error = body->getTerminator()->emitOpError()
                               << "gives output " << output + 1
                               << " a value that varies along axis " << axis
                               << ", which that output lacks";
    error.attachNote(value.getLoc())
        << "reduce this value over the axis, or index the output by it";
    return error;
  }
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  auto elementTypes = [](ValueRange buffers) {
    return llvm::map_to_vector(
        buffers, [](Value buffer) { return getElementTypeOrSelf(buffer); });
  };
  SmallVector<Type> arguments(getExtents().getTypes());
  llvm::append_range(arguments, elementTypes(getInputs()));
  if (!llvm::equal(getBody()->getArgumentTypes(), arguments))
    return emitOpError() << "needs a body whose arguments are " << arguments;
  if (!isa<YieldOp>(getBody()->getTerminator()))
    return emitOpError("needs a body that ends in 'softmax.yield'");
  if (!llvm::equal(getYielded().getTypes(), elementTypes(getOutputs())))
    return getBody()->getTerminator()->emitOpError()
           << "must give one element of each output: "
           << elementTypes(getOutputs());
  if (llvm::hasNItemsOrMore(*getBody(), kMaxKernelOps + 1))
    return emitOpError() << "has more ops than the limit of " << kMaxKernelOps;
  for (Operation &op : getBody()->without_terminator())
    if (failed(verifyBodyOp(op)))
      return failure();
  return verifyVariation(*this);
}
