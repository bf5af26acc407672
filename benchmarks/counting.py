"""How often maxent_estimate's intervals hold the true share, and maxent_audit's verdicts are wrong.

CORPORA is as for accuracy.py. A model learns from half of a corpus, up to 3,000 rows, and
counts up to 3,000 other rows, of which 300 keep their label.
"""

import argparse
from pathlib import Path

import duckdb
from few_labels import NEWS_KEYWORDS
from measuring import connect, print_header, print_row

SAMPLE, ROWS, SEGMENTS = 300, 3000, 12
MODELS = {
    "Default": "'learnt'",
    "Of 100 rows": "'few'",
    "Of shuffled labels": "'shuffled'",
    "Of keywords": "'unlabelled', keywords := 'keywords'",
}


def prepare(con: duckdb.DuckDBPyConnection) -> None:
    """Half of a row's chance goes to the segments that favour its label, so their mixes differ."""
    con.execute(f"""
        CREATE TABLE mixed AS
        SELECT text, label, row_number() OVER (ORDER BY md5(text), label) AS id
        FROM (FROM train UNION ALL FROM test);
        CREATE TABLE learnt AS FROM mixed WHERE id % 2 = 0 AND id <= {2 * ROWS};
        CREATE TABLE few AS FROM learnt WHERE id <= 200;
        CREATE TABLE shuffled AS
        SELECT text, lead(label) OVER (ORDER BY id) AS label FROM learnt;
        CREATE TABLE counted AS
        SELECT id, text, label AS truth, CASE
            WHEN id // 2 % 2 = 0 THEN id // 4
            ELSE 3 * dense_rank() OVER (ORDER BY label) + id // 4 % 3
        END % {SEGMENTS} AS part
        FROM mixed WHERE id % 2 = 1 AND id <= {2 * ROWS};
        CREATE TABLE unlabelled AS SELECT text, null::VARCHAR AS label FROM counted;
        CREATE TABLE keywords (label VARCHAR, keyword VARCHAR);
    """)
    rows = [(label, word) for label, words in NEWS_KEYWORDS.items() for word in words]
    con.executemany("INSERT INTO keywords VALUES (?, ?)", rows)


def intervals(con: duckdb.DuckDBPyConnection, part: str, draws: int) -> tuple[float, float]:
    """The share that hold the truth, and their width against Wilson's for the sample alone."""
    con.execute(f"""
        CREATE OR REPLACE TABLE draws AS
        SELECT text, truth, {SEGMENTS} * range + {part} AS segment, CASE
            WHEN row_number() OVER (PARTITION BY range ORDER BY md5(range || ' ' || id)) <= {SAMPLE}
                THEN truth
        END AS label
        FROM counted CROSS JOIN range({draws})
    """)
    return con.sql("""
        WITH truths AS (
            SELECT
                segment, name AS label, avg((truth = name)::INTEGER) AS truth, count(*) AS size,
                count(draws.label) AS n, count(*) FILTER (draws.label = name) AS k
            FROM draws CROSS JOIN (SELECT DISTINCT truth AS name FROM counted)
            GROUP BY segment, name
        )
        SELECT
            avg((truth BETWEEN coalesce(share_low, 0) AND coalesce(share_high, 0))::INTEGER),
            avg(share_high - share_low)
            / avg(sqrt(1 - n / size) * (_maxent_wilson(k, n, 1.96) - _maxent_wilson(k, n, -1.96)))
        FROM truths LEFT JOIN maxent_estimate('model', 'draws', 'segment') USING (segment, label)
    """).fetchall()[0]


def verdicts(con: duckdb.DuckDBPyConnection, precision: float, rows: int) -> str:
    """The exact chances of `holds` and `fails`: a segment for each number of mistakes."""
    con.execute(f"""
        CREATE OR REPLACE TABLE routes AS
        SELECT wrong, true AS routed_label, place >= wrong AS label
        FROM range({rows} // 4) AS counts (wrong) CROSS JOIN range({rows}) AS places (place)
    """)
    [(holds, undecided)] = con.sql(f"""
        SELECT sum(chance * (verdict = 'holds')::INT), sum(chance * (verdict = 'undecided')::INT)
        FROM (
            SELECT verdict, exp(
                _maxent_log_choose({rows}, segment) + segment * ln(1 - {precision})
                + ({rows} - segment) * ln({precision})
            ) AS chance
            FROM maxent_audit('routes', segment_column := 'wrong')
        )
    """).fetchall()
    return f"{holds:.1%}, {abs(1 - holds - undecided):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--names", nargs="*", default=["ag_news_7600", "banking77", "wisesight_th"])
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=list(MODELS))
    parser.add_argument("--draws", type=int, default=200)
    arguments = parser.parse_args()

    sizes = (100, 300, 1000)
    print_header("True precision", *(f"{rows:,} rows" for rows in sizes))
    con = connect()
    for precision in (0.9, 0.949, 0.95, 0.98):
        print_row(precision, *(verdicts(con, precision, rows) for rows in sizes))

    print_header("Corpus", "Model", "Held", "Width", "Held by segment", "Width by segment")
    for name in arguments.names:
        con = connect(arguments.corpora / f"{name}.parquet")
        prepare(con)
        for model in arguments.models:
            if "keywords" in model and name != "ag_news_7600":
                continue
            con.execute(f"CREATE OR REPLACE TABLE model AS FROM maxent_train({MODELS[model]})")
            whole = intervals(con, "0", arguments.draws)
            parts = intervals(con, "part", max(arguments.draws // 10, 1))
            cells = [(f"{held:.1%}", f"{width:.2f}") for held, width in (whole, parts)]
            print_row(name, model, *cells[0], *cells[1])


if __name__ == "__main__":
    main()
