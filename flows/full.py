"""The DAG.

preprocess → finetune (GPU) → export (GPU) → train_graph → evaluate
 documents    LoRA adapter     probabilities   graph model   predictions, metrics, report

It is the same in one process (`local.py`) and across work pools (`deployed.py`): only the pipeline's launcher differs.
"""

from gdllm_tasks.evaluate import Evaluate
from gdllm_tasks.export import Export
from gdllm_tasks.finetune import Finetune
from gdllm_tasks.pipeline import Pipeline
from gdllm_tasks.preprocess import Preprocess
from gdllm_tasks.publish import Results, publish
from gdllm_tasks.train_graph import TrainGraph


def full(pipeline: Pipeline) -> Results:
    corpus = pipeline.run(Preprocess)
    dataset, answers = corpus["dataset"], corpus["answers"]

    tuned = pipeline.run(Finetune, dataset=dataset)
    exported = pipeline.run(Export, dataset=dataset, language=tuned["language"])
    probabilities = exported["probabilities.parquet"]

    refined = pipeline.run(TrainGraph, dataset=dataset, probabilities=probabilities)
    scored = pipeline.run(
        Evaluate, dataset=dataset, probabilities=probabilities, graph=refined["graph"], answers=answers
    )

    return publish(pipeline, {**corpus, **tuned, **exported, **refined, **scored})
