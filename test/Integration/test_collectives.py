# RUN: %python %s
"""Kernels that are not a softmax: each collective, nested ones, and awkward indices."""

import math
import unittest

import numpy as np
from harness import on_every_target, random, refusal, run
from reference import assert_near

ROWS, COLUMNS = 37, 300


def kernel(body, outputs, inputs=(("x", "ij", "f32"),), **extents):
    """A function of one kernel. Buffers are (name, axes, type), and yield their names."""
    extents = {"i": ROWS, "j": COLUMNS, **extents}

    def type_of(axes, element):
        return f"tensor<{''.join(f'{extents[axis]}x' for axis in axes)}{element}>"

    def access(name, axes, element):
        return f"%{name}_all[{', '.join(f'%{axis}' for axis in axes)}] : {type_of(axes, element)}"

    types = ", ".join(type_of(*output[1:]) for output in outputs)
    results = ", ".join(f"%{output[0]}_result" for output in outputs)
    return "\n".join(
        [
            f"func.func @f({', '.join(f'%{i[0]}_all: {type_of(*i[1:])}' for i in inputs)})",
            f"-> ({types}) {{",
            *(f"%{axis}_end = arith.constant {size} : index" for axis, size in extents.items()),
            *(f"%{o[0]}_all = tensor.empty() : {type_of(*o[1:])}" for o in outputs),
            f"{results} = softmax.kernel ({', '.join(f'%{a} < %{a}_end' for a in extents)})",
            f"ins({', '.join(f'%{i[0]} = {access(*i)}' for i in inputs)})",
            f"outs({', '.join(access(*output) for output in outputs)}) {{",
            body,
            f"softmax.yield {', '.join(f'%{o[0]}' for o in outputs)}",
            f": {', '.join(output[2] for output in outputs)} }}",
            f"return {results} : {types} }}",
        ]
    )


def matrix(seed=0, shape=(ROWS, COLUMNS)):
    return random(shape, seed, scale=1).astype(np.float32)


def softmax(x, axis):
    exponentials = np.exp(x - x.max(axis, keepdims=True))
    return exponentials / exponentials.sum(axis, keepdims=True)


def softmax_text(x, axis, result):
    return f"""
    %{result}_m = softmax.reduce max %{x} over %{axis} : f32
    %{result}_t = arith.subf %{x}, %{result}_m : f32
    %{result}_e = math.exp %{result}_t : f32
    %{result}_d = softmax.reduce add %{result}_e over %{axis} : f32
    %{result} = arith.divf %{result}_e, %{result}_d : f32"""


