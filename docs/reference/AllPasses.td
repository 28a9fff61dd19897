// Every pass, for the generated reference.

include "softmax/Import/Passes.td"

include "softmax/Transforms/Passes.td"

include "softmax/Schedule/Passes.td"

include "softmax/Lowering/Passes.td"

include "softmax/Conversion/Passes.td"

include "softmax/Reference/Passes.td"
