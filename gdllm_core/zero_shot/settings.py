"""Which models a study prompts."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from gdllm_core.errors import InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Not OPENAI_API_KEY, which would send one provider's key to whichever address is named.
KEY_VARIABLE = "GDLLM_ENDPOINT_KEY"


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    model: str


@dataclass(frozen=True, slots=True)
class ZeroShotModels:
    local: str | None
    hosted: Endpoint | None

    @classmethod
    def parse(cls, local: str | None, url: str | None, model: str | None) -> Self:
        local = None if local == "none" else local or DEFAULT_MODEL
        if not url and not model:
            return cls(local, None)
        if not url or not model:
            raise InputError("A hosted model needs both the endpoint's address and the model's name there.")
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or "@" in parts.netloc or parts.query:
            raise InputError(
                f"Give the endpoint as an address like https://api.openai.com/v1, and its key in {KEY_VARIABLE}."
            )
        return cls(local, Endpoint(url, model))
