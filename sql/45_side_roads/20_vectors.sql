-- A vector as evidence, which the plan's word 'vector' lets in.

-- Takes pairs, and gives a vector's by their `dimension`. `amount` is the sum of the rows' weights.
CREATE OR REPLACE MACRO _maxent_vector_counts(pair_table) AS TABLE
SELECT
    fold, label_id, _maxent_spelling(feature)::INTEGER AS dimension, documents, mass,
    documents - coalesce(excess, 0) AS amount
FROM query_table(pair_table)
LEFT JOIN (
    SELECT fold, label_id, _maxent_excess(documents, mass) AS excess
    FROM query_table(pair_table)
    WHERE feature = _maxent_rounded_vectors()
) USING (fold, label_id)
WHERE prefix(feature, chr(31) || 'vector');

CREATE OR REPLACE MACRO _maxent_every_dimension(piece_table, pair_table) AS TABLE
SELECT fold, feature
FROM (SELECT DISTINCT fold FROM query_table(piece_table))
CROSS JOIN (
    SELECT feature
    FROM query_table(pair_table)
    WHERE prefix(feature, chr(31) || 'vector') OR feature = _maxent_rounded_vectors()
);

-- Gives each fold's and label's mean vector, as the `weights` and `constant` of x . mean - |mean|^2
-- / 2: the maximum entropy density with that mean and a shared variance. Label 0's is taken off
-- every label's. `sum_table` is _maxent_vector_counts, and `count_table` has all rows' pairs
-- as fold 0.
CREATE OR REPLACE MACRO _maxent_mean_vectors(sum_table, count_table) AS TABLE
WITH _maxent_overall AS (
    SELECT dimension, mass / amount / _maxent_mass_unit() AS centre
    FROM _maxent_vector_counts(count_table)
    WHERE fold = 0 AND label_id = 0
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
        list(mass / amount / _maxent_mass_unit() ORDER BY dimension ASC) AS mean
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

-- Takes _maxent_with_totals. Gives one row: the `vector_size`, or NULL if there are none.
CREATE OR REPLACE MACRO _maxent_vector_size(count_table, settings_table) AS TABLE
SELECT CASE
    WHEN count(DISTINCT documents) > 1
        THEN _maxent_fail(concat(
            'the vectors differ in length, from ', arg_max(dimension, (documents, dimension)),
            ' to ', max(dimension), ' numbers; give lists of one length from one encoder.'
        ))
    WHEN
        count(*) = 0
        AND (SELECT features.vector_column FROM query_table(settings_table)) IS NOT null
        THEN _maxent_fail('every vector is NULL; fill vector_column, or leave it out.')
    ELSE max(dimension)
END AS vector_size
FROM _maxent_vector_counts(count_table)
WHERE fold = 0 AND label_id = 0;

-- Takes rows with `id`, `fold` and `vector`, and each fold's _maxent_vector_counts. Gives the
-- `score` of each `id` under each `label_id` of its fold.
CREATE OR REPLACE MACRO _maxent_vector_scores(row_table, sum_table, count_table) AS TABLE
SELECT
    id, fold, label_id,
    -- _maxent_vector_size refuses vectors of several lengths, and may come to it later.
    CASE WHEN len(vector) = len(weights) THEN constant + list_dot_product(vector, weights) END
        AS score
FROM (
    SELECT id, fold, vector::DOUBLE[] AS vector FROM query_table(row_table) WHERE vector IS NOT null
)
INNER JOIN _maxent_mean_vectors(sum_table, count_table) USING (fold)
WHERE label_id != 0;

-- Takes _maxent_trial_rows and _maxent_with_totals, and gives their vectors' part scores.
CREATE OR REPLACE MACRO _maxent_vector_parts(trial_table, count_table, component_table) AS TABLE
WITH _maxent_dimensions AS (FROM _maxent_vector_counts(count_table))

SELECT
    id, label_id, part, score AS score_1, 0e0 AS score_2, 0e0 AS score_3, 0e0 AS score_4,
    0e0 AS score_5
FROM _maxent_vector_scores(trial_table, '_maxent_dimensions', count_table)
CROSS JOIN (SELECT part FROM query_table(component_table) WHERE evidence = 'vector');

-- Takes _maxent_with_totals and the recipe, and gives the vector's counts with their `weight`. What
-- "no tag" weighs is taken off the part that all labels share.
CREATE OR REPLACE MACRO _maxent_vector_weights(count_table, recipe_table) AS TABLE
WITH _maxent_dimensions AS MATERIALIZED (FROM _maxent_vector_counts(count_table) WHERE fold = 0),

_maxent_weighed AS (
    SELECT
        greatest(label_id, 0) AS label_id, unnest(range(len(weights) + 1)) AS dimension,
        sign(label_id) * slope * unnest(list_prepend(constant, weights)) AS weight
    FROM _maxent_mean_vectors('_maxent_dimensions', count_table)
    CROSS JOIN (SELECT slope FROM query_table(recipe_table) WHERE evidence = 'vector')
    WHERE label_id != 0
)

SELECT
    _maxent_feature_key('vector', dimension) AS feature, label_id, documents, mass,
    coalesce(weight, 0) AS weight
FROM _maxent_dimensions
LEFT JOIN _maxent_weighed USING (label_id, dimension)
WHERE label_id >= 0;
