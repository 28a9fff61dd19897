//===- Parser.cpp - PTX text to kernels -----------------------------------===//

#include "Ptx/Parser.h"

#include "Ops/Ops.h"
#include "Ptx/Lexer.h"

#include <cstring>

using namespace cudasim;

namespace {

class Parser {
public:
  Parser(std::string_view text, const GlobalPlacer &place)
      : lexer(text), place(place) {}
  std::vector<Kernel> parse();

private:
  void parseHeader();
  void parseModuleDirective();
  bool skipAnnotation(std::string_view directive);
  void parseGlobal();
  void parseKernel();
  void parseKernelDirective(Kernel &kernel);
  void parseBody(Kernel &kernel, Symbols &symbols);
  void parseDeclaration(Symbols &symbols);
  void parseRegisters(Symbols &symbols);
  Symbol parseVariable(Space space);
  Type parseType();
  Dim3 parseDim3();
  void parseInstructionOrLabel(Kernel &kernel, Symbols &symbols);
  Operand parseOperand();
  Operand parseScalar();
  void resolveBranches(Kernel &kernel);

  Lexer lexer;
  const GlobalPlacer &place;
  Target target;
  Scope moduleScope;
  std::vector<Kernel> kernels;
  std::map<std::string_view, uint32_t> labels;
  std::vector<std::pair<size_t, std::string_view>> branches;
};

} // namespace

[[noreturn]] static void failUnknownDirective(std::string_view directive) {
  fail(Result::InvalidPtx, "unknown directive '", directive, "'");
}

std::vector<Kernel> Parser::parse() {
  try {
    parseHeader();
    while (!lexer.peek().empty())
      parseModuleDirective();
  } catch (const Fault &fault) {
    fail(fault.result, "PTX line ", lexer.line(), ": ", fault.what());
  }
  return std::move(kernels);
}

void Parser::parseHeader() {
  if (!lexer.accept(".version"))
    fail(Result::InvalidPtx, "the image is not PTX text: it has no .version");
  lexer.takeWord();
  lexer.expect(".target");
  std::string_view chip = lexer.takeWord();
  if (!startsWith(chip, "sm_"))
    fail(Result::InvalidPtx, "unknown target '", chip, "'");
  target.isExact = chip.back() == 'a';
  chip.remove_suffix(target.isExact);
  target.sm = int(parseDigits(chip.substr(3), 10));
  if (lexer.accept(","))
    lexer.expect("debug");
  lexer.expect(".address_size");
  lexer.expect("64");
}

/// Debug information and hints to the assembler change no result.
bool Parser::skipAnnotation(std::string_view directive) {
  if (directive == ".loc" || directive == ".file") {
    lexer.skipLine();
  } else if (directive == ".pragma" || directive == ".section") {
    while (lexer.take() != (directive == ".pragma" ? ";" : "}"))
      continue;
  } else {
    return false;
  }
  return true;
}

void Parser::parseModuleDirective() {
  std::string_view directive = lexer.take();
  if (directive == ".visible" || directive == ".weak" || directive == ".extern")
    directive = lexer.take();
  if (directive == ".entry") {
    parseKernel();
  } else if (directive == ".shared") {
    Symbol symbol = parseVariable(Space::Shared);
    moduleScope[symbol.variable.name] = symbol;
    lexer.expect(";");
  } else if (directive == ".global") {
    parseGlobal();
  } else if (!skipAnnotation(directive)) {
    failUnknownDirective(directive);
  }
}

/// What an initializer leaves out is zero.
void Parser::parseGlobal() {
  if (lexer.accept(".align"))
    lexer.takeCount();
  size_t width = (parseType().totalBits() + 7) / 8, count = 1;
  Symbol &symbol = moduleScope[std::string(lexer.takeWord())];
  bool isArray = lexer.accept("[");
  if (isArray) {
    count = lexer.takeCount();
    lexer.expect("]");
  }
  std::vector<uint8_t> bytes(width * count);
  if (lexer.accept("=")) {
    if (isArray)
      lexer.expect("{");
    size_t next = 0;
    do {
      if (next == count)
        fail(Result::InvalidPtx, "more than ", count, " initial values");
      uint64_t value = parseLiteral(parseScalar(), 8 * width);
      std::memcpy(&bytes[width * next++], &value, width);
    } while (isArray && lexer.accept(","));
    if (isArray)
      lexer.expect("}");
  }
  lexer.expect(";");
  symbol.space = Space::Global;
  symbol.location = place(bytes);
}

