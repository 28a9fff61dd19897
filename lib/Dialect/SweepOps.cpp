// Syntax and verifiers of the ops between a kernel and its loops.

#include "softmax/Dialect/Axes.h"

using namespace mlir;
using namespace mlir::softmax;

LogicalResult RangeOp::verify() {
  if (!(*this)->getParentOfType<LaunchOp>())
    return emitOpError("must stand inside a 'softmax.launch'");
  return success();
}

void RangeOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getAxis(), "range");
}

//===----------------------------------------------------------------------===//
// Sweeps and strips
//===----------------------------------------------------------------------===//

static void buildNarrowing(OperationState &state, TypeRange results,
                           Value outer, ValueRange carried) {
  state.addTypes(results);
  state.addOperands(outer);
  state.addOperands(carried);
  Block &body = state.addRegion()->emplaceBlock();
  for (Value operand : state.operands)
    body.addArgument(operand.getType(), state.location);
}

void SweepOp::build(OpBuilder &, OperationState &state, TypeRange results,
                    Value outer, ValueRange carried) {
  buildNarrowing(state, results, outer, carried);
}

void StripOp::build(OpBuilder &builder, OperationState &state,
                    TypeRange results, Value outer, int64_t lanes,
                    int64_t copies, bool masked) {
  buildNarrowing(state, results, outer, {});
  auto &properties = state.getOrAddProperties<Properties>();
  properties.lanes = builder.getI64IntegerAttr(lanes);
  properties.copies = builder.getI64IntegerAttr(copies);
  properties.masked = masked ? builder.getUnitAttr() : nullptr;
}

/// `%axis in %outer carry(%a = %init, ...) {attributes} -> (types) { ... }`
template <typename Op>
static ParseResult parseNarrowing(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments(1);
  SmallVector<OpAsmParser::UnresolvedOperand> operands(1);
  if (parser.parseArgument(arguments[0]) || parser.parseKeyword("in") ||
      parser.parseOperand(operands[0]) ||
      (succeeded(parser.parseOptionalKeyword("carry")) &&
       parser.parseAssignmentList(arguments, operands)) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseArrowTypeList(state.types))
    return failure();
  SmallVector<Type> types{parser.getBuilder().getIndexType()};
  if (operands.size() > 1)
    types.append(state.types);
  if (parser.resolveOperands(operands, types, parser.getNameLoc(),
                             state.operands))
    return failure();
  for (auto [argument, type] : llvm::zip(arguments, types))
    argument.type = type;
  Region &body = *state.addRegion();
  if (parser.parseRegion(body, arguments))
    return failure();
  Op::ensureTerminator(body, parser.getBuilder(), state.location);
  return success();
}

static void printNarrowing(OpAsmPrinter &printer, Operation *op) {
  Region &body = op->getRegion(0);
  printer << ' ' << body.getArgument(0) << " in " << op->getOperand(0);
  if (op->getNumOperands() > 1) {
    printer << " carry(";
    llvm::interleaveComma(
        llvm::drop_begin(llvm::zip(body.getArguments(), op->getOperands())),
        printer, [&](auto pair) {
          printer << std::get<0>(pair) << " = " << std::get<1>(pair);
        });
    printer << ')';
  }
  SmallVector<StringRef> usual;
  for (NamedAttribute attribute : op->getAttrs())
    if (attribute.getValue() == Builder(op).getI64IntegerAttr(1))
      usual.push_back(attribute.getName());
  printer.printOptionalAttrDict(op->getAttrs(), usual);
  printer << " -> (" << op->getResultTypes() << ") ";
  printer.printRegion(body, /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/op->getNumResults() != 0);
}

