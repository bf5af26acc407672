"""Rows whose label needs every one of their columns."""

import random

import pyarrow as pa

COLUMNS = {
    "text_column": ["subject", "body"],
    "feature_columns": ["plan", "amount", "paid", "tags"],
    "vector_column": "embedding",
}


def mixed_rows(count, seed=0):
    chance = random.Random(seed)
    rows = []
    for number in range(count):
        angry, pro, large, paid, vip, near = (chance.random() < 0.5 for _ in range(6))
        rows.append(
            {
                "id": number,
                "subject": chance.choice(["order", "account", None]),
                "body": f"{'furious' if angry else 'curious'} about my plan pro w{number % 9}",
                "plan": "pro" if pro else "free",
                "amount": None if number % 13 == 0 else chance.randrange(40) / 4 + 90 * large,
                "paid": paid,
                "tags": ["vip", "a, b"] if vip else ["new"],
                "embedding": [near + chance.randrange(4) / 8, 0.5],
                "label": "high" if angry + pro + large + paid + vip + near > 3 else "low",
            }
        )
    return pa.Table.from_pylist(rows)
