"""GDLLM's side of the benchmark: the steps that its fine-tune and export stages take."""

from dataclasses import replace
from itertools import chain

from accelerate import Accelerator
from torch import nn
from transformers import AutoModel, AutoTokenizer

from benchmarks.job import DEVICE, Job, Timing, clock, sample
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.labels import LabelSet
from gdllm_core.language.attention import PACKED_ATTENTION
from gdllm_core.language.backbone import Architecture
from gdllm_core.language.hub import Backbone, resolve_backbone
from gdllm_core.language.learner import Learner
from gdllm_core.language.schedule import plan_epoch
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.training import blueprint_for, gold_labels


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


def measure(job: Job, tokens: int) -> tuple[Timing, Timing, int]:
    """Training, scoring (from text, so with tokenizing), and the number of weights in the linear layers."""
    settings, corpus = job.settings, load_corpus(job.settings.corpus)
    scorer = build_scorer(job, corpus.labels)
    documents = corpus.split("train")
    gold = gold_labels(documents, corpus.labels)

    learner = Learner(scorer, settings.hardware, Accelerator())
    steps = plan_epoch(list(scorer.encoder.encode(documents)), settings.finetune.step_pairs, settings.seed, 0)
    sizes = [sum(len(batch.tokens) for batch in scorer.batches(step)) for step in steps]
    chosen = sample(sizes, tokens)
    learner.step(steps[0], gold, 1e-5, 1e-5)
    start = clock()
    for i in chosen:
        learner.step(steps[i], gold, 1e-5, 1e-5)
    training = Timing(len(gold), sum(sizes), sum(sizes[i] for i in chosen) / (clock() - start))

    scorer.merge()
    start = clock()
    batches = list(scorer.batches(chain.from_iterable(scorer.encoder.encode(documents))))
    preparing = clock() - start
    sizes = [len(batch.tokens) for batch in batches]
    chosen = sample(sizes, tokens)
    scorer.probabilities(batches[0])
    start = clock()
    for i in chosen:
        scorer.probabilities(batches[i])
    scoring = Timing(len(gold), sum(sizes), sum(sizes[i] for i in chosen) / (clock() - start))
    scoring = replace(scoring, tokens_per_second=scoring.tokens / (scoring.seconds + preparing))

    weights = sum(layer.weight.numel() for layer in scorer.network.modules() if isinstance(layer, nn.Linear))
    return training, scoring, weights
