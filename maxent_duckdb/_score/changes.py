"""How a new model differs from the live one, in ways that its readers will notice."""

from collections.abc import Iterator

from .._core.errors import MaxentError
from .._core.quoting import literal
from .model import Model

_NAMES_SHOWN = 5


def refuse_to_break_readers(new: Model, live: Model, folder: object) -> None:
    """Queries written for one kind of model fail, or mislead, on another."""
    if _kind(new) != _kind(live):
        raise MaxentError(
            f"This model gives {_kind(new)}, but queries on {folder} expect {_kind(live)}; "
            "publish it to a new folder."
        )
    if live.has_thresholds and not new.has_thresholds:
        raise MaxentError(
            f"The live model in {folder} carries thresholds and this one does not, so nothing "
            "could be routed; train it with --min-precision, run the command threshold on it, or "
            "publish it to a new folder."
        )
    if live.routes and not new.routes:
        raise MaxentError(
            f"This model proved no threshold, so unlike the live one in {folder} it would route "
            "nothing; train it with more rows or a lower --min-precision."
        )


def changes(new: Model, live: Model) -> Iterator[str]:
    """A warning for each that the readers of a published model will notice."""
    if new.format_version > live.format_version:
        yield (
            f"this model has format {new.format_version}, "
            f"and the live one has {live.format_version}. "
            "Macros of an older release will refuse it; run maxent-duckdb install on each database "
            "that reads this folder, or roll back."
        )
    yield from _changed_rows(new, live)


def deployed_changes(new: Model, live: Model, name: str) -> Iterator[str]:
    """The same for a deployment. Its readers are closed meanwhile, so nothing need be refused."""
    renew = "Create the views over it again."
    if _kind(new) != _kind(live):
        yield f"this model gives {_kind(new)}, but queries on {name} expect {_kind(live)}. {renew}"
    if live.has_thresholds and not new.has_thresholds:
        yield (
            f"this model carries no thresholds, unlike the one that it replaces, so {name}_predict "
            "no longer gives routed_label and reason; train it with min_precision to keep them."
        )
    elif live.routes and not new.routes:
        yield f"this model proved no threshold, so {name}_predict now routes nothing."
    if new.has_thresholds and not live.has_thresholds:
        yield (
            f"this model carries thresholds, unlike the one that it replaces, so {name}_predict "
            f"now gives the columns of maxent_route, with routed_label and reason. {renew}"
        )
    yield from _changed_rows(new, live)


def _changed_rows(new: Model, live: Model) -> Iterator[str]:
    ours, theirs = set(new.labels), set(live.labels)
    if ours != theirs:
        sides = {"adds": ours - theirs, "drops": theirs - ours}
        what = " and ".join(f"{verb} {_listed(names)}" for verb, names in sides.items() if names)
        yield (
            f"the labels change: this model {what}. "
            "Renew any files of thresholds, shares, true labels and queries that name them."
        )
    yield from lost_rules(new, live)
    if added := _columns(new) - _columns(live):
        yield (
            f"this model reads columns that the live one does not: {_listed(added)}. "
            "Queries must give it rows that have them."
        )


def lost_rules(new: Model, old: Model) -> Iterator[str]:
    if lost := _rules(old) - _rules(new):
        yield f"this model lacks rules that the earlier one has: {_listed(lost)}."


def _rules(model: Model) -> set[str]:
    """Without their labels, which may have been renamed."""
    stored = literal(model.stored.get("rules"))
    query = f"""SELECT action || ' for ' || keyword
        FROM (SELECT unnest(_maxent_stored_rules({stored}), recursive := true))"""
    return {rule for (rule,) in model.con.execute(query).fetchall()}


def _kind(model: Model) -> str:
    answer = (
        f"several {model.label_type} labels"
        if model.multi_label
        else f"one {model.label_type} label"
    )
    return f"{answer} for {'a list of tokens' if model.options['own_tokens'] else 'a text'}"


def _columns(model: Model) -> set[str]:
    return {name.lower() for name in [*(model.text_columns or ()), *model.fields]}


def _listed(names: set[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in sorted(names)[:_NAMES_SHOWN])
    return shown + f" and {len(names) - _NAMES_SHOWN:,} more" * (len(names) > _NAMES_SHOWN)
