"""Whole models, each in the phases in which it is used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import train
from torch import Tensor

# Takes the model, compiled or not, and gives what is compared.
Step = Callable[[Any], list[Tensor]]

_CHECKPOINTS = {
    "GPT-2": "openai-community/gpt2",
    "SmolLM2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "BERT": "google-bert/bert-base-uncased",
    "ViT": "google/vit-base-patch16-224",
}
_GEMMA = {
    "vocab_size": 64000,
    "hidden_size": 512,
    "intermediate_size": 2048,
    "num_hidden_layers": 4,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "head_dim": 64,
    "query_pre_attn_scalar": 64,
    "sliding_window": 4096,
}
_TOKENS = {"GPT-2": 1024, "SmolLM2": 1024, "Gemma 2": 2048, "plain": 2048}
# Of a training step, for the models with over a hundred million weights.
_TRAINED_TOKENS = 512
_BERT_BATCH, _IMAGES = (2, 512), (4, 3, 224, 224)


class Case(NamedTuple):
    model: str
    phase: str
    attention: str

    def __str__(self) -> str:
        return f"{self.model}, {self.phase}, {self.attention}"

    @property
    def has_soft_cap(self) -> bool:
        """Its attention is then eager, since `sdpa` has none."""
        return self.model in ("Gemma 2", "plain")


_PHASES = {
    "plain": ("scoring", "training"),
    "Gemma 2": ("scoring", "training", "training, loss only"),
    "GPT-2": ("prompt", "decoding", "training"),
    "SmolLM2": ("prompt", "decoding", "training"),
    "BERT": ("inference",),
    "ViT": ("inference",),
}
CASES = [
    case
    for model, phases in _PHASES.items()
    for phase in phases
    for case in (Case(model, phase, "eager"), Case(model, phase, "sdpa"))
    if case.attention == "eager" or not case.has_soft_cap
]


class _LossOnly(torch.nn.Module):
    """Logits that a compiled model returns must be stored."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, **inputs: Any) -> dict[str, Tensor]:
        return {"loss": self.model(**inputs).loss}


def _load(case: Case) -> Any:
    """In the mode for evaluation, which has no dropout, so that results can be compared."""
    import transformers

    options = {"attn_implementation": case.attention}
    if case.model == "Gemma 2":
        return transformers.Gemma2ForCausalLM(transformers.Gemma2Config(**_GEMMA, **options)).eval()
    kind = {
        "BERT": transformers.AutoModelForMaskedLM,
        "ViT": transformers.AutoModelForImageClassification,
    }.get(case.model, transformers.AutoModelForCausalLM)
    return kind.from_pretrained(_CHECKPOINTS[case.model], dtype=torch.float32, **options)


def _inputs(case: Case) -> dict[str, Any]:
    if case.model == "ViT":
        return {"pixel_values": torch.randn(_IMAGES)}
    if case.model == "BERT":
        lengths = torch.tensor([[_BERT_BATCH[1]], [_BERT_BATCH[1] * 3 // 4]])
        is_text = torch.arange(_BERT_BATCH[1]) < lengths
        tokens = torch.randint(1000, 30000, _BERT_BATCH)
        return {"input_ids": tokens, "attention_mask": is_text.long()}
    is_short = case.phase == "training" and case.model in _CHECKPOINTS
    tokens = torch.randint(1000, 30000, (1, _TRAINED_TOKENS if is_short else _TOKENS[case.model]))
    return {"input_ids": tokens, "use_cache": case.phase in ("prompt", "decoding")}


def _training(model: Any, find_loss: Callable[[Any], Tensor]) -> Step:
    """Gives the loss, and the gradient of the first parameter, which passes through all layers."""

    def step(compiled: Any) -> list[Tensor]:
        with torch.enable_grad():
            loss = find_loss(compiled)
            loss.backward()  # type: ignore[no-untyped-call]
        gradient = next(model.parameters()).grad
        model.zero_grad()
        return [loss.detach(), gradient]

    return step


def _decoding(model: Any, tokens: Tensor) -> Step:
    cache = model(input_ids=tokens[:, :-1], logits_to_keep=1).past_key_values

    def step(compiled: Any) -> list[Tensor]:
        logits = compiled(input_ids=tokens[:, -1:], past_key_values=cache).logits
        cache.crop(-1)
        return [logits]

    return step


def prepare(case: Case) -> tuple[Any, Step]:
    """The model, and one step of it. Gradients are to be off around both."""
    torch.manual_seed(0)
    if case.model == "plain":
        model: Any = train.Model()
        tokens = torch.randint(30000, (1, _TOKENS[case.model] + 1))
        if case.phase == "scoring":
            return model, lambda compiled: [compiled(tokens)]
        return model, _training(model, lambda compiled: compiled(tokens))
    model, inputs = _load(case), _inputs(case)
    if case.phase == "decoding":
        return model, _decoding(model, inputs["input_ids"])
    if case.phase == "prompt":
        return model, lambda compiled: [compiled(**inputs, logits_to_keep=1).logits]
    if case.phase == "inference":
        return model.base_model, lambda compiled: [compiled(**inputs).last_hidden_state]
    model = model if case.phase == "training" else _LossOnly(model)
    labels = inputs["input_ids"]
    if case.phase == "scoring":
        return model, lambda compiled: [compiled(**inputs, labels=labels)["loss"]]
    return model, _training(model, lambda compiled: compiled(**inputs, labels=labels)["loss"])
