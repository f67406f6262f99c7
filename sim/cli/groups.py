"""Groups of options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import typer


def panel(title: str) -> Callable[..., Any]:
    """Makes options, from their help and any names, that `--help` lists under `title`."""
    return lambda text, *names, **details: typer.Option(*names, help=text, rich_help_panel=title, **details)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and hand the command the dataclass."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if is_dataclass(parameter.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def regroup(**given: Any) -> None:
        built = {
            name: group(**{key: given.pop(key) for key in members[name]}) for name, group in groups.items()
        }
        command(**given, **built)

    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in signature.parameters.items()
        for member in (members[name].values() if name in groups else [parameter])
    ]
    regroup.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    regroup.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regroup
