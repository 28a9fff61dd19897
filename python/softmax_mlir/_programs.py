"""Each function of the package as a program in the dialect.

They are written the plain way, with a sweep for the max and another for the sum. The compiler
derives the online form. `%j` is the axis that is reduced.
"""

from __future__ import annotations

from typing import NamedTuple

from ._text import Scalar, Tensor, function, real_type

# The range of a temperature and of a soft-cap.
SMALLEST_SETTING, LARGEST_SETTING = 2.0**-126, 2.0**127


class Rows(NamedTuple):
    """The type of an array, and the axis along which its rows lie."""

    element: str
    rank: int
    axis: int

    @property
    def axes(self) -> list[str]:
        return ["%j" if dim == self.axis else f"%i{dim}" for dim in range(self.rank)]

    @property
    def row_axes(self) -> list[str]:
        return [axis for axis in self.axes if axis != "%j"]


class Broadcast(NamedTuple):
    """The type of an array that lines up with the last axes of another."""

    element: str
    varies: tuple[bool, ...]

    def tensor(self, name: str, axes: list[str]) -> Tensor:
        last = axes[len(axes) - len(self.varies) :]
        return Tensor(name, self.element, [a if v else "0" for a, v in zip(last, self.varies)])


class Score(NamedTuple):
    """What happens to a value before the softmax, in this order."""

    temperature: Broadcast | bool = False  # True for a scalar
    softcap: bool = False
    mask: Broadcast | None = None

    def write(self, value: str, axes: list[str]) -> tuple[list[Tensor | Scalar], str, str]:
        """Gives the arguments that it needs, its ops, and the name of the score."""
        arguments: list[Tensor | Scalar] = []
        ops = ""
        if self.temperature:
            if isinstance(self.temperature, Broadcast):
                is_per_row = len(self.temperature.varies) < len(axes)
                covered = [axis for axis in axes if axis != "%j" or not is_per_row]
                arguments.append(self.temperature.tensor("given", covered))
                # Nothing checks them beforehand on a GPU.
                ops += f"""
                    %coldest = arith.constant {SMALLEST_SETTING:.17e} : !real
                    %hottest = arith.constant {LARGEST_SETTING:.17e} : !real
                    %is_warm = arith.cmpf oge, %given, %coldest : !real
                    %is_cool = arith.cmpf ole, %given, %hottest : !real
                    %is_valid = arith.andi %is_warm, %is_cool : i1
                    %nan = arith.subf %inf, %inf : !real
                    %temperature = arith.select %is_valid, %given, %nan : !real
                """
            else:
                arguments.append(Scalar("temperature", "!real"))
            ops += f"%tempered = arith.divf {value}, %temperature : !real\n"
            value = "%tempered"
        if self.softcap:
            arguments.append(Scalar("softcap", "!real"))
            ops += f"""
                %ratio = arith.divf {value}, %softcap : !real
                %tanh = math.tanh %ratio : !real
                %capped = arith.mulf %tanh, %softcap : !real
            """
            value = "%capped"
        if self.mask:
            arguments.append(self.mask.tensor("mask", axes))
            if self.mask.element == "i1":
                ops += f"%masked = arith.select %mask, {value}, %minus_inf : !real\n"
            else:
                ops += f"%masked = arith.addf {value}, %mask : !real\n"
            value = "%masked"
        return arguments, ops, value


def probability(score: str, zero_masked_rows: bool = False) -> str:
    """Ops that define %p as the softmax of `score`."""
    if zero_masked_rows:
        return f"""
            %max = softmax.reduce max {score} over %j : !real
            %hidden = arith.cmpf oeq, %max, %minus_inf : !real
            %shift = arith.select %hidden, %zero, %max : !real
            %shifted = arith.subf {score}, %shift : !real
            %exp = math.exp %shifted : !real
            %sum = softmax.reduce add %exp over %j : !real
            %divisor = arith.select %hidden, %one, %sum : !real
            %p = arith.divf %exp, %divisor : !real
        """
    return f"""
        %max = softmax.reduce max {score} over %j : !real
        %shifted = arith.subf {score}, %max : !real
        %exp = math.exp %shifted : !real
        %sum = softmax.reduce add %exp over %j : !real
        %p = arith.divf %exp, %sum : !real
    """


def softmax(x: Rows, result: str, score: Score, zero_masked_rows: bool) -> str:
    extras, ops, s = score.write("%x", x.axes)
    return function(
        "softmax",
        real_type(x.element, result),
        [Tensor("x", x.element, x.axes), *extras],
        [Tensor("p", result, x.axes)],
        ops + probability(s, zero_masked_rows),
    )


def log_softmax(x: Rows, result: str, score: Score) -> str:
    extras, ops, s = score.write("%x", x.axes)
    return function(
        "log_softmax",
        real_type(x.element, result),
        [Tensor("x", x.element, x.axes), *extras],
        [Tensor("log_p", result, x.axes)],
        ops + probability(s) + "%log_p = math.log %p : !real",
    )


