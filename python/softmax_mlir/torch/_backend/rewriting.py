"""Goes through a graph's softmaxes, and replaces the region of each that is worth it."""

from __future__ import annotations

import torch
from torch.fx import GraphModule, Node

from . import growth, masks, nodes, regions, seeds, worth
from .calls import Call, call_program
from .effects import Effects, Modes
from .head import call_head
from .importing import Refusal
from .nodes import Kind, kind_of, name_of
from .regions import Region, Role
from .report import Finding
from .respelling import COMPOSITES, respell
from .splicing import splice, take_over

FAULT = "the back end failed on it"
_FAST_PATH = "it is in PyTorch's own fused layer; see torch.backends.mha.set_fastpath_enabled"
_CLOSED = {
    "_transformer_encoder_layer_fwd": _FAST_PATH,
    "_native_multi_head_attention": _FAST_PATH,
    "flex_attention": "Inductor has its own kernel for FlexAttention",
}
# Those that only run their graph. Any other may need it to stay as it is.
_WRAPPERS = {"tag_activation_checkpoint", "invoke_subgraph"}


class _NotAttention(Refusal):
    """No product follows the softmax."""


def _why_not(seed: Node) -> str:
    if nodes.draws_numbers(seed):
        return "it has dropout"
    return nodes.objection(seed) or "it is called with options, or in place, as no kernel can be"


