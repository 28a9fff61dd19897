"""Sums of products."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Union

from . import views
from .numbers import Size, example
from .trace import Traced, current, step, wide

# A letter, or for a dimension that broadcasts, its distance from the last such.
Label = Union[str, int]
Term = tuple[Traced, Sequence[Label]]


def _disagree(terms: Sequence[Term]) -> ValueError:
    shapes = " and ".join(str(example(x.shape)) for x, _ in terms)
    return ValueError(f"the shapes {shapes} do not fit together")


def _multiply(
    terms: Sequence[Term], sizes: dict[Label, Size], result: Sequence[Label], dtype: str
) -> Traced:
    """One kernel, which sums the terms' product over the labels that `result` lacks."""
    terms = [(views.broadcast(x, [sizes[n] for n in labels]), labels) for x, labels in terms]
    summed = list(dict.fromkeys(n for _, labels in terms for n in labels if n not in result))
    order = [*result, *summed]
    with step() as s:
        axes = s.indices([sizes[n] for n in order], swept=range(len(result), len(order)))
        index = dict(zip(order, axes))
        value, *others = (s.read(x, [index[n] for n in labels], wide(dtype)) for x, labels in terms)
        for other in others:
            value *= other
        for label in reversed(summed):
            value = value.reduce("or" if dtype == "i1" else "add", index[label])
        return s.write(value, axes[: len(result)], [sizes[n] for n in result], dtype)


def _contract(terms: Sequence[Term], result: Sequence[Label], dtype: str) -> Traced:
    """Takes the terms two at a time, from the left."""
    sizes: dict[Label, Size] = {}
    for x, labels in terms:
        for label, size in zip(labels, x.shape):
            common = views.common_size(sizes.get(label, 1), size)
            if common is None:
                raise _disagree(terms)
            sizes[label] = common
    terms = list(terms)
    while len(terms) > 2:
        needed = {*result, *(label for _, labels in terms[2:] for label in labels)}
        kept = list(dict.fromkeys(n for _, labels in terms[:2] for n in labels if n in needed))
        terms[:2] = [(_multiply(terms[:2], sizes, kept, dtype), kept)]
    return _multiply(terms, sizes, result, dtype)


def _batch(rank: int) -> list[Label]:
    return list(reversed(range(rank)))


def matmul(a: Traced, b: Traced, dtype: str) -> Traced:
    rows, columns = ["i"] * (a.rank > 1), ["j"] * (b.rank > 1)
    terms = [(a, [*_batch(a.rank - 2), *rows, "k"]), (b, [*_batch(b.rank - 2), "k", *columns])]
    if not (a.rank and b.rank and current().unify(a.shape[-1], b.shape[-1 - len(columns)])):
        raise _disagree(terms)
    return _contract(terms, [*_batch(max(a.rank, b.rank) - 2), *rows, *columns], dtype)


def _labels(subscripts: str, broadcast_rank: int) -> list[Label]:
    before, dots, after = subscripts.partition("...")
    if not all(letter.isalpha() for letter in before + after):
        raise ValueError(f"the subscripts {subscripts!r} must be letters, with at most one '...'")
    return [*before, *_batch(broadcast_rank if dots else 0), *after]


def einsum(equation: str, operands: Sequence[Traced], dtype: str) -> Traced:
    if not isinstance(equation, str):
        raise TypeError("the subscripts must be a string")
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    subscripts = inputs.split(",")
    terms = [(x, _labels(own, x.rank - len(own) + 3)) for x, own in zip(operands, subscripts)]
    if len(subscripts) != len(operands) or any(x.rank != len(labels) for x, labels in terms):
        shapes = " and ".join(str(example(x.shape)) for x in operands)
        raise ValueError(f"{equation!r} does not fit the shapes {shapes}")
    uses = collections.Counter(label for _, labels in terms for label in labels)
    if not arrow:
        output = "..." + "".join(sorted(n for n in uses if isinstance(n, str) and uses[n] == 1))
    result = _labels(output, sum(isinstance(label, int) for label in uses))
    if len(set(result)) < len(result) or not all(label in uses for label in result):
        raise ValueError(f"each subscript of the result in {equation!r} must be an operand's, once")
    return _contract(terms, result, dtype)
