#ifndef SOFTMAX_DIALECT_ATTRIBUTES_TD
#define SOFTMAX_DIALECT_ATTRIBUTES_TD

include "mlir/IR/EnumAttr.td"
include "softmax/Dialect/Dialect.td"

class Softmax_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::softmax";
}

def Softmax_ReduceKind : Softmax_Enum<"ReduceKind", "kind of reduction", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">, I32EnumAttrCase<"And", 3, "and">,
  I32EnumAttrCase<"Or", 4, "or">, I32EnumAttrCase<"ArgMax", 5, "argmax">]>;

def Softmax_Residency : Softmax_Enum<"Residency", "where a row stays between sweeps", [
  I32EnumAttrCase<"Streaming", 0, "streaming">, I32EnumAttrCase<"Registers", 1, "registers">,
  I32EnumAttrCase<"Scratch", 2, "scratch">]>;

def Softmax_Alignment : Softmax_Enum<"Alignment", "how tiles meet vector boundaries", [
  I32EnumAttrCase<"None", 0, "none">, I32EnumAttrCase<"Whole", 1, "whole">,
  I32EnumAttrCase<"Peeled", 2, "peeled">]>;

class Softmax_Count<string default, string summary>
    : DefaultValuedParameter<"int64_t", default, summary>;
class Softmax_Flag<string summary> : DefaultValuedParameter<"bool", "false", summary>;
class Softmax_Choice<I32EnumAttr enum, string default> : EnumParameter<enum> {
  let defaultValue = enum.className # "::" # default;
}

def Softmax_ScheduleAttr : AttrDef<Softmax_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a kernel's instances are laid over lanes, workers and memory";
  let description = [{
    A schedule changes the order of a kernel's sums, and nothing else about its result. A field
    that is left out has its default. `capacity`, `max_rows`, `alignment`, `depth`, `bundle`, `fold` and
    `merged` are conditions on the call: they are tested when it runs, and the first of a kernel's schedules that fits is used.

    ```mlir
    #softmax.schedule<width = 4, workers = 128, block = 32, blocked = true,
                      residency = registers, capacity = 4096, alignment = whole>
    ```
  }];
  let parameters = (ins
    Softmax_Count<"0", "a bit for each axis that is walked as part of the next in the first output">:$merged,
    Softmax_Count<"-1", "the axis whose neighbouring rows share a tile; -1 lays tiles along the row">:$across,
    Softmax_Count<"1", "lanes in a tile; a power of two, unless it has `simd` and lies across rows">:$width,
    Softmax_Count<"1", "lanes that one instruction computes, and that a mask can switch off; 1 on a GPU">:$simd,
    Softmax_Count<"1", "tiles that one step of a loop handles side by side">:$unroll,
    Softmax_Count<"1", "workers of one group that share a row; a power of two">:$workers,
    Softmax_Count<"1", "rows, or tiles of rows, that one group handles at once; a power of two">:$rows,
    Softmax_Count<"1", "groups of one cluster that share a row; a power of two">:$cluster,
    Softmax_Count<"1", "slices of a row that run apart and meet in memory, a launch for each sweep">:$splits,
    Softmax_Count<"32", "indices of the row that a worker takes at a time">:$block,
    Softmax_Flag<"run `softmax.online` in the blocked form even if it names no block size">:$blocked,
    Softmax_Choice<Softmax_Residency, "Streaming">:$residency,
    Softmax_Count<"0", "the longest row that this schedule serves; 0 for any">:$capacity,
    Softmax_Count<"0", "the most rows that this schedule is meant for; 0 for any">:$max_rows,
    Softmax_Choice<Softmax_Alignment, "None">:$alignment,
    Softmax_Count<"0", "a bit for each operand, inputs first, that `alignment` does not cover">:$unaligned,
    Softmax_Count<"0", "for a sweep between two products, the lanes of the inner sum that a worker holds, or the longest one if tiles lie across queries; 0 leaves it a loop">:$depth,
    Softmax_Flag<"store results past the cache">:$nontemporal,
    Softmax_Flag<"fetch the next block, or the next row, while computing this one's exponentials">:$overlap,
    Softmax_Flag<"write each row during the next one's exponentials, if those are kept in scratch">:$trailing,
    Softmax_Count<"1", "with `depth`, neighbouring rows that a worker takes together, so that it reads once what they share">:$bundle,
    Softmax_Count<"1", "indices of the row that a tile takes of each of a few rows, if those interleave and `width` is their number times this; a power of two">:$fold
  );
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The fields, for code that computes with them.
    static ScheduleAttr get(MLIRContext *context, const Schedule &fields);
    Schedule getFields() const;
  }];
}

#endif // SOFTMAX_DIALECT_ATTRIBUTES_TD
