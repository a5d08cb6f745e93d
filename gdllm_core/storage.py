"""Stored JSON files and the format version that every artifact carries."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.errors import InputError

FORMAT_VERSION = 3


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version} and this GDLLM reads {FORMAT_VERSION}. Upgrade GDLLM.")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"format_version": FORMAT_VERSION, **content}, indent=2) + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """What `write_json` was given."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = content.pop("format_version")
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is missing or was not written by GDLLM: {error}") from error
    check_version(version, path)
    return content
