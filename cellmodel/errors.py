"""Errors for programs that the real machine would refuse."""

from raycast.errors import InputError


class MachineError(InputError):
    """A program broke a rule of the machine; the message names the rule."""


class DmaError(MachineError):
    """A transfer that a real SPE would answer with a bus error, or whose result is undefined."""


class LocalStoreOverflow(MachineError):
    """Code, stack and buffers do not fit in an SPE's local store."""


class DependencyCycle(MachineError):
    """Tasks wait for each other."""
