"""maxent-duckdb predict, explain and evaluate: a saved model applied to a source."""

from typing import Annotated

import typer

from .._core.quoting import NULL, literal
from .model_file import warn_of_training_rows
from .output import say
from .runner import Run, runs_model


@runs_model()
def predict(
    run: Run,
    min_probability: Annotated[
        float | None, typer.Option(metavar="P", help="Give no label below this probability.")
    ] = None,
) -> None:
    """Label each row, with a probability.

    Rows keep their order. A model of several labels gives lists of labels and probabilities, and
    one that carries thresholds gives routed_label and reason too.

    Example: maxent-duckdb predict model.parquet inbox.csv -o routed.csv
    """
    from .._score.scorer import Scorer

    scorer = Scorer(run.model)
    added = scorer.usual_columns
    query = scorer.query(literal(run.docs.table), added, run.docs.text_columns, min_probability)
    rows = run.store_rows(query, added)
    run.emit(rows)
    if "known_features" in added:
        [(blind,)] = rows.filter("known_features = 0").count("*").fetchall()
        if blind:
            say(f"Rows in which the model knows nothing (known_features is 0): {blind:,}.")


@runs_model()
def explain(
    run: Run,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="Reasons a row; 0 for all, with the baseline.")
    ] = 10,
) -> None:
    """List the features that decided each row.

    A contribution is a feature's part in the log-odds of the predicted label over the runner-up.

    Example: maxent-duckdb explain model.parquet inbox.csv --top 3
    """
    query = f"""
        WITH _maxent_placed AS (
            SELECT *, row_number() OVER () AS _maxent_place FROM {run.docs.table}
        )
        SELECT * EXCLUDE (_maxent_place)
        FROM {run.call("maxent_explain", table="_maxent_placed", top=top or NULL)}
        ORDER BY _maxent_place ASC, predicted_label ASC, abs(contribution) DESC, feature ASC
    """
    run.emit(run.store_rows(query))


@runs_model(labelled=True)
def evaluate(run: Run) -> None:
    """Measure accuracy, F1 and calibration on labelled rows.

    Example: maxent-duckdb evaluate model.parquet tickets.parquet --where "split = 'test'"
    """
    metrics = run.store(f"FROM {run.call('maxent_evaluate', label_column=run.docs.label_column)}")
    [(accuracy,)] = metrics.select("accuracy").fetchall()
    warn_of_training_rows(run.model, run.docs, accuracy)
    run.emit(metrics)