void Parser::parseKernel() {
  Kernel &kernel = kernels.emplace_back();
  kernel.name = lexer.takeWord();
  kernel.target = target;
  Symbols symbols(kernel, moduleScope);
  symbols.pushScope();
  if (lexer.accept("(") && !lexer.accept(")")) {
    do {
      lexer.expect(".param");
      Symbol symbol = parseVariable(Space::Param);
      symbols.declare(symbol.variable.name, symbol);
    } while (lexer.accept(","));
    lexer.expect(")");
  }
  while (!lexer.accept("{"))
    parseKernelDirective(kernel);
  parseBody(kernel, symbols);
  resolveBranches(kernel);
}

void Parser::parseKernelDirective(Kernel &kernel) {
  std::string_view directive = lexer.take();
  if (directive.find("cluster") != std::string_view::npos && target.sm < 90)
    fail(Result::InvalidPtx, directive, " needs .target sm_90 or later");
  if (directive == ".maxntid")
    kernel.maxThreads = parseDim3();
  else if (directive == ".reqntid")
    kernel.requiredThreads = parseDim3();
  else if (directive == ".reqnctapercluster")
    kernel.requiredCluster = parseDim3();
  else if (directive == ".maxclusterrank")
    kernel.maxClusterSize = lexer.takeCount();
  else if (directive == ".explicitcluster")
    kernel.needsCluster = true;
  else if (directive == ".minnctapersm" || directive == ".maxnreg")
    lexer.takeCount();
  else if (!skipAnnotation(directive))
    failUnknownDirective(directive);
}

Dim3 Parser::parseDim3() {
  Dim3 dim;
  dim.x = lexer.takeCount();
  if (lexer.accept(","))
    dim.y = lexer.takeCount();
  if (lexer.accept(","))
    dim.z = lexer.takeCount();
  return dim;
}

void Parser::parseBody(Kernel &kernel, Symbols &symbols) {
  while (!symbols.isAtModuleScope()) {
    if (lexer.accept("{"))
      symbols.pushScope();
    else if (lexer.accept("}"))
      symbols.popScope();
    else if (startsWith(lexer.peek(), "."))
      parseDeclaration(symbols);
    else
      parseInstructionOrLabel(kernel, symbols);
  }
  Instruction &end = kernel.instructions.emplace_back();
  end.flow = Flow::Exit;
  end.line = lexer.line();
  end.text = "}";
}

void Parser::parseDeclaration(Symbols &symbols) {
  std::string_view directive = lexer.take();
  if (skipAnnotation(directive))
    return;
  if (directive == ".reg") {
    parseRegisters(symbols);
  } else if (directive == ".shared" || directive == ".local") {
    Symbol symbol =
        parseVariable(directive == ".shared" ? Space::Shared : Space::Local);
    symbols.declare(symbol.variable.name, symbol);
  } else {
    failUnknownDirective(directive);
  }
  lexer.expect(";");
}

Type Parser::parseType() {
  std::string_view word = lexer.takeWord();
  std::optional<Type> type = Type::parse(word.substr(1));
  if (!type)
    fail(Result::InvalidPtx, "unknown type '", word, "'");
  return *type;
}

void Parser::parseRegisters(Symbols &symbols) {
  Symbol symbol;
  symbol.bits = parseType().totalBits();
  do {
    std::string name(lexer.takeWord());
    if (!lexer.accept("<")) {
      symbols.declare(name, symbol);
      continue;
    }
    for (uint32_t i = 0, count = lexer.takeCount(); i < count; ++i)
      symbols.declare(name + std::to_string(i), symbol);
    lexer.expect(">");
  } while (lexer.accept(","));
}

