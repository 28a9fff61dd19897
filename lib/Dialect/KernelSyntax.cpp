// The text form of `softmax.kernel`, which spells indexing maps with the names
// of the axes.

#include "softmax/Dialect/Ops.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
class KernelParser {
public:
  explicit KernelParser(OpAsmParser &parser) : parser(parser) {}
  ParseResult parse(OperationState &state);

private:
  using Delimiter = OpAsmParser::Delimiter;

  ParseResult parseAxis();
  ParseResult parseInput();
  ParseResult parseBuffer(SmallVectorImpl<Value> &buffers);
  ParseResult parseIndex();
  ParseResult parseIndexValue(SmallVectorImpl<Value> &values);

  OpAsmParser &parser;
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Value> extents, divisors, inputs, outputs;
  SmallVector<SmallVector<AffineExpr>> indices;
};
} // namespace

ParseResult KernelParser::parseIndexValue(SmallVectorImpl<Value> &values) {
  OpAsmParser::UnresolvedOperand operand;
  return failure(parser.parseOperand(operand) ||
                 parser.resolveOperand(
                     operand, parser.getBuilder().getIndexType(), values));
}

/// `%i < %extent`
ParseResult KernelParser::parseAxis() {
  OpAsmParser::Argument &axis = arguments.emplace_back();
  axis.type = parser.getBuilder().getIndexType();
  return failure(parser.parseArgument(axis) || parser.parseLess() ||
                 parseIndexValue(extents));
}

/// `%i`, `%i floordiv %n` or `0`
ParseResult KernelParser::parseIndex() {
  Builder &builder = parser.getBuilder();
  SMLoc location = parser.getCurrentLocation();
  int64_t constant = 0;
  if (OptionalParseResult parsed = parser.parseOptionalInteger(constant);
      parsed.has_value()) {
    indices.back().push_back(builder.getAffineConstantExpr(constant));
    return *parsed;
  }

  OpAsmParser::UnresolvedOperand name;
  if (parser.parseOperand(name, /*allowResultNumber=*/false))
    return failure();
  auto axes = ArrayRef(arguments).take_front(extents.size());
  const auto *axis = llvm::find_if(axes, [&](const auto &argument) {
    return argument.ssaName.name == name.name;
  });
  if (axis == axes.end())
    return parser.emitError(location)
           << "'" << name.name << "' is not one of this kernel's axes";
  AffineExpr index = builder.getAffineDimExpr(axis - axes.begin());
  if (succeeded(parser.parseOptionalKeyword("floordiv"))) {
    index = index.floorDiv(builder.getAffineSymbolExpr(divisors.size()));
    if (parseIndexValue(divisors))
      return failure();
  }
  indices.back().push_back(index);
  return success();
}

/// `%X[%i, %j] : type`
ParseResult KernelParser::parseBuffer(SmallVectorImpl<Value> &buffers) {
  OpAsmParser::UnresolvedOperand buffer;
  ShapedType type;
  indices.emplace_back();
  return failure(parser.parseOperand(buffer) ||
                 parser.parseCommaSeparatedList(Delimiter::Square,
                                                [&] { return parseIndex(); }) ||
                 parser.parseColonType(type) ||
                 parser.resolveOperand(buffer, type, buffers));
}

/// `%x = %X[%i, %j] : type`
ParseResult KernelParser::parseInput() {
  OpAsmParser::Argument element;
  if (parser.parseArgument(element) || parser.parseEqual() ||
      parseBuffer(inputs))
    return failure();
  element.type = getElementTypeOrSelf(inputs.back());
  arguments.push_back(element);
  return success();
}

ParseResult KernelParser::parse(OperationState &state) {
  auto parseList = [&](function_ref<ParseResult()> parseItem) {
    return parser.parseCommaSeparatedList(Delimiter::Paren, parseItem);
  };
  auto accept = [&](StringRef keyword) {
    return succeeded(parser.parseOptionalKeyword(keyword));
  };
  ArrayAttr schedule;
  if (parseList([&] { return parseAxis(); }) ||
      (accept("ins") && parseList([&] { return parseInput(); })) ||
      parser.parseKeyword("outs") ||
      parseList([&] { return parseBuffer(outputs); }) ||
      (accept("schedule") && parser.parseAttribute(schedule)) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();

  auto maps = llvm::map_to_vector(indices, [&](ArrayRef<AffineExpr> results) {
    return AffineMap::get(extents.size(), divisors.size(), results,
                          parser.getContext());
  });
  OpBuilder builder(parser.getContext());
  KernelOp::build(builder, state, extents, inputs, outputs, maps, divisors);
  state.getOrAddProperties<KernelOp::Properties>().schedule = schedule;
  Region &region = *state.regions.front();
  region.getBlocks().clear();
  return parser.parseRegion(region, arguments);
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  return KernelParser(parser).parse(state);
}

static void printBuffer(OpAsmPrinter &printer, KernelOp kernel,
                        unsigned buffer) {
  auto axisOf = [&](AffineExpr index) {
    return kernel.getAxis(cast<AffineDimExpr>(index).getPosition());
  };
  printer << kernel.getBuffer(buffer) << '[';
  llvm::interleaveComma(
      kernel.getMap(buffer).getResults(), printer, [&](AffineExpr index) {
        if (auto division = dyn_cast<AffineBinaryOpExpr>(index)) {
          auto divisor = cast<AffineSymbolExpr>(division.getRHS());
          printer << axisOf(division.getLHS()) << " floordiv "
                  << kernel.getDivisors()[divisor.getPosition()];
        } else if (isa<AffineDimExpr>(index)) {
          printer << axisOf(index);
        } else {
          printer << '0';
        }
      });
  printer << "] : " << kernel.getBuffer(buffer).getType();
}

void KernelOp::print(OpAsmPrinter &printer) {
  auto startClause = [&](StringRef keyword) {
    printer.printNewline();
    printer << "    " << keyword;
  };
  auto printList = [&](unsigned begin, unsigned end, auto printItem) {
    printer << '(';
    llvm::interleaveComma(llvm::seq(begin, end), printer, printItem);
    printer << ')';
  };
  unsigned inputs = getInputs().size();

  printer << ' ';
  printList(0, getNumAxes(), [&](unsigned axis) {
    printer << getAxis(axis) << " < " << getExtents()[axis];
  });
  if (inputs != 0) {
    startClause("ins");
    printList(0, inputs, [&](unsigned input) {
      printer << getElement(input) << " = ";
      printBuffer(printer, *this, input);
    });
  }
  startClause("outs");
  printList(inputs, getNumBuffers(),
            [&](unsigned buffer) { printBuffer(printer, *this, buffer); });
  if (getSchedule()) {
    startClause("schedule ");
    printer << getScheduleAttr();
  }
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           getAttributeNames());
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

void KernelOp::getAsmBlockArgumentNames(Region &region,
                                        OpAsmSetValueNameFn setName) {
  constexpr StringLiteral axisNames = "ijklmnopqrstuvwh";
  constexpr StringLiteral elementNames = "xyzabcdefg";
  for (BlockArgument argument : region.getArguments()) {
    unsigned position = argument.getArgNumber();
    setName(argument, position < getNumAxes()
                          ? axisNames.substr(position, 1)
                          : elementNames.substr(position - getNumAxes(), 1));
  }
}
