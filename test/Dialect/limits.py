"""A kernel at each limit verifies, and one past it does not."""

# RUN: %python %s | softmax-opt --split-input-file --verify-diagnostics -o /dev/null


def kernel(axes=1, buffers=1, ops=1, error=None):
    axis_list = ", ".join(f"%a{axis} < %n" for axis in range(axes))
    inputs = ", ".join(f"%x{number} = %X[] : tensor<f32>" for number in range(buffers - 1))
    body = "\n".join(f"%v{number} = math.exp %x : f32" for number in range(ops - 1))
    expectation = "// expected-error @below {{" + error + "}}" if error else ""
    return f"""
    func.func @f(%n: index, %x: f32, %X: tensor<f32>) {{
      {expectation}
      %r = softmax.kernel ({axis_list}) ins({inputs}) outs(%X[] : tensor<f32>) {{
        {body}
        softmax.yield %x : f32
      }}
      return
    }}"""


print(
    kernel(axes=16, buffers=32, ops=2048),
    kernel(axes=17, error="has 17 axes, over the limit of 16"),
    kernel(buffers=33, error="has 33 inputs and outputs, over the limit of 32"),
    kernel(ops=2049, error="has more ops than the limit of 2048"),
    sep="\n// -----\n",
)
