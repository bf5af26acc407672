-- Walking through lists.
-- The linter cannot parse a lambda of two arguments, so those stand together here.
-- noqa: disable=all

-- list_distinct builds a hash table for each list; searching a short list is up to three times as
-- fast.
CREATE OR REPLACE MACRO _maxent_distinct(items) AS
CASE
    WHEN len(items) < 500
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

-- Gauss-Jordan elimination. `equations` has a list for each, with the right side last, where the
-- solution ends up. The matrix is positive definite, so it needs no pivoting.
CREATE OR REPLACE MACRO _maxent_solve(equations) AS
list_transform(list_reduce(
    list_prepend(equations, list_transform(equations, lambda _maxent_turn: [_maxent_turn[:0]])),
    lambda _maxent_m, _maxent_turn, _maxent_after: list_transform(
        _maxent_m,
        lambda _maxent_row, _maxent_i: list_transform(
            _maxent_m[_maxent_after - 1],
            lambda _maxent_x, _maxent_j: CASE
                WHEN _maxent_i = _maxent_after - 1 THEN _maxent_x / _maxent_row[_maxent_i]
                ELSE _maxent_row[_maxent_j] - _maxent_x * _maxent_row[_maxent_after - 1]
                / _maxent_m[_maxent_after - 1][_maxent_after - 1]
            END
        )
    )
), lambda _maxent_solved: _maxent_solved[-1]);

-- A running sum, in the order in which the rows come. The linter cannot parse this window either.
CREATE OR REPLACE MACRO _maxent_so_far(number) AS sum(number) OVER (ROWS UNBOUNDED PRECEDING);
