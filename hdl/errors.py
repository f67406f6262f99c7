"""The error that an impossible design raises."""


class ConfigError(ValueError):
    """The design cannot be built as asked; the message names the parameter."""
