-- Training, stage 10: the components' slopes, from held-out scores.
-- `cell_table` has `id`, `text_hash`, `is_true`, `multi_label` and the components' `scores`.

-- Maximum entropy over the components. Each slope is its usual one times exp(shift), with a normal
-- prior on the shift: no slope turns negative, and a few rows move them little.
CREATE OR REPLACE MACRO _maxent_blend(cell_table, component_table) AS TABLE
WITH RECURSIVE _maxent_usual AS MATERIALIZED (
    SELECT
        list(slope ORDER BY component ASC) AS usual,
        list(firmness ORDER BY component ASC) AS firmness,
        count(*) AS size
    FROM query_table(component_table)
),

-- A contest is a row's true label against all others, or with several labels, one yes against no.
-- `leads` are what each component gives a wrong answer over the right one.
_maxent_rivals AS MATERIALIZED (
    SELECT
        _maxent_if(multi_label, row_number() OVER (), id) AS contest,
        text_hash,
        list_transform(range(1, len(scores) + 1), lambda _maxent_at: CASE
            WHEN NOT multi_label THEN scores[_maxent_at] - true_scores[_maxent_at]
            WHEN is_true THEN -scores[_maxent_at]
            ELSE scores[_maxent_at]
        END) AS leads
    FROM query_table(cell_table)
    LEFT JOIN (
        SELECT id, scores AS true_scores
        FROM query_table(cell_table) WHERE is_true AND NOT multi_label
    ) USING (id)
    WHERE multi_label OR NOT is_true
),

-- The curvature costs the square of the components, so it is taken from a share of the rows.
_maxent_budget AS MATERIALIZED (
    SELECT 1 + (count(*) * (SELECT size * size FROM _maxent_usual)) // 10000000 AS stride
    FROM _maxent_rivals
),

_maxent_newton AS (
    SELECT 0 AS step, usual AS slopes FROM _maxent_usual
    UNION ALL
    (
        WITH _maxent_odds AS MATERIALIZED (
            SELECT
                contest, text_hash, leads, exp(least(list_dot_product(leads, slopes), 10)) AS odds
            FROM _maxent_rivals
            CROSS JOIN _maxent_newton
            WHERE step < 8 AND odds > 0.002
        ),

        _maxent_totals AS (
            SELECT contest, 1024 * _maxent_grid_sum(odds / 1024) AS total
            FROM _maxent_odds
            GROUP BY contest
        ),

        _maxent_likely AS NOT MATERIALIZED (
            SELECT text_hash, leads, odds / (1 + total) AS p
            FROM _maxent_odds
            INNER JOIN _maxent_totals USING (contest)
        ),

        _maxent_by_component AS NOT MATERIALIZED (
            SELECT *, unnest(leads) AS lead, unnest(range(len(leads))) AS first FROM _maxent_likely
        ),

        -- The last column of this matrix is the gradient. Leaving the mean lead out of the
        -- curvature overstates it, which damps the steps.
        _maxent_entries AS (
            SELECT first, size AS second, 4096 * _maxent_grid_sum(p * lead / 4096) AS entry
            FROM _maxent_by_component
            CROSS JOIN (SELECT size FROM _maxent_usual)
            GROUP BY ALL
            UNION ALL
            SELECT first, second, 4096 * stride * _maxent_grid_sum(product / 4096)
            FROM (
                SELECT
                    first, stride,
                    unnest(range(len(leads))) AS second, p * lead * unnest(leads) AS product
                FROM _maxent_by_component
                CROSS JOIN _maxent_budget
                WHERE text_hash % stride::UBIGINT = 0
            )
            GROUP BY first, second, stride
        ),

        _maxent_system AS (
            SELECT step, slopes, size, list(CASE
                WHEN second = size
                    THEN coalesce(entry, 0) * slopes[first + 1]
                    + firmness[first + 1] * ln(slopes[first + 1] / usual[first + 1])
                ELSE coalesce(entry, 0) * slopes[first + 1] * slopes[second + 1]
                + _maxent_if(first = second, firmness[first + 1], 0)
            END ORDER BY first ASC, second ASC) AS matrix
            FROM (
                SELECT *, unnest(range(size + 1)) AS second
                FROM (SELECT *, unnest(range(size)) AS first FROM _maxent_usual)
            )
            CROSS JOIN _maxent_newton
            LEFT JOIN _maxent_entries USING (first, second)
            WHERE step < 8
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
WHERE step = 8;

-- Of components that are alternatives, the one whose best label is wrong least often.
CREATE OR REPLACE MACRO _maxent_best_component(cell_table, component_table) AS TABLE
WITH _maxent_margins AS (
    SELECT component, max(score) FILTER (is_true) - max(score) FILTER (NOT is_true) AS margin
    FROM (
        SELECT id, is_true, unnest(scores) AS score, unnest(range(1, len(scores) + 1)) AS component
        FROM query_table(cell_table)
    )
    GROUP BY component, id
)

SELECT component, 1e0 AS slope
FROM query_table(component_table)
LEFT JOIN _maxent_margins USING (component)
GROUP BY component
ORDER BY count(*) FILTER (margin <= 0) ASC, component ASC
LIMIT 1;

-- Each kind's `share` in what tells held-out rows' true labels from their others.
CREATE OR REPLACE MACRO _maxent_shares(cell_table, component_table) AS TABLE
WITH _maxent_gaps AS (
    SELECT
        component,
        _maxent_exact_sum(_maxent_if(is_true, score, 0)) / count(*) FILTER (is_true)
        - _maxent_exact_sum(_maxent_if(is_true, 0, score)) / count(*) FILTER (NOT is_true) AS gap
    FROM (
        SELECT is_true, unnest(scores) AS score, unnest(range(1, len(scores) + 1)) AS component
        FROM query_table(cell_table)
    )
    GROUP BY component
)

SELECT
    evidence,
    round(greatest(_maxent_exact_sum(slope * gap), 1e-9) / sum(
        greatest(_maxent_exact_sum(slope * gap), 1e-9)
    ) OVER (PARTITION BY true), 3) AS share
FROM query_table(component_table)
INNER JOIN _maxent_gaps USING (component)
WHERE evidence != 'prior' AND isfinite(gap)
GROUP BY evidence;