Symbol Parser::parseVariable(Space space) {
  uint32_t alignment = lexer.accept(".align") ? lexer.takeCount() : 0;
  uint64_t size = (parseType().totalBits() + 7) / 8;
  if (lexer.accept(".ptr")) {
    lexer.accept(".global");
    if (lexer.accept(".align"))
      lexer.takeCount();
  }
  Symbol symbol;
  symbol.space = space;
  Variable &variable = symbol.variable;
  variable.name = lexer.takeWord();
  variable.alignment = alignment ? alignment : size;
  while (size <= Layout::maxVariableSize && lexer.accept("[")) {
    variable.isDynamic = space == Space::Shared && lexer.peek() == "]";
    size *= variable.isDynamic ? 0 : lexer.takeCount();
    lexer.expect("]");
  }
  if (size > Layout::maxVariableSize || alignment > Layout::maxAlignment ||
      (alignment & (alignment - 1)))
    fail(Result::InvalidPtx, "'", variable.name, "' must have at most ",
         Layout::maxVariableSize, " bytes, aligned to a power of two up to ",
         Layout::maxAlignment);
  variable.size = size;
  return symbol;
}

void Parser::parseInstructionOrLabel(Kernel &kernel, Symbols &symbols) {
  Instruction instruction;
  instruction.text = lexer.peekStatement();
  std::optional<Operand> guard;
  if (lexer.accept("@"))
    guard = parseScalar();
  std::string_view mnemonic = lexer.takeWord();
  instruction.line = lexer.line();
  if (lexer.accept(":")) {
    if (!labels.emplace(mnemonic, kernel.instructions.size()).second)
      fail(Result::InvalidPtx, "the label '", mnemonic, "' is defined twice");
    return;
  }

  try {
    std::vector<Operand> operands;
    if (lexer.peek() != ";") {
      do
        operands.push_back(parseOperand());
      while (lexer.accept(","));
    }
    lexer.expect(";");
    Decoder decoder(instruction, mnemonic, operands, symbols, target);
    if (guard)
      decoder.setGuard(*guard);
    decodeInstruction(decoder);
    if (instruction.flow == Flow::Branch)
      branches.emplace_back(kernel.instructions.size(), operands[0].word);
  } catch (const Fault &fault) {
    fail(fault.result, fault.what(), " in `", instruction.text, "`");
  }
  kernel.instructions.push_back(std::move(instruction));
}

Operand Parser::parseScalar() {
  Operand operand;
  operand.isNegated = lexer.accept("!") || lexer.accept("-");
  operand.word = lexer.takeWord();
  if (lexer.accept("+")) {
    bool isNegative = lexer.accept("-");
    uint64_t offset = parseInteger(lexer.takeWord());
    operand.offset = isNegative ? -offset : offset;
  }
  return operand;
}

Operand Parser::parseOperand() {
  Operand operand;
  if (lexer.accept("{")) {
    operand.kind = Operand::Vector;
    do
      operand.elements.push_back(parseScalar());
    while (lexer.accept(","));
    lexer.expect("}");
  } else if (lexer.accept("[")) {
    operand = parseScalar();
    operand.kind = Operand::Address;
    lexer.expect("]");
  } else {
    operand = parseScalar();
    if (lexer.accept("|"))
      operand.elements.push_back(parseScalar());
  }
  return operand;
}

void Parser::resolveBranches(Kernel &kernel) {
  for (auto [index, label] : branches) {
    auto found = labels.find(label);
    if (found == labels.end())
      fail(Result::InvalidPtx, "unknown label '", label, "' at line ",
           kernel.instructions[index].line);
    kernel.instructions[index].target = found->second;
  }
  labels.clear();
  branches.clear();
}

std::vector<Kernel> cudasim::parseModule(std::string_view text,
                                         const GlobalPlacer &place) {
  return Parser(text, place).parse();
}
