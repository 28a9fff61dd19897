"""Shows what softmax-run makes of an input, through a function that copies it."""

from harness import refusal, run


def copy_of(element, rank):
    tensor = f"tensor<{'?x' * rank}{element}>"
    return f"func.func @copy(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"


def read(value, element="f32", rank=2, *options):
    return run(copy_of(element, rank), [value], *options)


def refuse(value, element="f32", rank=2, *options):
    return refusal(copy_of(element, rank), [value], *options)
