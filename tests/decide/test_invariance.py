"""Neither the order of rows, nor settings, nor the names of columns change a result."""

import pytest
from support import fetch, store

# Names that the macros use for steps of their own.
CLASHES = "label_key threshold period documents share shares model reference is_right total copies"
QUERIES = [
    "SELECT id, routed_label, reason FROM maxent_route('model', 'mixed', 'rules') ORDER BY id ASC",
    "FROM maxent_shares('model', 'mixed')",
    "FROM maxent_estimate('model', 'mixed', 'week', label_column := 'sampled')",
    "WITH routed AS (FROM maxent_route('model', 'mixed', 'rules')) "
    "FROM maxent_audit('routed', 0.8, segment_column := 'week')",
    "FROM maxent_drift('model', 'mixed', 'week')",
    "FROM maxent_challenge('model', 'smaller', 'mixed')",
    "WITH listed AS (FROM maxent_probabilities('model', 'mixed')) FROM maxent_ranking('listed')",
]


@pytest.mark.slow
def test_results_are_the_same_to_the_last_digit(trained):
    store(trained, "rules", "(SELECT NULL AS label, 0.7 AS threshold)")
    added = "nullif(id % 4, 3) AS week, CASE WHEN id % 5 = 0 THEN label END AS sampled"
    store(trained, "mixed", f"(SELECT *, {added} FROM fresh)")
    store(trained, "smaller", "maxent_train('docs', max_features := 30)")
    expected = [fetch(trained, query) for query in QUERIES]
    assert all(expected)
    clashes = ", ".join(f"'x' AS {name}" for name in CLASHES.split())
    store(trained, "mixed", f"(SELECT {clashes}, * FROM mixed ORDER BY md5(text) ASC)")
    settings = {"default_order": "desc", "default_null_order": "nulls_first", "threads": 1}
    try:
        for name, value in settings.items():
            trained.execute(f"SET {name} = '{value}'")
        assert [fetch(trained, query) for query in QUERIES] == expected
    finally:
        for name in settings:
            trained.execute(f"RESET {name}")
