"""The user's own programs, and the compiler's settings."""

from __future__ import annotations

import json
import re
import warnings
from typing import Any

from . import _native


def _record(kernel: Kernel, arguments: tuple[object, ...]) -> Any:
    """Stands in for itself until the first gradient, as the real one imports PyTorch."""
    from ._autograd import record

    globals()["_record"] = record
    return record(kernel, arguments)


class CompilerWarning(UserWarning):
    """The compiler has found something in a program that may make its results wrong."""


def _warn(line: str) -> None:
    place = re.fullmatch(r"(.*):(\d+):\d+: warning: (.*)", line)
    file, number, text = place.groups() if place else ("<source>", "0", line)
    warnings.warn_explicit(text, CompilerWarning, file, int(number))


class Kernel:
    """A compiled function, as `compile` gives it. Many threads may call it at once."""

    def __init__(self, native: _native.Kernel) -> None:
        self._native = native
        self._derived: dict[tuple[object, ...], Kernel] = {}
        for line in native.warnings().decode(errors="replace").splitlines():
            _warn(line)

    def __call__(self, *arguments: object, out: object = None) -> Any:
        """Runs on an array for each tensor argument and a number for each scalar.

        Gives the result, or a tuple of several. `out` takes the same form. If a PyTorch tensor
        requires grad, the call is recorded for autograd.
        """
        for argument in arguments:
            if getattr(argument, "requires_grad", False) and out is None:
                return _record(self, arguments)
        return self._native.run(arguments, out)

    def _derive(
        self,
        part: str,
        wrt: tuple[int, ...],
        unused: tuple[int, ...] = (),
        recompute: bool = False,
        of_sum: bool = False,
    ) -> Kernel:
        """The "forward" or "backward" function of `--softmax-gradient`."""
        key = part, wrt, unused, recompute, of_sum
        if key not in self._derived:
            self._derived[key] = Kernel(self._native.differentiate(*key))
        return self._derived[key]

    def remarks(self) -> list[str]:
        """What the rules did to the program, and why any declined, each with its location."""
        return self._native.remarks().decode(errors="replace").splitlines()

    def stats(self, *arguments: object, out: object = None) -> dict[str, Any]:
        """Compiles for this call, runs nothing, and gives each kernel's form and schedule."""
        stats: dict[str, Any] = json.loads(self._native.stats(arguments, out))
        return stats

    def emit(self, stage: str, *arguments: object) -> str:
        """The text after a stage of the pipeline, or "llvm", "asm" or "ptx".

        Given arguments, it is the code that they would run.
        """
        return self._native.emit(stage, arguments)


def compile(
    ir_text: str | bytes,
    target: str = "cpu",
    entry: str | None = None,
    form: str = "auto",
    *,
    device: int = 0,
    chip: str | None = None,
    block_size: int = 0,
    schedule: str | None = None,
    batch_invariant: bool = False,
) -> Kernel:
    """Compiles MLIR text or bytecode, or raises `Error` with the compiler's diagnostics.

    The options are those of `softmax-run`. `device` is the GPU that is opened at once; a call
    on another GPU's tensors runs there.
    """
    if not isinstance(ir_text, (str, bytes)):
        raise TypeError(f"ir_text must be a program's text or bytecode, not {ir_text!r}")
    return Kernel(
        _native.Kernel(
            ir_text.encode() if isinstance(ir_text, str) else ir_text,
            target=target or "cpu",
            device=device,
            chip=chip or "",
            entry=entry or "",
            form=form,
            schedule=schedule or "",
            block_size=block_size,
            batch_invariant=batch_invariant,
        )
    )


def set_num_threads(n: int) -> None:
    """Sets the most CPU threads that a call uses, on PyTorch's too. 0 restores the default."""
    _native.set_num_threads(n)


def get_num_threads() -> int:
    """The most CPU threads that a call uses. On PyTorch's tensors it follows PyTorch's count."""
    return _native.get_num_threads()
