"""GDLLM's side of the benchmark: the steps that its fine-tune and export stages take."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from accelerate import Accelerator
from torch.utils.flop_counter import FlopCounterMode
from transformers import AutoModel, AutoTokenizer

from benchmarks.job import DEVICE, Job, Task, Timing, clock, sample
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.documents import Document
from gdllm_core.labels import LabelSet
from gdllm_core.language.attention import PACKED_ATTENTION
from gdllm_core.language.backbone import Architecture
from gdllm_core.language.hub import Backbone, resolve_backbone
from gdllm_core.language.learner import Learner
from gdllm_core.language.lessons import Lessons
from gdllm_core.language.schedule import plan_epoch
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.training import blueprint_for


def build_scorer(job: Job, labels: LabelSet) -> Scorer:
    settings = job.settings
    if not job.shape:
        blueprint = blueprint_for(resolve_backbone(settings.model, settings.revision), labels, settings)
        return Scorer.create(blueprint, settings.hardware, DEVICE)
    blueprint = blueprint_for(Backbone(name=job.shape, revision=None, fingerprint="random"), labels, settings)
    with DEVICE:
        network = AutoModel.from_config(job.config(), dtype=job.dtype, attn_implementation=PACKED_ATTENTION)
    tokenizer = AutoTokenizer.from_pretrained(settings.model)
    return Scorer(blueprint, network, tokenizer, Architecture.of(network.config), settings.hardware)


def measure(job: Job, tasks: Sequence[Task], tokens: int) -> list[Timing]:
    """Scoring is from text, so it includes tokenizing."""
    corpus = load_corpus(job.settings.corpus)
    scorer, documents = build_scorer(job, corpus.labels), corpus.split("train")
    return [(_train if task == "training" else _score)(job, scorer, documents, tokens) for task in tasks]


def _train(job: Job, scorer: Scorer, documents: Sequence[Document], tokens: int) -> Timing:
    settings, lessons = job.settings, Lessons.of(documents, scorer.labels)
    learner = Learner(scorer, settings.hardware, Accelerator())
    steps = plan_epoch(list(scorer.encoder.encode(documents)), settings.finetune.step_pairs, settings.seed, 0)
    sizes = [sum(len(batch.tokens) for batch in scorer.batches(step)) for step in steps]
    return _time(lambda i: learner.step(steps[i], lessons, 1e-5, 1e-5), sizes, len(lessons.gold), tokens)


def _score(job: Job, scorer: Scorer, documents: Sequence[Document], tokens: int) -> Timing:
    scorer.merge()
    start = clock()
    batches = list(scorer.batches(chain.from_iterable(scorer.encoder.encode(documents))))
    preparing = clock() - start
    sizes, pairs = [len(batch.tokens) for batch in batches], sum(len(batch.rows) for batch in batches)
    timing = _time(lambda i: scorer.probabilities(batches[i]), sizes, pairs, tokens)
    return replace(timing, tokens_per_second=timing.tokens / (timing.seconds + preparing))


def _time(run: Callable[[int], object], sizes: Sequence[int], pairs: int, tokens: int) -> Timing:
    """The matrix products are counted on the batch that warms up."""
    with FlopCounterMode(display=False) as counter:
        run(0)
    chosen, start = sample(sizes, tokens), clock()
    for i in chosen:
        run(i)
    rate = sum(sizes[i] for i in chosen) / (clock() - start)
    return Timing(pairs, sum(sizes), rate, counter.get_total_flops() / sizes[0])
