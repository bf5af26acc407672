-- Training, stage 6: the closed forms of the blend (docs/methods.md).

-- The blend's complement form: how much less of a feature there is outside the label.
CREATE OR REPLACE MACRO _maxent_outside(inside, everywhere) AS
ln((everywhere + 0.1e0) / (greatest(everywhere - inside, 0) + 0.1e0));

-- The blend's three forms for rows of counts with `fold`, `feature`, `evidence`, `label_id`,
-- `mass`, `total_mass` and `only_label_id`. `mass_table` has each fold's, kind's and label's
-- `label_mass`.
--
-- A label's mass is first scaled as if all labels were of one size. Then a pair that was never seen
-- weighs the same under every label, and the forms need no part for it.
CREATE OR REPLACE MACRO _maxent_with_forms(count_table, mass_table, settings_table) AS TABLE
WITH _maxent_scales AS MATERIALIZED (
    SELECT
        fold, evidence, label_id, multi_label, labels,
        max(label_mass) OVER (PARTITION BY fold, evidence) / greatest(label_mass, 1) / labels
        / _maxent_mass_unit() AS evening
    FROM (
        SELECT *, count(DISTINCT label_id) OVER (PARTITION BY true) - 1 AS labels
        FROM query_table(mass_table)
    )
    CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
),

_maxent_evened AS NOT MATERIALIZED (
    SELECT * EXCLUDE (evening), mass * evening AS even_mass
    FROM query_table(count_table)
    INNER JOIN _maxent_scales USING (fold, evidence, label_id)
),

-- Most features have one label, and no entropy. Only the others need these sums.
_maxent_spreads AS MATERIALIZED (
    SELECT
        fold,
        feature,
        _maxent_exact_sum(even_mass) AS even_total,
        1 - (ln(even_total) - _maxent_exact_sum(even_mass * ln(even_mass)) / even_total)
        / ln(greatest(max(labels), 2)) AS selectivity
    FROM _maxent_evened
    WHERE only_label_id = 0 AND label_id > 0
    GROUP BY fold, feature
    HAVING even_total > 0
),

_maxent_spread_out AS (
    SELECT *, even_mass AS even_total, 1e0 AS selectivity
    FROM _maxent_evened
    WHERE only_label_id != 0
    UNION ALL BY NAME
    FROM (FROM _maxent_evened WHERE only_label_id = 0)
    LEFT JOIN _maxent_spreads USING (fold, feature)
)

SELECT
    * EXCLUDE (even_mass, even_total, selectivity, labels, multi_label),
    -- Each of several labels is weighed against the whole collection, which is label 0.
    CASE WHEN label_id > 0 THEN 1 WHEN multi_label THEN -1 ELSE 0 END AS side,
    CASE WHEN side = 0 THEN 0 ELSE side * ln(1 + even_mass / 0.2e0) END AS own,
    CASE
        WHEN label_id = 0 THEN 0
        WHEN multi_label
            THEN _maxent_outside(mass / _maxent_mass_unit(), total_mass / _maxent_mass_unit())
        ELSE _maxent_outside(even_mass, coalesce(even_total, even_mass))
    END AS complement,
    CASE
        WHEN side = 0 THEN 0
        ELSE side * ln(1 + even_mass / 0.02e0) * _maxent_clip(coalesce(selectivity, 0), 0, 1)
    END AS selective
FROM _maxent_spread_out;

-- Each label's mean vector, as the `weights` and `constant` of x . mean - |mean|^2 / 2: the maximum
-- entropy density with that mean and a shared variance. Label 0's is taken off every label's.
-- `sum_table` has `fold`, `label_id`, `dimension`, `documents` and `mass`; dimension 0 sums
-- squares.
CREATE OR REPLACE MACRO _maxent_mean_vectors(sum_table, count_table) AS TABLE
WITH _maxent_overall AS (
    SELECT dimension, mass / documents / _maxent_mass_unit() AS centre
    FROM _maxent_vector_counts(count_table)
    WHERE label_id = 0
),

-- An encoder's dimensions are far from independent, and are worth about their square root.
_maxent_unit AS (
    SELECT 1.5 * sqrt(max(dimension)) / greatest(
        max(dimension) * max(centre) FILTER (dimension = 0)
        - list_sum(list(centre * centre ORDER BY dimension ASC)[2:]),
        1e-9
    ) AS precision
    FROM _maxent_overall
),

_maxent_means AS (
    SELECT
        fold, label_id,
        list(mass / documents / _maxent_mass_unit() ORDER BY dimension ASC) AS mean
    FROM query_table(sum_table)
    WHERE dimension > 0 AND documents > 0
    GROUP BY fold, label_id
),

_maxent_against_all AS (
    SELECT fold, label_id, mean, first_value(mean) OVER in_fold AS centre
    FROM _maxent_means
    WINDOW in_fold AS (PARTITION BY fold ORDER BY label_id ASC)
)

SELECT
    fold,
    label_id,
    list_transform(
        list_zip(mean, centre), lambda _maxent_two: precision * (_maxent_two[1] - _maxent_two[2])
    ) AS weights,
    precision * (list_dot_product(centre, centre) - list_dot_product(mean, mean)) / 2 AS constant
FROM _maxent_against_all
CROSS JOIN _maxent_unit;
