"""What the sample's budget costs in test accuracy, by lowering it until a corpus is past it."""

import argparse
from pathlib import Path

from measuring import connect, print_header, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=["20newsgroups", "livedoor", "banking77"])
    given = parser.parse_args()
    print_header("Corpus", "Every phrase", "A sample of a third", "A sample of a tenth")
    for name in given.names:
        con, cells = connect(given.corpora / f"{name}.parquet"), []
        [(size,)] = con.sql("SELECT sum(strlen(text)) FROM train").fetchall()
        # The sample is half of the budget.
        for budget in (size, size * 2 // 3, size // 5):
            con.execute(f"CREATE OR REPLACE MACRO _maxent_budget_bytes() AS {budget}")
            con.execute("CREATE OR REPLACE TABLE model AS FROM maxent_train('train')")
            [(accuracy,)] = con.sql(
                "SELECT micro_f1 FROM maxent_evaluate('model', 'test')"
            ).fetchall()
            cells.append(f"{100 * accuracy:.1f}")
        print_row(name, *cells)


if __name__ == "__main__":
    main()
