"""What a node of Dynamo's graph does, and what it gives."""

from __future__ import annotations

import enum
import inspect
import math
import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensor
from torch.fx import Node
from torch.fx.node import map_arg

from ..._libraries import DTYPE_NAMES, MAX_RANK
from ..._trace import elementwise
from ..._trace.proxy import OPERATORS
from ..._trace.torch_operations import ALIASES, CASTS
from ..._trace.torch_proxy import OPERATIONS, plain_options


class Kind(enum.Enum):
    SOFTMAX = enum.auto()
    POINTWISE = enum.auto()
    VIEW = enum.auto()  # Or a copy that changes no value.
    FACTORY = enum.auto()
    REDUCTION = enum.auto()  # Or a pick.
    PRODUCT = enum.auto()


ATTENTION = "scaled_dot_product_attention"
RESHAPES = {"reshape", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze"}
COPIES = {"contiguous", "clone", "dropout"}
TRANSPOSES = {"transpose", "permute", "movedim", "t", "mT"}
REPEATS = {"expand", "expand_as", "repeat_interleave"}
CONVERSIONS = {*CASTS, "to", "type", "type_as", "detach"}
LABELLED_LOSSES = {"cross_entropy", "nll_loss"}
SOFTMAXES = {"softmax", "softmin", "log_softmax", "logsumexp", "cross_entropy", ATTENTION}
_NAMES = {
    Kind.SOFTMAX: SOFTMAXES,
    Kind.POINTWISE: {*elementwise.NAMES, *CONVERSIONS, "rsub", "where", "masked_fill", "cat"}
    | {"clamp", "clamp_min", "clamp_max", "nan_to_num", "tril", "triu"}
    | {"softplus", "log_sigmoid", "silu", "gelu", "entr"},
    Kind.VIEW: {*RESHAPES, *COPIES, *TRANSPOSES, *REPEATS, "getitem"},
    Kind.FACTORY: {"arange", "eye", "full", "ones", "zeros", "tensor"},
    Kind.REDUCTION: {"sum", "mean", "max", "min", "amax", "amin", "argmax", "argmin", "topk"}
    | {"gather", "take_along_dim", "nll_loss", "kl_div"},
    Kind.PRODUCT: {"matmul", "baddbmm", "einsum", "linear"},
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names}
# Others, such as `torch.sparse`, have functions of the same names.
_MODULES = {"torch", "torch.functional", "torch.nn.functional", "torch._C._nn", "torch._C._special"}
_DTYPES = {getattr(torch, name) for name in DTYPE_NAMES.values()}
# No score is this large, so a mask that lowers one by as much means to hide it.
HUGE = 1e30


def _spelling(node: Node) -> str:
    target: Any = node.target
    if node.op == "call_method":
        return str(target)
    if node.op != "call_function":
        return ""
    if isinstance(target, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        namespace, name, *_ = str(target).split(".")
        return name if namespace == "aten" else ""
    module, name = getattr(target, "__module__", None), getattr(target, "__name__", "")
    if module == "_operator":
        name = name.rstrip("_")
        if name not in OPERATORS and name.removeprefix("i") in OPERATORS:
            return f"{OPERATORS[name[1:]]}_"
        return OPERATORS.get(name, name)
    return name.removeprefix("special_") if module in _MODULES else ""


def is_in_place(node: Node) -> bool:
    """`n += x` is not, if n is a number."""
    return _spelling(node).endswith("_") and all(map(tensors_of, node.args[:1]))


def name_of(node: Node) -> str:
    """As `sm.jit` knows the operation, in its form that changes no operand."""
    name = _spelling(node).removesuffix("_")
    return ALIASES.get(name, name)


def value_of(node: Any) -> Any:
    """A fake tensor, a number that may be symbolic, or a tuple. A constant is its own value."""
    return node.meta.get("example_value") if isinstance(node, Node) else node


def substitute(arguments: Any, function: Callable[[Node], Any]) -> Any:
    """A node's arguments, with what the function gives for each node among them."""
    return map_arg(arguments, function)


def tensors_of(node: Any) -> list[Tensor]:
    value = value_of(node)
    values = value if isinstance(value, (tuple, list)) else [value]
    return [x for x in values if isinstance(x, Tensor)]


def is_tuple(node: Node) -> bool:
    return isinstance(value_of(node), (tuple, list))


def hint(number: Any) -> Any:
    """Its value in the call that is being compiled, or None if that depends on a tensor's."""
    is_symbolic = isinstance(number, (torch.SymInt, torch.SymFloat, torch.SymBool))
    return number.node.hint if is_symbolic else number


def shape_of(node: Any) -> tuple[int, ...]:
    return tuple(map(hint, tensors_of(node)[0].shape))


def count(node: Any) -> int:
    """The elements of its tensor, or 0 if it has none."""
    return math.prod(shape_of(node)) if tensors_of(node) else 0


def operands_of(node: Node) -> list[Node]:
    return [each for each in node.all_input_nodes if tensors_of(each)]


def first_of(node: Node) -> Node:
    return operands_of(node)[0]


def _objection_to(x: Tensor) -> str | None:
    if type(x) is not FakeTensor or x.layout != torch.strided or x.is_nested:
        return "it takes a special kind of tensor, or is under a transform of torch.func"
    if x.device.type not in ("cpu", "cuda"):
        return f"it runs on {x.device.type}"
    if x.dtype not in _DTYPES:
        return f"it takes or gives {x.dtype}"
    if any(hint(size) is None for size in x.shape):
        return "a size depends on the values in a tensor"
    if x.ndim > MAX_RANK or 0 in map(hint, x.shape):
        return f"a tensor is empty, or has over {MAX_RANK} dimensions"
    return None


def objection(node: Node) -> str | None:
    """Why no kernel can take this node's tensors."""
    tensors = [x for each in (node, *node.all_input_nodes) for x in tensors_of(each)]
    return next(filter(None, map(_objection_to, tensors)), None)


def arguments_of(node: Node) -> dict[str, Any]:
    """By the names of the operation's parameters. It is empty if they do not fit those."""
    try:
        signature = inspect.signature(OPERATIONS[name_of(node)])
        bound = signature.bind(*node.args, **plain_options(node.kwargs))
    except TypeError:
        return {}
    bound.apply_defaults()
    return dict(bound.arguments)


def as_call(node: Node, arguments: dict[str, Any]) -> tuple[Any, Any]:
    """The reverse of `arguments_of`: positional arguments, and keywords."""
    bound = inspect.signature(OPERATIONS[name_of(node)]).bind_partial()
    bound.arguments.update(arguments)
    return bound.args, bound.kwargs


def draws_numbers(node: Node) -> bool:
    """Whether it is a dropout that drops anything, alone or in attention."""
    if name_of(node) not in ("dropout", ATTENTION):
        return False
    given = arguments_of(node)
    chance = given.get("p", given.get("dropout_p"))
    return bool(given.get("training", True)) and hint(value_of(chance)) != 0


def kind_of(node: Node) -> Kind | None:
    """None for a node that no region can hold."""
    name = name_of(node)
    if name not in _KINDS or not tensors_of(node) or objection(node) or draws_numbers(node):
        return None
    given = arguments_of(node)
    if not given or given.get("inplace"):
        return None
    if name in ("max", "min") and len(operands_of(node)) > 1:
        return Kind.POINTWISE
    if name == "getitem" and len(operands_of(node)) > 1:
        return Kind.REDUCTION
    return _KINDS[name]


def is_slice(node: Node) -> bool:
    """Whether it is a view that leaves elements out."""
    if name_of(node) != "getitem" or not isinstance(value_of(node.args[0]), Tensor):
        return False
    key = node.args[1]
    items = key if isinstance(key, tuple) else (key,)
    picks = [x for x in items if not (x is None or x is ... or x == slice(None))]
    drops_ones = all(isinstance(x, int) for x in picks) and count(node) == count(node.args[0])
    return not drops_ones


def reduced_dimensions(node: Node) -> list[int]:
    """Those of its first operand along which a softmax, a reduction or a pick works."""
    rank, name = len(shape_of(first_of(node))), name_of(node)
    if name in LABELLED_LOSSES:
        return [min(rank - 1, 1)]
    dims = arguments_of(node).get("dim")
    dims = [] if dims is None else dims if isinstance(dims, (tuple, list)) else [dims]
    return sorted(hint(value_of(dim)) % max(rank, 1) for dim in dims) or list(range(rank))


def is_along_last(node: Node) -> bool:
    return reduced_dimensions(node) == [len(shape_of(first_of(node))) - 1]


def line_of(node: Node) -> tuple[str, int]:
    """The innermost line outside PyTorch that made it."""
    frames = re.findall(r'^ *File "(.*)", line (\d+)', node.meta.get("stack_trace") or "", re.M)
    own = [frame for frame in frames if not frame[0].startswith(f"{torch.__path__[0]}/")]
    file, line = (own or frames or [("<unknown>", 0)])[-1]
    return file, int(line)
