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

def Softmax_Order : Softmax_Enum<"Order", "how the indices of a block are dealt to tiles", [
  I32EnumAttrCase<"Contiguous", 0, "contiguous">, I32EnumAttrCase<"Interleaved", 1, "interleaved">,
  I32EnumAttrCase<"Masked", 2, "masked">, I32EnumAttrCase<"Fragments", 3, "fragments">]>;

// An attribute that holds one struct, whose fields are listed once, in C++.
class Softmax_StructAttr<string name, string attrMnemonic, string struct>
    : AttrDef<Softmax_Dialect, name> {
  let mnemonic = attrMnemonic;
  let parameters = (ins AttrParameter<"::mlir::softmax::" # struct, "",
                                      "const ::mlir::softmax::" # struct # " &">:$fields);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Softmax_PlanAttr : Softmax_StructAttr<"Plan", "plan", "Schedule"> {
  let summary = "How a kernel's instances are laid over lanes, workers and memory";
  let description = [{
    A plan changes the order of a kernel's sums, and nothing else about its result. It has one group
    of conditions and four of choices. A kernel's first plan whose conditions a call meets is used.
    A group or a field that is left out has its default.

    ```mlir
    #softmax.plan<when = <capacity = 4096, alignment = whole>, tiles = <width = 4, block = 32>,
                  workers = <workers = 128>, memory = <residency = registers>, form = <blocked>>
    ```

    | `when` | default | the call must have |
    | --- | --- | --- |
    | `capacity` | 0 | rows no longer than this; 0 for any |
    | `max_rows` | 0 | no more rows, or tiles of rows, than this; 0 for any |
    | `merged` | 0 | for each of these bits, an axis that can be walked as part of the next in the first output |
    | `alignment` | `none` | `whole`: rows of whole, aligned tiles. `peeled`: buffers whose rows are misaligned alike |
    | `unaligned` | 0 | a bit for each operand, inputs first, that `alignment` does not cover |

    A call must also fit the room that `depth`, `bundle`, `fold` and a row in registers give it.

    | `tiles` | default | |
    | --- | --- | --- |
    | `across` | -1 | the axis whose neighbouring rows share a tile; -1 lays tiles along the row |
    | `width` | 1 | lanes in a tile; a power of two, unless it has `simd` and lies across rows |
    | `simd` | 1 | lanes that one instruction computes, and that a mask can switch off |
    | `unroll` | 1 | tiles that one step of a loop handles side by side; a power of two, unless products are tiled along the row, where each is another row's; on tensor cores, a warp's tiles of 16 rows |
    | `block` | 32 | indices of the row that a worker takes at a time |
    | `depth` | 0 | the lanes of an inner contraction that a worker holds or, if products are tiled, the longest inner axis; 0 leaves them loops |
    | `bundle` | 1 | with `depth`, neighbouring rows that a worker takes together, so that it reads once what they share; at most 16 if tiles lie `across` an axis |
    | `fold` | 1 | indices of the row that a tile takes of each of a few rows, if those interleave and `width` is their number times this |
    | `order` | `interleaved` | `contiguous`: a lone worker takes neighbouring tiles, and masks the last. `interleaved`: workers take whole tiles in turn. `fragments`: products run on tensor cores, and `block` and `depth` are multiples of 16 |

    | `workers` | default | |
    | --- | --- | --- |
    | `workers` | 1 | workers of one group that share a row; a power of two |
    | `rows` | 1 | rows, or tiles of rows, that one group handles at once; a power of two |
    | `cluster` | 1 | groups of one cluster that share a row; a power of two |
    | `splits` | 1 | slices of a row that run apart and meet in memory, a launch for each sweep |
    | `warps` | 1 | on tensor cores, the warps of a group, each with rows of its own; a power of two |
    | `occupancy` | 0 | on a GPU, the least number of groups that must fit a multiprocessor; the assembler then gives a worker fewer registers, and spills if it has to; 0 leaves it to the compiler |

    | `memory` | default | |
    | --- | --- | --- |
    | `residency` | `streaming` | where a row stays between sweeps: nowhere, in `registers` or in `scratch` |
    | `nontemporal` | off | store results past the cache |
    | `overlap` | off | fetch the next block, or the next row, while computing this one's exponentials |
    | `trailing` | off | write each row during the next one's exponentials, if those are kept in scratch |
    | `stages` | 1 | on tensor cores, the blocks that shared memory holds: one in use, and the others on their way |
    | `pace` | 0 | on tensor cores, the most loads of matrices that the assembler may reorder; fewer take fewer registers; 0 for any |

    | `form` | default | |
    | --- | --- | --- |
    | `blocked` | off | run `softmax.online` in the blocked form even if it names no block size |
    | `quick_max` | off | let a block's max ignore NaN, and find it again if the sums show one. On tensor cores, take the max of scores whose exponentials are rounded before their scale, and find it again if it is large |
    | `skip` | off | leave out the blocks that a mask hides |
    | `pairs` | off | multiply bf16 two terms at a time, where products are tiled along the row |
  }];
}

def Softmax_TilingAttr : Softmax_StructAttr<"Tiling", "tiling", "Tiling"> {
  let summary = "How the indices of one range are laid over lanes and workers";
  let description = [{
    `--softmax-launch` derives one for each range from the kernel's plan.

    | field | default | |
    | --- | --- | --- |
    | `order` | `contiguous` | `contiguous`: neighbouring tiles, and narrower ones at the end. `interleaved`: workers take whole tiles in turn, and then the ends one by one. `masked`: equal tiles, which may reach past the end. `fragments`: such tiles, in the registers of threads that act as the lanes of one worker |
    | `capacity` | 0 | the most indices that the range has; 0 for any |
    | `block` | 0 | indices that a worker takes at a time; with 0 the range has no sweeps |
    | `lanes`, `copies` | 1 | the indices of a tile, and the tiles of a strip |
    | `simd` | 1 | lanes that one instruction computes |
    | `fold` | 1 | indices of the range that one index of the axis stands for, in the lanes of another axis |
    | `workers`, `stride` | 1 | the workers that share the range, and how far apart their numbers are |
    | `group` | 1 | the workers that share scratch |
    | `rows` | 1 | the launch's units that a group takes at once |
    | `splits` | 1 | slices that run apart |
    | `stages` | 1 | blocks that are in shared memory at once |
    | `once` | off | the range has one block |
    | `unrolled` | off | all tiles of a block are in registers, so it needs no strips |
    | `whole` | off | the range is a multiple of its tiles |
    | `full` | off | the range fills all of its tiles |
    | `shifts` | off | the tiles of a warp follow each other, for `shifted` loads |
    | `products` | off | contractions over the range are tiled in registers, and its `lanes` are an offer that each strip may decline |
  }];
}

class Softmax_Count<string default, string summary>
    : DefaultValuedParameter<"int64_t", default, summary>;
class Softmax_Flag<string summary> : DefaultValuedParameter<"bool", "false", summary>;
class Softmax_Choice<I32EnumAttr enum, string default> : EnumParameter<enum> {
  let defaultValue = enum.className # "::" # default;
}

def Softmax_ScheduleAttr : AttrDef<Softmax_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "A plan as one flat list of fields";
  let description = [{
    It means the `#softmax.plan` with the same fields, to which `--softmax-dispatch` upgrades it. That
    plan has `order = contiguous` and `quick_max` if `simd` is over 1, and `skip` if so or if there is
    a `depth`.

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
    Softmax_Count<"0", "for a sweep that sums products, the lanes of any inner sum that a worker holds, or the longest one if the products are tiled; 0 leaves it a loop">:$depth,
    Softmax_Flag<"store results past the cache">:$nontemporal,
    Softmax_Flag<"fetch the next block, or the next row, while computing this one's exponentials">:$overlap,
    Softmax_Flag<"write each row during the next one's exponentials, if those are kept in scratch">:$trailing,
    Softmax_Count<"1", "with `depth`, neighbouring rows that a worker takes together, so that it reads once what they share">:$bundle,
    Softmax_Count<"1", "indices of the row that a tile takes of each of a few rows, if those interleave and `width` is their number times this; a power of two">:$fold
  );
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    Schedule upgrade() const;
    /// Drops the choices that `upgrade` makes itself.
    static ScheduleAttr flatten(MLIRContext *context, const Schedule &schedule);
  }];
}

#endif // SOFTMAX_DIALECT_ATTRIBUTES_TD
