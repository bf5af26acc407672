"""maxent-duckdb threshold"""

from typing import Annotated

from .model_file import (
    ModelOutput,
    judged_rows,
    new_model_file,
    refuse_to_lose_counts_of,
    write_model,
)
from .options import option
from .output import emit, say
from .runner import Run, runs_model

_SCORED, _PROVED = "_maxent_scored_sample", "_maxent_proved_thresholds"


@runs_model(labelled=True)
def threshold(
    run: Run,
    output: ModelOutput,
    min_precision: Annotated[
        float, option("P", "How often a routed row must be right.", min=0, max=1)
    ] = 0.95,
) -> None:
    """Write the model with the threshold that a labelled random sample proves for it.

    Example: maxent-duckdb threshold model.parquet sample.csv --min-precision 0.9 -o router.parquet
    """
    from .._core.errors import MaxentError
    from .._core.quoting import call
    from .._score.seen import doubt_about, seen_rows
    from .._train.proving import Proof

    con, model, docs = run.con, run.model, run.docs
    with new_model_file(con, output) as scratch:
        refuse_to_lose_counts_of(con, output, model.rows)
        sample, label = judged_rows(model, docs), docs.label_column
        macro = "maxent_predict_labels" if model.multi_label else "maxent_predict"
        run.store(f"FROM {run.call(macro)}", _SCORED)
        [(accuracy,)] = con.sql(f"FROM {call('_maxent_accuracy', _SCORED, label)}").fetchall()
        if doubt := doubt_about(model, seen_rows(model, sample, docs.text_columns, accuracy)):
            raise MaxentError(
                f"{model.shown_as} {doubt}, so they prove nothing; "
                "give labelled rows that it has not seen."
            )
        proof = Proof(
            _SCORED, min_precision, label, docs.text_columns, model.options["feature_columns"]
        )
        proved = run.store(proof.query(), _PROVED)
        if not proved.filter("threshold IS NOT null").fetchall():
            raise MaxentError(
                f"These rows prove no threshold for a precision of {min_precision:g}. "
                + proof.advice(con)
            )
        write_model(con, f"FROM {call('maxent_with_thresholds', model.rows, _PROVED)}", scratch)
        emit(proved.select("* EXCLUDE (label)"), run.format)
    say(f"Wrote {output}.")
