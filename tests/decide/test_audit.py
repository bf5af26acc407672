"""maxent_audit, and its command."""

import json

import pytest
from scipy.stats import beta, binom
from support import command, create, error_of, fetch, records, refused, store
from typer.testing import CliRunner

from maxent_duckdb._cli import app


def audit(con, tallies, options=""):
    """A segment for each number of rows and of mistakes."""
    rows = [
        (segment, "a", "b" if place < wrong else "a")
        for segment, (size, wrong) in enumerate(tallies)
        for place in range(size)
    ]
    create(con, "routes", rows, "week, routed_label, label")
    return records(con, f"FROM maxent_audit('routes', segment_column := 'week'{options})")


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_wrong_verdicts_are_as_rare_as_stated(con, confidence):
    size, risk = 200, 1 - confidence
    rows = audit(con, [(size, wrong) for wrong in range(40)], f", confidence := {confidence}")

    def chance(verdict, precision):
        counts = [row["segment"] for row in rows if row["verdict"] == verdict]
        return binom.pmf(counts, size, 1 - precision).sum()

    assert risk / 4 < chance("holds", 0.9499) <= risk
    assert risk / 4 < chance("fails", 0.95) <= risk
    for wrong, row in enumerate(rows[1:], 1):
        assert row["precision"] == (size - wrong) / size
        assert row["precision_low"] == pytest.approx(beta.ppf(risk, size - wrong, wrong + 1))
        assert row["precision_high"] == pytest.approx(beta.isf(risk, size - wrong + 1, wrong))


def test_the_rows_that_it_asks_for_decide(con):
    tallies = [(10, 0), (50, 1), (100, 3), (50, 4), (20, 2)]
    first = audit(con, tallies)
    assert {row["verdict"] for row in first} == {"undecided"}
    times = [1 - (-row["more_needed"] // row["documents"]) for row in first]
    second = audit(con, [(n * k, wrong * k) for (n, wrong), k in zip(tallies, times, strict=True)])
    assert [row["verdict"] for row in second] == ["holds"] * 3 + ["fails"] * 2
    assert {row["more_needed"] for row in second} == {0}
    assert audit(con, [(100, 5)])[0]["more_needed"] > 1000


def test_only_routed_rows_with_a_label_count_and_no_segment_is_lost(con):
    rows = [("9", 1, ["1.0", "2"]), ("9", 1, []), ("9", None, ["1"]), ("9", 1, None)]
    rows += [("10", 1, None), ("a", None, ["1"]), (None, 2, ["2"])]
    create(con, "routes", rows, "week, routed_label, tags")
    call = "maxent_audit('routes', segment_column := 'Week', label_column := 'tags')"
    assert fetch(con, f"SELECT segment, documents, precision, verdict FROM {call}") == [
        ("9", 2, 0.5, "undecided"),
        ("10", 0, None, "undecided"),
        ("a", 0, None, "undecided"),
        (None, 1, 1, "undecided"),
    ]
    [(low, high, more)] = fetch(
        con, f"SELECT precision_low, precision_high, more_needed FROM {call} WHERE segment = 'a'"
    )
    assert (low, high) == (0, 1)
    assert 0.95**more <= 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'fresh'", 'no column "routed_label"'),
        ("'routes', 95", "min_precision must be"),
        ("'routes', confidence := 95", "confidence must be"),
        ("'routes', segment_column := 'weak'", "check segment_column"),
        ("'routes', label_column := 'team'", "check label_column"),
        ("'no_routes'", "no rows to audit"),
    ],
)
def test_bad_input(trained, arguments, message):
    store(trained, "routes", "(SELECT label, label AS routed_label FROM fresh)")
    store(trained, "no_routes", "routes LIMIT 0")
    with refused(message):
        fetch(trained, f"FROM maxent_audit({arguments})")


def test_the_command_exits_with_3_if_a_week_fails(tmp_path):
    lines = ["day,routed_label,team", *["2026-01-06,'+1, +1"] * 70, "2026-01-07,,+1"]
    lines += [*["2026-01-13,'+1,other"] * 5, "2026-01-14,'+1,"]
    path = tmp_path / "routed.csv"
    path.write_text("\n".join(lines))
    call = ["audit", str(path), "--label-column", "team", "--format", "json"]
    result = CliRunner().invoke(app, [*call, "--segment-column", "day", "--every", "week"])
    assert result.exit_code == 3
    assert "such as 'other'" in result.stderr
    assert [(r["segment"], r["documents"], r["verdict"]) for r in json.loads(result.stdout)] == [
        ("2026-01-05", 70, "holds"),
        ("2026-01-12", 5, "fails"),
    ]
    assert "holds in 1 of 2 segments, fails in 1, and is undecided in 0." in result.stderr
    for goal, said in (("0.8", "holds"), ("0.93", "is undecided"), ("0.999", "fails")):
        whole = CliRunner().invoke(app, [*call, "--min-precision", goal])
        assert json.loads(whole.stdout)[0]["verdict"] == said.removeprefix("is ")
        assert f"A precision of {goal} {said}." in whole.stderr
    assert "add one that has the true labels" in error_of("audit", path)
    assert "--segment-column" in error_of(*call, "--every", "week")
    path.write_text("predicted_label,team\na,a")
    assert "no column 'routed_label'" in error_of(*call)


@pytest.mark.slow
def test_the_command_reads_a_scored_folder(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store(trained, "rules", "(SELECT NULL AS label, 0.7 AS threshold)")
    trained.execute("""
        COPY (FROM maxent_with_thresholds('model', 'rules')) TO 'router.parquet';
        COPY (SELECT *, id % 2 AS part FROM fresh) TO 'archive' (FORMAT parquet, PARTITION_BY part)
    """)
    command("score", "router.parquet", "archive", "-o", "scored")
    options = ["--min-precision", 0.5, "--segment-column", "part", "--format", "json"]
    rows = json.loads(command("audit", "scored", *options))
    assert [(row["documents"], row["precision"]) for row in rows] == fetch(
        trained,
        """SELECT count(*), count(*) FILTER (label = routed_label) / count(*)
        FROM maxent_route('model', 'fresh', 'rules') WHERE reason IS NULL
        GROUP BY id % 2 ORDER BY id % 2""",
    )
