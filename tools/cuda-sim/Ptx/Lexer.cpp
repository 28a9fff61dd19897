//===- Lexer.cpp - PTX tokens ---------------------------------------------===//

#include "Ptx/Lexer.h"

#include "Fault.h"

#include <algorithm>
#include <cctype>
#include <charconv>

using namespace cudasim;

static bool isBlank(unsigned char c) { return std::isspace(c); }

static bool isWordCharacter(unsigned char c) {
  return std::isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
}

/// The length of `text` up to and including `end`, or all of it.
static size_t lengthThrough(std::string_view text, std::string_view end,
                            size_t from) {
  size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

void Lexer::skipBlanks() {
  while (!rest.empty()) {
    size_t length = 1;
    if (startsWith(rest, "//"))
      length = lengthThrough(rest, "\n", 2);
    else if (startsWith(rest, "/*"))
      length = lengthThrough(rest, "*/", 2);
    else if (!isBlank(rest[0]))
      return;
    tokenLine += std::count(rest.begin(), rest.begin() + length, '\n');
    rest.remove_prefix(length);
  }
}

void Lexer::advance() {
  skipBlanks();
  size_t length = 0;
  while (length < rest.size()) {
    if (isWordCharacter(rest[length]))
      ++length;
    else if (startsWith(rest.substr(length), "::"))
      length += 2;
    else
      break;
  }
  if (length == 0 && !rest.empty())
    length = rest[0] == '"' ? lengthThrough(rest, "\"", 1) : 1;
  token = rest.substr(0, length);
  rest.remove_prefix(length);
}

std::string_view Lexer::take() {
  if (token.empty())
    fail(Result::InvalidPtx, "the text ends too early");
  std::string_view taken = token;
  takenLine = tokenLine;
  advance();
  return taken;
}

std::string_view Lexer::takeWord() {
  std::string_view word = take();
  if (!isWordCharacter(word[0]))
    fail(Result::InvalidPtx, "expected a name or number, found '", word, "'");
  return word;
}

uint32_t Lexer::takeCount() {
  uint64_t value = parseInteger(takeWord());
  if (value > (1 << 20))
    fail(Result::InvalidPtx, "the count ", value, " is too large");
  return value;
}

bool Lexer::accept(std::string_view expected) {
  if (token != expected)
    return false;
  take();
  return true;
}

void Lexer::expect(std::string_view expected) {
  std::string_view found = take();
  if (found != expected)
    fail(Result::InvalidPtx, "expected '", expected, "', found '", found, "'");
}

void Lexer::skipLine() {
  while (!token.empty() && tokenLine == takenLine)
    advance();
}

std::string Lexer::peekStatement() const {
  constexpr size_t maxLength = 200;
  std::string text(token);
  for (char c : rest.substr(0, maxLength)) {
    if (c == ';')
      break;
    if (!isBlank(c))
      text += c;
    else if (text.back() != ' ')
      text += ' ';
  }
  return text;
}

uint64_t cudasim::parseDigits(std::string_view digits, int base) {
  uint64_t value = 0;
  const char *end = digits.data() + digits.size();
  auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  if (error != std::errc() || stop != end)
    fail(Result::InvalidPtx, "'", digits, "' is not an integer");
  return value;
}

uint64_t cudasim::parseInteger(std::string_view word) {
  if (word.back() == 'U')
    word.remove_suffix(1);
  if (startsWith(word, "0x") || startsWith(word, "0X"))
    return parseDigits(word.substr(2), 16);
  if (startsWith(word, "0b") || startsWith(word, "0B"))
    return parseDigits(word.substr(2), 2);
  return parseDigits(word, startsWith(word, "0") ? 8 : 10);
}
