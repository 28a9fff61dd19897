#ifndef SOFTMAX_SCHEDULE_PASSES_TD
#define SOFTMAX_SCHEDULE_PASSES_TD

include "mlir/Pass/PassBase.td"

def SchedulePass : Pass<"softmax-schedule"> {
  let summary = "Choose how each kernel is laid over lanes, workers and memory";
  let description = [{
    Gives each kernel that has none a list of `#softmax.plan`, from its sizes, its element types
    and the target. Static sizes get one. Dynamic sizes get one for each of several buckets and a
    last that serves any call, and the compiled code picks among them. The JIT instead attaches the
    one schedule that suits the call at hand.

    Buffers are taken to start on a 64-byte boundary unless `any-alignment` is set.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"", "cpu or cuda">,
    Option<"processor", "processor", "std::string", "",
           "A CPU by LLVM's name or a chip such as sm_80; the host or sm_90 by default">,
    Option<"blocked", "blocked", "bool", "true",
           "Give the blocked form to online ops that name no block size">,
    Option<"batchInvariant", "batch-invariant", "bool", "false",
           "Make a row's bits depend on that row alone">,
    Option<"fields", "fields", "std::string", "",
           "Fields to keep, such as \"workers = 64, residency = streaming\"">,
    Option<"anyAlignment", "any-alignment", "bool", "false",
           "Also serve buffers that are aligned only to their elements">,
    Option<"fallbackOnly", "fallback-only", "bool", "false",
           "Give each kernel just the schedule that serves any call">
  ];
}

#endif // SOFTMAX_SCHEDULE_PASSES_TD