class Collectives(unittest.TestCase):
    @on_every_target
    def test_each_kind_along_either_axis(self, *options):
        x = matrix()
        x[3, 5] = x[3, 200] = np.nan
        x[4, 7] = x[4, 9] = x[6, 7] = 50
        x[8, 1] = np.inf
        n = np.random.default_rng(1).integers(-99, 99, x.shape, np.int32)
        for axis, (reduced, kept) in enumerate(("ij", "ji")):
            body = f"""
            %zero = arith.constant 0.0 : f32
            %positive = arith.cmpf ogt, %x, %zero : f32
            %sum = softmax.reduce add %x over %{reduced} : f32
            %min = softmax.reduce min %x over %{reduced} : f32
            %argmax = softmax.reduce argmax %x over %{reduced} : f32
            %most = softmax.reduce max %n over %{reduced} : i32
            %bits = softmax.reduce or %n over %{reduced} : i32
            %all = softmax.reduce and %positive over %{reduced} : i1"""
            types = {"sum": "f32", "min": "f32", "argmax": "index", "most": "i32", "bits": "i32"}
            outputs = [(name, kept, type) for name, type in {**types, "all": "i1"}.items()]
            source = kernel(body, outputs, [("x", "ij", "f32"), ("n", "ij", "i32")])
            total, *exact = run(source, [x, n], *options, results=6).outputs
            assert_near(total, x.astype(float).sum(axis))
            expected = [x.min(axis), x.argmax(axis), n.max(axis), np.bitwise_or.reduce(n, axis)]
            for actual, value in zip(exact, [*expected, (x > 0).all(axis)]):
                np.testing.assert_array_equal(actual, value)

    @on_every_target
    def test_softmaxes_over_different_axes_in_one_kernel(self, *options):
        x = matrix(shape=(ROWS, 45))
        source = kernel(
            softmax_text("x", "i", "p") + softmax_text("p", "j", "y"), [("y", "ij", "f32")], j=45
        )
        assert_near(run(source, [x], *options).outputs[0], softmax(softmax(x.astype(float), 0), 1))

    @on_every_target
    def test_softmax_of_a_softmax_with_its_max(self, *options):
        x = matrix()
        body = softmax_text("x", "j", "p") + softmax_text("p", "j", "y")
        source = kernel(body, [("y", "ij", "f32"), ("p_m", "i", "f32")])
        y, peak = run(source, [x], *options, results=2).outputs
        assert_near(y, softmax(softmax(x.astype(float), 1), 1))
        np.testing.assert_array_equal(peak, x.max(1))

    @on_every_target
    def test_pick_at_an_index_that_varies_with_the_lanes(self, *options):
        x, table = matrix(), matrix(1, (ROWS, 11))
        at = np.random.default_rng(2).integers(-1, 12, x.shape)
        body = """
        %index = arith.index_cast %at : i64 to index
        %picked = softmax.pick %table at %index over %k : f32
        %y = arith.addf %x, %picked : f32"""
        inputs = [("x", "ij", "f32"), ("table", "ik", "f32"), ("at", "ij", "i64")]
        (y,) = run(
            kernel(body, [("y", "ij", "f32")], inputs, k=11), [x, table, at], *options
        ).outputs
        picked = np.take_along_axis(table, at.clip(0, 10), 1)
        np.testing.assert_array_equal(y, np.where((at >= 0) & (at < 11), x + picked, np.nan))

    @on_every_target
    def test_top_k_with_ties_and_nan_then_renormalised(self, *options):
        x = matrix().round(1)
        x[0], x[1, 10:], x[2, 77] = 0, -np.inf, np.nan
        body = "%best, %where = softmax.top_k %x over %j into %r : f32" + softmax_text(
            "best", "r", "y"
        )
        source = kernel(body, [("y", "ir", "f32"), ("where", "ir", "index")], r=64)
        y, where = run(source, [x], *options, results=2).outputs
        order = np.argsort(-np.where(np.isnan(x), np.inf, x), axis=1, kind="stable")[:, :64]
        np.testing.assert_array_equal(where, order)
        assert_near(y, softmax(np.take_along_axis(x, order, 1).astype(float), 1))

    @on_every_target
    def test_integer_division_does_not_trap(self, *options):
        n = np.random.default_rng(3).integers(1, 9, (ROWS, COLUMNS), np.int32)
        n[0, 0] = 0
        body = "%top = arith.constant 100 : i32\n%y = arith.divsi %top, %n : i32"
        (y,) = run(kernel(body, [("y", "ij", "i32")], [("n", "ij", "i32")]), [n], *options).outputs
        np.testing.assert_array_equal(y[n != 0], 100 // n[n != 0])

    @on_every_target
    def test_exp_and_log_over_their_range(self, *options):
        for type, dtype, top in (("f32", np.float32, 88.7), ("f64", np.float64, 709.7)):
            x = np.linspace(2 - top, top, ROWS * COLUMNS).astype(dtype).reshape(ROWS, COLUMNS)
            x[0, :5] = 0, -np.inf, np.inf, np.nan, top + 1
            body = f"%e = math.exp %x : {type}\n%l = math.log %v : {type}"
            buffers = [[(name, "ij", type) for name in names] for names in ("el", "xv")]
            with np.errstate(all="ignore"):
                v = np.exp(x)
                v[1, :2] = -1, np.finfo(dtype).smallest_subnormal
                e, log = run(kernel(body, *buffers), [x, v], *options, results=2).outputs
                unit, wide = np.finfo(dtype).eps, np.longdouble
                # The GPU's exp rounds x times log2(e), so its error grows with x.
                np.testing.assert_array_less(
                    abs(e / np.exp(x.astype(wide)) - 1)[2:], ((4 + abs(x)) * unit)[2:]
                )
                np.testing.assert_array_equal(e[0, :5], [1, 0, np.inf, np.nan, np.inf])
                np.testing.assert_allclose(log, np.log(v.astype(wide)), rtol=4 * unit)

    @on_every_target
    def test_other_math(self, *options):
        x = np.linspace(0.1, 0.9, ROWS * COLUMNS, dtype=np.float32).reshape(ROWS, COLUMNS)
        names = "sin cos tan sinh cosh tanh asinh atanh exp2 expm1 log2 log1p sqrt floor ceil trunc"
        functions = {
            name: getattr(np, name.replace("a", "arc", name[0] == "a")) for name in names.split()
        }
        functions |= {"absf": abs, "roundeven": np.rint, "rsqrt": lambda x: x**-0.5}
        functions |= {"erf": np.vectorize(math.erf), "atan": np.arctan}
        body = "\n".join(f"%{name} = math.{name} %x : f32" for name in functions)
        source = kernel(body, [(name, "ij", "f32") for name in functions])
        outputs = run(source, [x], *options, results=len(functions)).outputs
        for (name, function), actual in zip(functions.items(), outputs):
            assert_near(actual, function(x.astype(float)), name)

        x[0, :3] = np.nan, np.inf, -np.inf
        names = ["isnan", "isinf", "isfinite"]
        body = "\n".join(f"%{name} = math.{name} %x : f32" for name in names)
        source = kernel(body, [(name, "ij", "i1") for name in names])
        for name, actual in zip(names, run(source, [x], *options, results=3).outputs):
            np.testing.assert_array_equal(actual, getattr(np, name)(x))

    @on_every_target
    def test_a_sum_beside_a_softmax_whose_blocks_are_skipped(self, *options):
        body = """
            %minus_inf = arith.constant 0xFF800000 : f32
            %seen = arith.cmpi sle, %j, %i : index
            %s = arith.select %seen, %x, %minus_inf : f32
            %total = softmax.reduce add %x over %j : f32""" + softmax_text("s", "j", "p")
        x = matrix(shape=(4, 5000))
        source = kernel(body, [("total", "i", "f32"), ("p_d", "i", "f32")], i=4, j=5000)
        total, mass = run(source, [x], *options, results=2).outputs
        assert_near(total, x.astype(float).sum(1))
        assert_near(mass, 1 / softmax(np.where(np.tri(4, 5000), x, -np.inf), 1).max(1))

    @on_every_target
    def test_a_weighted_sum_beside_its_probabilities(self, *options):
        body = """%pv = arith.mulf %p, %v : f32
                  %o = softmax.reduce add %pv over %j : f32"""
        x, v = matrix(), matrix(1, (COLUMNS, 24))
        inputs, outputs = (
            [("x", "ij", "f32"), ("v", "jw", "f32")],
            [("o", "iw", "f32"), ("p", "ij", "f32")],
        )
        source = kernel(softmax_text("x", "j", "p") + "\n" + body, outputs, inputs, w=24)
        o, p = run(source, [x, v], *options, results=2).outputs
        assert_near(p, softmax(x.astype(float), 1))
        assert_near(o, softmax(x.astype(float), 1) @ v)

    @on_every_target
    def test_pinned_splits_with_either_axis_reduced(self, *options):
        body = """%across = softmax.reduce max %x over %i : f32
                  %along = softmax.reduce max %x over %j : f32
                  %y = arith.subf %across, %along : f32"""
        x = matrix()
        for name, axes, expected in (
            ("across", "j", x.max(0)),
            ("y", "ij", x.max(0) - x.max(1)[:, None]),
        ):
            done = run(kernel(body, [(name, axes, "f32")]), [x], *options, "--schedule=splits=3")
            np.testing.assert_array_equal(done.outputs[0], expected)

    @on_every_target
    def test_a_pick_of_a_pick(self, *options):
        body = """%row = softmax.pick %x at %a over %i : f32
                  %y = softmax.pick %row at %b over %j : f32"""
        inputs = [("x", "ij", "f32"), ("a", "k", "index"), ("b", "k", "index")]
        source = kernel(body, [("y", "k", "f32")], inputs, k=3)
        # With sizes that may be 0, each pick guards the read.
        source = source.replace(f"{ROWS}x{COLUMNS}x", "?x?x")
        for axis, (dim, size) in zip("ij", enumerate((ROWS, COLUMNS))):
            asked = (
                f"%c{dim} = arith.constant {dim} : index\n%{axis}_end = tensor.dim %x_all, %c{dim}"
            )
            source = source.replace(
                f"%{axis}_end = arith.constant {size} : index", f"{asked} : tensor<?x?xf32>"
            )
        x, a, b = matrix(), np.array([5, 0, ROWS]), np.array([7, 299, 0])
        np.testing.assert_array_equal(
            run(source, [x, a, b], *options).outputs[0], [x[5, 7], x[0, 299], np.nan]
        )

    @on_every_target
    def test_exponentials_and_logarithms_keep_their_relative_precision(self, *options):
        x = np.array(
            [[-np.inf, -1, -0.5, -1e-6, -1e-20, 0, 1e-30, 3e-8, 0.3, 1, 8, 20, np.inf, np.nan]], "f"
        )
        names = ["exp2", "expm1", "log2", "log1p"]
        body = "\n".join(f"%{name} = math.{name} %x : f32" for name in names)
        source = kernel(body, [(name, "ij", "f32") for name in names], i=1, j=x.size)
        for name, actual in zip(names, run(source, [x], *options, results=4).outputs):
            with np.errstate(all="ignore"):
                np.testing.assert_allclose(actual, getattr(np, name)(x.astype(float)), rtol=2e-6)

    def test_reductions_nested_past_the_limit_are_refused(self):
        body = "%v0 = arith.negf %x : f32" + "".join(
            softmax_text(f"v{level}", "ij"[level % 2], f"v{level + 1}") for level in range(40)
        )
        message = refusal(kernel(body, [("v40", "ij", "f32")]), [], "--form=as-written")
        self.assertIn("nests reductions over different axes too deeply", message)


if __name__ == "__main__":
    unittest.main()
