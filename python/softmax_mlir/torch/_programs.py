"""The programs that only training needs. %g is the gradient of the loss by an op's result."""

from __future__ import annotations

from .._programs import Rows
from .._text import Scalar, Tensor, function, probability, real_type


def softmax_backward(y: Rows, result: str) -> str:
    return function(
        "softmax_backward",
        real_type(y.element, result),
        [Tensor("y", y.element, y.axes), Tensor("g", y.element, y.axes)],
        [Tensor("grad", result, y.axes)],
        """
        %product = arith.mulf %g, %y : !real
        %mean = softmax.reduce add %product over %j : !real
        %centred = arith.subf %g, %mean : !real
        %grad = arith.mulf %y, %centred : !real
        """,
    )


def log_softmax_backward(y: Rows, result: str) -> str:
    return function(
        "log_softmax_backward",
        real_type(y.element, result),
        [Tensor("y", y.element, y.axes), Tensor("g", y.element, y.axes)],
        [Tensor("grad", result, y.axes)],
        """
        %total = softmax.reduce add %g over %j : !real
        %p = math.exp %y : !real
        %share = arith.mulf %p, %total : !real
        %grad = arith.subf %g, %share : !real
        """,
    )


def logsumexp_backward(x: Rows, grad: str) -> str:
    """It finds the softmax again, for exp(x - logsumexp) loses what the result rounded off."""
    return function(
        "logsumexp_backward",
        real_type(x.element, grad),
        [Tensor("x", x.element, x.axes), Tensor("g", grad, x.row_axes)],
        [Tensor("grad", x.element, x.axes)],
        # A row of nothing but -inf has no gradient, whatever %g its result of -inf brought.
        probability("%x", zero_masked_rows=True)
        + """
        %factor = arith.select %hidden, %zero, %g : !real
        %grad = arith.mulf %p, %factor : !real
        """,
    )


def reduce_shard(x: Rows, labels: str) -> str:
    """A shard's max and sum, and the label's logit if the shard owns it."""
    real = real_type(x.element)
    return function(
        "reduce_shard",
        real,
        [
            Tensor("x", x.element, x.axes),
            Tensor("label", labels, x.row_axes),
            Scalar("first_class", "i64"),
        ],
        [Tensor(name, real, x.row_axes) for name in ("max", "sum", "logit", "owns")],
        """
        %max = softmax.reduce max %x over %j : !real
        %hidden = arith.cmpf oeq, %max, %minus_inf : !real
        %shift = arith.select %hidden, %zero, %max : !real
        %shifted = arith.subf %x, %shift : !real
        %exp = math.exp %shifted : !real
        %sum = softmax.reduce add %exp over %j : !real
        %local = arith.subi %label, %first_class : i64
        %column = arith.index_cast %local : i64 to index
        %is_here = arith.cmpi ult, %column, %j.size : index
        %picked = softmax.pick %x at %column over %j : !real
        %logit = arith.select %is_here, %picked, %zero : !real
        %owns = arith.select %is_here, %one, %zero : !real
        """,
    )


def merge_shards(shards: Rows, result: str, labels: str) -> str:
    """Here %j is the shard. The max and the weighted sum become one `softmax.online`."""
    real = shards.element
    return function(
        "merge_shards",
        real,
        [
            *(Tensor(name, real, shards.axes) for name in ("m", "d", "logit", "owns")),
            Tensor("label", labels, shards.row_axes),
            Scalar("ignore_index", "i64"),
        ],
        [
            Tensor("loss", result, shards.row_axes),
            *(Tensor(name, real, shards.row_axes) for name in ("max", "sum", "owners")),
        ],
        """
        %max = softmax.reduce max %m over %j : !real
        %shifted = arith.subf %m, %max : !real
        %exp = math.exp %shifted : !real
        %rescaled = arith.mulf %d, %exp : !real
        %sum = softmax.reduce add %rescaled over %j : !real
        %target = softmax.reduce add %logit over %j : !real
        %owners = softmax.reduce add %owns over %j : !real
        %log = math.log %sum : !real
        %margin = arith.subf %target, %max : !real
        %surprise = arith.subf %log, %margin : !real
        %is_owned = arith.cmpf oeq, %owners, %one : !real
        %nan = arith.subf %inf, %inf : !real
        %checked = arith.select %is_owned, %surprise, %nan : !real
        %ignored = arith.cmpi eq, %label, %ignore_index : i64
        %loss = arith.select %ignored, %zero, %checked : !real
        """,
    )


def shard_backward(x: Rows, labels: str, grad: str) -> str:
    real = real_type(x.element)
    return function(
        "shard_backward",
        real,
        [
            Tensor("x", x.element, x.axes),
            Tensor("label", labels, x.row_axes),
            Tensor("g", grad, x.row_axes),
            *(Tensor(name, real, x.row_axes) for name in ("max", "sum", "owners")),
            Scalar("first_class", "i64"),
            Scalar("ignore_index", "i64"),
        ],
        [Tensor("grad", x.element, x.axes)],
        """
        %shifted = arith.subf %x, %max : !real
        %exp = math.exp %shifted : !real
        %p = arith.divf %exp, %sum : !real
        %local = arith.subi %label, %first_class : i64
        %column = arith.index_cast %local : i64 to index
        %is_label = arith.cmpi eq, %j, %column : index
        %target = arith.select %is_label, %one, %zero : !real
        %error = arith.subf %p, %target : !real
        %is_owned = arith.cmpf oeq, %owners, %one : !real
        %nan = arith.subf %inf, %inf : !real
        %factor = arith.select %is_owned, %g, %nan : !real
        %scaled = arith.mulf %error, %factor : !real
        %ignored = arith.cmpi eq, %label, %ignore_index : i64
        %grad = arith.select %ignored, %zero, %scaled : !real
        """,
    )
