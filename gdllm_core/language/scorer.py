"""The language model: a frozen backbone, a LoRA adapter and a head that give each pair a probability per label."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from pydantic import InstanceOf
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel
from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet
from gdllm_core.language.backbone import Architecture, Tap, layers_of, load_backbone, token_vectors
from gdllm_core.language.batches import Batch, Sequences, pack
from gdllm_core.language.encodings import MARKERS, Encoder, Passage
from gdllm_core.language.hardware import choose_dtype, keep_freed_memory, token_budget, token_multiple
from gdllm_core.language.heads import WIDTH, AuxiliaryScore, PairHead, SequenceHead
from gdllm_core.language.hub import Backbone, resolve_backbone
from gdllm_core.language.last_layer import LastLayer
from gdllm_core.language.lora import adapt, fold
from gdllm_core.language.settings import Encoding, HardwareSettings
from gdllm_core.pair_table import Probabilities
from gdllm_core.section import Section
from gdllm_core.storage import read_json, write_json

HEAD_PAIRS = 4096


class Blueprint(Section):
    """All that is needed, besides the trained weights, to build a scorer again."""

    backbone: Backbone
    labels: InstanceOf[LabelSet]
    encoding: Encoding
    rank: int
    window_tokens: int
    # The defaults are what models were before format version 3.
    depth: float = 1.0
    both_ways: bool = False  # the head also reads each pair backwards

    def save(self, folder: Path) -> None:
        write_json(folder / "language.json", self.model_dump(exclude={"labels"}) | self.labels.dump())

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_json(folder / "language.json")
        return cls.model_validate(
            {k: v for k, v in stored.items() if k in cls.model_fields} | {"labels": LabelSet.load(stored)}
        )


class _NothingChosenError(Exception):
    """Leaves the network, whose remaining layers nothing would read."""


class Scorer(nn.Module):
    """It stays in eval mode while it trains: without dropout, a result does not depend on how work is batched."""

    def __init__(
        self,
        blueprint: Blueprint,
        network: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        architecture: Architecture,
        hardware: HardwareSettings,
        adapter: Mapping[str, Tensor] | None = None,
    ) -> None:
        """A trained `adapter` is merged into the network. Without one, the network gets a new one to train."""
        super().__init__()
        self.blueprint, self.architecture = blueprint, architecture
        self.labels = blueprint.labels
        self.device = network.device
        keep_freed_memory()
        self.budget = token_budget(hardware, self.device)
        self.multiple = token_multiple(network.dtype, self.device)
        invertible = self.labels.invertible
        self._inverses = torch.tensor(self.labels.inverses if invertible else range(len(self.labels))).to(self.device)
        self.encoder = Encoder(tokenizer, architecture, blueprint.encoding, blueprint.window_tokens, invertible)

        network.config.use_cache = False
        if adapter is not None:
            fold(adapter, network.requires_grad_(False))
        self.network: Any = adapt(network, blueprint.rank) if adapter is None else network
        self._last_layer = LastLayer(network) if architecture.packed else None
        marked = blueprint.encoding == "marked"
        head = SequenceHead if marked and architecture.causal else PairHead
        self.head = head(network.config.hidden_size, len(self.labels)).to(self.device)
        self.markers = nn.Parameter(self._new_markers()) if marked else None
        self.eval()

    @classmethod
    def create(
        cls,
        blueprint: Blueprint,
        hardware: HardwareSettings,
        device: torch.device,
        adapter: Mapping[str, Tensor] | None = None,
    ) -> Self:
        """What is not given is initialised from torch's global seed."""
        parts = load_backbone(blueprint.backbone, choose_dtype(hardware, device), device, depth=blueprint.depth)
        return cls(blueprint, *parts, hardware, adapter)

    @classmethod
    def load(cls, folder: Path, hardware: HardwareSettings, device: torch.device) -> Self:
        """A saved scorer, for scoring: its adapter is merged into the backbone."""
        blueprint = Blueprint.load(folder)
        backbone = blueprint.backbone
        if backbone.revision is None and resolve_backbone(backbone.name) != backbone:
            raise InputError(f"The files in {backbone.name} have changed since {folder} was trained on them.")
        adapter, head = _read_weights(folder)
        scorer = cls.create(blueprint, hardware, device, adapter)
        with torch.no_grad():
            for name, parameter in scorer._outside_adapter().items():
                parameter.copy_(head[name])
        return scorer

    def start_from(self, folder: Path) -> None:
        """Take over the weights of a saved scorer that differs only in its labels, which are matched by name."""
        from peft import set_peft_model_state_dict

        adapter, head = _read_weights(folder)
        set_peft_model_state_dict(self.network, adapter)
        names = Blueprint.load(folder).labels.names
        shared = [name for name in self.labels.names if name in names]
        ours, theirs = list(map(self.labels.names.index, shared)), list(map(names.index, shared))
        with torch.no_grad():
            for name, parameter in self._outside_adapter().items():
                if name.startswith("head.score."):
                    parameter[ours] = head[name][theirs].to(self.device)
                else:
                    parameter.copy_(head[name])

    def also_answer(self, others: Sequence[LabelSet]) -> None:
        """For training: each of these label sets gets outputs after the model's own. They are not saved."""
        self.head.auxiliary = AuxiliaryScore(self.labels, others).to(self.device)
        for labels in others:
            self._inverses = torch.cat(
                [self._inverses, len(self._inverses) + self._inverses.new_tensor(labels.inverses)]
            )

    def save(self, folder: Path) -> None:
        """The adapter is in PEFT's own format."""
        from peft import get_peft_model_state_dict

        self.blueprint.save(folder)
        self.network.peft_config["default"].save_pretrained(str(folder))
        adapter = get_peft_model_state_dict(self.network, save_embedding_layers=False)
        save_file(adapter, folder / "adapter_model.safetensors")
        save_file(dict(self._outside_adapter()), folder / "head.safetensors")

    def merge(self) -> None:
        """Fold the adapter into the backbone, after which the scorer is faster but cannot be trained or saved."""
        self.network = self.network.merge_and_unload()

    def recompute_activations(self) -> None:
        """Gradient checkpointing: keep only each layer's input, and run the layer again in the backward pass."""
        # Transformers' own switch acts only in training mode, which would bring dropout with it.
        for layer in layers_of(self.network):
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    def batches(self, passages: Iterable[Passage]) -> Iterator[Batch]:
        return pack(passages, self.budget, self.multiple, self.architecture, self.device)

    def forward(self, batch: Batch) -> Tensor:
        """-> logits [pairs, labels], for each pair in the direction it was asked."""
        # Passes that do not fit together keep only their outputs, and run again in the backward pass.
        read = partial(checkpoint, self._read, use_reentrant=False) if len(batch.passes) > 1 else self._read
        vectors = torch.cat([read(sequences) for sequences in batch.passes])
        logits = self.classify(vectors, batch.readout, batch.gaps)
        return torch.where(batch.swapped[:, None], logits.index_select(1, self._inverses), logits)

    def classify(self, vectors: Tensor, readout: Tensor, gaps: Tensor) -> Tensor:
        """vectors: [V, hidden], readout: [pairs, 1 or 2] into V, gaps: [pairs] -> logits [pairs, labels]"""
        return torch.cat(
            [
                self._logits(vectors.index_select(0, rows.flatten()).unflatten(0, rows.shape), their_gaps)
                for rows, their_gaps in zip(readout.split(HEAD_PAIRS), gaps.split(HEAD_PAIRS), strict=True)
            ]
        )

    def score(self, documents: Sequence[Document]) -> Probabilities:
        """One row per relation of the documents, in order."""
        pairs = sum(len(document.relations) for document in documents)
        return self.score_passages(chain.from_iterable(self.encoder.encode(documents)), pairs)

    def score_passages(self, passages: Iterable[Passage], pairs: int) -> Probabilities:
        """Rows that no passage holds are left at zero."""
        probabilities = np.zeros((pairs, len(self.labels)), dtype=np.float32)
        for batch in self.batches(passages):
            probabilities[batch.rows] = self.probabilities(batch)
        return probabilities

    def probabilities(self, batch: Batch) -> Probabilities:
        with torch.inference_mode():
            return np.asarray(self(batch)[:, : len(self.labels)].softmax(dim=1).cpu())

    def read_chosen(self, sequences: Sequences, layer: int, choose: Callable[[Tensor], Tensor]) -> Tensor:
        """`choose` sees a layer's input, [tokens, hidden], and names the tokens to read out. -> [chosen, hidden]"""
        chosen = sequences.wanted[:0]

        def receive(hidden: Tensor) -> None:
            nonlocal chosen
            if not len(chosen := choose(hidden)):
                raise _NothingChosenError
            if self._last_layer:
                self._last_layer.wanted = chosen.unique()

        with suppress(_NothingChosenError):
            return self._vectors(sequences, Tap(layer, receive)).index_select(0, chosen).float()
        return torch.empty(0, self.network.config.hidden_size, device=self.device)

    def _logits(self, vectors: Tensor, gaps: Tensor) -> Tensor:
        logits: Tensor = self.head(vectors, gaps)
        if self.blueprint.both_ways:
            logits = (logits + self.head(vectors.flip(1), gaps ^ 1).index_select(1, self._inverses)) / 2
        return logits

    def _read(self, sequences: Sequences) -> Tensor:
        """-> [wanted, hidden]"""
        if self._last_layer:
            self._last_layer.wanted = sequences.wanted.unique()
        return self._vectors(sequences).index_select(0, sequences.wanted).float()

    def _vectors(self, sequences: Sequences, tap: Tap | None = None) -> Tensor:
        embedded = self.network.get_input_embeddings()(sequences.tokens.clamp(min=0))
        if self.markers is not None:
            markers = self.markers.index_select(0, (-1 - sequences.tokens).clamp(min=0)).to(embedded.dtype)
            embedded = torch.where(sequences.tokens[:, None] < 0, markers, embedded)
        return token_vectors(self.network, self.architecture, embedded, sequences.positions, sequences.layout, tap)

    def _outside_adapter(self) -> dict[str, nn.Parameter]:
        return {
            name: parameter
            for name, parameter in self.named_parameters()
            if not name.startswith(("network.", "head.auxiliary."))
        }

    def _new_markers(self) -> Tensor:
        """Drawn like the backbone's own token embeddings."""
        embeddings = self.network.get_input_embeddings()
        sample: Tensor = embeddings(torch.randint(len(embeddings.weight), (1024,)).to(self.device)).float()
        return sample.mean(0) + sample.std(0) * torch.randn(MARKERS, sample.shape[1]).to(self.device)


def _read_weights(folder: Path) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The adapter's, and the rest."""
    try:
        adapter, head = (load_file(folder / f"{name}.safetensors") for name in ("adapter_model", "head"))
    except (OSError, SafetensorError) as error:
        raise InputError(f"The weights in {folder} are missing or damaged: {error}") from error
    return adapter, {"head.far.0": torch.zeros(WIDTH)} | head  # Format version 1 lacks it.
