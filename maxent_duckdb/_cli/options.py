"""Dataclasses as a command's options."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import MISSING, Field, fields
from functools import wraps
from typing import Annotated, Any

import typer

Command = Callable[..., None]
_WORDS = Collection[str] | None


def option(metavar: str, help: str, *flags: str, **limits: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, **limits)


DateFormat = Annotated[
    str | None,
    option("FORMAT", "How the dates are written, such as %d/%m/%y, if that is in doubt."),
]


def spreading(name: str, group: type) -> Callable[[Command], Command]:
    """Show Typer the fields of the dataclass `group` in place of the command's parameter `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            values = {each.name: _parsed(each, arguments.pop(each.name)) for each in fields(group)}
            command(**{name: group(**values)}, **arguments)

        parameters: list[inspect.Parameter] = []
        for parameter in inspect.signature(command).parameters.values():
            parameters += map(_parameter, fields(group)) if parameter.name == name else [parameter]
        return show_parameters(run, parameters)

    return decorate


def show_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    """Have Typer take these for the command's parameters."""
    # Keyword-only, so that one without a default may follow one with.
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _parameter(field: Field[Any]) -> inspect.Parameter:
    kind: Any = list[str] | None if field.type == _WORDS else field.type
    if about := field.metadata:
        flags, metavar = about.get("flags", ()), about["metavar"] or None
        kind = Annotated[kind, typer.Option(*flags, metavar=metavar, help=about["help"])]
    default = inspect.Parameter.empty if field.default is MISSING else field.default
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
    )


def _parsed(field: Field[Any], value: Any) -> Any:
    if field.type != _WORDS:
        return value
    return [word.strip() for listed in value or () for word in listed.split(",")] or None
