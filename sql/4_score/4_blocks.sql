-- Scoring a table. Labels travel many to a row, in blocks, which makes the join and the sums
-- several times shorter. The scalars have a row for each label, and are the plain version of this.
--
-- Label i is in slot i % width of the block whose `label_id` is i - i % width. Label 0 is the
-- weight that all labels share.

-- Narrower blocks make more rows, and wider ones add up more zeros.
CREATE OR REPLACE MACRO _maxent_block_width() AS 26;

-- SQL for every slot, whose number stands for the # in the template.
-- DuckDB 1.4 takes no argument of a macro as string_agg's separator.
CREATE OR REPLACE MACRO _maxent_each_slot(template, separator := ', ') AS
replace(list_aggregate(list_transform(
    range(_maxent_block_width()), lambda _maxent_slot: replace(template, '#', _maxent_slot::VARCHAR)
), 'string_agg', ';'), ';', separator);

CREATE OR REPLACE MACRO _maxent_in_blocks(weight_table) AS TABLE
WITH _maxent_slotted AS (
    SELECT *, label_id % _maxent_block_width() AS slot FROM query_table(weight_table)
)

FROM query(
    'SELECT feature, label_id - slot AS label_id, max(scale) AS scale, '
    || 'bool_or(is_known) AS is_known, coalesce(max(documents), 0) AS documents, '
    || _maxent_each_slot('sum(CASE slot WHEN # THEN weight ELSE 0 END) AS weight_#')
    || ' FROM _maxent_slotted GROUP BY feature, label_id - slot'
);

-- A model for many statements, with the weights in blocks already. Words that have subwords wait
-- for the input, whose words those are folded into. Scoring takes it for the model's own rows.
CREATE OR REPLACE MACRO _maxent_arranged(model, subwords) AS TABLE
WITH _maxent_marked AS NOT MATERIALIZED (
    SELECT
        *, kind IN ('feature', 'pair') AND NOT (subwords AND _maxent_is_word(feature)) AS is_ready
    FROM _maxent_model_rows(model)
    WHERE kind != 'rare'
),

_maxent_ready_rows AS (FROM _maxent_marked WHERE is_ready),

_maxent_ready AS (FROM _maxent_model_weights('_maxent_ready_rows', ['feature', 'pair']))

SELECT * EXCLUDE (is_ready) FROM _maxent_marked WHERE NOT is_ready
UNION ALL BY NAME
SELECT 'block' AS kind, * FROM _maxent_in_blocks('_maxent_ready');

CREATE OR REPLACE MACRO _maxent_needed(weight_table, feature_table, size_table) AS TABLE
FROM query_table(weight_table)
WHERE
    (SELECT NOT is_short FROM query_table(size_table))
    OR feature IN (FROM query_table(feature_table));

-- The weights of the words and phrases by their ids, with the input's words' subwords folded in.
CREATE OR REPLACE MACRO _maxent_weight_blocks(
    model_table, label_table, featured_table, size_table, settings_table
) AS TABLE
WITH _maxent_vocabulary AS MATERIALIZED (
    SELECT DISTINCT unnest(spellings) AS feature FROM query_table(featured_table)
),

_maxent_words AS (FROM _maxent_vocabulary WHERE (SELECT subwords FROM query_table(settings_table))),

_maxent_text_weights AS (FROM _maxent_model_weights(model_table, ['feature', 'pair'])),

-- The blank feature is in every block, so every document gets every block.
_maxent_weights AS (
    FROM _maxent_needed('_maxent_text_weights', '_maxent_vocabulary', size_table)
    UNION ALL
    FROM _maxent_subword_weights(model_table, '_maxent_words')
    UNION ALL
    SELECT _maxent_blank(), label_id, 0, 0, null, 1e18::BIGINT FROM query_table(label_table)
),

