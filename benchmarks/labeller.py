"""The share of rows that are answered here at a proved 95%, as more answers are bought.

CORPORA is as for accuracy.py. This follows docs/guides/language-model.md, with the true label as
the labeller's answer. A labeller that errs gives a random other label for 3% of the rows.
"""

import argparse
from pathlib import Path

import duckdb
from measuring import connect, print_header, print_row

SAMPLE_SHARE, BATCHES = 0.4, 2


def ask_labeller(con: duckdb.DuckDBPyConnection, errors: float) -> None:
    """Make `asked_train` and `asked_test`, each with the `truth` and the labeller's `label`."""
    con.execute("CREATE OR REPLACE TABLE names AS SELECT DISTINCT label FROM train")
    for split in ("train", "test"):
        con.execute(f"""
            CREATE OR REPLACE TABLE asked_{split} AS
            SELECT row_number() OVER () AS id, text, label AS truth, CASE
                WHEN md5_number_lower(text || 'errs') / 2 ** 64 >= {errors} THEN label
                ELSE [one FOR one IN every IF one != truth][
                    1 + (md5_number_lower(text || 'says') % (len(every) - 1)::UBIGINT)::BIGINT
                ]
            END AS answer
            FROM {split}, (SELECT list(label ORDER BY label) AS every FROM names)
        """)


def from_some_answers(con: duckdb.DuckDBPyConnection, answers: int) -> None:
    """Make `model` and the predictions `judged`."""
    sample = int(SAMPLE_SHARE * answers)
    con.execute(f"""
        CREATE OR REPLACE TABLE sample AS
        SELECT id, text, answer AS label FROM asked_train ORDER BY md5(text), id LIMIT {sample};
        CREATE OR REPLACE TABLE docs AS
        SELECT id, text, NULL::VARCHAR AS label FROM asked_train ANTI JOIN sample USING (id)
    """)
    train = "CREATE OR REPLACE TABLE model AS FROM maxent_train('docs', keywords := 'names')"
    con.execute(train)
    for _ in range(BATCHES):
        picked = f"maxent_suggest('model', 'docs', top := {(answers - sample) // BATCHES})"
        con.execute(f"""
            UPDATE docs SET label = answer FROM asked_train
            WHERE docs.id = asked_train.id AND docs.id IN (SELECT id FROM {picked});
            {train}
        """)
    con.execute("CREATE OR REPLACE TABLE judged AS FROM maxent_predict('model', 'sample')")


def from_every_answer(con: duckdb.DuckDBPyConnection) -> None:
    con.execute("""
        CREATE OR REPLACE TABLE model AS FROM maxent_train('asked_train', label_column := 'answer');
        CREATE OR REPLACE TABLE judged AS
        SELECT *, answer AS label
        FROM maxent_cross_validate('asked_train', label_column := 'answer')
    """)


def answered(con: duckdb.DuckDBPyConnection) -> str:
    con.execute("CREATE OR REPLACE TABLE cuts AS FROM maxent_threshold('judged', 0.95)")
    [(share, agreement)] = con.sql("""
        SELECT count(routed_label) / count(*), avg((routed_label = answer)::INTEGER)
        FROM maxent_route('model', 'asked_test', 'cuts')
    """).fetchall()
    return f"{share:.0%} ({agreement:.1%})" if share else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    print_header("Corpus", "Labeller", "500 answers", "2,000 answers", "All answers")
    for name in ("banking77", "ag_news_7600"):
        con = connect(corpora / f"{name}.parquet")
        for labeller, errors in (("Always right", 0), ("Errs on 3%", 0.03)):
            ask_labeller(con, errors)
            cells = []
            for answers in (500, 2000):
                from_some_answers(con, answers)
                cells.append(answered(con))
            from_every_answer(con)
            print_row(name, labeller, *cells, answered(con))


if __name__ == "__main__":
    main()
