-- The components' slopes, from held-out scores. A cell is a row and a label: `id`, `label_id`,
-- `row_key` and `is_true`.

-- How many of a row's first `rank` rivals are stood for: each of the first eight, and after those
-- one in every half of a doubling.
CREATE OR REPLACE MACRO _maxent_rivals_covered(rank) AS
_maxent_if(rank <= 8, rank, round(2 ** (round(2 * log2(greatest(rank, 1))) / 2)));

-- Takes cells with a `score`. Gives the true ones and a sample of their rivals, each with the
-- `weight` of the cells that it stands for. Rivals that tie share their weights.
CREATE OR REPLACE MACRO _maxent_near_rivals(cell_table) AS TABLE
WITH _maxent_ranked AS (
    SELECT
        *, rank() OVER best_first - 1 AS ahead, count(*) OVER best_first AS with_ties
    FROM query_table(cell_table)
    WINDOW best_first AS (PARTITION BY id ORDER BY is_true ASC, score DESC)
)

SELECT * EXCLUDE (ahead, with_ties), ahead = 0 AND NOT is_true AS is_nearest, _maxent_if(
    is_true, 1,
    (_maxent_rivals_covered(with_ties) - _maxent_rivals_covered(ahead)) / (with_ties - ahead)
) AS weight
FROM _maxent_ranked
WHERE weight > 0;

-- Takes cells and their part scores. Gives the _maxent_near_rivals by the usual slopes, with every
-- component's `scores`.
CREATE OR REPLACE MACRO _maxent_component_scores(cell_table, score_table, component_table) AS TABLE
WITH _maxent_scored AS (FROM _maxent_with_scores(cell_table, score_table, component_table)),

_maxent_near AS MATERIALIZED (FROM _maxent_near_rivals('_maxent_scored')),

_maxent_gathered AS (
    SELECT id, label_id, part, sum(COLUMNS('^score_.$'))
    FROM query_table(score_table)
    SEMI JOIN _maxent_near USING (id, label_id)
    GROUP BY id, label_id, part
),

_maxent_listed AS (
    SELECT
        id, label_id, row_key, is_true, weight,
        flatten(list([unpack(coalesce(COLUMNS('^score_.$'), 0))] ORDER BY part ASC)) AS slots
    FROM _maxent_near
    CROSS JOIN (SELECT DISTINCT part FROM query_table(component_table))
    LEFT JOIN _maxent_gathered USING (id, label_id, part)
    GROUP BY id, label_id, row_key, is_true, weight
)

SELECT * EXCLUDE (slots, places), list_select(slots, places) AS scores
FROM _maxent_listed
CROSS JOIN (
    SELECT list(5 * (part - 1) + slot ORDER BY component ASC) AS places
    FROM query_table(component_table)
);

-- Takes _maxent_component_scores, and gives each `component` its `slope`, by maximum entropy over
-- the components. Each slope is its usual one times exp(shift), with a normal prior on the shift:
-- no slope turns negative, and a few rows move them little.
CREATE OR REPLACE MACRO _maxent_blend(cell_table, component_table) AS TABLE
WITH RECURSIVE _maxent_usual AS MATERIALIZED (
    SELECT
        list(slope ORDER BY component ASC) AS usual,
        list(prior_precision ORDER BY component ASC) AS prior_precision,
        count(*) AS size
    FROM query_table(component_table)
),

-- A contest is one of a row's true labels against its wrong ones. `leads` are what each component
-- gives a wrong answer over the right one.
_maxent_rivals AS MATERIALIZED (
    SELECT contest, row_key, weight, list_transform(
        list_zip(scores, true_scores), lambda _maxent_two: _maxent_two[1] - _maxent_two[2]
    ) AS leads
    FROM (FROM query_table(cell_table) WHERE NOT is_true)
    INNER JOIN (
        SELECT id, scores AS true_scores, row_number() OVER () AS contest
        FROM query_table(cell_table)
        WHERE is_true
    ) USING (id)
),

-- The curvature costs the square of the components, so it is taken from a share of the rows.
_maxent_budget AS MATERIALIZED (
    SELECT 1 + floor(count(*) * (SELECT size * size FROM _maxent_usual) / 2e6)::UBIGINT AS stride
    FROM _maxent_rivals
),

