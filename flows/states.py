"""GDLLM's failures as Prefect states, and back."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from prefect.states import Failed, State

from gdllm_core.errors import GdllmError, InputError
from gdllm_tasks.failures import explained

BAD_INPUT = "BadInput"

Arguments = ParamSpec("Arguments")


def reporting_failure(body: Callable[Arguments, None]) -> Callable[Arguments, State[Any] | None]:
    """Makes a failure that is not a bug end the run with its message, where Prefect would log a traceback."""

    @wraps(body)
    def reporting(*args: Arguments.args, **kwargs: Arguments.kwargs) -> State[Any] | None:
        try:
            with explained():
                body(*args, **kwargs)
        except GdllmError as error:
            return Failed(name=BAD_INPUT if isinstance(error, InputError) else "Failed", message=str(error))
        return None

    return reporting


def raise_failure(state: State[Any], prefix: str = "") -> None:
    if not state.is_completed():
        raise (InputError if state.name == BAD_INPUT else GdllmError)(f"{prefix}{state.message or state.name}")