class _Rewriter:
    def __init__(self, module: GraphModule, modes: Modes) -> None:
        self.module, self.effects = module, Effects(module.graph, modes)
        self.findings: list[Finding] = []
        self.masks: dict[Node, Node] = {}
        # The nodes of our own calls, and those that these replaced.
        self.done: set[Node] = set()

    def run(self) -> list[Finding]:
        for node in list(self.module.graph.nodes):
            name = getattr(node.target, "__name__", "")
            if node in self.done:
                continue
            if name in _CLOSED:
                self.findings.append(Finding.left(node, _CLOSED[name]))
            elif isinstance(node.target, torch._ops.HigherOrderOperator):
                self.enter_subgraphs(node, name)
            elif seeds.is_seed(node):
                self.findings.append(self.rewrite(node))
        self.module.recompile()
        return self.findings

    def enter_subgraphs(self, node: Node, name: str) -> None:
        for operand in node.all_input_nodes:
            body = getattr(self.module, str(operand.target)) if operand.op == "get_attr" else None
            if isinstance(body, GraphModule) and name in _WRAPPERS:
                self.findings += rewrite(body, self.effects.modes[node])
            elif isinstance(body, GraphModule):
                inner = filter(seeds.is_seed, body.graph.nodes)
                self.findings += [Finding.left(seed, f"it is inside {name}") for seed in inner]

    def rewrite(self, seed: Node) -> Finding:
        if not self.effects.is_movable(seed):
            return Finding.left(seed, _why_not(seed))
        try:
            with self.effects.modes[seed].enter():
                return self.replace_largest(seed)
        except Refusal as refusal:
            return Finding.left(seed, str(refusal))
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as problem:
            # Nothing has been replaced yet, so a fault of ours need not cost the user the model.
            return Finding.left(seed, f"{FAULT}: {problem!r}")

    def replace_largest(self, seed: Node) -> Finding:
        if name_of(seed) == nodes.ATTENTION:
            return self.replace_attention(seed)
        if not nodes.shape_of(nodes.first_of(seed)):
            raise Refusal("it has no dimensions")
        product = seeds.find_product(seed)
        try:
            if product:
                return self.replace_attention(seed)
        except _NotAttention:
            pass
        except Refusal as refusal:
            return self.replace_rows(seed, product, f"the scores are stored: {refusal}")
        return self.replace_rows(seed, product, "")

    def import_region(self, seed: Node, products: bool) -> tuple[Region, Call]:
        """The largest around the seed that the importer can take."""
        excluded = growth.Excluded()
        while region := growth.grow(seed, self.effects, excluded, products):
            if not region.results():
                raise Refusal("nothing uses its result")
            (_check_attention if products else worth.check_size)(region)
            try:
                return region, call_program(region, self.effects)
            except Refusal as refusal:
                if refusal.culprit is None or refusal.culprit is seed:
                    raise
                excluded.add(refusal.culprit, region)
        raise Refusal("its operand is changed in place, or gradients are turned off around it")

    def replace_attention(self, seed: Node) -> Finding:
        region, call = self.import_region(seed, products=True)
        queries = nodes.hint(region.sizes[-2]) if len(region.sizes) > 1 else 1
        sweeps = worth.compile_program(call.program, region.scores, queries)
        anchor = regions.place_of(region, self.effects)
        if mask := masks.find_mask(region):
            hidden = self.hide_lowest(mask, anchor, seed)
            call = call._replace(inputs=[hidden if x is mask else x for x in call.inputs])
        return self.replace(region, call, anchor, "attention", sweeps, "")

    def replace_rows(self, seed: Node, product: Node | None, note: str) -> Finding:
        region, call = self.import_region(seed, products=False)
        anchor = regions.place_of(region, self.effects)
        is_loss = all(region.roles[x] is not Role.SCORES for x in region.results())
        if product and is_loss:
            try:
                worth.check_head(region, product)
                head = call_head(region, product, self.effects)
                if regions.find_clash(head.members, anchor, self.effects):
                    raise Refusal("an operand of their product is changed in place")
                sweeps = worth.compile_program(head.program, None)
                return self.replace(region, head, anchor, "product and loss", sweeps, "")
            except Refusal as refusal:
                note = f"the logits are stored: {refusal}"
        sweeps = worth.compile_program(call.program, region.scores)
        return self.replace(region, call, anchor, "loss" if is_loss else "softmax", sweeps, note)

    def hide_lowest(self, mask: Node, anchor: Node, seed: Node) -> Node:
        """All layers share one."""
        known, place = self.masks.get(mask), self.effects.place
        if not known or self.effects.writers(mask) or place[known] > place[anchor]:
            self.masks[mask] = splice(masks.hide_lowest, [mask], anchor, seed, Modes(False))
        return self.masks[mask]

    def replace(
        self, region: Region, call: Call, anchor: Node, title: str, sweeps: list[int], note: str
    ) -> Finding:
        finding = Finding.compiled(title, region, call.members, sweeps, note)
        modes = self.effects.modes[region.seed]
        found = splice(call.function, call.inputs, anchor, region.seed, modes)
        for old, new in zip(call.results, found):
            take_over(old, new)
        for node in reversed(call.members):
            if not node.users:
                self.module.graph.erase_node(node)
        self.done.update(call.members)
        self.effects.update()
        return finding


def _check_attention(region: Region) -> None:
    if name_of(region.seed) != nodes.ATTENTION:
        users = (user for node in region.having(Role.SCORES) for user in node.users)
        if any(map(nodes.draws_numbers, users)):
            raise Refusal("dropout follows")
        if not region.is_attention:
            raise _NotAttention("no product follows")
        if any(region.roles[x] is Role.SCORES for x in region.results()):
            raise Refusal("the model returns the probabilities, or uses them elsewhere")
        if not any(kind_of(x) is Kind.PRODUCT for x in region.having(Role.SCORES)):
            raise Refusal("they are returned or used elsewhere, or a factor is changed in place")
    worth.check_attention(region)


def _may_hold_softmax(node: Node) -> bool:
    names = {*nodes.SOFTMAXES, "exp", *_CLOSED, *COMPOSITES}
    is_named = not names.isdisjoint((name_of(node), getattr(node.target, "__name__", "")))
    return is_named or isinstance(node.target, torch._ops.HigherOrderOperator)


def rewrite(module: GraphModule, modes: Modes) -> list[Finding]:
    """Changes the module in place."""
    if not any(map(_may_hold_softmax, module.graph.nodes)):
        return []
    respell(module.graph, modes)
    return _Rewriter(module, modes).run()
