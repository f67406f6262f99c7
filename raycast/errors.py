"""The error that bad input raises."""


class InputError(ValueError):
    """Something the user gave cannot be used; the message names the cause."""
