"""Failures that a user can act on."""


class GdllmError(Exception):
    """A failure whose message says what to do, so it is shown without a traceback."""


class InputError(GdllmError):
    """Bad data or settings: trying again cannot help."""
