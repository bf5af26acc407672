"""The second paper's two tables on Reuters-21578, and the solver beside liblinear.

REUTERS is a Parquet file with `text`, `labels` and `split`. Features are unigrams, a "feature" in
the tables is a non-zero weight, and every test row gets at least its best label.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection
from matplotlib.figure import Figure
from measuring import connect, print_header, print_row
from scipy.sparse import csr_array

import maxent_duckdb as mx
from maxent_duckdb._solver.workers import Workers
from maxent_duckdb._solver.working_set import Problem, solve

AS_PRINTED = {"guided": False, "calibrate": False, "l2": 0, "values": "relative"}
# W, as a share of the rows, with the features and F that the paper prints.
TABLE_1 = [(1e-4, 1032, 81.31), (1.43e-6, 2139, 82.73), (1.28e-7, 3837, 83.68)]
TABLE_1 += [(1.75e-9, 4196, 85.72)]
TABLE_2 = {("cutoff", 4208): 84.46, ("cutoff", 6439): 85.98}
TABLE_2 |= {("isfs", 4208): 85.24, ("isfs", 6439): 90.22}
TABLE_2_WIDTH = 1.68e-11
SELECTIONS = {"cutoff": {"min_count": 3}, "isfs": {"companions": 4}}
COLUMNS = "Weights", "P", "R", "F", "Converged", "Seconds"


def fit(con: DuckDBPyConnection, *shown: object, **options: Any) -> tuple[int, float]:
    """Print a row, and return the number of weights and F."""
    started = time.perf_counter()
    unigrams = {"method": "inequality", "ngrams": 1, "subwords": False}
    mx.train(con, "train", "model", **unigrams | options)
    seconds = time.perf_counter() - started
    [(weights, converged, hits, chosen, true)] = con.sql("""
        SELECT weights, converged, sum(len(list_intersect(label, predicted_labels))),
            sum(len(predicted_labels)), sum(len(label))
        FROM maxent_predict_labels('model', 'test'), maxent_info('model') GROUP BY ALL
    """).fetchall()
    scores = 100 * hits / chosen, 100 * hits / true, 200 * hits / (chosen + true)
    print_row(*shown, f"{weights:,}", *(f"{s:.2f}" for s in scores), converged, f"{seconds:.0f}")
    return weights, scores[2]


def tables(con: DuckDBPyConnection, plot: Path) -> None:
    [(rows,)] = con.sql("SELECT count(*) FROM train").fetchall()
    curves: dict[str, list[tuple[int, float]]] = {}
    print_header("W", "Printed features", "Printed F", *COLUMNS)
    curves["Four widths, as printed"] = [
        fit(con, width, f"{features:,}", printed, width=width * rows, **AS_PRINTED)
        for width, features, printed in TABLE_1
    ]
    print_header("Settings", "Selection", "Budget", "Printed F", *COLUMNS)
    ours = {"guided": False, "calibrate": False, "width": 0.01, "l2": 0.03}
    for name, options in {
        "as printed": AS_PRINTED | {"width": TABLE_2_WIDTH * rows},
        "tf-idf": ours,
    }.items():
        for (selection, budget), printed in TABLE_2.items():
            chosen = options | SELECTIONS[selection] | {"selection": selection}
            point = fit(con, name, selection, f"{budget:,}", printed, max_features=budget, **chosen)
            curves.setdefault(f"{selection}, {name}", []).append(point)
    print_header("Model", *COLUMNS)
    curves["Default, with max_features"] = [
        fit(con, f"inequality, at most {budget:,}", max_features=budget)
        for budget in (1000, 2000, 4208, 6439)
    ]
    for method in ("inequality", "gaussian", "standard"):
        fit(con, method, method=method)

    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.semilogx(*zip(*points, strict=True), "o-", label=name)
    printed = [row[1:] for row in TABLE_1] + [(n, f) for (_, n), f in TABLE_2.items()]
    axes.semilogx(*zip(*printed, strict=True), "kx", label="The paper's figures (its own split)")
    axes.set(xlabel="Non-zero weights", ylabel="Micro-F1, %")
    axes.legend(fontsize=8)
    figure.savefig(plot, dpi=90)


def liblinear(con: DuckDBPyConnection, width: float = 1 / 30) -> None:
    """One thread each, on the same matrix, judged by the same objective."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import MultiLabelBinarizer

    tokens, labels = con.sql("SELECT maxent_tokens(text), label FROM train").to_arrow_table()
    values = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit_transform(tokens.to_pylist())
    targets = MultiLabelBinarizer().fit_transform(labels.to_pylist()).T

    def objective(target: Any, weights: Any, constant: float) -> float:
        scores = values @ weights + constant
        return (np.logaddexp(0, scores) - scores * target).sum() + width * np.abs(weights).sum()

    def with_ours() -> list[tuple]:
        by_feature = csr_array(values.T, dtype=np.float32)
        ones = np.ones((values.shape[1], 1), np.float32)
        problems = [
            Problem(by_feature, target[None].astype(np.float32), width * ones, 0 * ones)
            for target in targets
        ]
        tasks = [lambda _, problem=problem: solve(problem, 1e-4, 2000) for problem in problems]
        return [(fit.weights[:, 0], fit.constants[0]) for fit in Workers(1).run("", tasks)]

    def with_liblinear(scaling: float) -> list[tuple]:
        # liblinear penalises the constant too, unless it is scaled up.
        options = {"solver": "liblinear", "l1_ratio": 1, "intercept_scaling": scaling}
        fits = [LogisticRegression(C=1 / width, **options).fit(values, one) for one in targets]
        return [(fit.coef_[0], fit.intercept_[0]) for fit in fits]

    print_header("Solver", "Seconds", "Objective")
    peers = {f"liblinear, intercept_scaling={n}": partial(with_liblinear, n) for n in (1, 3, 10)}
    for name, solver in ({"Ours": with_ours} | peers).items():
        started = time.perf_counter()
        fits = solver()
        seconds = time.perf_counter() - started
        total = sum(objective(target, *fit) for target, fit in zip(targets, fits, strict=True))
        print_row(name, f"{seconds:.1f}", f"{total:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reuters", type=Path)
    parser.add_argument("--plot", type=Path, default=Path("reuters.png"))
    parser.add_argument("--solver-only", action="store_true")
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "The fit had not converged|Liblinear failed")
    con = connect(given.reuters)
    liblinear(con)
    if not given.solver_only:
        tables(con, given.plot)


if __name__ == "__main__":
    main()
