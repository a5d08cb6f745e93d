"""The DAG.

preprocess → finetune (GPU) → export (GPU) → train_graph → evaluate
 documents    LoRA adapter     probabilities,  graph model   predictions, metrics, report
                               event tagger

With auxiliary corpora, pretrain (GPU) comes before finetune.

It is the same in one process (`local.py`) and across work pools (`deployed.py`): only the pipeline's site differs.
Each step takes the artifacts made so far, and returns them with its own added.
"""

from gdllm_tasks.evaluate import Evaluate
from gdllm_tasks.export import Export
from gdllm_tasks.finetune import Finetune
from gdllm_tasks.pipeline import Artifacts, Pipeline
from gdllm_tasks.preprocess import Preprocess
from gdllm_tasks.pretrain import Pretrain
from gdllm_tasks.publish import Results, publish
from gdllm_tasks.train_graph import TrainGraph


def full(pipeline: Pipeline) -> Results:
    return publish(pipeline, evaluate(pipeline, train(pipeline, pipeline.run(Preprocess))))


def train(pipeline: Pipeline, made: Artifacts) -> Artifacts:
    return graph(pipeline, language_model(pipeline, made))


def language_model(pipeline: Pipeline, made: Artifacts) -> Artifacts:
    pretrained = pipeline.run(Pretrain, earlier=made["earlier"]) if "earlier" in made else {}
    tuned = pipeline.run(Finetune, **_among(made, "dataset", "alongside"), **pretrained)
    return made | tuned | pipeline.run(Export, dataset=made["dataset"], language=tuned["language"])


def graph(pipeline: Pipeline, made: Artifacts) -> Artifacts:
    return made | pipeline.run(TrainGraph, dataset=made["dataset"], probabilities=made["probabilities.parquet"])


def evaluate(pipeline: Pipeline, made: Artifacts, raw_text: bool = True) -> Artifacts:
    inputs = _among(made, "dataset", "graph", "answers", "earlier", "alongside", "auxiliary.json")
    inputs |= {"found": made["found.parquet"]} if raw_text else {}
    return made | pipeline.run(Evaluate, probabilities=made["probabilities.parquet"], **inputs)


def _among(made: Artifacts, *names: str) -> Artifacts:
    return {name: made[name] for name in names if name in made}
