"""GDLLM's failures as Prefect states, and back."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from prefect import State
from prefect.states import Failed

from gdllm_core.errors import GdllmError, InputError
from gdllm_tasks.failures import explained

BAD_INPUT = "Bad input: "

Arguments = ParamSpec("Arguments")


def reporting_failure(body: Callable[Arguments, None]) -> Callable[Arguments, State[Any] | None]:
    """Makes a failure that is not a bug end the run with its message, where Prefect would log a traceback."""

    @wraps(body)
    def reporting(*args: Arguments.args, **kwargs: Arguments.kwargs) -> State[Any] | None:
        try:
            with explained():
                body(*args, **kwargs)
        except GdllmError as error:
            return Failed(message=f"{BAD_INPUT if isinstance(error, InputError) else ''}{error}")
        return None

    return reporting


def is_bad_input(state: State[Any]) -> bool:
    return (state.message or "").startswith(BAD_INPUT)


def raise_failure(state: State[Any], prefix: str = "") -> None:
    if not state.is_completed():
        message = prefix + (state.message or str(state.name)).removeprefix(BAD_INPUT)
        raise InputError(message) if is_bad_input(state) else GdllmError(message)
