"""The folder named by `--out`. Only what GDLLM writes is ever replaced in it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from gdllm_core.errors import InputError
from gdllm_core.storage import read_json


def check_writable(out: Path) -> None:
    """Fails now, rather than after the training, if the outputs could not be written."""
    try:
        TemporaryFile(dir=next(folder for folder in (out, *out.absolute().parents) if folder.exists())).close()
    except OSError as error:
        raise InputError(f"{out} cannot be used as the output folder: {error.strerror}.") from error


def check_report_folder(out: Path) -> None:
    check_writable(out)
    if (out / "metrics.json").exists():
        raise InputError(f"{out} holds a run, whose report.html would be replaced. Choose another output folder.")


def deliver_report(outputs: Path, out: Path) -> None:
    shutil.copytree(outputs, out, dirs_exist_ok=True)


def check_out_folder(out: Path) -> None:
    check_writable(out)
    model = out / "model"
    if model.is_file() or any(model.glob("*")):
        try:
            read_json(model / "settings.json")
        except InputError as error:
            raise InputError(f"{model} is not a GDLLM model. Move it, or choose another output folder.") from error


def deliver(outputs: Path, out: Path) -> None:
    """metrics.json goes first and comes back last, so a folder that has it holds the whole of one run."""
    (out / "model").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".gdllm-", dir=out) as staging:
        new = shutil.copytree(outputs, Path(staging, "new"))
        (out / "metrics.json").unlink(missing_ok=True)
        entries = [*(new / "model").iterdir(), *filter(Path.is_file, new.iterdir())]
        for entry in sorted(entries, key=lambda entry: (entry.name != "settings.json", entry.name == "metrics.json")):
            target = out / entry.relative_to(new)
            if entry.is_dir() and target.exists():
                target.rename(Path(staging, entry.name))
            entry.replace(target)
