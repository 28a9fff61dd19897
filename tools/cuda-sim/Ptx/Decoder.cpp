//===- Decoder.cpp - One statement, on its way to an instruction ----------===//

#include "Ptx/Decoder.h"

#include "Ptx/Lexer.h"

#include <algorithm>

using namespace cudasim;

Decoder::Decoder(Instruction &instruction, std::string_view mnemonic,
                 const std::vector<Operand> &operands, Symbols &symbols,
                 Target target)
    : instruction(instruction), symbols(symbols), mnemonic(mnemonic),
      operands(operands), target(target) {
  size_t dot = mnemonic.find('.');
  opcode = mnemonic.substr(0, dot);
  while (dot != std::string_view::npos) {
    size_t start = dot + 1;
    dot = mnemonic.find('.', start);
    modifiers.push_back(mnemonic.substr(start, dot - start));
  }
  symbols.releaseTemporaries();
}

bool Decoder::isAnyOf(std::initializer_list<std::string_view> opcodes) const {
  return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
}

bool Decoder::take(std::string_view modifier) {
  auto found = std::find(modifiers.begin(), modifiers.end(), modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

std::string_view
Decoder::takeAny(std::initializer_list<std::string_view> choices) {
  for (std::string_view choice : choices)
    if (take(choice))
      return choice;
  return {};
}

bool Decoder::takeInOrder(std::initializer_list<std::string_view> sequence) {
  auto found = std::search(modifiers.begin(), modifiers.end(), sequence.begin(),
                           sequence.end());
  if (found == modifiers.end())
    return false;
  modifiers.erase(found, found + sequence.size());
  return true;
}

Type Decoder::takeType() {
  for (std::string_view modifier : modifiers) {
    if (std::optional<Type> type = Type::parse(modifier)) {
      take(modifier);
      return *type;
    }
  }
  reject();
}

bool Decoder::hasFloatType() const {
  return std::any_of(modifiers.begin(), modifiers.end(), [](auto modifier) {
    std::optional<Type> type = Type::parse(modifier);
    return type && type->isFloat();
  });
}

void Decoder::requireTarget(int sm) const {
  if (target.sm < sm)
    fail(Result::InvalidPtx, ".target sm_", sm, " or later is needed");
}

void Decoder::reject() const {
  fail(Result::InvalidPtx, "unknown instruction '", mnemonic, "'");
}

void Decoder::finish() const {
  if (!modifiers.empty())
    fail(Result::InvalidPtx, "unknown modifier '.", modifiers[0], "'");
  bool hasSecondResult = !operands.empty() &&
                         operands[0].kind == Operand::Scalar &&
                         !operands[0].elements.empty();
  if (operandsTaken < operands.size() || hasSecondResult != tookSecondResult)
    fail(Result::InvalidPtx, "too many operands");
}

const Operand &Decoder::operand(size_t index) {
  if (index >= operands.size())
    fail(Result::InvalidPtx, "too few operands");
  operandsTaken = std::max(operandsTaken, index + 1);
  return operands[index];
}

std::vector<Operand> Decoder::elements(size_t index, size_t count) {
  const Operand &whole = operand(index);
  std::vector<Operand> parts =
      whole.kind == Operand::Vector ? whole.elements : std::vector{whole};
  if (parts.size() != count)
    fail(Result::InvalidPtx, "expected ", count, " elements");
  return parts;
}

uint64_t cudasim::parseLiteral(const Operand &operand, unsigned bits) {
  std::string_view word = operand.word;
  bool isSingle = startsWith(word, "0f") || startsWith(word, "0F");
  bool isDouble = startsWith(word, "0d") || startsWith(word, "0D");
  if (!isSingle && !isDouble) {
    uint64_t value = parseInteger(word);
    return operand.isNegated ? -value : value;
  }
  if (bits != (isSingle ? 32 : 64) || operand.isNegated)
    fail(Result::InvalidPtx, "'", word, "' does not fit the type");
  return parseDigits(word.substr(2), 16);
}

uint64_t Decoder::immediate(size_t index) {
  if (!operand(index).isNumber())
    fail(Result::InvalidPtx, "operand ", index + 1, " must be a constant");
  return parseLiteral(operand(index), 64);
}

unsigned Decoder::registerBits(const Operand &operand) {
  if (operand.kind == Operand::Vector || operand.isNumber() ||
      operand.word == "_")
    return 0;
  return symbols.lookup(operand.word).bits;
}

uint32_t Decoder::registerRow(const Operand &operand, unsigned bits, Fit fit) {
  unsigned actual = registerBits(operand);
  if (operand.kind != Operand::Scalar || operand.offset || actual < bits ||
      (fit == Fit::Exact && actual != bits))
    fail(Result::InvalidPtx, "'", operand.word, "' is not a ", bits,
         "-bit register");
  return *symbols.lookup(operand.word).location;
}

uint32_t Decoder::sourceRow(const Operand &operand, unsigned bits, Fit fit) {
  if (operand.kind != Operand::Scalar)
    fail(Result::InvalidPtx, "expected a scalar operand");
  if (operand.isNumber())
    return symbols.constant(parseLiteral(operand, bits));
  if (operand.isNegated && bits != 1)
    fail(Result::InvalidPtx, "only a predicate can be negated");
  const Symbol &symbol = symbols.lookup(operand.word);
  if (symbol.bits == 0)
    return symbols.constant(*symbol.location + operand.offset);
  uint32_t row = registerRow(operand, bits, fit);
  if (!operand.isNegated)
    return row;
  return map(temporary<bool>(), std::logical_not(), Reg<bool>{row}).row;
}

uint32_t Decoder::resultRow(const Operand &operand, unsigned bits, Fit fit) {
  if (operand.word == "_")
    return symbols.temporary();
  uint32_t row = registerRow(operand, bits, fit);
  if (symbols.lookup(operand.word).isReadOnly || operand.isNegated)
    fail(Result::InvalidPtx, "'", operand.word, "' cannot be written");
  return row;
}

std::optional<Reg<bool>> Decoder::secondResult() {
  if (operand(0).elements.empty())
    return std::nullopt;
  tookSecondResult = true;
  return Reg<bool>{resultRow(operand(0).elements[0], 1)};
}

void Decoder::setGuard(const Operand &guard) {
  instruction.guardIsNegated = guard.isNegated;
  instruction.guard = Reg<bool>{registerRow(guard, 1, Fit::Exact)};
}

void Decoder::copy(uint32_t toRow, uint32_t fromRow, unsigned bits) {
  for (unsigned i = 0; 32 * i < bits; ++i)
    map(
        Reg<uint32_t>{toRow + i}, [](uint32_t word) { return word; },
        Reg<uint32_t>{fromRow + i});
}
