"""Scoring each label by how likely an untuned decoder is to reply with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
from accelerate import Accelerator
from scipy.special import softmax
from transformers import AutoModelForCausalLM
from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet
from gdllm_core.language.backbone import load_backbone, token_vectors
from gdllm_core.language.batches import pack
from gdllm_core.language.encodings import Passage
from gdllm_core.language.hardware import choose_dtype, keep_freed_memory, token_budget, token_multiple
from gdllm_core.language.hub import Backbone
from gdllm_core.language.processes import run_on_devices
from gdllm_core.language.settings import HardwareSettings
from gdllm_core.language.tokens import special_tokens
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import Probabilities, build_table
from gdllm_core.zero_shot.prompts import prompts

PLACEHOLDER = "<gdllm-prompt>"


def prompt_model(corpus: Corpus, backbone: Backbone, hardware: HardwareSettings, out: Path, monitor: Monitor) -> None:
    """Write the pair table of the test split to the file `out`."""
    test, labels = corpus.split("test"), corpus.labels

    def work(accelerator: Accelerator, monitor: Monitor) -> None:
        scores = label_likelihoods(list(prompts(test, labels)), labels, backbone, hardware, accelerator.device, monitor)
        pq.write_table(build_table(test, labels, scores), out)

    run_on_devices(work, 1, monitor)


def label_likelihoods(
    texts: Sequence[str],
    labels: LabelSet,
    backbone: Backbone,
    hardware: HardwareSettings,
    device: torch.device,
    monitor: Monitor,
) -> Probabilities:
    """The probability of each label's whole spelling as the start of the reply, normalised over the labels."""
    dtype = choose_dtype(hardware, device)
    model: Any
    model, tokenizer, architecture = load_backbone(backbone, dtype, device, AutoModelForCausalLM)
    if not architecture.causal:
        raise InputError(f"{backbone.name} is not a decoder, so it cannot be prompted. Name an instruction model.")
    model.config.use_cache = False
    keep_freed_memory()

    opening, closing, replies = _frame(tokenizer, labels)
    encoded = tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)["input_ids"]
    questions = [[*opening, *ids, *closing] for ids in encoded]
    if (longest := max(map(len, questions)) + max(map(len, replies))) > architecture.positions:
        raise InputError(f"A prompt has {longest} tokens, and {backbone.name} takes at most {architecture.positions}.")

    # A row is one token of one label's reply to one prompt.
    wanted = np.concatenate(replies)
    starts = np.cumsum([0, *map(len, replies[:-1])])

    def passages() -> Iterator[Passage]:
        # Sorted, so that neighbours share the longest prefix.
        for done, i in enumerate(sorted(range(len(questions)), key=questions.__getitem__)):
            monitor.progress("Prompting", done, len(questions))
            for reply, start in zip(replies, starts, strict=True):
                steps = np.arange(len(reply))
                tokens, readout = np.array(questions[i] + reply[:-1]), len(questions[i]) - 1 + steps[:, None]
                yield Passage(tokens, i * len(wanted) + start + steps, readout, 0 * steps, steps < 0)

    scores = np.zeros(len(questions) * len(wanted), dtype=np.float32)
    with torch.inference_mode():
        budget = token_budget(hardware, device)
        for batch in pack(passages(), budget, token_multiple(dtype, device), architecture, device):
            [tokens] = batch.passes
            embedded = model.get_input_embeddings()(tokens.tokens)
            hidden = token_vectors(model.base_model, architecture, embedded, tokens.positions, tokens.layout)
            read, place = tokens.wanted[batch.readout[:, 0]].unique(return_inverse=True)
            following = model.get_output_embeddings()(hidden[read]).float().log_softmax(dim=1)
            scores[batch.rows] = following[place, wanted[batch.rows % len(wanted)].tolist()].cpu().numpy()
    monitor.progress("Prompting", len(questions), len(questions))
    probabilities: Probabilities = softmax(np.add.reduceat(scores.reshape(len(questions), -1), starts, axis=1), axis=1)
    return probabilities


def _frame(tokenizer: PreTrainedTokenizerBase, labels: LabelSet) -> tuple[list[int], list[int], list[list[int]]]:
    """The tokens before a prompt, those after it, and each label's. Only these may be the model's special tokens."""

    def encode(text: str, **options: bool) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False, **options))

    if tokenizer.chat_template:
        turn = [{"role": "user", "content": PLACEHOLDER}]
        chat = str(tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True))
        opening, closing = map(encode, chat.split(PLACEHOLDER))
    else:
        opening, closing = special_tokens(tokenizer)[0], encode("\nLabel:")
    space = "" if tokenizer.chat_template else " "
    replies = [encode(space + name, split_special_tokens=True) for name in labels.names]
    # A label that another begins with must also end the reply, or it would always be the likelier of the two.
    begins = [any(other != reply and other[: len(reply)] == reply for other in replies) for reply in replies]
    end = encode(str(tokenizer.eos_token))
    return opening, closing, [reply + end * ends for reply, ends in zip(replies, begins, strict=True)]
