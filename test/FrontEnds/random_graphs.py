# RUN: %python %s
"""Random graphs of element-wise ops and reductions, fused, against NumPy's f64.

SOFTMAX_TEST_GRAPHS sets how many there are. Most sizes are equal, so that a confusion of axes
passes every check of sizes.
"""

import os
import random
import unittest

from graph import Graph
from harness import TARGETS


class RandomGraph(Graph):
    def __init__(self, seed):
        super().__init__(dynamic=seed % 3 == 0, seed=seed)
        self.choices = random.Random(seed)
        sizes = self.choices.choice([[5], [5], [4, 4, 9], [3, 3, 3, 1], [11, 2]])
        self.tensors = [
            self.argument(*self.choices.choices(sizes, k=rank))
            for rank in (self.choices.choice([2, 3]), 2)
        ]
        steps = [self.unary, self.binary, self.binary, self.reduction, self.centre, self.softmax_of]
        steps += [self.product, self.transpose, self.broadcast, self.reshaped, self.attention]
        for _ in range(self.choices.randint(4, 10)):
            result = self.choices.choice(steps)(self.pick())
            # The bound is for values of unit scale.
            if abs(result.value).max() > 8:
                result = self.apply("math.tanh", result)
            self.tensors.append(result)

    def pick(self):
        candidates = [each for each in self.tensors if each.axes]
        return self.choices.choice(candidates[-2:] * 3 + candidates)

    def partner(self, x):
        """Any tensor whose dimensions can be laid along those of x, and how."""
        while True:
            y = self.choices.choice(self.tensors)
            axes = self.choices.choices(x.axes, k=len(y.axes))
            if y.value.shape == tuple(x.value.shape[x.axes.index(a)] for a in axes):
                return y, "".join(axes)

    def some_axes(self, x):
        return "".join(self.choices.sample(x.axes, self.choices.randrange(len(x.axes))))

    def unary(self, x):
        op = self.choices.choice(["arith.negf", "math.tanh", "math.exp"])
        return self.apply(op, self.apply("math.tanh", x) if op == "math.exp" else x)

    def binary(self, x):
        y, axes = self.partner(x)
        op = self.choices.choice(["arith.addf", "arith.subf", "arith.mulf", "arith.maximumf"])
        return self.map(op, f"{x.axes},{axes}->{x.axes}", x, y)

    def any_reduction(self):
        return self.choices.choice(["arith.addf", "arith.maximumf", "arith.minimumf"])

    def reduction(self, x):
        start = self.choices.choice([None, None, 0.5])
        return self.reduce(self.any_reduction(), f"{x.axes}->{self.some_axes(x)}", x, start)

    def centre(self, x):
        axis = self.choices.randrange(len(x.axes))
        return self.normalize(x, axis, self.any_reduction(), "arith.subf")

    def softmax_of(self, x):
        return self.softmax(x, self.choices.randrange(len(x.axes)))

    def product(self, x):
        y, axes = self.partner(x)
        return self.contract(f"{x.axes},{axes}->{self.some_axes(x)}", x, y)

    def transpose(self, x):
        return self.map(None, f"{x.axes}->{''.join(self.choices.sample(x.axes, len(x.axes)))}", x)

    def broadcast(self, x):
        y, axes = self.partner(x)
        return self.map(None, f"{axes},{x.axes}->{x.axes}", y, x)

    def reshaped(self, x):
        if len(x.axes) < 2:
            return x
        first = self.choices.randrange(len(x.axes) - 1)
        inner = self.choices.choice([self.unary, self.centre, self.softmax_of])
        result = inner(self.collapse(x, first))
        return self.expand(result, first, x) if self.choices.random() < 0.7 else result

    def attention(self, x):
        if len(x.axes) != 2:
            return x
        x = self.apply("math.tanh", x)
        others = [each for each in self.tensors if each.value.shape == x.value.shape]
        k, v = self.choices.choices([x, *others], k=2)
        return self.contract("ij,jw->iw", self.softmax(self.contract("id,jd->ij", x, k)), v)


def make_test(seed, target):
    def test(self):
        graph = RandomGraph(seed)
        results = [graph.tensors[-1], *graph.choices.sample(graph.tensors, seed % 4)]
        graph.check(results, f"--target={target}")

    return test


class RandomGraphs(unittest.TestCase):
    pass


for seed in range(int(os.environ.get("SOFTMAX_TEST_GRAPHS", "50"))):
    target = TARGETS[seed // 12 % len(TARGETS)]
    setattr(RandomGraphs, f"test_{seed}_{target}".replace("-", "_"), make_test(seed, target))

if __name__ == "__main__":
    unittest.main()
