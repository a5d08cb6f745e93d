"""A schedule and its parameters, written as one setting: `0 2 * * * corpus=matres` or `6h preset=qwen`."""

import re
import shlex
from datetime import timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from prefect.schedules import Cron, Interval, Schedule
from pydantic import TypeAdapter

from gdllm_core.errors import InputError
from gdllm_core.settings import DEFAULT_PRESET, parse_overrides, resolve_settings

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def parse_schedule(text: str) -> Schedule:
    """The keys are `preset`, `force`, `timezone` and any setting. They are checked now, not when the run is due."""
    try:
        words = shlex.split(text)
        when = " ".join(word for word in words if "=" not in word)
        overrides = parse_overrides(word for word in words if "=" in word)
        timezone, preset = overrides.pop("timezone", "UTC"), overrides.pop("preset", DEFAULT_PRESET)
        force = TypeAdapter(bool).validate_python(overrides.pop("force", False))
        resolve_settings(preset, overrides)
        parameters = {"preset": preset, "overrides": overrides, "force": force}
        ZoneInfo(timezone)
        if interval := re.fullmatch(r"([1-9]\d*)([smhd])", when):
            return Interval(
                timedelta(**{UNITS[interval[2]]: int(interval[1])}), timezone=timezone, parameters=parameters
            )
        return Cron(when, timezone=timezone, parameters=parameters)
    except (ValueError, ZoneInfoNotFoundError) as error:
        raise InputError(
            f"'{text}' is not a schedule: {error}. Give a cron expression or an interval, then any parameters, "
            "as in '0 2 * * * corpus=matres' or '6h preset=qwen'."
        ) from error
