"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

PRESETS = "cpu (the default), llama, qwen, llama-fast or qwen-fast."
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

GpuLimit = Annotated[int, Option(metavar="N", min=1, help="How many stages the GPU pool runs at once.")]
Schedule = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        envvar="GDLLM_SCHEDULE",
        help="A cron expression or an interval, then parameters: '0 2 * * * corpus=matres' or '6h preset=qwen'.",
    ),
]
