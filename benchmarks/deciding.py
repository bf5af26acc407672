"""The figures of routing, curves, shares, drift and the challenge, for docs/accuracy.md.

CORPORA is as for accuracy.py. Models are kept in MODELS, so that a second run trains nothing.
"""

import argparse
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from measuring import connect, print_header, print_row
from sklearn import metrics

import maxent_duckdb as mx

SHORT = ("banking77", "trec", "sms_spam", "ag_news_7600", "thucnews_titles", "wisesight_th")
SKEWED = ("ag_news_7600", "thucnews_titles")


class Bench:
    def __init__(self, corpora: Path, models: Path) -> None:
        self.con, self.corpora, self.models = connect(), corpora, models
        self.chance = np.random.default_rng(0)

    def rows(self, query: str) -> list[Any]:
        return self.con.execute(query).fetchall()

    def store(self, name: str, query: str) -> None:
        self.con.execute(f"CREATE OR REPLACE TABLE {name} AS {query}")

    def split(self, corpus: str, split: str) -> str:
        file = self.corpora / f"{corpus}.parquet"
        numbered = "row_number() OVER (ORDER BY id ASC) - 1 AS n"
        return f"(SELECT {numbered}, text, label FROM '{file}' WHERE split = '{split}')"

    def load(
        self, corpus: str, name: str = "model", variant: str = "", where: str = "true"
    ) -> None:
        """Make the tables `train`, `test` and `name`."""
        self.store("train", f"FROM {self.split(corpus, 'train')} WHERE {where}")
        self.store("test", f"FROM {self.split(corpus, 'test')}")
        self.keep(name, corpus + variant, "maxent_train('train')")

    def keep(self, name: str, file_name: str, source: str) -> None:
        file = self.models / f"{file_name}.parquet"
        if not file.exists():
            self.con.execute(f"COPY (FROM {source}) TO '{file}'")
        self.store(name, f"FROM '{file}'")

    def draw(self, name: str, picks: Any, periods: Any = 0) -> None:
        """The rows of `test` with these numbers, each with its period."""
        drawn = pa.table({"n": picks, "period": np.broadcast_to(periods, len(picks)).copy()})
        self.con.register("drawn", drawn)
        self.store(name, "FROM drawn INNER JOIN test USING (n)")

    def labels(self) -> np.ndarray:
        return np.array([label for (label,) in self.rows("SELECT label FROM test ORDER BY n ASC")])


def floors(bench: Bench) -> None:
    """Training rows alone: how far under the usual share a left-out row's known share can be."""
    print_header("Corpus", "Usual known share", "First percentile, in radians", "Under 0.3")
    for corpus in SHORT:
        bench.store("train", f"FROM {bench.split(corpus, 'train')} ORDER BY md5(text) LIMIT 5000")
        options = "{'text_column': 'text', 'edges': true}"
        bench.store("settings", f"FROM _maxent_text_settings('train', {options})")
        known, total = np.array(
            bench.rows("""
                WITH texts AS (SELECT n, text AS content, false AS counts_repeats FROM train),
                mentions AS (
                    SELECT n, unnest(features) AS feature
                    FROM _maxent_with_counted_features('texts', 'settings', false)
                )
                SELECT count(*) FILTER (holders > 1), count(*)
                FROM (SELECT n, count(*) OVER (PARTITION BY feature) AS holders FROM mentions)
                GROUP BY n
            """)
        ).T
        usual = known.sum() / total.sum()
        gaps = np.arcsin(np.sqrt(known / total)) - np.arcsin(np.sqrt(usual))
        first = np.quantile(gaps, 0.01)
        print_row(corpus, f"{usual:.2f}", f"{first:.2f}", f"{np.mean(gaps < -0.3):.1%}")


