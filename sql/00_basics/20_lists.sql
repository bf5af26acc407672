-- Walking through lists.
-- The linter cannot parse a lambda of two arguments, so those stand together here.
-- noqa: disable=all

-- list_distinct builds a hash table for each list; searching a short list is three times as fast.
CREATE OR REPLACE MACRO _maxent_distinct(items) AS
CASE
    WHEN len(items) < 150
        THEN list_filter(
            items,
            lambda _maxent_item, _maxent_at: list_position(items, _maxent_item) = _maxent_at
        )
    ELSE coalesce(list_distinct(items), [])
END;

CREATE OR REPLACE MACRO _maxent_remove_each(whole, parts) AS
list_reduce(
    list_prepend(whole, parts),
    lambda _maxent_kept, _maxent_part: replace(_maxent_kept, _maxent_part, '')
);

-- `changes` has a bar, a character and its replacement, and so on.
CREATE OR REPLACE MACRO _maxent_replace_each(whole, characters, changes) AS
list_reduce(
    list_prepend(whole, characters),
    lambda _maxent_kept, _maxent_old: replace(
        _maxent_kept, _maxent_old,
        split_part(substr(changes, instr(changes, '|' || _maxent_old) + 2, 20), '|', 1)
    )
);

-- Gauss-Jordan elimination on `size` equations, given row by row with the right side last, where
-- the solution ends up. The matrix is positive definite, so it needs no pivoting.
CREATE OR REPLACE MACRO _maxent_eliminate(matrix, size) AS
list_reduce(
    list_prepend(matrix, list_transform(range(size), lambda _maxent_k: [_maxent_k::DOUBLE])),
    lambda _maxent_m, _maxent_pivot: list_transform(
        list_transform(range(len(_maxent_m)), lambda _maxent_at: {
            'i': _maxent_at // (size + 1), 'j': _maxent_at % (size + 1) + 1,
            'k': _maxent_pivot[1]::BIGINT
        }),
        lambda _maxent_c: CASE
            WHEN _maxent_c['i'] = _maxent_c['k'] THEN 0
            ELSE _maxent_m[_maxent_c['i'] * (size + 1) + _maxent_c['j']]
        END + _maxent_m[_maxent_c['k'] * (size + 1) + _maxent_c['j']]
        / _maxent_m[_maxent_c['k'] * (size + 2) + 1] * CASE
            WHEN _maxent_c['i'] = _maxent_c['k'] THEN 1
            ELSE -_maxent_m[_maxent_c['i'] * (size + 1) + _maxent_c['k'] + 1]
        END
    )
);
