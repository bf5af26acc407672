import pytest
from support import corpus, create, store, tagged_corpus, train


@pytest.fixture(scope="session")
def trained(database):
    """`model` and the multi-label `tagger`, and rows that they never saw: `fresh` and `tagged`."""
    with database.cursor() as cursor:
        rows, tagged = corpus(900), tagged_corpus(400)
        train(cursor, tagged[:200], name="tagger")
        train(cursor, rows[:300])
        for name, unseen in {"fresh": rows[300:], "tagged": tagged[200:]}.items():
            create(cursor, name, [(n, *row) for n, row in enumerate(unseen)], "id, text, label")
        store(cursor, "chances", "maxent_probabilities('model', 'fresh')")
        store(cursor, "tag_chances", "maxent_probabilities('tagger', 'tagged')")
        store(cursor, "nothing", "fresh LIMIT 0")
        yield cursor
