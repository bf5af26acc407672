"""The macros of a deployment: those generated for its model, and copies of ours that they call.

DuckDB checks a macro's calls when it is created, and IMPORT DATABASE creates a schema's macros in
the order of their names. So the parts are numbered, each after those that it calls. The user's
two macros may come before them all, so each starts with something that needs its argument's type.
DuckDB then leaves the rest unchecked until it is called.
"""

import re

from .._core.macros import definitions
from .._core.quoting import identifier, literal
from .scorer import ROUTING, Scorer


def statements(scorer: Scorer, name: str) -> list[str]:
    """What creates `name(text)`, `name_predict(docs)` and their parts, safe from later releases."""
    generated = _generated(scorer)
    macros = definitions() | generated
    # A user's column is never taken for a call: quoted text that we wrote is passed over.
    users = [re.escape(literal(column)) for column in scorer.model.text_columns or ()]
    calls = re.compile("|".join([*users, r"\b(_maxent_\w+)(?=\()"]))
    needed, waiting = set(generated), list(generated)
    while waiting:
        found = set(calls.findall(macros[waiting.pop()])) & macros.keys() - needed
        needed |= found
        waiting += found
    parts = {
        one: scorer.generator.table(f"{number:03}{one.removeprefix('_maxent')}")
        for number, one in enumerate(one for one in macros if one in needed)
    }
    copies = [
        part + calls.sub(lambda call: parts.get(call[1], call[0]), macros[one])
        for one, part in parts.items()
    ]

    scalar, table = identifier(name), identifier(name + "_predict")
    label = f"(FROM {parts['_maxent_deployed_label']}(text))"
    quoted = "coalesce('''' || replace(docs::VARCHAR, '''', '''''') || '''', 'NULL')"
    rows = f"'FROM {parts['_maxent_deployed_rows']}(' || {quoted} || ')'"
    copies += [
        f"{scalar}(text) AS CASE WHEN typeof([text][1]) != '' THEN {label} END",
        f"{table}(docs) AS TABLE FROM query({rows})",
    ]
    comment = literal(f"Deployed by maxent-duckdb from the model {scorer.model.fingerprint}.")
    return [
        *(f"CREATE OR REPLACE MACRO {macro}" for macro in copies),
        f"COMMENT ON MACRO {scalar} IS {comment}",
        f"COMMENT ON MACRO TABLE {table} IS {comment}",
    ]


def _generated(scorer: Scorer) -> dict[str, str]:
    """The table macros that are written for this model, as `definitions` has ours."""
    columns = ROUTING if scorer.model.has_thresholds else scorer.usual_columns
    bodies = scorer.generator.scalar(*scorer.usual_rule)
    rows = scorer.query("_maxent_docs", columns, in_order=False)
    bodies["_maxent_deployed_rows(_maxent_docs)"] = rows
    parted = ((*signature.split("("), body) for signature, body in bodies.items())
    return {name: f"({parameters} AS TABLE\n{body}" for name, parameters, body in parted}