_maxent_newton AS (
    SELECT 0 AS step, usual AS slopes FROM _maxent_usual
    UNION ALL
    (
        WITH _maxent_odds AS MATERIALIZED (
            SELECT
                contest, row_key, leads,
                weight * exp(least(list_dot_product(leads, slopes), 10)) AS odds
            FROM _maxent_rivals
            CROSS JOIN _maxent_newton
            WHERE step < 10 AND odds > 0.002
        ),

        _maxent_totals AS (
            SELECT contest, _maxent_coarse_sum(odds) AS total FROM _maxent_odds GROUP BY contest
        ),

        _maxent_by_component AS NOT MATERIALIZED (
            SELECT
                row_key, leads, odds / (1 + total) AS p,
                unnest(leads) AS lead, unnest(range(len(leads))) AS first
            FROM _maxent_odds
            INNER JOIN _maxent_totals USING (contest)
        ),

        -- The last column of this matrix is the gradient. Leaving the mean lead out of the
        -- curvature overstates it, which damps the steps.
        _maxent_entries AS (
            SELECT first, size AS second, _maxent_coarse_sum(p * lead) AS entry
            FROM _maxent_by_component
            CROSS JOIN (SELECT size FROM _maxent_usual)
            GROUP BY ALL
            UNION ALL
            SELECT first, second, stride * _maxent_coarse_sum(product)
            FROM (
                SELECT
                    first, stride,
                    unnest(range(len(leads))) AS second, p * lead * unnest(leads) AS product
                FROM _maxent_by_component
                CROSS JOIN _maxent_budget
                WHERE row_key % stride = 0
            )
            GROUP BY first, second, stride
        ),

        _maxent_system AS (
            SELECT step, slopes, size, list(CASE
                WHEN second = size
                    THEN coalesce(entry, 0) * slopes[first + 1]
                    + prior_precision[first + 1] * ln(slopes[first + 1] / usual[first + 1])
                ELSE coalesce(entry, 0) * slopes[first + 1] * slopes[second + 1]
                + _maxent_if(first = second, prior_precision[first + 1], 0)
            END ORDER BY first ASC, second ASC) AS matrix
            FROM (
                SELECT *, unnest(range(size + 1)) AS second
                FROM (SELECT *, unnest(range(size)) AS first FROM _maxent_usual)
            )
            CROSS JOIN _maxent_newton
            LEFT JOIN _maxent_entries USING (first, second)
            WHERE step < 10
            GROUP BY step, slopes, size
        )

        SELECT
            step + 1,
            list_transform(range(1, size + 1), lambda _maxent_at: slopes[_maxent_at] * exp(
                -_maxent_clip(solved[_maxent_at * (size + 1)], -0.7, 0.7)
            ))
        FROM (SELECT *, _maxent_eliminate(matrix, size) AS solved FROM _maxent_system)
    )
)

SELECT unnest(range(1, len(slopes) + 1)) AS component, round(unnest(slopes), 6) AS slope
FROM _maxent_newton
WHERE step = 10;

-- Takes cells and their part scores. Of components that are alternatives, gives the `component`
-- whose best label is wrong least often, with the `slope` 1.
CREATE OR REPLACE MACRO _maxent_best_component(cell_table, score_table, component_table) AS TABLE
WITH _maxent_margins AS (
    SELECT part, slot, max(score) FILTER (is_true) - max(score) FILTER (NOT is_true) AS margin
    FROM (
        SELECT
            id, is_true, part, unnest([*COLUMNS('^score_.$')]) AS score, unnest(range(1, 6)) AS slot
        FROM query_table(cell_table)
        INNER JOIN query_table(score_table) USING (id, label_id)
    )
    GROUP BY part, slot, id
)

SELECT component, 1e0 AS slope
FROM query_table(component_table)
LEFT JOIN _maxent_margins USING (part, slot)
GROUP BY component
ORDER BY count(*) FILTER (margin <= 0) ASC, component ASC
LIMIT 1;

-- Takes cells, their part scores and the sloped components. Gives each kind of `evidence` its
-- `share` in what tells held-out rows' true labels from their others.
CREATE OR REPLACE MACRO _maxent_shares(cell_table, score_table, component_table) AS TABLE
WITH _maxent_sides AS (
    SELECT evidence, is_true, _maxent_coarse_sum(score) AS total
    FROM _maxent_sloped_parts(score_table, component_table)
    INNER JOIN query_table(cell_table) USING (id, label_id)
    WHERE evidence != 'prior'
    GROUP BY evidence, is_true
),

_maxent_gaps AS (
    SELECT evidence, greatest(sum(_maxent_if(is_true, total, -total) / cells), 1e-9) AS gap
    FROM (SELECT DISTINCT evidence FROM query_table(component_table) WHERE evidence != 'prior')
    CROSS JOIN (SELECT is_true, count(*) AS cells FROM query_table(cell_table) GROUP BY is_true)
    LEFT JOIN _maxent_sides USING (evidence, is_true)
    GROUP BY evidence
)

SELECT evidence, round(gap / sum(gap) OVER (PARTITION BY true), 3) AS share FROM _maxent_gaps;
