-- Scoring a table. Labels travel eight to a row, in blocks, which makes the join and the sums
-- several times shorter. The scalars have a row for each label, and are the plain version of this.
--
-- Label i is in slot i % 8 of the block whose `label_id` is i - i % 8. Label 0 is the weight that
-- all labels share.

CREATE OR REPLACE MACRO _maxent_in_blocks(weight_table) AS TABLE
SELECT
    feature,
    label_id - slot AS label_id,
    max(scale) AS scale,
    bool_or(is_known) AS is_known,
    sum(_maxent_if(slot = 0, weight, 0)) AS weight_0,
    sum(_maxent_if(slot = 1, weight, 0)) AS weight_1,
    sum(_maxent_if(slot = 2, weight, 0)) AS weight_2,
    sum(_maxent_if(slot = 3, weight, 0)) AS weight_3,
    sum(_maxent_if(slot = 4, weight, 0)) AS weight_4,
    sum(_maxent_if(slot = 5, weight, 0)) AS weight_5,
    sum(_maxent_if(slot = 6, weight, 0)) AS weight_6,
    sum(_maxent_if(slot = 7, weight, 0)) AS weight_7
FROM (SELECT *, label_id % 8 AS slot FROM query_table(weight_table))
GROUP BY feature, label_id - slot;

