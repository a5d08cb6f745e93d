"""Loading a base model, and what has to be known about its architecture."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
import transformers
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    GradientCheckpointingLayer,
    PreTrainedConfig,
    PreTrainedModel,
)
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from gdllm_core.errors import InputError
from gdllm_core.language.attention import PACKED_ATTENTION, Layout
from gdllm_core.language.hub import Backbone

# Architectures that run without padding, each with whether its positions count on from the padding id.
# They must take position ids and use plain full or causal attention. Any other runs padded.
PACKED = {"bert": False, "llama": False, "qwen2": False, "qwen3": False, "roberta": True, "xlm-roberta": True}


@dataclass(frozen=True, slots=True)
class Architecture:
    causal: bool
    packed: bool
    first_position: int
    positions: int  # the most tokens in a sequence

    @classmethod
    def of(cls, config: PreTrainedConfig) -> Self:
        kind = config.model_type
        encoder = config.is_encoder_decoder or kind in MODEL_FOR_MASKED_LM_MAPPING_NAMES
        if not encoder and kind not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
            raise InputError(f"A '{kind}' model is not a text encoder, decoder or encoder-decoder.")
        first = config.pad_token_id + 1 if PACKED.get(kind) else 0
        # Unlisted encoders may reserve two positions, as RoBERTa does.
        positions = getattr(config, "max_position_embeddings", 514) - (first if kind in PACKED else 2)
        return cls(not encoder, kind in PACKED, first, positions)


class Tap(NamedTuple):
    """Is handed the input of one layer, [tokens, hidden]: in a packed network, before that layer runs."""

    layer: int
    receive: Callable[[Tensor], None]


def load_backbone(
    backbone: Backbone, dtype: torch.dtype, device: torch.device, kind: Any = AutoModel, depth: float = 1
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase, Architecture]:
    """Only the lowest `depth` of the layers is kept, and of an encoder-decoder only the encoder.

    No pickle and no remote code is loaded.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source: dict[str, Any] = {"revision": backbone.revision, "trust_remote_code": False}
    try:
        config = AutoConfig.from_pretrained(backbone.name, **source)
        architecture = Architecture.of(config)
        config.num_hidden_layers = max(1, round(depth * config.num_hidden_layers))
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: config.num_hidden_layers]
        tokenizer = AutoTokenizer.from_pretrained(backbone.name, **source)
        network, loading = kind.from_pretrained(
            backbone.name,
            config=config,
            dtype=dtype,
            device_map={"": device},
            use_safetensors=True,
            attn_implementation=PACKED_ATTENTION if architecture.packed else None,
            output_loading_info=True,
            **source,
        )
    except ValueError as error:
        raise InputError(
            f"Transformers cannot load {backbone.name} with its own code, and GDLLM runs no other: {error}"
        ) from error
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith(("pooler.", "decoder."))):
        raise InputError(f"The weights of {backbone.name} are incomplete: {missing[0]} is missing.")
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{backbone.name} has no tokenizer.json. Save its tokenizer beside its weights.")
    if hasattr(network, "pooler"):
        network.pooler = None
    return network.get_encoder() if config.is_encoder_decoder else network, tokenizer, architecture


def layers_of(network: nn.Module) -> list[nn.Module]:
    return [module for module in network.modules() if isinstance(module, GradientCheckpointingLayer)]


def token_vectors(
    network: nn.Module,
    architecture: Architecture,
    embedded: Tensor,
    positions: Tensor,
    layout: Layout,
    tap: Tap | None = None,
) -> Tensor:
    """The last layer's output: [tokens, hidden] -> [tokens, hidden]"""
    if not architecture.packed:
        inputs = {"inputs_embeds": layout.spread(embedded), "attention_mask": layout.present.long()}
        output = network(**inputs, output_hidden_states=tap is not None)
        if tap:
            tap.receive(layout.collect(output.hidden_states[tap.layer]))
        return layout.collect(output.last_hidden_state)
    with ExitStack() as hooks:
        if tap:
            layer = layers_of(network)[tap.layer]
            hooks.enter_context(layer.register_forward_pre_hook(lambda _, inputs: tap.receive(inputs[0].squeeze(0))))
        output = network(inputs_embeds=embedded[None], position_ids=positions[None], layout=layout)
    hidden: Tensor = output.last_hidden_state.squeeze(0)
    return hidden
