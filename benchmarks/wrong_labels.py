"""How well the two recipes on cross-validation work: routing, and finding wrong labels.

python benchmarks/recipes.py CORPORA, a folder with banking77.parquet and ag_news_7600.parquet
"""

import sys
from pathlib import Path

from measuring import connect


def routing(corpus: Path) -> None:
    con = connect(corpus)
    con.execute("CREATE TABLE model AS FROM maxent_train('train')")
    con.execute("CREATE TABLE held_out AS FROM maxent_cross_validate('train')")
    [(threshold,)] = con.sql("SELECT threshold FROM maxent_threshold('held_out')").fetchall()
    [(precision, coverage)] = con.sql(f"""
        SELECT avg((predicted_label = label)::INTEGER), count(predicted_label) / count(*)
        FROM maxent_predict('model', 'test', min_probability := {threshold})
    """).fetchall()
    print(f"Threshold {threshold:.3f}: {precision:.1%} precision on {coverage:.1%} of test rows")


def wrong_labels(corpus: Path) -> None:
    con = connect(corpus)
    con.execute("""
        CREATE TABLE noisy AS
        SELECT
            text,
            percent_rank() OVER (ORDER BY md5(text || 'flip')) < 0.05 AS flipped,
            list_filter(labels, lambda other: other != label) AS others,
            if(flipped, others[1 + (md5_number_lower(text) % len(others))::INT], label) AS given
        FROM train, (SELECT list(DISTINCT label ORDER BY label) AS labels FROM train)
    """)
    [(found,)] = con.sql("""
        SELECT count(*) FILTER (flipped) FROM (
            FROM maxent_cross_validate('noisy', label_column := 'given')
            WHERE predicted_label != given
            ORDER BY (1 - probability) * count(*) OVER (PARTITION BY given, predicted_label)
            LIMIT 100
        )
    """).fetchall()
    print(f"With 5% of labels flipped, {found} of the first 100 suspects are flipped rows")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    routing(Path(sys.argv[1], "banking77.parquet"))
    wrong_labels(Path(sys.argv[1], "ag_news_7600.parquet"))
