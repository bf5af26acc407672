"""Time every public macro and command on a small input, and on one ten times as large.

CORPUS is a Parquet file with `text` and `label`, which is grown to both sizes. A step whose time
grows more than tenfold, or that takes many times as long as scoring, is the one to look at.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import duckdb
from grown import grow
from measuring import connect, measure, print_header, print_row
from scale import command

INPUTS = {
    "sampled": "SELECT * REPLACE (if(id % 10 = 1, label, null) AS label) FROM 'later.parquet'",
    "rules": "SELECT 'the' AS keyword, min(label) AS label, 'never' AS action FROM 'docs.parquet'",
    "mapping": "SELECT max(label) AS label, min(label) AS new_label FROM 'docs.parquet'",
}

# Each result is stored under its key, so a later call may read an earlier one.
MACROS = {
    "model": "maxent_train('docs')",
    "predictions": "maxent_predict('model', 'later')",
    "chances": "maxent_probabilities('model', 'later')",
    "paths": "maxent_predict_path('model', 'later')",
    "reasons": "maxent_explain('model', 'later')",
    "features": "maxent_features('later')",
    "info": "maxent_info('model')",
    "weights": "maxent_weights('model', top := 10)",
    "larger": "maxent_update('model', 'later')",
    "smaller": "maxent_forget('larger', 'later')",
    "merged": "maxent_merge('model', 'larger')",
    "compact": "maxent_compact('model')",
    "figures": "maxent_evaluate('model', 'later')",
    "held_out": "maxent_cross_validate('docs')",
    "metrics": "maxent_label_metrics('held_out')",
    "confusion": "maxent_confusion('held_out')",
    "thresholds": "maxent_threshold('held_out', min_precision := 0.8)",
    "router": "maxent_with_thresholds('model', 'thresholds')",
    "routes": "maxent_route('router', 'later')",
    "audited": "maxent_audit('routes')",
    "estimated": "maxent_estimate('model', 'sampled')",
    "ruled": "maxent_with_rules('model', 'rules')",
    "ruled_predictions": "maxent_predict('ruled', 'later')",
    "relabelled": "maxent_relabel('model', 'mapping')",
    "curves": "maxent_curves('chances')",
    "ranking": "maxent_ranking('chances')",
    "shares": "maxent_shares('model', 'later')",
    "rebalanced": "maxent_rebalance('model', 'shares')",
    "drift": "maxent_drift('model', 'later', 'period')",
    "challenge": "maxent_challenge('model', 'rebalanced', 'later')",
    "suggested": "maxent_suggest('model', 'later', top := 100)",
    "pairs": "maxent_compare('docs', label_column := 'period')",
    "markers": "maxent_markers('docs')",
    "contexts": "maxent_concordance('docs', 'the')",
    "tagger": "maxent_train('docs', label_column := 'tags')",
    "tags": "maxent_predict_labels('tagger', 'later')",
    "held_out_tags": "maxent_cross_validate_labels('docs', label_column := 'tags')",
    "labels": "(SELECT maxent_classify('model', text) FROM later)",
    "tokens": "(SELECT maxent_tokens(text) FROM later)",
}

COMMANDS = [
    "load docs.parquet -o loaded.parquet",
    "train docs.parquet -o model.parquet",
    "compact model.parquet -o small.parquet",
    "predict model.parquet later.parquet -o out.csv",
    "explain model.parquet later.parquet -o out.csv",
    "suggest model.parquet later.parquet -o sheet.csv",
    "evaluate model.parquet later.parquet",
    "report model.parquet later.parquet -o report.html",
    "cross-validate docs.parquet",
    "threshold model.parquet later.parquet --min-precision 0.6 -o router.parquet",
    "route router.parquet later.parquet -o routes.parquet",
    "audit routes.parquet --min-precision 0.3",
    "estimate model.parquet sampled.parquet",
    "edit model.parquet --relabel mapping.parquet --rules rules.parquet -o edited.parquet",
    "drift model.parquet later.parquet --period-column period",
    "compare docs.parquet --label-column period -o compare.html",
    "score model.parquet later.parquet -o scores",
    "deploy model.parquet served.duckdb --name served",
    "publish model.parquet published",
]


def write_rows(corpus: Path, megabytes: float) -> None:
    """Write `docs.parquet` and `later.parquet`, each with that much text, and the other inputs."""
    grow(corpus, 2 * megabytes, "all.parquet")
    rows = connect().sql("""
        SELECT id, text, 'all > ' || label AS label, id % 3 AS period, [label] AS tags
        FROM 'all.parquet'
    """)
    rows.filter("id % 2 = 0").to_parquet("docs.parquet")
    rows.filter("id % 2 = 1").to_parquet("later.parquet")
    for name, query in INPUTS.items():
        duckdb.sql(query).to_parquet(f"{name}.parquet")


def time_macros() -> Iterator[tuple[str, float, float | None]]:
    con = connect()
    for name in ("docs", "later", *INPUTS):
        con.execute(f"CREATE TABLE {name} AS FROM '{name}.parquet'")
    for name, call in MACROS.items():
        started = time.perf_counter()
        con.execute(f"CREATE TABLE {name} AS FROM {call}")
        yield call, time.perf_counter() - started, None


def time_commands() -> Iterator[tuple[str, float, float | None]]:
    for line in COMMANDS:
        run = measure(command, *line.split())
        yield line.split()[0], float("nan") if run.stopped else run.seconds, run.gigabytes


def main() -> None:
    parts = {"macros": time_macros, "commands": time_commands}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=os.path.abspath)
    parser.add_argument("--megabytes", type=float, default=0.5, help="of the small input")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    print_header("Step", "Small, s", "Large, s", "Growth", "Large, peak GB")
    for part in given.parts:
        runs = []
        for megabytes in (given.megabytes, 10 * given.megabytes):
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                write_rows(given.corpus, megabytes)
                runs.append(list(parts[part]()))
        for (step, small, _), (_, large, peak) in zip(*runs, strict=True):
            memory = "" if peak is None else f"{peak:.1f}"
            print_row(f"`{step}`", f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}×", memory)


if __name__ == "__main__":
    main()
