// The syntax and identity of an attribute that holds a struct. All follow from
// one function, which calls `visit(name, field)` for each of its fields.

#ifndef SOFTMAX_DIALECT_FIELDS_H
#define SOFTMAX_DIALECT_FIELDS_H

#include "softmax/Dialect/Schedule.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::softmax {

template <typename Struct, typename ForEach>
SmallVector<int64_t, 32> listFields(Struct fields, ForEach forEach) {
  SmallVector<int64_t, 32> values;
  forEach(fields, [&](StringRef, auto field) {
    values.push_back(static_cast<int64_t>(field));
  });
  return values;
}

/// Each field that differs from its default. A flag is just its name.
template <typename Struct, typename ForEach>
std::string printFields(Struct fields, ForEach forEach) {
  SmallVector<int64_t, 32> defaults = listFields(Struct(), forEach);
  const int64_t *usual = defaults.begin();
  SmallVector<std::string> items;
  forEach(fields, [&](StringRef name, auto field) {
    if (static_cast<int64_t>(field) == *usual++)
      return;
    items.push_back(name.str());
    if constexpr (std::is_enum_v<decltype(field)>)
      items.back() += " = " + stringifyEnum(field).str();
    else if constexpr (!std::is_same_v<decltype(field), bool>)
      items.back() += " = " + std::to_string(field);
  });
  return llvm::join(items, ", ");
}

template <typename T>
ParseResult parseField(AsmParser &parser, T &field) {
  if constexpr (std::is_same_v<T, bool>) {
    field = true;
    return success();
  } else {
    if (parser.parseEqual())
      return failure();
    FailureOr<T> value = FieldParser<T>::parse(parser);
    field = value.value_or(field);
    return success(succeeded(value));
  }
}

/// Parses `<name ..., ...>`, where `parseValue` reads what follows a name.
template <typename Struct, typename ForEach, typename ParseValue>
ParseResult parseNamed(AsmParser &parser, Struct &fields, ForEach forEach,
                       ParseValue parseValue) {
  llvm::SmallDenseSet<StringRef> seen;
  auto parseOne = [&]() -> ParseResult {
    SMLoc location = parser.getCurrentLocation();
    StringRef given;
    if (parser.parseKeyword(&given))
      return failure();
    if (!seen.insert(given).second)
      return parser.emitError(location) << "'" << given << "' is given twice";
    SmallVector<StringRef> names;
    std::optional<ParseResult> result;
    forEach(fields, [&](StringRef name, auto &field) {
      names.push_back(name);
      if (name == given)
        result = parseValue(field);
    });
    if (result)
      return *result;
    return parser.emitError(location)
           << "'" << given << "' is none of " << llvm::join(names, ", ");
  };
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                        parseOne);
}

template <typename Struct, typename ForEach>
ParseResult parseFields(AsmParser &parser, Struct &fields, ForEach forEach) {
  return parseNamed(parser, fields, forEach,
                    [&](auto &field) { return parseField(parser, field); });
}

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_FIELDS_H