def routing(bench: Bench) -> None:
    bench.load("banking77")
    bench.keep("held_out", "banking77_held_out", "maxent_cross_validate('train')")
    for split in ("test", "train"):
        bench.store(f"trec_{split}", f"FROM {bench.split('trec', split)}")
    print_header("Thresholds", "Routed", "Right", "trec's test questions", "Its training questions")
    for name, goal, floor in [
        ("One, for 0.95", "0.95", "NULL"),
        ("The same, with `min_known_share := 0`", "0.95", "0"),
        ("One a label, for 0.95", "0.95, per_label := true", "NULL"),
        ("One, for 1, which is out of reach", "1", "NULL"),
    ]:
        bench.store("cuts", f"FROM maxent_threshold('held_out', {goal})")
        [(routed, right)], [(asked, _)], [(more, _)] = (
            bench.rows(f"""
                SELECT count(routed_label) / count(*), avg((routed_label = label)::INTEGER)
                FROM maxent_route('model', '{docs}', 'cuts', min_known_share := {floor})
            """)
            for docs in ("test", "trec_test", "trec_train")
        )
        right = "" if right is None else f"{right:.1%}"
        print_row(name, f"{routed:.1%}", right, f"{asked:.1%}", f"{more:.1%}")


def curves(bench: Bench) -> None:
    bench.load("banking77")
    bench.store("exact", "FROM maxent_probabilities('model', 'test')")
    bench.store("tied", "SELECT * REPLACE (round(probability, 2) AS probability) FROM exact")
    print_header("Probabilities", "Largest difference from scikit-learn")
    for table in ("exact", "tied"):
        cells = bench.con.sql(f"FROM {table}").df().groupby("candidate_label")
        ours = bench.con.sql(f"FROM maxent_curves('{table}')").df().groupby("label")
        worst = 0.0
        for label, _, *areas in bench.rows(f"FROM maxent_ranking('{table}')"):
            rows = cells.get_group(label)
            pair = rows.label == label, rows.probability
            precision, recall, cuts = metrics.precision_recall_curve(*pair)
            false_rate = metrics.roc_curve(*pair, drop_intermediate=False)[0]
            curve = np.c_[cuts[::-1], precision[-2::-1], recall[-2::-1], false_rate[1:]]
            theirs = [metrics.average_precision_score(*pair), metrics.roc_auc_score(*pair)]
            gaps = ours.get_group(label).to_numpy()[:, 1:] - curve, np.subtract(areas, theirs)
            worst = max(worst, *(abs(gap).max() for gap in gaps))
        print_row(table, f"{worst:.0e}")


def shares(bench: Bench, draws: int = 8) -> None:
    """Each draw orders the labels at random, and keeps all of the first, half of the next, …"""
    columns = "Error of counting", "Of `share`", "Ratio", "Log loss", "Rebalanced", "Lower in"
    print_header("Corpus", *columns)
    for corpus in SKEWED:
        bench.load(corpus)
        labels, results = bench.labels(), []
        for _ in range(draws):
            places = [np.flatnonzero(labels == name) for name in np.unique(labels)]
            picks = np.concatenate(
                [
                    bench.chance.choice(places[label], len(places[label]) >> min(rank, 4), False)
                    for rank, label in enumerate(bench.chance.permutation(len(places)))
                ]
            )
            bench.draw("skewed", picks)
            bench.store("mix", "FROM maxent_shares('model', 'skewed')")
            bench.store("rebalanced", "FROM maxent_rebalance('model', 'mix')")
            misses = [
                np.subtract(estimates, np.mean(labels[picks] == label))
                for label, *estimates in bench.rows("FROM mix")
            ]
            losses = [
                bench.rows(f"SELECT log_loss FROM maxent_evaluate('{model}', 'skewed')")[0][0]
                for model in ("model", "rebalanced")
            ]
            results.append([*np.abs(misses).sum(0) / 2, *losses])
        counted, estimated, before, after = np.mean(results, 0)
        lower = sum(after < before for *_, before, after in results)
        errors = f"{counted:.1%}", f"{estimated:.1%}", f"{estimated / counted:.2f}"
        print_row(corpus, *errors, f"{before:.3f}", f"{after:.3f}", f"{lower} of {draws}")


