"""Models in MLflow's registry, and which of them is the champion."""

import logging
import re
from dataclasses import asdict, dataclass

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from gdllm_tasks.runs import OpenRun

log = logging.getLogger(__name__)

CHAMPION = "champion"


@dataclass(frozen=True, slots=True)
class Candidate:
    """The tags of a model version."""

    model_digest: str
    dev_digest: str
    dev_micro_f1: float
    finds_events: bool = True  # Versions from before 0.3.0 lack the tag.


def register_model(row: OpenRun, corpus: str, model: Candidate) -> None:
    """Registers the run's `model/` unless it is there already, and makes it champion if it wins on the same dev set."""
    client = row.store.client
    name = "gdllm-" + re.sub(r"[^\w.-]", "-", corpus)
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    run = client.get_run(row.id).info
    known = (v for v in _rivals(client, name, model) if v.tags.get("model_digest") == model.model_digest)
    version = next(known, None) or client.create_model_version(name, f"{run.artifact_uri}/model", row.id, asdict(model))
    row.set_tags({"gdllm.model_uri": f"models:/{name}/{version.version}"})

    holder = client.get_registered_model(name).aliases.get(CHAMPION)
    champion = client.get_model_version(name, holder) if holder else None
    if champion and champion.tags.get("dev_digest") != model.dev_digest:
        log.warning("The champion of %s was scored on other dev data, so it keeps its place unchallenged.", name)
    elif champion is None or _score(version) > _score(champion):
        # MLflow has no compare-and-set. Runs that finish together each look again, and so settle on the best of them.
        crowned = None
        while True:
            recent = [v for v in _rivals(client, name, model) if v.creation_timestamp >= run.start_time]
            best = max([version, *recent], key=_score).version
            if best == crowned:
                break
            client.set_registered_model_alias(name, CHAMPION, crowned := best)
        log.info("models:/%s@%s is now version %s.", name, CHAMPION, crowned)


def _rivals(client: MlflowClient, name: str, model: Candidate) -> list[ModelVersion]:
    return list(client.search_model_versions(f"name = '{name}' and tags.dev_digest = '{model.dev_digest}'"))


def _score(version: ModelVersion) -> tuple[float, bool]:
    """A model that was trained again only to find events ties with its old self, and should take its place."""
    return float(version.tags["dev_micro_f1"]), "finds_events" in version.tags
