"""How long jobs report where they are."""

from collections.abc import Callable

# Takes the stage, and the share of it that is done, or None while that is unknown.
Progress = Callable[[str, float | None], None]
