#include "Cotangent.h"

using namespace mlir;
using namespace mlir::softmax;

Cotangent Cotangent::where(Value condition) const {
  Cotangent narrowed = *this;
  if (!llvm::is_contained(conditions, condition))
    narrowed.conditions.push_back(condition);
  return narrowed;
}

Cotangent Cotangent::apply(CodeBuilder &b,
                           function_ref<bool(Value)> picks) const {
  Cotangent applied{value, {}};
  Value all;
  for (Value condition : conditions) {
    if (picks(condition))
      all = b.both(all, condition);
    else
      applied.conditions.push_back(condition);
  }
  return applied.with(b.select(all, value, b.real(0, value.getType())));
}

Value Cotangent::applyAll(CodeBuilder &b) const {
  return apply(b, [](Value) { return true; }).value;
}

Cotangent Cotangent::add(CodeBuilder &b, const Cotangent &other) const {
  Values terms, tests;
  Cotangent sum;
  for (const Cotangent *side : {this, &other}) {
    Value &test = tests.emplace_back();
    sum = side->apply(b, [&](Value condition) {
      bool isShared = llvm::is_contained(conditions, condition) &&
                      llvm::is_contained(other.conditions, condition);
      if (!isShared)
        test = b.both(test, condition);
      return !isShared;
    });
    terms.push_back(sum.value);
  }
  sum.value = b.add(terms[0], terms[1]);
  return tests[0] && tests[1] ? sum.where(b.either(tests[0], tests[1])) : sum;
}

Type softmax::getCotangentType(Type type) {
  return type.isF64() ? type : Float32Type::get(type.getContext());
}