-- The weights of the words and phrases, with the subwords of the input's words folded in.
CREATE OR REPLACE MACRO _maxent_weight_blocks(
    model_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_size AS MATERIALIZED (
    SELECT coalesce(sum(strlen(_maxent_content)), 0) < 1e6 AS is_short FROM query_table(input_table)
),

_maxent_first_look AS MATERIALIZED (
    SELECT
        subwords, is_short,
        _maxent_if(is_short, features, struct_update(features, ngrams := 1, cooccurrence := 0))
            AS features
    FROM query_table(settings_table)
    CROSS JOIN _maxent_size
),

_maxent_texts AS (
    SELECT _maxent_content AS content
    FROM query_table(input_table)
    WHERE (SELECT subwords OR is_short FROM _maxent_first_look)
),

_maxent_vocabulary AS MATERIALIZED (
    SELECT DISTINCT unnest(features) AS feature
    FROM _maxent_with_features('_maxent_texts', '_maxent_first_look')
),

_maxent_words AS (FROM _maxent_vocabulary WHERE (SELECT subwords FROM _maxent_first_look)),

_maxent_text_weights AS (FROM _maxent_model_weights(model_table, ['feature', 'pair'])),

-- The blank feature is in every block, so every document gets every block.
_maxent_weights AS (
    FROM _maxent_needed_weights('_maxent_text_weights', '_maxent_vocabulary', (FROM _maxent_size))
    UNION ALL
    FROM _maxent_subword_weights(model_table, '_maxent_words')
    UNION ALL
    SELECT _maxent_blank(), label_id, 0, 0, null FROM query_table(label_table)
)

FROM _maxent_in_blocks('_maxent_weights');

-- The rows of a model that are for columns and vectors.
CREATE OR REPLACE MACRO _maxent_extra_rows(model_table) AS TABLE
SELECT kind, setting, feature, label_id, weight, scale
FROM query_table(model_table)
WHERE kind IN ('column', 'vector');

-- What each row's columns and vector add, in blocks. `scale` is how many of them the model knows.
CREATE OR REPLACE MACRO _maxent_extra_blocks(extra_table, input_table, settings_table) AS TABLE
WITH _maxent_others AS NOT MATERIALIZED (
    SELECT _maxent_id AS id, _maxent_fields AS fields, _maxent_vector AS vector
    FROM query_table(input_table)
),

_maxent_cells AS (FROM _maxent_field_values('_maxent_others', settings_table)),

_maxent_cell_weights AS (FROM _maxent_model_weights(extra_table, ['column'])),

_maxent_means AS (FROM _maxent_vector_weights(extra_table)),

_maxent_both AS (
    SELECT
        id AS feature, label_id, sum(known_features) AS scale, true AS is_known,
        sum(weight) AS weight
    FROM (
        SELECT id, label_id, known_features, weight
        FROM _maxent_weighted_sums('_maxent_cells', '_maxent_cell_weights', true)
        UNION ALL
        SELECT id, label_id, 1, weight FROM _maxent_vector_sums('_maxent_others', '_maxent_means')
    )
    GROUP BY id, label_id
)

SELECT feature AS id, label_id, scale::BIGINT AS known_extras, COLUMNS('^weight_(.)$') AS "extra_\1"
FROM _maxent_in_blocks('_maxent_both');

-- Only the models that count repeats pay for it: the texts take one of two ways.
CREATE OR REPLACE MACRO _maxent_block_sums(block_table, input_table, settings_table) AS TABLE
WITH _maxent_way AS (
    SELECT _maxent_counts_repeats(feature_values) FROM query_table(settings_table)
),

_maxent_texts AS NOT MATERIALIZED (
    SELECT _maxent_id AS id, _maxent_content AS content FROM query_table(input_table)
),

_maxent_plain_texts AS (FROM _maxent_texts WHERE NOT (FROM _maxent_way)),

_maxent_present AS (FROM _maxent_presences('_maxent_plain_texts', settings_table)),

_maxent_plain_values AS (FROM _maxent_streamed('_maxent_present')),

_maxent_plain_blocks AS (
    SELECT feature, label_id, is_known, _maxent_on_grid(COLUMNS('^(scale|weight_.)$')) AS "\1"
    FROM query_table(block_table)
    WHERE NOT (FROM _maxent_way)
),

_maxent_counted_texts AS (FROM _maxent_texts WHERE (FROM _maxent_way)),

_maxent_frequent AS (FROM _maxent_frequencies('_maxent_counted_texts', settings_table)),

_maxent_counted_values AS (FROM _maxent_streamed('_maxent_frequent')),

_maxent_counted_blocks AS (FROM query_table(block_table) WHERE (FROM _maxent_way))

SELECT * REPLACE (matches - 1 AS matches)
FROM (
    FROM _maxent_weighted_sums('_maxent_plain_values', '_maxent_plain_blocks', false)
    UNION ALL
    FROM _maxent_weighted_sums('_maxent_counted_values', '_maxent_counted_blocks', true)
);

-- A row for each document and block, with eight scores: minus infinity in a slot with no label.
CREATE OR REPLACE MACRO _maxent_block_scores(
    block_table, extra_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_sums AS MATERIALIZED (
    FROM _maxent_block_sums(block_table, input_table, settings_table)
    LEFT JOIN _maxent_extra_blocks(extra_table, input_table, settings_table) USING (id, label_id)
),

_maxent_documents AS (
    SELECT
        id, total_features,
        _maxent_document(feature_values, _maxent_sums, weight_0, extra_0, known_extras) AS document
    FROM _maxent_sums
    CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
    WHERE label_id = 0
),

_maxent_label_blocks AS (
    SELECT
        label_id - label_id % 8 AS label_id,
        any_value(term) FILTER (label_id % 8 = 0) AS term_0,
        any_value(term) FILTER (label_id % 8 = 1) AS term_1,
        any_value(term) FILTER (label_id % 8 = 2) AS term_2,
        any_value(term) FILTER (label_id % 8 = 3) AS term_3,
        any_value(term) FILTER (label_id % 8 = 4) AS term_4,
        any_value(term) FILTER (label_id % 8 = 5) AS term_5,
        any_value(term) FILTER (label_id % 8 = 6) AS term_6,
        any_value(term) FILTER (label_id % 8 = 7) AS term_7
    FROM query_table(label_table)
    GROUP BY ALL
)

SELECT
    id,
    label_id AS first_id,
    document.known_features,
    _maxent_documents.total_features,
    coalesce(_maxent_score(term_0, document, weight_0, extra_0), '-inf') AS score_0,
    coalesce(_maxent_score(term_1, document, weight_1, extra_1), '-inf') AS score_1,
    coalesce(_maxent_score(term_2, document, weight_2, extra_2), '-inf') AS score_2,
    coalesce(_maxent_score(term_3, document, weight_3, extra_3), '-inf') AS score_3,
    coalesce(_maxent_score(term_4, document, weight_4, extra_4), '-inf') AS score_4,
    coalesce(_maxent_score(term_5, document, weight_5, extra_5), '-inf') AS score_5,
    coalesce(_maxent_score(term_6, document, weight_6, extra_6), '-inf') AS score_6,
    coalesce(_maxent_score(term_7, document, weight_7, extra_7), '-inf') AS score_7
FROM _maxent_sums
INNER JOIN _maxent_documents USING (id)
INNER JOIN _maxent_label_blocks USING (label_id);

-- A row for each document: its best label and score, and the `total` of exp(score - best).
CREATE OR REPLACE MACRO _maxent_best_scores(score_table) AS TABLE
WITH _maxent_topped AS (
    SELECT
        *, greatest(score_0, score_1, score_2, score_3, score_4, score_5, score_6, score_7) AS top
    FROM query_table(score_table)
),

_maxent_block_bests AS MATERIALIZED (
    SELECT
        id, known_features, total_features, top,
        first_id + CASE top
            WHEN score_0 THEN 0 WHEN score_1 THEN 1 WHEN score_2 THEN 2 WHEN score_3 THEN 3
            WHEN score_4 THEN 4 WHEN score_5 THEN 5 WHEN score_6 THEN 6 ELSE 7
        END AS top_id,
        exp(score_0 - top) + exp(score_1 - top) + exp(score_2 - top) + exp(score_3 - top)
        + exp(score_4 - top) + exp(score_5 - top) + exp(score_6 - top) + exp(score_7 - top)
            AS subtotal
    FROM _maxent_topped
),

_maxent_tops AS (SELECT id, max(top) AS best FROM _maxent_block_bests GROUP BY id)

SELECT
    id,
    max(_maxent_tops.best) AS best,
    min(CASE WHEN top = _maxent_tops.best THEN top_id END)::INTEGER AS best_id,
    _maxent_grid_sum(subtotal * exp(top - _maxent_tops.best)) AS total,
    max(known_features) AS known_features,
    max(total_features) AS total_features
FROM _maxent_block_bests
INNER JOIN _maxent_tops USING (id)
GROUP BY id;

-- A row for each document and label.
CREATE OR REPLACE MACRO _maxent_label_scores(
    block_table, extra_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_scored_blocks AS MATERIALIZED (
    FROM _maxent_block_scores(block_table, extra_table, label_table, input_table, settings_table)
),

_maxent_one_by_one AS (
    SELECT
        id, best, best_id, total,
        unnest(range(first_id, first_id + 8))::INTEGER AS label_id,
        unnest([
            score_0, score_1, score_2, score_3, score_4, score_5, score_6, score_7
        ]) AS score
    FROM _maxent_scored_blocks
    INNER JOIN _maxent_best_scores('_maxent_scored_blocks') USING (id)
)

SELECT
    id AS _maxent_id,
    label_id,
    label,
    score,
    label_id = best_id AS is_best,
    _maxent_probability(score, best, total, multi_label) AS probability
FROM _maxent_one_by_one
INNER JOIN query_table(label_table) USING (label_id)
CROSS JOIN (SELECT multi_label FROM query_table(settings_table));
