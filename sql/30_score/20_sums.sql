-- The scoring core: join documents' features with weights, and sum (equations 3 and 25).
-- Tables, scalars, explanations and held-out scores all end in _maxent_summed.

-- A row for each `id` and `label_id`, with the sum of `scale` and of every column named weight….
-- Unless the model counts repeats, every `frequency` is 1, and the weights must be on the grid.
CREATE OR REPLACE MACRO _maxent_summed(match_table, with_repeats) AS TABLE
SELECT
    id,
    label_id,
    count(*) AS matches,
    count(is_known) AS known_features,
    CASE
        WHEN with_repeats THEN _maxent_grid_sum(frequency * scale * frequency * scale)
    END AS squares,
    sum(CASE
        WHEN with_repeats THEN _maxent_on_grid(frequency * COLUMNS('^(scale|weight.*)$'))
        ELSE COLUMNS('^(scale|weight.*)$')
    END) AS "\1"
FROM query_table(match_table)
GROUP BY id, label_id;

-- It joins on the columns that both tables have: `feature`, and perhaps `fold` or `label_id`.
CREATE OR REPLACE MACRO _maxent_weighted_sums(value_table, weight_table, with_repeats) AS TABLE
WITH _maxent_matches AS (FROM query_table(value_table) NATURAL JOIN query_table(weight_table))

FROM _maxent_summed('_maxent_matches', with_repeats);

-- A feature that every document has, so that none goes missing.
CREATE OR REPLACE MACRO _maxent_blank() AS chr(0) || 'maxent';

-- The weights that the subwords of each of these words add up to, as the word's own.
CREATE OR REPLACE MACRO _maxent_subword_weights(model_table, word_table) AS TABLE
WITH _maxent_pieces AS (
    SELECT word AS id, unnest(_maxent_subwords(word)) AS feature, 1 AS frequency
    FROM (
        SELECT DISTINCT feature AS word FROM query_table(word_table) WHERE _maxent_is_word(feature)
    )
),

_maxent_piece_weights AS (
    SELECT * REPLACE (_maxent_on_grid(weight) AS weight)
    FROM _maxent_model_weights(model_table, ['subword'])
)

SELECT id AS feature, label_id, scale, weight, null::BOOLEAN AS is_known, 0 AS documents
FROM _maxent_weighted_sums('_maxent_pieces', '_maxent_piece_weights', false);

-- The binned features of each row's other columns. Takes rows with `id` and `fields`.
CREATE OR REPLACE MACRO _maxent_field_values(field_table, settings_table) AS TABLE
SELECT id, _maxent_binned(feature, names, cuts) AS feature, 1 AS frequency
FROM (SELECT id, unnest(fields) AS feature FROM query_table(field_table))
CROSS JOIN (SELECT features.feature_columns AS names, cuts FROM query_table(settings_table));

CREATE OR REPLACE MACRO _maxent_vector_sums(row_table, vector_table) AS TABLE
SELECT id, label_id, constant + list_dot_product(vector, weights) AS weight
FROM (SELECT id, vector::DOUBLE[] AS vector FROM query_table(row_table) WHERE vector IS NOT null)
CROSS JOIN query_table(vector_table);

CREATE OR REPLACE MACRO _maxent_extra_features(field_features, numbers) AS
coalesce(len(field_features), 0) + (numbers IS NOT null)::INTEGER;

-- What the formula takes as `document`, from label 0's sums for the text and for the rest.
-- `sums` also has the text's `total_features` and `occurrences`.
-- Words that are known only by their subwords count as one known feature.
CREATE OR REPLACE MACRO _maxent_document(feature_values, sums, shared, extra, known_extras) AS {
    'amount': coalesce(sums.scale, 0),
    'shared': coalesce(shared, 0),
    'extra': coalesce(extra, 0),
    'known_features': coalesce(
        greatest(sums.known_features + coalesce(known_extras, 0), sign(sums.matches)), known_extras,
        0
    ),
    'length': CASE WHEN sums.matches > 0 OR known_extras > 0
        THEN _maxent_length(feature_values, sums.total_features, sums.occurrences, sums.squares)
    END
};
