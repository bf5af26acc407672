"""What the user asked to read, and how."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

from .._core.errors import MaxentError

_T = TypeVar("_T")

_CHECKED: dict[Any, tuple[Any, str]] = {
    str | None: (str | None, "a string"),
    float | None: (Real | None, "a number"),
    bool: (bool, "True or False"),
}

# How a model remembers several label columns.
_SEVERAL_NAMES = r'\[("([^"\\]|\\["\\bfnrt]|\\u00..)*"(, (?=")|\]$)){2,}'


@dataclass(frozen=True)
class Request:
    """None, or no text columns, means that the user did not say. The name "" means no text."""

    text_columns: tuple[str, ...] = ()
    feature_columns: tuple[str, ...] = ()
    vector_column: str | None = None
    weight_column: str | None = None
    category_columns: tuple[str, ...] = ()
    decimal_mark: str | None = None
    label_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    label_names: tuple[str, ...] = ()
    label_threshold: float | None = None
    where: str | None = None
    source_format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    header: bool = True
    sheet: str | None = None
    source_table: str | None = None
    # The columns that a model was trained on, which are tried before `text` and `label`.
    model_text_columns: tuple[str, ...] | None = None
    model_label_column: str | None = None
    model_labels: tuple[str, ...] = ()
    model_has_tags: bool = False
    # What the model learnt each feature column as.
    column_kinds: tuple[str, ...] = ()
    # Whether a column counts as found if the path that was asked for starts in it.
    by_path: bool = False
    # Whether the same options serve other sources too.
    is_one_of_several: bool = False
    # Whether the rows are read for their labels alone, and need no text.
    reads_only_labels: bool = False
    # Readers say here what they left out or chose, for the summary.
    notes: list[str] = field(default_factory=list)
    # And here the decimal mark of each column that they read as numbers, for a model to remember.
    found_marks: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for option in fields(self):
            kind, expected = _CHECKED.get(option.type, (object, ""))
            if not isinstance(value := getattr(self, option.name), kind):
                raise MaxentError(f"{option.name} must be {expected}, not {value!r}.")
        names = self.label_names
        if len(names) == 1:
            names = tuple(map(str.strip, names[0].split(",")))
            object.__setattr__(self, "label_names", names)
        if "" in names or len(set(names)) < len(names):
            raise MaxentError(
                "--label-names has an empty or repeated name; give each label its own."
            )
        if self.label_threshold is not None and not math.isfinite(self.label_threshold):
            raise MaxentError("--label-threshold must be a number, such as 0.5.")
        if self.decimal_mark not in (None, ".", ","):
            raise MaxentError(f"--decimal-mark must be . or , and not {self.decimal_mark!r}.")
        if others := [name for name in self.category_columns if name not in self.feature_columns]:
            raise MaxentError(f"{others[0]!r} is no feature; spell it as in --feature-columns.")
        if self.model_text_columns == () and any(self.text_columns):
            raise MaxentError("The model was trained without text; leave out --text-column.")
        if not (self.has_text or self.fields or self.reads_only_labels):
            raise MaxentError(
                "With no text there is nothing to read; name a column with --text-column"
                + ("." if self.is_for_model else ", or train with --feature-columns.")
            )

    @property
    def is_for_model(self) -> bool:
        return self.model_text_columns is not None

    @property
    def has_text(self) -> bool:
        is_wanted = self.text_columns != ("",) and self.model_text_columns != ()
        return is_wanted and not self.reads_only_labels

    @property
    def fields(self) -> tuple[str, ...]:
        """The columns that a model or its training reads besides the text and the label."""
        others = (name for name in (self.vector_column, self.weight_column) if name is not None)
        return (*self.feature_columns, *others)

    @property
    def text_names(self) -> list[str]:
        return [name for names in self.text_choices for name in names]

    @property
    def label_column_names(self) -> list[str]:
        return [name for names in self.label_choices for name in names]

    @property
    def text_choices(self) -> list[tuple[str, ...]]:
        if not self.has_text:
            return [()]
        if self.text_columns:
            return [self.text_columns]
        taken = [name.lower() for name in (*self.fields, self.model_label_column or "")]
        stand_in = () if self.model_text_columns and "text" in taken else ("text",)
        return [names for names in (self.model_text_columns, stand_in) if names]

    @property
    def label_choices(self) -> list[tuple[str, ...]]:
        if self.label_columns:
            return [self.label_columns]
        remembered = self.model_label_column
        if remembered and re.fullmatch(_SEVERAL_NAMES, remembered):
            return [tuple(json.loads(remembered)), (remembered,), ("label",)]
        return [(name,) for name in (remembered, "label") if name]

    @property
    def has_label_rule(self) -> bool:
        return bool(self.label_names) or {self.label_separator, self.label_threshold} != {None}

    @property
    def wants_stored_names(self) -> bool:
        return self.label_names == ("stored",)

    def allow_only(self, options: Sequence[str], source: str) -> None:
        """An option that would do nothing is a sign that the source is not what the user thinks."""
        given = {
            "--encoding": self.encoding,
            "--delimiter": self.delimiter,
            "--quote": self.quote,
            "--no-header": None if self.header else True,
            "--sheet": self.sheet,
            "--table": self.source_table,
        }
        for option, value in given.items():
            if value is not None and option not in options:
                raise MaxentError(f"{option} does not apply to {source}; leave it out.")

    def without_blanks(
        self, items: Iterable[_T], is_filled: Callable[[_T], bool], noun: str, source: object
    ) -> Iterator[_T]:
        blank = filled = 0
        for item in items:
            if is_filled(item):
                filled += 1
                yield item
            else:
                blank += 1
        if not filled:
            raise MaxentError(f"{source} is empty.")
        if blank:
            self.notes.append(f"Blank {noun} left out of {source}: {blank:,}.")

    def note_files_left_out(self, files: Sequence[Path], reason: str) -> None:
        if files:
            self.notes.append(f"Files left out as {reason}: {len(files):,}, such as {files[0]}.")