def logsumexp(x: Rows, result: str) -> str:
    return function(
        "logsumexp",
        real_type(x.element, result),
        [Tensor("x", x.element, x.axes)],
        [Tensor("total", result, x.row_axes)],
        """
        %max = softmax.reduce max %x over %j : !real
        %magnitude = math.absf %max : !real
        %infinite = arith.cmpf oeq, %magnitude, %inf : !real
        %shift = arith.select %infinite, %zero, %max : !real
        %shifted = arith.subf %x, %shift : !real
        %exp = math.exp %shifted : !real
        %sum = softmax.reduce add %exp over %j : !real
        %log = math.log %sum : !real
        %total = arith.addf %shift, %log : !real
        """,
    )


def softmax_topk(x: Rows, result: str, k: int) -> str:
    ranked = ["%r" if axis == "%j" else axis for axis in x.axes]
    return function(
        "softmax_topk",
        real_type(x.element, result),
        [Tensor("x", x.element, x.axes)],
        [Tensor("best", result, ranked), Tensor("column", "i64", ranked)],
        probability("%x")
        + """
        %best, %where = softmax.top_k %p over %j into %r : !real
        %column = arith.index_cast %where : index to i64
        """,
        fixed_axes={"%r": k},
    )


def cross_entropy(x: Rows, result: str, labels: str) -> str:
    return function(
        "cross_entropy",
        real_type(x.element, result),
        [
            Tensor("x", x.element, x.axes),
            Tensor("label", labels, x.row_axes),
            Scalar("ignore_index", "i64"),
        ],
        [Tensor("loss", result, x.row_axes)],
        probability("%x")
        + """
        %column = arith.index_cast %label : i64 to index
        %p_label = softmax.pick %p at %column over %j : !real
        %log = math.log %p_label : !real
        %surprise = arith.subf %zero, %log : !real
        %ignored = arith.cmpi eq, %label, %ignore_index : i64
        %loss = arith.select %ignored, %zero, %surprise : !real
        """,
    )


def cross_entropy_grad(x: Rows, labels: str, loss_grad: Broadcast | None) -> str:
    """`loss_grad` is None for a scalar."""
    return function(
        "cross_entropy_grad",
        real_type(x.element),
        [
            Tensor("x", x.element, x.axes),
            Tensor("label", labels, x.row_axes),
            loss_grad.tensor("g", x.row_axes) if loss_grad else Scalar("g", "!real"),
            Scalar("ignore_index", "i64"),
        ],
        [Tensor("grad", x.element, x.axes)],
        probability("%x")
        + """
        %column = arith.index_cast %label : i64 to index
        %is_label = arith.cmpi eq, %j, %column : index
        %target = arith.select %is_label, %one, %zero : !real
        %error = arith.subf %p, %target : !real
        %in_range = arith.cmpi ult, %column, %j.size : index
        %nan = arith.subf %inf, %inf : !real
        %factor = arith.select %in_range, %g, %nan : !real
        %scaled = arith.mulf %error, %factor : !real
        %ignored = arith.cmpi eq, %label, %ignore_index : i64
        %grad = arith.select %ignored, %zero, %scaled : !real
        """,
    )


def attention(element: str, score: Score, causal: bool, windowed: bool) -> str:
    """Query %i stands at the position %i + %offset among the keys %j."""
    arguments: list[Tensor | Scalar] = [
        Tensor("q", element, ["%b", "%h", "%i", "%d"]),
        Tensor("k", element, ["%b", "%h floordiv %group", "%j", "%d"]),
        Tensor("v", element, ["%b", "%h floordiv %group", "%j", "%w"]),
        Scalar("group", "index"),
        Scalar("scale", "!real"),
        Scalar("offset", "index"),
        Scalar("window", "index"),
    ]
    extras, score_ops, s = score.write("%scaled", ["%b", "%h", "%i", "%j"])
    body = f"""
        %qk = arith.mulf %q, %k : !real
        %dot = softmax.reduce add %qk over %d : !real
        %scaled = arith.mulf %dot, %scale : !real
        {score_ops}
        %position = arith.addi %i, %offset : index
        %before = arith.subi %position, %window : index
        %after = arith.addi %position, %window : index
    """
    limits = {"sle, %j, %position": causal, "sgt, %j, %before": windowed}
    limits["slt, %j, %after"] = windowed and not causal
    for n, comparison in enumerate(limit for limit, applies in limits.items() if applies):
        body += f"""
            %visible{n} = arith.cmpi {comparison} : index
            %limited{n} = arith.select %visible{n}, {s}, %minus_inf : !real
        """
        s = f"%limited{n}"
    body += f"""
        {probability(s, zero_masked_rows=True)}
        %pv = arith.mulf %p, %v : !real
        %o = softmax.reduce add %pv over %j : !real
    """
    output = Tensor("o", element, ["%b", "%h", "%i", "%w"])
    return function("attention", real_type(element), arguments + extras, [output], body)
