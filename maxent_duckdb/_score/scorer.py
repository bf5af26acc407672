"""A checked model with its tables stored, and the queries that score rows with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from .._core.quoting import call, literal
from .generator import Generator
from .model import Model
from .steps import Steps, select, with_steps
from .weights import store_tables

_BEST = ("predicted_label", "probability")
_LISTS = ("predicted_labels", "probabilities")
_ROUTE = ("routed_label", "reason")
PREDICTION = (*_BEST, "known_features", "total_features")
ROUTING = (*_BEST, *_ROUTE)
# Below this much text, scanning the weights is quicker than making a hash table of them.
_FEW_BYTES = 50_000


@dataclass(frozen=True)
class Routing:
    thresholds: list[float | None]
    usual_share: float | None
    least_share: float
    least_features: float | None


def _is_chosen(likely: float, regardless: int) -> str:
    return f"label IS NOT null AND (probability >= {literal(likely)} OR rank <= {regardless})"


class Scorer:
    def __init__(self, model: Model, prefix: str = "", temporary: bool = True) -> None:
        prefix = prefix or f"_maxent_{model.identity}_"
        self.model, self.layout = model, store_tables(model, prefix, temporary)
        self.generator = Generator(model, self.layout)
        self.usual_rule = self._rule(None)
        in_order = f"SELECT label FROM {self.generator.table('labels')} ORDER BY label_id ASC"
        self.label_values = model.con.sql(in_order).to_arrow_table()[0].combine_chunks()

    @property
    def usual_columns(self) -> tuple[str, ...]:
        """What the commands and archives add to a row."""
        answer = _LISTS if self.model.multi_label else PREDICTION
        return (*answer, *_ROUTE * self.model.has_thresholds)

    def routing(self, thresholds: str | None = None, min_known_share: Any = None) -> Routing:
        """By this table of thresholds, or else those that the model carries."""
        model = self.model
        listed = f"(SELECT {literal(model.stored.get('thresholds'))}::DOUBLE[])"
        if thresholds is not None:
            listed = call("_maxent_listed_thresholds", model.rows, thresholds)
        rule = call("_maxent_share_rule", model.rows, min_known_share, model.shown_as)
        return Routing(*model.con.execute(f"FROM {listed}, {rule}").fetchall()[0])

    def reading(self, docs: str, text_column: str | Sequence[str] | None) -> str:
        """A query that fails unless the model can read `docs`, which is SQL for a table's name."""
        settings = literal(self.generator.table("settings"))
        return f"FROM _maxent_reading({settings}, {docs}, {literal(text_column)})"

    def labels_query(
        self, name: str, docs: pa.Table, texts: Sequence[str], every_label: bool
    ) -> str:
        """Each row's `id`, `label_id` and `probability`: for every label, or for the chosen ones.

        It is planned at each call, so a few plain texts get no more SQL than they need.
        """
        likely, regardless = self.usual_rule
        chooses = self.model.multi_label and not every_label
        wanted = None if every_label else 1, likely if chooses else None
        is_plain = docs.schema.types == [pa.string()] and not self.model.options["own_tokens"]
        is_few = docs.nbytes < _FEW_BYTES
        if is_few and is_plain and not self.model.fields and self.layout.form == "wide":
            is_ascii = all(text.isascii() for text in docs[0].to_pylist() if text)
            keyed = ["row_number() OVER () AS _maxent_id", "#1 AS _maxent_content"]
            steps = {
                "input AS": select(keyed, f"FROM {name}"),
                **self.generator.ranked_few(*wanted, is_ascii),
            }
        else:
            steps = self._input(literal(name), texts) | self.generator.ranked(*wanted, is_few)
        chosen = f" WHERE {_is_chosen(likely, regardless) if chooses else 'label IS NOT null'}"
        return with_steps(steps, f"SELECT id, label_id, probability FROM _maxent_leading{chosen}")

    def _input(self, docs: str, text_column: str | Sequence[str] | None) -> Steps:
        reading, options = self.reading(docs, text_column), self.model.options
        fields = zip(options["feature_columns"], options["column_kinds"], strict=True)
        if numbers := [name for name, kind in fields if kind == "number"]:
            names = f"{literal(numbers)}::VARCHAR"
            reading = f"""
                WITH _maxent_remembered AS ({reading})
                FROM _maxent_with_shown_marks('_maxent_remembered', {docs}, {names})
            """
        return {
            "settings AS MATERIALIZED": reading,
            "input AS MATERIALIZED": f"FROM _maxent_keyed({docs}, '_maxent_settings')",
        }

    def _rule(self, min_probability: Any) -> tuple[float, int]:
        """The probability that a label needs to be chosen, and how many are chosen regardless."""
        rule = call("_maxent_label_rule", self.generator.table("settings"), min_probability, None)
        [(likely, regardless)] = self.model.con.execute(f"FROM {rule}").fetchall()
        return likely, regardless

    def query(
        self,
        docs: str,
        columns: Sequence[str],
        text_column: str | Sequence[str] | None = None,
        min_probability: Any = None,
        routing: Routing | None = None,
        in_order: bool = True,
    ) -> str:
        """The rows of `docs`, which is SQL for a table's name, with these `columns` of answers."""
        floor, (likely, regardless) = literal(min_probability), self._rule(min_probability)
        is_listed = _LISTS[0] in columns
        steps = self._input(docs, text_column) | self.generator.ranked(
            1, likely if is_listed else None
        )
        sure = f"_maxent_is_sure_enough(probability, known_features, {floor})"
        values = {name: name for name in columns}
        values["predicted_label"] = (
            f"CASE WHEN {sure} THEN label END" if min_probability is not None else "label"
        )
        if _ROUTE[0] in columns:
            routing = routing or self.routing()
            least = [
                None if one is None else max(one, float(min_probability or 0))
                for one in routing.thresholds
            ]
            reason = (
                f"_maxent_reason(probability, ({literal(least)}::DOUBLE[])[label_id], "
                f"known_features, total_features, {literal(routing.usual_share)}::DOUBLE, "
                f"{literal(routing.least_share)}, {literal(routing.least_features)}::DOUBLE)"
            )
            if self.model.has_rules:
                reason = f"_maxent_ruled_reason(rule_routes, {reason})"
            values["routed_label"] = "CASE WHEN reason IS null THEN label END"
            steps["reasoned AS"] = f"SELECT *, {reason} AS reason\nFROM _maxent_leading"
        source = f"FROM _maxent_{'reasoned' if _ROUTE[0] in columns else 'leading'}"
        if is_listed:
            chosen = f"FILTER ({_is_chosen(likely, regardless)})"
            values |= {
                name: f"any_value({values[name]}) FILTER (rank = 1)"
                for name in _ROUTE
                if name in columns
            }
            for name, one in zip(_LISTS, ("label", "probability"), strict=True):
                values[name] = f"coalesce(list({one} ORDER BY rank ASC) {chosen}, [])"
            source += "\nGROUP BY id"
        answers = ["id AS _maxent_id", *(f"{values[name]} AS {name}" for name in columns)]
        steps["answers AS"] = select(answers, source)
        carried = call("_maxent_carried", "_maxent_input", columns)
        return with_steps(
            steps,
            f"SELECT * EXCLUDE (_maxent_id)\nFROM {carried}\n"
            f"INNER JOIN _maxent_answers USING (_maxent_id){' ORDER BY _maxent_id ASC' * in_order}",
        )
