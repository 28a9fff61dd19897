"""PyTorch programs, through torch-mlir to linalg on tensors or to TOSA."""

import math

import torch
import torch.nn.functional as F
from torch import nn
from torch_mlir import fx


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *arguments):
        return self.function(*arguments)


class Block(nn.Module):
    """A pre-norm transformer block with causal attention."""

    def __init__(self, width=16, heads=2):
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, x):
        batch, length, width = x.shape
        parts = self.qkv(self.norm1(x)).split(width, dim=-1)
        q, k, v = (each.view(batch, length, self.heads, -1).transpose(1, 2) for each in parts)
        x = x + self.out(attention(q, k, v).transpose(1, 2).reshape(batch, length, width))
        return x + self.down(F.gelu(self.up(self.norm2(x))))


def distance(scores):
    """How far each query is past each key."""
    return torch.arange(scores.shape[-2])[:, None] - torch.arange(scores.shape[-1])


def attention(q, k, v):
    scores = q @ k.transpose(-2, -1) / math.sqrt(q.shape[-1])
    return scores.masked_fill(distance(scores) < 0, -math.inf).softmax(-1) @ v


def window(x):
    return x.masked_fill((distance(x) < 0) | (distance(x) >= 3), -math.inf).softmax(-1)


def lengths(x, length):
    return x.masked_fill(torch.arange(x.shape[-1]) >= length[:, None], -math.inf).softmax(-1)


def sink(x, logit):
    top = torch.maximum(x.amax(-1, keepdim=True), logit[:, None])
    exp = (x - top).exp()
    return exp / (exp.sum(-1, keepdim=True) + (logit[:, None] - top).exp())


def joined_sink(scores, sinks):
    """As gpt-oss has it."""
    column = sinks.reshape(1, -1, 1, 1).expand(scores.shape[0], -1, scores.shape[-2], -1)
    joined = torch.cat([scores, column], -1)
    return (joined - joined.max(-1, keepdim=True).values).softmax(-1)[..., :-1]


def late_temperature(x):
    exp = ((x - x.amax(-1, keepdim=True)) / 0.7).exp()
    return exp / exp.sum(-1, keepdim=True)


def grouped(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, enable_gqa=True)


def programs():
    """Each name's function and inputs. Some are exported with dynamic sizes too."""
    torch.manual_seed(0)
    x, cube, row = 3 * torch.randn(5, 37), 3 * torch.randn(3, 4, 5), torch.randn(5)
    q, k, v = torch.randn(2, 2, 5, 8), torch.randn(2, 2, 7, 8), torch.randn(2, 2, 7, 4)
    keep = torch.rand(5, 7) < 0.7
    keep[1] = False
    masked = x.clone()
    masked[2] = -math.inf
    labels = torch.tensor([3, 36, -100, 0, 7])
    octets = (7 * torch.arange(37)).to(torch.uint8)
    both = {
        "softmax": (lambda x: x.softmax(-1), x),
        "softmax_rank1": (lambda x: x.softmax(0), x[0]),
        "softmax_middle": (lambda x: x.softmax(1), cube),
        "safe_softmax": (lambda x: torch.ops.aten._safe_softmax(x, -1), masked),
        "log_softmax": (lambda x: x.log_softmax(-1), x),
        "logsumexp": (lambda x: x.logsumexp(-1), x),
        "cross_entropy": (lambda x, y: F.cross_entropy(x, y, reduction="none"), x, labels),
        "temperature": (lambda x, t: (x / t[:, None]).softmax(-1), x, row.abs() + 0.1),
        "additive_mask": (lambda x, b: (x + b).softmax(-1), x, torch.randn(37)),
        "boolean_mask": (lambda x, m: x.masked_fill(~m, -math.inf).softmax(-1), x, x.sin() > 0),
        "window": (window, x),
        "attention": (attention, q, k, v),
        "joined_sink": (joined_sink, q, row[:2]),
        "joined_first": (lambda s, x: torch.cat([s, x], 1).softmax(1)[:, s.shape[1] :], q[0, 0], x),
        "joined_zero": (lambda x: F.pad(x, (0, 1)).softmax(-1)[:, :-1], x),
        "attention_sink": (lambda q, k, v, s: joined_sink(q @ k.mT / 3, s) @ v, q, k, v, row[:2]),
    }
    static = {
        "sdpa": (F.scaled_dot_product_attention, q, k, v, keep),
        "softmax_f16": (lambda x: x.softmax(-1), x.half()),
        "softmax_bf16": (lambda x: x.softmax(-1), x.bfloat16()),
        "cast": (lambda x: x.softmax(-1, dtype=torch.float32), x.bfloat16()),
        "causal_mask": (lambda x: (x + torch.full_like(x, -math.inf).triu(1)).softmax(-1), x),
        "lengths": (lengths, x, torch.tensor([1, 37, 20, 8, 33])),
        "soft_cap": (lambda x: (2 * (x / 2).tanh()).softmax(-1), x),
        "sink": (sink, x, 5 * row),
        "late_temperature": (late_temperature, x),
        "with_argmax": (lambda x: (x.softmax(-1), *x.max(-1)), x),
        "mean_loss": (F.cross_entropy, x, labels),
        "classifier": (nn.Sequential(nn.Linear(37, 6), nn.Softmax(-1)), x),
        "attention_f16": (attention, q.half(), k.half(), v.half()),
        "sdpa_causal": (lambda *a: F.scaled_dot_product_attention(*a, is_causal=True), q, k, v),
        "sdpa_grouped": (grouped, torch.randn(2, 4, 5, 8), k, v),
        "block": (Block(), torch.randn(2, 6, 16)),
        "flattened": (lambda x: (2 * x).view(-1, 5).softmax(-1), cube),
        "unsigned_mask": (lambda x, m: x.masked_fill(m > 127, -1e9).softmax(-1), x, octets),
    }
    return both | {f"{name}_dynamic": program for name, program in both.items()} | static


def to_numpy(tensor):
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()


def export_program(name, function, inputs, output_type):
    module = (function if isinstance(function, nn.Module) else Function(function)).eval()
    shapes = None
    if name.endswith("_dynamic"):
        sizes = tuple(dict.fromkeys(range(each.dim()), torch.export.Dim.AUTO) for each in inputs)
        shapes = (sizes,) if isinstance(module, Function) else sizes
    text = fx.export_and_import(module, *inputs, output_type=output_type, dynamic_shapes=shapes)
    results = module(*inputs)
    results = results if isinstance(results, tuple) else (results,)
    return name, str(text), map(to_numpy, inputs), map(to_numpy, results)


def export(names):
    for name, (function, *inputs) in programs().items():
        if name in names or not names:
            yield export_program(name, function, inputs, "linalg-on-tensors")
