"""Settings of the fine-tune and export stages."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from gdllm_core.section import Section

Encoding = Literal["one-pass", "marked"]
Precision = Literal["auto", "bf16", "fp32"]


class FinetuneSettings(Section):
    """What the language model learns."""

    epochs: PositiveInt | None = None
    learning_rate: PositiveFloat = 5e-4
    rank: PositiveInt = 16
    depth: float = Field(1.0, gt=0, le=1)
    window_tokens: int = Field(192, ge=32)
    step_pairs: PositiveInt = 32
    masking: float = Field(0.1, ge=0, lt=1)


class HardwareSettings(Section):
    """How the work is laid out on the machine. These change results only by rounding."""

    precision: Precision = "auto"
    batch_tokens: PositiveInt | None = None
    gradient_checkpointing: Literal["auto"] | bool = "auto"
    processes: PositiveInt = 1
    checkpoint_seconds: PositiveFloat = 180
