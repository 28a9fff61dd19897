"""The stand-in for a PyTorch tensor."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from . import elementwise, torch_factories, torch_functional, torch_operations
from .numbers import Number
from .proxy import Memory, Operation, Proxy, in_place_method, method
from .source import error
from .torch_operations import ALIASES
from .torch_types import dtype_of, traced_device
from .trace import Traced, current
from .trees import Shape, map_leaves

OPERATIONS = torch_operations.OPERATIONS | torch_factories.OPERATIONS | torch_functional.OPERATIONS
_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
# Options that change no value, and the defaults of some that would.
_IGNORED = ("_stacklevel", "non_blocking", "memory_format", "pin_memory")
_DEFAULTS = {"out": None, "requires_grad": False, "sparse_grad": False}
_UNTRACED = ("_set_grad_enabled", "device")


def plain_options(kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """A call's keywords as the operations take them."""
    return {
        _KEYWORDS.get(key, key): value
        for key, value in kwargs.items()
        if key not in _IGNORED and _DEFAULTS.get(key, ...) is not value
    }


class TracedTensor(Proxy, torch.Tensor):  # type: ignore[misc, override]
    """A real subclass, so that `isinstance` holds. The tensor beneath is never read."""

    VIEWS = frozenset(
        {"getitem", "reshape", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze"}
        | {"transpose", "t", "permute", "movedim", "expand", "expand_as", "detach"}
        | {"chunk", "split", "unbind"}
    )
    IDENTITIES = frozenset(
        {"to", "type", "type_as", "contiguous", "tensor", "dropout", *torch_operations.CASTS}
    )

    @classmethod
    def wrap(cls, traced: Traced, memory: Memory) -> Proxy:
        tensor = torch.Tensor._make_subclass(cls, torch.empty(0, device="meta"))
        tensor._traced, tensor._memory = traced, memory
        return tensor

    @classmethod
    def call(cls, name: str, *args: Any, **kwargs: Any) -> Any:
        name = ALIASES.get(name, name)
        return cls.run(name, OPERATIONS.get(name), args, plain_options(kwargs))

    @classmethod
    def run(
        cls, name: str, operation: Operation | None, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        if operation and not torch.is_grad_enabled():
            operation = _without_gradient(operation)
        return super().run(name, operation, args, kwargs)

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = function.__name__
        if name in ("__get__", "__set__"):
            raise error(function.__self__.__name__, "sm.jit does not support this attribute")
        if name.startswith("__") and name in vars(Proxy):
            return vars(Proxy)[name](cls.run(name, lambda x: x, args[:1], {}), *args[1:])
        return cls.call(name.removeprefix("special_"), *args, **kwargs or {})

    @property
    def shape(self) -> Shape:  # type: ignore[override]
        return Shape(self._traced.shape)

    @property
    def dtype(self) -> torch.dtype:  # type: ignore[override]
        return dtype_of(self._traced)

    @property
    def device(self) -> torch.device:  # type: ignore[override]
        with current().busy():
            return traced_device()

    @property
    def is_cuda(self) -> bool:  # type: ignore[override]
        return self.device.type == "cuda"

    @property
    def T(self) -> Any:  # type: ignore[override]
        return self.call("t", self)

    @property
    def mT(self) -> Any:  # type: ignore[override]
        return self.call("mT", self)

    @property
    def data(self) -> Any:  # type: ignore[override]
        return self.call("detach", self)

    def where(self, condition: Any, other: Any) -> Any:
        return self.call("where", condition, self, other)


def _without_gradient(operation: Operation) -> Operation:
    @functools.wraps(operation)
    def detached(*args: Any, **kwargs: Any) -> Any:
        result = operation(*args, **kwargs)
        return map_leaves(lambda x: elementwise.detach(x) if isinstance(x, Traced) else x, result)

    return detached


# PyTorch's own methods would check their arguments first, which forces each size's value.
for _name in (*OPERATIONS, *ALIASES):
    if hasattr(torch.Tensor, _name) and _name not in vars(TracedTensor):
        setattr(TracedTensor, _name, method(_name))
    if hasattr(torch.Tensor, f"{_name}_") and _name not in TracedTensor.VIEWS:
        setattr(TracedTensor, f"{_name}_", in_place_method(_name, f"{_name}_"))

# So would these functions, and a traced function gets the replacements in their place.
REPLACEMENTS: dict[Any, Any] = {
    function: functools.partial(TracedTensor.call, function.__name__)
    for function in (
        *(torch.zeros, torch.ones, torch.full, torch.eye, torch.reshape, torch.broadcast_to),
        *(torch.tril, torch.triu, torch.unflatten, torch.nn.functional.one_hot),
    )
}
REPLACEMENTS[torch.is_grad_enabled] = lambda: torch.is_grad_enabled() and bool(current().grad_mode)

# Each call asks these again.
QUERIES: list[Any] = [torch.is_inference_mode_enabled, torch.is_autocast_enabled]
QUERIES += [torch.get_autocast_dtype]
if torch.distributed.is_available():
    QUERIES += [getattr(torch.distributed, f"get_{name}") for name in ("rank", "world_size")]
    QUERIES += [torch.distributed.is_initialized]


class _Tracing(TorchFunctionMode):
    """Also sees the calls that have no traced operand, such as `arange`."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = function.__name__
        is_real_attribute = name == "__get__" and not isinstance(args[0], Proxy)
        if current().is_busy or name in _UNTRACED or is_real_attribute:
            return function(*args, **kwargs or {})
        return TracedTensor.__torch_function__(function, (), args, kwargs)


@contextlib.contextmanager
def tracing() -> Iterator[None]:
    """Gradients are on, so that the trace shows where the function itself turns them off."""
    tape = current().tape
    default = tape.call(torch.get_default_dtype)
    tape.guard_same(default, torch.get_default_dtype())
    current().grad_mode = Number(tape, tape.call(torch.is_grad_enabled), torch.is_grad_enabled())
    with torch.enable_grad(), _Tracing():
        yield
