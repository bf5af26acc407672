-- Training, stage 5: what a model is made of. A component is one closed form on one kind of
-- evidence, and a model's score is the sum of its components' scores, each times a slope.

-- A row for each `component`, with its usual `slope`, and the `firmness` with which that is held.
-- The blend has three forms for each kind. A call that fixes a form has the whole 'text' as one
-- kind, with a row for each form and `level` of smoothing that it leaves open: one of those wins.
CREATE OR REPLACE MACRO _maxent_components(settings_table) AS TABLE
WITH _maxent_setting AS (FROM query_table(settings_table)),

_maxent_kinds (evidence, slopes, firmness) AS (
    SELECT 'words', [0.6, 0.7, 1.2], 2 FROM _maxent_setting WHERE is_blend AND text_columns != []
    UNION ALL
    SELECT 'phrases', [0.4, 0.6, 0.5], 2 FROM _maxent_setting WHERE is_blend AND text_columns != []
    UNION ALL
    SELECT 'subwords', [0.1, 0.2, 0.5], 2 FROM _maxent_setting WHERE subwords
    UNION ALL
    SELECT 'column ' || unnest(range(1, len(features.feature_columns) + 1)), [0.7, 0.3, 0.3], 0.5
    FROM _maxent_setting
),

_maxent_blended AS (
    SELECT
        evidence, unnest(['own', 'complement', 'selective']) AS form,
        unnest(slopes) AS slope, firmness
    FROM _maxent_kinds
    UNION ALL
    SELECT 'vector', 'mean', 1, 0.5 FROM _maxent_setting WHERE features.vector_column IS NOT null
    UNION ALL
    SELECT 'prior', 'share', 1, 2 FROM _maxent_setting WHERE is_blend
),

-- Heavier smoothing would drown a small label's words, which held-out rows cannot show.
_maxent_levels (level, usual_alpha, usual_clamp) AS (
    VALUES (1, 0.02e0, 0.03e0), (2, 0.1e0, 0.15e0), (3, 0.5e0, 0.5e0), (4, 0.003e0, 0.002e0)
),

_maxent_open_forms AS (
    SELECT
        'text' AS evidence, form, level, place, 1 AS slope, 2 AS firmness,
        {
            'alpha': coalesce(given['alpha']::DOUBLE, usual_alpha),
            'delta': coalesce(given['delta']::DOUBLE, usual_clamp),
            'epsilon': coalesce(given['epsilon']::DOUBLE, usual_clamp)
        } AS smoothing
    FROM _maxent_setting
    CROSS JOIN _maxent_levels
    CROSS JOIN (VALUES (1, 'own'), (2, 'ratio'), (3, 'complement'), (4, 'analytic'))
        AS _maxent_forms (place, form)
    WHERE NOT is_blend AND CASE form
        WHEN 'analytic'
            THEN (method = 'analytic' OR method = 'auto' AND NOT multi_label)
            AND (level = 1 OR given['delta'] IS null OR given['epsilon'] IS null)
        ELSE method != 'analytic' AND (level = 1 OR given['alpha'] IS null)
        AND form = coalesce(given['form'], _maxent_if(multi_label, 'ratio', form))
    END
    -- Beside other evidence, the first is taken.
    QUALIFY
        row_number() OVER (ORDER BY place ASC, level ASC) = 1 OR NOT EXISTS (FROM _maxent_blended)
)

SELECT
    row_number() OVER (ORDER BY evidence DESC, place ASC, level ASC, form ASC) AS component,
    evidence, form, coalesce(level, 0) AS level, smoothing,
    slope::DOUBLE AS slope, firmness::DOUBLE AS firmness,
    (SELECT multi_label FROM _maxent_setting) AS multi_label
FROM (FROM _maxent_open_forms UNION ALL BY NAME FROM _maxent_blended);

-- The blend's three forms for rows of counts with `fold`, `feature`, `evidence`, `label_id`, `mass`,
-- `total_mass` and `only_label_id`. `mass_table` has each fold's, kind's and label's `label_mass`.
--
-- A label's mass is first scaled as if all labels were of one size. Then a pair that was never seen
-- weighs the same under every label, and the forms need no part for it.
CREATE OR REPLACE MACRO _maxent_with_forms(count_table, mass_table, settings_table) AS TABLE
WITH _maxent_scales AS MATERIALIZED (
    SELECT
        fold, evidence, label_id, multi_label, labels,
        max(label_mass) OVER (PARTITION BY fold, evidence) / greatest(label_mass, 1) / labels
        / _maxent_mass_unit() AS evening
    FROM (SELECT *, count(DISTINCT label_id) OVER () - 1 AS labels FROM query_table(mass_table))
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
-- `sum_table` has `fold`, `label_id`, `dimension`, `documents` and `mass`; dimension 0 sums squares.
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
