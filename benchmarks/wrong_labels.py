"""How well cross-validation finds wrong labels.

python benchmarks/wrong_labels.py CORPORA, a folder with ag_news_7600.parquet
"""

import sys
from pathlib import Path

from measuring import connect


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
    wrong_labels(Path(sys.argv[1], "ag_news_7600.parquet"))
