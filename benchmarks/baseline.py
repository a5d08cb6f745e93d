"""The baseline: AutoModelForSequenceClassification, PEFT and Trainer on one marked sequence per pair.

Where there is a choice it takes the faster: pairs are tokenized before the clock starts, the marker embeddings stay
frozen, and it runs in fp32 on a CPU that would have to emulate bf16.
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
import torch
import transformers
from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.trainer_pt_utils import get_length_grouped_indices

from benchmarks.job import DEVICE, Job, Task, Timing, clock, sample
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.documents import Split
from gdllm_core.language.backbone import Architecture
from gdllm_core.language.encodings import Encoder
from gdllm_core.language.lora import SCALE
from gdllm_core.pair_table import gold_indices

Example = dict[str, Any]

SMALLEST_BATCH, LARGEST_BATCH = 4, 512


@dataclass(frozen=True)
class Tuning:
    batch_size: int = 16
    attention: str = "sdpa"


class Baseline:
    def __init__(self, job: Job) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        transformers.set_seed(job.settings.seed)
        self.job, self.corpus = job, load_corpus(job.settings.corpus)
        self.tokenizer = AutoTokenizer.from_pretrained(job.settings.model)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.tokenizer.padding_side = "right"
        self.tokenizer.add_tokens(markers := ["[EV1]", "[/EV1]", "[EV2]", "[/EV2]"], special_tokens=True)
        self._markers = np.array(self.tokenizer.convert_tokens_to_ids(markers))

        config = job.config()
        config.num_labels, config.pad_token_id = len(self.corpus.labels), self.tokenizer.pad_token_id
        config.use_cache = False
        classifier: Any = AutoModelForSequenceClassification
        if job.shape:
            with DEVICE:
                model = classifier.from_config(config, dtype=job.dtype)
        else:
            model = classifier.from_pretrained(job.settings.model, config=config, dtype=job.dtype)
            embeddings = model.resize_token_embeddings(len(self.tokenizer), mean_resizing=False).weight.data
            # Frozen markers must differ from the start, and new rows are all close to zero.
            embeddings[self._markers] = embeddings[self.tokenizer.convert_tokens_to_ids(list("[]{}"))]
        # With a random bias, the adapter learns how common each label is by giving every sequence the same vector.
        last = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)][-1]
        if last.bias is not None:
            gold = gold_indices(self.corpus.split("train"), self.corpus.labels)
            last.bias.data.copy_(torch.from_numpy(np.log1p(np.bincount(gold, minlength=len(last.bias)))))
        rank = job.settings.finetune.rank
        lora = LoraConfig(task_type="SEQ_CLS", r=rank, lora_alpha=SCALE * rank, target_modules="all-linear")
        self.model: Any = get_peft_model(model, lora)

    def examples(self, split: Split) -> list[Example]:
        """The very sequences that GDLLM's `marked` encoding reads."""
        documents = self.corpus.split(split)
        gold = gold_indices(documents, self.corpus.labels).tolist()
        encoder = Encoder(self.tokenizer, Architecture.of(self.model.config), "marked", 0, in_text_order=False)
        examples = []
        for passage in sorted(chain.from_iterable(encoder.encode(documents)), key=lambda passage: passage.rows[0]):
            ids = np.where(passage.tokens < 0, self._markers[(-1 - passage.tokens).clip(0)], passage.tokens)
            examples.append({"input_ids": ids.tolist(), "labels": gold[passage.rows[0]]})
        return examples

    def trainer(self, tuning: Tuning, examples: Any, callback: TrainerCallback, **arguments: Any) -> Trainer:
        self.model.set_attn_implementation(tuning.attention)
        settings = TrainingArguments(
            tempfile.gettempdir(),
            per_device_train_batch_size=tuning.batch_size,
            per_device_eval_batch_size=tuning.batch_size,
            bf16=self.job.dtype == torch.bfloat16,
            use_cpu=DEVICE.type == "cpu",
            seed=self.job.settings.seed,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **{"logging_strategy": "no", **arguments},
        )
        trainer = Trainer(self.model, settings, DataCollatorWithPadding(self.tokenizer), examples, callbacks=[callback])
        trainer.remove_callback(PrinterCallback)
        return trainer

    def time(self, training: bool, tuning: Tuning, tokens: int) -> Timing:
        """Batches are drawn from a whole length-grouped epoch, so they hold no more padding than its own."""
        examples = self.examples("train")
        lengths = [len(example["input_ids"]) for example in examples]
        size = tuning.batch_size
        order = get_length_grouped_indices(lengths, size) if training else np.argsort(lengths).tolist()
        batches = [order[i : i + size] for i in range(0, len(order), size)]
        padded = [len(batch) * max(lengths[i] for i in batch) for batch in batches]
        chosen = sample(padded[:-1], tokens)
        warm_up = padded.index(min(padded[:-1]))
        dataset: Any = [examples[i] for batch in (warm_up, *chosen) for i in batches[batch]]

        watch = _Stopwatch()
        trainer = self.trainer(tuning, dataset, watch, num_train_epochs=1, train_sampling_strategy="sequential")
        trainer.train() if training else trainer.predict(dataset)
        return Timing(len(examples), sum(padded), sum(padded[i] for i in chosen) / (watch.times[-1] - watch.times[0]))


class _Stopwatch(TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.times.append(clock())

    on_prediction_step = on_step_end


def tune(job: Job, tasks: Sequence[Task], tokens: int) -> dict[Task, Tuning]:
    """For each task: the faster attention kernel, then a batch size that beats half and twice it."""
    baseline = Baseline(job)

    @cache
    def seconds(training: bool, tuning: Tuning) -> float:
        try:
            return baseline.time(training, tuning, tokens).seconds
        except torch.OutOfMemoryError:
            return float("inf")

    def search(training: bool) -> Tuning:
        best = min((Tuning(attention=kernel) for kernel in ("sdpa", "eager")), key=partial(seconds, training))
        while True:
            sizes = (
                best.batch_size,
                min(2 * best.batch_size, LARGEST_BATCH),
                max(best.batch_size // 2, SMALLEST_BATCH),
            )
            better = min((replace(best, batch_size=size) for size in sizes), key=partial(seconds, training))
            if better == best:
                return best
            best = better

    return {task: search(task == "training") for task in tasks}


def measure(job: Job, tunings: Mapping[Task, Tuning], tokens: int) -> list[Timing]:
    baseline = Baseline(job)
    return [baseline.time(task == "training", tuning, tokens) for task, tuning in tunings.items()]
