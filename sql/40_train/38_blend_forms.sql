-- The closed forms of the blend (docs/methods.md).

-- The blend's complement form: how much less of a feature there is outside the label.
CREATE OR REPLACE MACRO _maxent_outside(inside, everywhere) AS
ln((everywhere + 0.1e0) / (greatest(everywhere - inside, 0) + 0.1e0));

-- Takes counts with `fold`, `feature`, `evidence`, `label_id`, `mass`, `total_mass` and `is_sole`,
-- and _maxent_label_masses. Gives them with the feature's `selectivity` and the five forms: `own`,
-- `complement`, `selective`, `frequent` and `exclusive`.
--
-- A label's mass is first scaled as if all labels were of one size, so that a pair that was never
-- seen needs no weight. The evening prior keeps a label with a few rows from being magnified.
CREATE OR REPLACE MACRO _maxent_with_forms(count_table, mass_table, settings_table) AS TABLE
WITH _maxent_sizes AS (
    SELECT
        *,
        count(DISTINCT label_id) FILTER (label_id != 0) OVER (PARTITION BY fold) AS labels,
        sum(label_mass) FILTER ((label_id = 0) = against_all) OVER (PARTITION BY fold, evidence)
            AS all_mass
    FROM (FROM query_table(mass_table) WHERE evidence NOT IN ('text', 'vector') AND label_mass > 0)
    CROSS JOIN (
        SELECT
            multi_label AND NOT compete AS against_all,
            coalesce(stored['evening_prior']::DOUBLE, 0) * _maxent_mass_unit() AS prior_mass
        FROM query_table(settings_table)
    )
),

_maxent_scales AS MATERIALIZED (
    SELECT
        fold, evidence, label_id, against_all, labels,
        (all_mass / labels + prior_mass) / (label_mass + prior_mass) / _maxent_mass_unit()
            AS evening
    FROM _maxent_sizes
    WHERE label_id != 0 OR against_all
),

_maxent_evened AS NOT MATERIALIZED (
    SELECT * EXCLUDE (evening), mass * evening AS even_mass
    FROM query_table(count_table)
    INNER JOIN _maxent_scales USING (fold, evidence, label_id)
),

-- A feature with one label has no entropy. Only the others need these sums.
_maxent_spreads AS MATERIALIZED (
    SELECT
        fold,
        feature,
        _maxent_exact_sum(even_mass) AS even_total,
        _maxent_clip(
            1 - (ln(even_total) - _maxent_exact_sum(even_mass * ln(even_mass)) / even_total)
            / ln(greatest(max(labels), 2)), 0, 1
        ) AS selectivity
    FROM _maxent_evened
    WHERE NOT is_sole AND label_id != 0
    GROUP BY fold, feature
    HAVING even_total > 0
),

_maxent_spread_out AS (
    SELECT *, even_mass AS even_total, 1e0 AS selectivity FROM _maxent_evened WHERE is_sole
    UNION ALL BY NAME
    SELECT * REPLACE (coalesce(selectivity, 0) AS selectivity)
    FROM (FROM _maxent_evened WHERE NOT is_sole)
    LEFT JOIN _maxent_spreads USING (fold, feature)
)

-- Tags that do not compete are each weighed against the whole collection, which is label 0.
SELECT
    * EXCLUDE (even_mass, even_total, labels, against_all),
    _maxent_if(label_id = 0, -1, 1) AS side,
    side * ln(1 + even_mass / 0.2e0) AS own,
    CASE
        WHEN label_id = 0 THEN 0
        WHEN against_all
            THEN _maxent_outside(mass / _maxent_mass_unit(), total_mass / _maxent_mass_unit())
        ELSE _maxent_outside(even_mass, coalesce(even_total, even_mass))
    END AS complement,
    selectivity * selectivity AS squared,
    side * ln(1 + even_mass / 0.02e0) * selectivity AS selective,
    side * ln(1 + even_mass / 0.3e0) * squared AS frequent,
    side * ln(1 + even_mass / 0.1e0) * squared * squared AS exclusive
FROM _maxent_spread_out;

-- Gives each fold's and label's mean vector, as the `weights` and `constant` of x . mean - |mean|^2
-- / 2: the maximum entropy density with that mean and a shared variance. Label 0's is taken off
-- every label's. `sum_table` is _maxent_vector_counts with a `fold`, and `count_table` has all
-- rows' pairs.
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
    WINDOW in_fold AS (PARTITION BY fold ORDER BY abs(label_id) ASC)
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

-- A weight, from a row of _maxent_with_forms and one of _maxent_part_slopes.
CREATE OR REPLACE MACRO _maxent_blended_weight(forms, slopes) AS
slopes.slope_1 * forms.own + slopes.slope_2 * forms.complement + slopes.slope_3 * forms.selective
+ slopes.slope_4 * forms.frequent + slopes.slope_5 * forms.exclusive;