_maxent_ready AS (
    SELECT feature, label_id, scale, is_known, documents, COLUMNS('^weight_')
    FROM (
        FROM query_table(model_table)
        UNION ALL BY NAME
        SELECT null::BOOLEAN AS is_known, null::DOUBLE AS weight_0 WHERE false
    )
    WHERE weight_0 IS NOT null
)

SELECT * REPLACE (_maxent_feature_id(feature) AS feature)
FROM (
    FROM _maxent_in_blocks('_maxent_weights')
    UNION ALL BY NAME
    FROM _maxent_needed('_maxent_ready', '_maxent_vocabulary', size_table)
);

-- What each row's columns and vector add, in blocks. `scale` is how many of them the model knows.
CREATE OR REPLACE MACRO _maxent_extra_blocks(model_table, input_table, settings_table) AS TABLE
WITH _maxent_others AS NOT MATERIALIZED (
    SELECT _maxent_id AS id, _maxent_fields AS fields, _maxent_vector AS vector
    FROM query_table(input_table)
),

_maxent_cells AS (FROM _maxent_field_values('_maxent_others', settings_table)),

_maxent_cell_weights AS (FROM _maxent_model_weights(model_table, ['column'])),

_maxent_means AS (FROM _maxent_vector_weights(model_table)),

_maxent_both AS (
    SELECT
        id AS feature, label_id, sum(known_features) AS scale, true AS is_known,
        0 AS documents, sum(weight) AS weight
    FROM (
        SELECT id, label_id, known_features, weight
        FROM _maxent_weighted_sums('_maxent_cells', '_maxent_cell_weights', true)
        UNION ALL
        SELECT id, label_id, 1, weight FROM _maxent_vector_sums('_maxent_others', '_maxent_means')
    )
    GROUP BY id, label_id
)

SELECT feature AS id, label_id, scale::BIGINT AS known_extras, COLUMNS('^weight_(.+)') AS "extra_\1"
FROM _maxent_in_blocks('_maxent_both');

-- Only the models that count repeats pay for it: the texts take one of two ways.
CREATE OR REPLACE MACRO _maxent_block_sums(block_table, featured_table, settings_table) AS TABLE
WITH _maxent_way AS (
    SELECT _maxent_counts_repeats(feature_values) AS is_counted, feature_values
    FROM query_table(settings_table)
),

_maxent_found AS NOT MATERIALIZED (
    SELECT id, repeats, list_append(features, _maxent_feature_id(_maxent_blank())) AS features
    FROM query_table(featured_table)
),

_maxent_present AS NOT MATERIALIZED (
    SELECT id, unnest(features) AS feature, 1e0 AS frequency
    FROM _maxent_found
    WHERE (SELECT NOT is_counted FROM _maxent_way)
),

_maxent_plain_blocks AS NOT MATERIALIZED (
    SELECT
        feature, label_id, is_known, documents,
        _maxent_on_grid(COLUMNS('^(scale|weight_.+)$')) AS "\1"
    FROM query_table(block_table)
    WHERE (SELECT NOT is_counted FROM _maxent_way)
),

_maxent_plain_matches AS (FROM _maxent_common_first('_maxent_present', '_maxent_plain_blocks')),

_maxent_frequent AS NOT MATERIALIZED (
    SELECT id, feature, _maxent_frequency(feature_values, coalesce(repeats, 1)) AS frequency
    FROM (
        SELECT id, feature_values, unnest(features) AS feature, unnest(repeats) AS repeats
        FROM _maxent_found
        CROSS JOIN (FROM _maxent_way WHERE is_counted)
    )
),

_maxent_counted_values AS (FROM _maxent_streamed('_maxent_frequent')),

_maxent_counted_blocks AS (FROM query_table(block_table) WHERE (SELECT is_counted FROM _maxent_way))

SELECT * REPLACE (matches - 1 AS matches)
FROM (
    FROM _maxent_weighted_sums('_maxent_counted_values', '_maxent_counted_blocks', true)
    UNION ALL
    FROM _maxent_summed('_maxent_plain_matches', false)
);
