"""`attn_implementation="softmax_mlir"` against eager attention. The last tests download SmolLM2."""

import copy
import warnings

import pytest
import softmax_mlir as sm
import softmax_mlir.transformers
import torch
import transformers
from softmax_mlir.transformers import _attention
from support import ROOT, run_python
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
VOCABULARY, LENGTH, PADDING = 50, 12, 5
# Weights this large make attention far from uniform, so that a wrong score shows.
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
SIZES |= {"intermediate_size": 32, "vocab_size": VOCABULARY, "initializer_range": 0.2}
DECODER = SIZES | {"num_key_value_heads": 2, "head_dim": 8, "pad_token_id": 0}
DECODER |= {"bos_token_id": 1, "eos_token_id": None}
WINDOWED = DECODER | {"sliding_window": 4}
PEGASUS = {"decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "init_std": 0.2}
PEGASUS |= {"decoder_attention_heads": 4, "block_size": 4}
FAMILIES = {
    "llama": (AutoModelForCausalLM, DECODER),
    "qwen3": (AutoModelForCausalLM, DECODER),
    "mistral": (AutoModelForCausalLM, WINDOWED),
    "gemma2": (
        AutoModelForCausalLM,
        WINDOWED | {"attn_logit_softcapping": 1.0, "query_pre_attn_scalar": 4},
    ),
    "gpt_oss": (
        AutoModelForCausalLM,
        WINDOWED | {"num_local_experts": 2, "num_experts_per_tok": 2},
    ),
    "gpt2": (AutoModelForCausalLM, SIZES | {"scale_attn_by_inverse_layer_idx": True}),
    "bloom": (AutoModelForCausalLM, SIZES),
    "bert": (AutoModel, SIZES),
    "vit": (AutoModel, SIZES | {"image_size": 8, "patch_size": 2}),
    "pegasus_x": (AutoModelForSeq2SeqLM, SIZES | PEGASUS),
    "t5": (AutoModelForSeq2SeqLM, SIZES | {"d_kv": 8, "d_ff": 32, "decoder_start_token_id": 0}),
}


def twins(family, **settings):
    """A model with our attention and one with eager attention, with the same random weights."""
    auto, sizes = FAMILIES[family]
    models = []
    for name in ("softmax_mlir", "eager"):
        torch.manual_seed(0)
        config = AutoConfig.for_model(family, **sizes | settings)
        models.append(auto.from_config(config, attn_implementation=name).eval())
    return models


def batch(padded=True):
    tokens = torch.randint(3, VOCABULARY, (2, LENGTH), generator=torch.Generator().manual_seed(1))
    mask = torch.ones_like(tokens)
    mask[0, :PADDING] = not padded
    return {"input_ids": tokens, "attention_mask": mask}


def assert_near(actual, expected, share=2e-5):
    """The contract's bound for attention: a share of the largest result."""
    torch.testing.assert_close(actual, expected, rtol=0, atol=share * expected.abs().max().item())


def outputs_and_gradients(model, inputs):
    """Leaves out padding, where eager attention averages the hidden values and ours gives zeros."""
    torch.manual_seed(2)
    outputs = model(**inputs)[0]
    mask = inputs.get("attention_mask")
    if mask is not None and mask.shape == outputs.shape[:2]:
        outputs = outputs[mask.bool()]
    outputs.backward(torch.randn(outputs.shape).to(outputs.dtype))
    return outputs, torch.cat([p.grad.ravel() for p in model.parameters() if p.grad is not None])


def assert_twins_agree(models, inputs):
    for actual, expected in zip(*(outputs_and_gradients(model, inputs) for model in models)):
        assert_near(actual, expected)


@pytest.fixture
def calls(monkeypatch):
    """The arguments of each call of `sm.attention`."""
    seen = []

    def attention(q, k, v, **options):
        seen.append({"q": q, "k": k, **options})
        return sm.attention(q, k, v, **options)

    monkeypatch.setattr(_attention, "attention", attention)
    _attention._announce_hand_over.cache_clear()
    return seen


@pytest.mark.parametrize(
    "family", ["llama", "qwen3", "mistral", "gemma2", "gpt_oss", "gpt2", "bert"]
)
def test_padded_batch(family, calls):
    assert_twins_agree(twins(family), batch())
    assert len(calls) == 2


def test_no_mask_is_built_and_no_head_repeated_without_padding(calls):
    assert_twins_agree(twins("llama"), batch(padded=False))
    assert [(c["mask"], c["causal"], c["k"].shape[1]) for c in calls] == [(None, True, 2)] * 2


def test_images(calls):
    assert_twins_agree(twins("vit"), {"pixel_values": torch.randn(2, 3, 8, 8)})
    assert len(calls) == 2


def test_cross_attention_and_position_bias(calls):
    inputs = batch() | {"decoder_input_ids": batch()["input_ids"][:, :7]}
    assert_twins_agree(twins("t5", num_decoder_layers=2), inputs)
    assert len(calls) == 6


@pytest.mark.parametrize("padded", [False, True])
def test_a_model_with_its_own_attention_stays_right(padded, calls):
    assert_twins_agree(twins("bloom"), batch(padded))
    assert not calls


def test_a_decoder_that_does_not_call_itself_causal(calls):
    inputs = batch() | {"decoder_input_ids": batch()["input_ids"][:, :7]}
    assert_twins_agree(twins("pegasus_x"), inputs)
    assert len(calls) == 2


@pytest.mark.parametrize("cache", ["dynamic", "static"])
@pytest.mark.parametrize(
    ("family", "padded"), [("llama", False), ("llama", True), ("gemma2", True), ("gpt_oss", True)]
)
def test_generation(family, padded, cache):
    options = {"max_new_tokens": 6, "output_logits": True, "return_dict_in_generate": True}
    ours, eager = (
        model.generate(**batch(padded), **options, cache_implementation=cache)
        for model in twins(family)
    )
    assert torch.equal(ours.sequences, eager.sequences)
    assert_near(torch.stack(ours.logits), torch.stack(eager.logits))


@torch.no_grad()
def test_a_prompt_in_two_parts():
    ours, eager = twins("llama")
    tokens, cache = batch()["input_ids"], transformers.DynamicCache()
    parts = [ours(part, cache=cache).logits for part in tokens.split(7, 1)]
    assert_near(torch.cat(parts, 1), eager(tokens).logits)


@pytest.mark.parametrize("marked_by", ["position_ids", "cu_seq_lens"])
@torch.no_grad()
def test_packed_sequences(marked_by):
    ours, eager = twins("llama")
    tokens, bounds = batch()["input_ids"][:1], torch.tensor([0, 7, LENGTH], dtype=torch.int32)
    marks = {"cu_seq_lens_q": bounds, "cu_seq_lens_k": bounds}
    if marked_by == "position_ids":
        marks = {"position_ids": torch.arange(LENGTH)[None] % 7}
    apart = [eager(part).logits for part in tokens.split(7, 1)]
    assert_near(ours(tokens, use_cache=False, **marks).logits, torch.cat(apart, 1))


@torch.no_grad()
def test_the_users_own_mask():
    ours, eager = twins("llama")
    tokens = batch()["input_ids"]
    keep = (torch.rand(2, 1, LENGTH, LENGTH) < 0.5) | torch.eye(LENGTH, dtype=torch.bool)
    expected = eager(tokens, attention_mask=keep.log()).logits
    for mask in (keep, keep.log()):
        assert_near(ours(tokens, attention_mask=mask).logits, expected)


@torch.no_grad()
def test_a_decoder_as_an_encoder():
    ours, eager = (model(**batch(padded=False), is_causal=False).logits for model in twins("llama"))
    assert_near(ours, eager)


@pytest.mark.filterwarnings("ignore:with output_attentions")
@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("causal", [False, True])
def test_a_window_with_no_mask_and_shared_queries(causal, weights):
    q, k, v = torch.randn(1, 4, 3, 8), torch.randn(2, 4, 9, 8), torch.randn(2, 4, 9, 8)
    options = {"is_causal": causal, "sliding_window": 2, "output_attentions": weights}
    result, _ = _attention.attend(torch.nn.Module(), q, k, v, None, **options)
    keep = torch.ones(3, 9).triu(5).tril(6 if causal else 7)
    assert_near(result, ((q @ k.mT / 8**0.5 + keep.log()).softmax(-1) @ v).transpose(1, 2))


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("family", ["llama", "gemma2", "gpt_oss"])
def test_dropout_goes_to_pytorch_and_says_so_once(family, padded, calls):
    """With one seed, both drop the same weights."""
    models = [model.train() for model in twins(family, attention_dropout=0.3)]
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert_twins_agree(models, batch(padded))
    assert sum("with dropout" in str(each.message) for each in said) == 1
    assert not calls


def test_attention_weights(calls):
    with pytest.warns(UserWarning, match="with output_attentions"):
        ours, eager = (model(**batch(), output_attentions=True) for model in twins("gpt_oss"))
    assert_near(*(torch.stack(each.attentions)[..., PADDING:, :] for each in (ours, eager)))
    assert not calls


@pytest.mark.parametrize("how", ["weights", "autocast"])
def test_bfloat16_is_as_accurate_as_eager(how, calls):
    models = twins("llama")
    exact = outputs_and_gradients(copy.deepcopy(models[1]), batch())
    if how == "weights":
        models = [model.bfloat16() for model in models]
    with torch.autocast("cpu", enabled=how == "autocast"):
        results = [outputs_and_gradients(model, batch()) for model in models]
    for ours, eager, expected in zip(*results, exact):
        assert (ours - expected).norm() < 1.5 * (eager - expected).norm() < 0.1 * expected.norm()
    assert {call["q"].dtype for call in calls} == {torch.bfloat16}


def test_gradient_checkpointing(calls):
    ours, eager = twins("llama")
    ours.activation_checkpointing_enable()
    assert_twins_agree([ours.train(), eager], batch())
    assert len(calls) == 4


def test_switching_a_loaded_model(calls):
    _, eager = twins("llama")
    switched = copy.deepcopy(eager)
    switched.set_attn_implementation(softmax_mlir.transformers.NAME)
    assert_twins_agree([switched, eager], batch())
    assert len(calls) == 2


def test_torch_compile(calls):
    ours, eager = twins("llama", num_hidden_layers=1)
    assert_twins_agree([torch.compile(ours, backend="eager"), eager], batch())
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (["head_mask"], "does not support `head_mask`"),
        (["block_table"], "a paged cache"),
        (["block_indices"], "does not support `block_indices`"),
        (["sinks"], "a sink for each query"),
        (["indices"], "only with a mask"),
        (["cu_seq_lens_k"], "to be equal"),
        (["cu_seq_lens_q", "cu_seq_lens_k"], "ends at 5, but there are 24 queries"),
    ],
)
def test_refusals(keywords, message):
    ours, _ = twins("llama")
    with pytest.raises(ValueError, match=message):
        ours(**batch(padded=False), **dict.fromkeys(keywords, torch.tensor([0, 5])))


