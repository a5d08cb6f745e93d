"""Checking, before any work, that a base model can be had, and pinning its version."""

import hashlib
import json
from pathlib import Path

from huggingface_hub import constants, errors, file_exists, hf_hub_download, try_to_load_from_cache

from gdllm_core.errors import GdllmError, InputError
from gdllm_core.section import Section

WEIGHTS = ("model.safetensors", "model.safetensors.index.json")


class Backbone(Section):
    """A Hugging Face model at one commit, or a local folder with a hash of its files."""

    name: str
    revision: str | None
    fingerprint: str


def resolve_backbone(name: str, revision: str | None = None) -> Backbone:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder} has no config.json. A model folder is what `save_pretrained` writes.")
        _check(name, folder / "config.json", any((folder / file).is_file() for file in WEIGHTS))
        return Backbone(name=str(folder.resolve()), revision=None, fingerprint=_hash_folder(folder))

    config = _fetch_config(name, revision)
    commit = config.parent.name
    cached = any(isinstance(try_to_load_from_cache(name, file, revision=commit), str) for file in WEIGHTS)
    if not cached and constants.HF_HUB_OFFLINE:
        raise InputError(f"The weights of {name} are not in the Hugging Face cache. Unset HF_HUB_OFFLINE to get them.")
    _check(name, config, cached or any(file_exists(name, file, revision=commit) for file in WEIGHTS))
    return Backbone(name=name, revision=commit, fingerprint=commit)


def _fetch_config(name: str, revision: str | None) -> Path:
    page = f"https://huggingface.co/{name}"
    access = f"If it is gated or private, request access at {page}, then run `hf auth login` or set HF_TOKEN."
    try:
        return Path(hf_hub_download(name, "config.json", revision=revision))
    except errors.HFValidationError as error:
        raise InputError(f"The model '{name}' is neither a folder nor a Hugging Face name.") from error
    except errors.GatedRepoError as error:
        raise InputError(
            f"The model {name} is gated. Accept its licence at {page}, then run `hf auth login` or set HF_TOKEN."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(f"The model {name} has no revision '{revision}'. See {page} for those it has.") from error
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError) as error:
        raise InputError(f"The model {name} was not found. Check its name. {access}") from error
    except OSError as error:
        raise GdllmError(
            f"The model {name} is not in the local cache and could not be downloaded. Check its name and the "
            f"network, or pass a local folder as the model. {access}"
        ) from error


def _check(name: str, config: Path, has_safetensors: bool) -> None:
    try:
        json.loads(config.read_bytes())["model_type"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The config.json of {name} does not describe a Transformers model.") from error
    if not has_safetensors:
        raise InputError(
            f"The model {name} has no safetensors weights, and GDLLM loads no pickles. Set `revision` to one that has "
            "them, or convert it with `save_pretrained` and pass that folder."
        )


def _hash_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".json", ".safetensors", ".txt", ".model"):
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