def new_intents(bench: Bench, draws: int = 10) -> None:
    """Eight intents, chosen by the hash of their names, are kept from the model."""
    names = f"SELECT DISTINCT label FROM {bench.split('banking77', 'train')}"
    bench.store("hidden", f"{names} ORDER BY md5(label) ASC LIMIT 8")
    bench.load("banking77", variant="_fewer", where="label NOT IN (FROM hidden)")
    hidden = [label for (label,) in bench.rows("FROM hidden")]
    is_new = np.isin(bench.labels(), hidden)
    print("\nThe new intents:", ", ".join(hidden))
    print_header("Rows a period", "Flagged", "Named words mostly in new rows", "The first draw's")
    for size in (200, 500):
        flagged, apt, named = 0, 0, []
        for _ in range(draws):
            usual = bench.chance.choice(np.flatnonzero(~is_new), 2 * size - size // 5, False)
            new = bench.chance.choice(np.flatnonzero(is_new), size // 5, False)
            bench.draw("periods", np.r_[usual, new], np.arange(2 * size) // size)
            [_, (*_, q_value, words)] = bench.rows(
                "FROM maxent_drift('model', 'periods', 'period')"
            )
            flagged += q_value < 0.05
            named.append(words)
            holders = bench.rows("""
                WITH held AS (SELECT *, maxent_tokens(text) AS words FROM periods WHERE period = 1)
                SELECT word, avg((label IN (FROM hidden))::INTEGER)
                FROM (SELECT label, unnest(list_distinct(words)) AS word FROM held)
                GROUP BY word
            """)
            apt += sum(word in words and share > 0.5 for word, share in holders)
        total = sum(map(len, named))
        print_row(size, f"{flagged} of {draws}", f"{apt} of {total}", ", ".join(named[0][:10]))


def false_alarms(bench: Bench, splits: int = 20) -> None:
    """Disjoint random rows in 2 to 8 periods. A split raises an alarm if any period is flagged."""
    print_header("Corpus", "Rows a period", "Splits with an alarm")
    for corpus in ("banking77", *SKEWED):
        bench.load(corpus)
        rows = len(bench.labels())
        for sizes in ([700, 700], [150] * 8, [500, 1, 2, 5, 10, 30]):
            alarms = 0
            for _ in range(splits):
                picks = bench.chance.choice(rows, sum(sizes), False)
                bench.draw("periods", picks, np.repeat(range(len(sizes)), sizes))
                query = "SELECT min(q_value) FROM maxent_drift('model', 'periods', 'period')"
                alarms += bench.rows(query)[0][0] < 0.05
            print_row(corpus, ", ".join(map(str, sizes)), f"{alarms} of {splits}")


def challenge(bench: Bench, draws: int = 20_000) -> None:
    """The test rows are the population, scored once. Each draw goes to the macro's bounds."""
    print_header("Challenger", "True gain", *(f"{size} rows" for size in (20, 100, 500, 3000)))
    bench.load("banking77")
    bench.store("mix", "FROM maxent_shares('model', 'test')")
    bench.store("rebalanced", "FROM maxent_rebalance('model', 'mix')")
    bench.load("banking77", "halved", "_half", "n % 2 = 0")
    for rival in ("rebalanced", "halved"):
        ours, theirs = (
            mx.predict(bench.con, model, "test")
            .df()
            .sort_values("n")
            .eval("label == predicted_label")
            for model in ("model", rival)
        )
        gains = theirs.to_numpy(int) - ours.to_numpy(int)
        chances = [np.mean(gains == gain) for gain in (1, -1, 0)]
        [whole] = bench.rows(f"FROM maxent_challenge('model', '{rival}', 'test')")
        counts = [[np.sum(gains == gain) for gain in (1, -1)]]
        assert np.allclose(intervals(bench.con, np.array(counts), len(gains))[:, 0], whole[3:])
        covered = []
        for size in (20, 100, 500, 3000):
            low, high = intervals(bench.con, bench.chance.multinomial(size, chances, draws), size)
            covered.append(f"{np.mean((low <= gains.mean()) & (gains.mean() <= high)):.1%}")
        print_row(rival, f"{100 * gains.mean():+.1f}", *covered)


def intervals(con: duckdb.DuckDBPyConnection, counts: np.ndarray, size: int) -> np.ndarray:
    con.register("draws", pa.table({"wins": counts[:, 0], "losses": counts[:, 1]}))
    bounds = ", ".join(f"_maxent_gain_bound(wins, losses, {size}, {side})" for side in (-1, 1))
    return np.array(con.execute(f"SELECT {bounds} FROM draws").fetchall()).T


def main() -> None:
    parts = [floors, routing, curves, shares, new_intents, false_alarms, challenge]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("models", type=Path, metavar="MODELS")
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in parts])
    arguments = parser.parse_args()
    arguments.models.mkdir(exist_ok=True)
    for part in parts:
        if part.__name__ in (arguments.only or [part.__name__]):
            part(Bench(arguments.corpora, arguments.models))


if __name__ == "__main__":
    main()