/// Whether the body yields only results of reductions along its own axis, and
/// all of each.
static bool yieldsReductions(Block &body) {
  OperandRange yielded = body.getTerminator()->getOperands();
  return llvm::all_of(yielded, [&](Value value) {
    auto reduction = value.getDefiningOp<ReductionOpInterface>();
    return reduction && reduction.getAxis() == body.getArgument(0) &&
           reduction->getBlock() == &body &&
           llvm::all_of(reduction->getResults(), [&](Value result) {
             return llvm::is_contained(yielded, result);
           });
  });
}

static LogicalResult verifyNarrowing(Operation *op, bool combinesResults) {
  Block &body = op->getRegion(0).front();
  if (!llvm::equal(body.getArgumentTypes(), op->getOperandTypes()) ||
      !llvm::equal(body.getTerminator()->getOperandTypes(),
                   op->getResultTypes()))
    return op->emitOpError("needs a body that takes its operands' types, and "
                           "yields its results'");
  if (combinesResults && !yieldsReductions(body))
    return op->emitOpError("can combine only whole results of the reductions "
                           "along its own axis");
  return success();
}

LogicalResult SweepOp::verifyRegions() {
  auto range = getOuter().getDefiningOp<RangeOp>();
  if (!range || getTiling(range).block == 0)
    return emitOpError("needs a range with a 'block' after 'in'");
  if (!getCarried().empty() &&
      !llvm::equal(getCarried().getTypes(), getResultTypes()))
    return emitOpError("needs one result for each carried value");
  return verifyNarrowing(*this, getCarried().empty() && !getTiling(range).once);
}

LogicalResult StripOp::verifyRegions() {
  if (failed(verifyIsAxis(*this, getOuter(), "in")))
    return failure();
  if (getLanes() > kMaxWidth || getCopies() > 16)
    return emitOpError() << "has at most " << kMaxWidth
                         << " lanes and 16 copies";
  return verifyNarrowing(*this, /*combinesResults=*/true);
}

ParseResult SweepOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseNarrowing<SweepOp>(parser, state);
}

ParseResult StripOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseNarrowing<StripOp>(parser, state);
}

void SweepOp::print(OpAsmPrinter &printer) { printNarrowing(printer, *this); }
void StripOp::print(OpAsmPrinter &printer) { printNarrowing(printer, *this); }

void SweepOp::getAsmBlockArgumentNames(Region &region,
                                       OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments())
    setName(argument, argument.getArgNumber() == 0 ? "block" : "state");
}

void StripOp::getAsmBlockArgumentNames(Region &region,
                                       OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments())
    setName(argument, "tile");
}

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

LogicalResult WindowOp::verify() {
  return verifyIsAxis(*this, getAxis(), "softmax.window");
}

void WindowOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getNumber(), "number");
  setName(getFirst(), "first");
  setName(getLast(), "last");
}

LogicalResult SlotOp::verify() {
  return verifyIsAxis(*this, getAxis(), "softmax.slot");
}

void SlotOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getSlot(), "slot");
}

LogicalResult softmax::detail::verifyAccess(Operation *op) {
  auto access = cast<AccessOpInterface>(op);
  MemRefType type = access.getBuffer().getType();
  auto ahead = op->getAttrOfType<DenseI64ArrayAttr>("ahead");
  if (type.getRank() != static_cast<int64_t>(access.getIndices().size()) ||
      (ahead && ahead.size() != type.getRank()))
    return op->emitOpError() << "needs one index for each of the buffer's "
                             << type.getRank() << " dimensions";
  if (!type.isStrided())
    return op->emitOpError("needs a memref with a strided layout");
  if (!op->getParentOfType<LaunchOp>())
    return op->emitOpError("must stand inside a 'softmax.launch'");
  return success();
}

LogicalResult OfferOp::verify() {
  Type type = getValues().getType().getElementType();
  if (getValue().getType() != type ||
      (getFloor() && getFloor().getType() != type))
    return emitOpError("needs one type for its value, its list and its floor");
  if ((getTally() || getExact()) && !getFloor())
    return emitOpError("needs a floor for 'tally' or 'exact'");
  return verifyIsAxis(*this, getAxis(), "over");
}