def test_transformers_is_optional():
    script = """
import sys, softmax_mlir
assert "transformers" not in sys.modules
sys.modules["transformers"] = None
try:
    import softmax_mlir.transformers
except ImportError as error:
    print(error)
"""
    assert "install softmax-mlir[transformers]" in run_python("-c", script)


@torch.no_grad()
def test_smollm2(calls):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOLLM2, padding_side="left")
    prompts = ["Gravity is", "The three largest cities of France, in order, are"]
    inputs = tokenizer(prompts, padding=True, return_tensors="pt")
    model = AutoModelForCausalLM.from_pretrained(
        SMOLLM2, dtype=torch.float32, attn_implementation="softmax_mlir"
    )
    ours = model(**inputs).logits
    model.set_attn_implementation("eager")
    real = inputs["attention_mask"].bool()
    assert_near(ours[real], model(**inputs).logits[real])
    assert len(calls) == model.config.num_hidden_layers


def test_finetune_example():
    sizes = "--steps=2", "--batch=1", "--length=8", "--tokens=2"
    output = run_python(ROOT / "examples/finetune.py", ROOT / "README.md", *sizes)
    assert len(output.split("\n\n")[0].splitlines()) == 3
    assert output.endswith("The curves agree, and so do the tokens.\n")


def test_the_sampler_draws_what_transformers_would_keep():
    torch.manual_seed(0)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.5}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=300, **sizes)).eval()
    settings = {"temperature": 0.7, "top_k": 40, "top_p": 0.9, "min_p": 0.02}
    prompts = torch.randint(300, (200, 3))
    options = {"max_new_tokens": 1, "output_scores": True, "return_dict_in_generate": True}
    theirs = model.generate(prompts, do_sample=True, **settings, **options).scores[0]
    sampler = softmax_mlir.transformers.Sampler(**settings)
    ours = model.generate(prompts, do_sample=False, logits_processor=[sampler], **options)
    drawn = ours.sequences[:, -1:]
    torch.testing.assert_close(
        ours.scores[0].gather(1, drawn), theirs.log_softmax(1).gather(1, drawn)
    )
    assert (drawn[:, 0] != theirs.argmax(1)).any()
