"""Options that several commands share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from gdllm_core import model as models
    from gdllm_core.settings import Settings

PRESETS = "cpu (the default), cpu-best, llama, qwen, llama-fast or qwen-fast."
CORPORA = "sample (the default), tbdense, matres, tddman, tddauto, or a file, folder or URI."
MODELS = "A Hugging Face name or a local folder."
ENCODINGS = "one-pass, or the paper's marked."
GRAPHS = "The graph model: auto, relational, paper, gcn or none."

Preset = Annotated[str | None, Option(metavar="NAME", help=PRESETS)]
Corpus = Annotated[str | None, Option(metavar="NAME|PATH", help=CORPORA)]
Model = Annotated[str | None, Option(metavar="NAME|PATH", help=MODELS)]
Encoding = Annotated[str | None, Option(metavar="NAME", help=ENCODINGS)]
Graph = Annotated[str | None, Option(metavar="NAME", help=GRAPHS)]
Seed = Annotated[int | None, Option(metavar="N", help="The random seed.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting, such as finetune.epochs=3. Repeatable.")
]
Force = Annotated[bool, Option("--force", help="Redo the stages that have finished before.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to put the model, predictions, metrics and report.")]
TrainedModel = Annotated[str, Argument(metavar="MODEL", help="A run's model/ folder, or an MLflow model URI.")]

GpuLimit = Annotated[int, Option(metavar="N", min=1, help="How many stages the GPU pool runs at once.")]
Schedule = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        envvar="GDLLM_SCHEDULE",
        help="A cron expression or an interval, then parameters: '0 2 * * * corpus=matres' or '6h preset=qwen'.",
    ),
]


def settings_from(
    preset: str | None, config: Path | None, assignments: list[str] | None, flags: Mapping[str, Any] | None = None
) -> "Settings":
    """Each of the preset, `--config`, the command's own flags and `--set` overrides those before it."""
    from gdllm_core.settings import parse_overrides, read_config, resolve_settings

    layers = read_config(config) if config else {}, flags or {}, parse_overrides(assignments or ())
    return resolve_settings(preset, *layers)


@contextmanager
def open_model(model: str, settings: "Settings") -> "Iterator[models.TrainedModel]":
    from gdllm_core import model as models
    from gdllm_flows.servers import require_server
    from gdllm_tasks.model_folder import is_mlflow_uri, model_folder

    if is_mlflow_uri(model):
        require_server("MLFLOW_TRACKING_URI")
    with model_folder(model) as folder:
        yield models.TrainedModel.load(folder, settings.hardware)
