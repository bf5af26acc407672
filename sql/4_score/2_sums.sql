-- The scoring core: join documents' features with weights, and sum (equations 3 and 25).
-- Tables, scalars, explanations and held-out scores all call _maxent_weighted_sums.

-- A row for each `id` and `label_id`, with the sum of `scale` and of every column named weight….
-- It joins on the columns that both tables have: `feature`, and perhaps `fold` or `label_id`.
-- Unless the model counts repeats, every `frequency` is 1, and the weights must be on the grid.
CREATE OR REPLACE MACRO _maxent_weighted_sums(value_table, weight_table, with_repeats) AS TABLE
SELECT
    id,
    label_id,
    count(*) AS known_features,
    max(total_features) AS total_features,
    CASE WHEN with_repeats THEN max(occurrences) END AS occurrences,
    CASE
        WHEN with_repeats THEN _maxent_grid_sum(frequency * scale * frequency * scale)
    END AS squares,
    sum(CASE
        WHEN with_repeats THEN _maxent_on_grid(frequency * COLUMNS('^(scale|weight.*)$'))
        ELSE COLUMNS('^(scale|weight.*)$')
    END) AS "\1"
FROM query_table(value_table)
NATURAL JOIN query_table(weight_table)
GROUP BY id, label_id;

-- A feature that every document has, so that none goes missing. It carries the document's sizes.
CREATE OR REPLACE MACRO _maxent_blank() AS chr(0) || 'maxent';

-- Each document's distinct features. Takes rows with `id` and `content`.
CREATE OR REPLACE MACRO _maxent_presences(text_table, settings_table) AS TABLE
SELECT
    id,
    unnest(list_append(features, _maxent_blank())) AS feature,
    1e0 AS frequency,
    len(features) AS total_features,
    null::BIGINT AS occurrences
FROM _maxent_with_distinct_features(text_table, settings_table);

-- The same with each feature's `frequency`, which takes a large hash table.
CREATE OR REPLACE MACRO _maxent_frequencies(text_table, settings_table) AS TABLE
WITH _maxent_counted AS MATERIALIZED (
    SELECT id, feature, count(*) AS repeats
    FROM (
        SELECT id, unnest(list_append(features, _maxent_blank())) AS feature
        FROM _maxent_with_features(text_table, settings_table)
    )
    GROUP BY id, feature
)

SELECT id, feature, _maxent_frequency(feature_values, repeats) AS frequency
FROM _maxent_counted
CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
WHERE feature != _maxent_blank()
UNION ALL BY NAME
SELECT
    id, _maxent_blank() AS feature, 1 AS frequency,
    count(*) - 1 AS total_features, sum(repeats)::BIGINT - 1 AS occurrences
FROM _maxent_counted
GROUP BY id;

-- What the formula takes as `document`, from the sums of label 0. `shared` is its weight.
CREATE OR REPLACE MACRO _maxent_document(feature_values, sums, shared) AS {
    'amount': sums.scale,
    'shared': shared,
    'length': CASE WHEN sums.known_features > 0
        THEN _maxent_length(feature_values, sums.total_features, sums.occurrences, sums.squares)
    END
};
