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

CREATE OR REPLACE MACRO _maxent_slotted(weight_table) AS TABLE
SELECT
    * REPLACE (label_id - label_id % _maxent_block_width() AS label_id),
    label_id % _maxent_block_width() AS slot
FROM query_table(weight_table);

CREATE OR REPLACE MACRO _maxent_in_blocks(weight_table) AS TABLE
WITH _maxent_slots AS (FROM _maxent_slotted(weight_table))

FROM query(
    'SELECT feature, label_id, max(scale) AS scale, bool_or(is_known) AS is_known, '
    || _maxent_each_slot('sum(CASE slot WHEN # THEN weight ELSE 0 END) AS weight_#')
    || ' FROM _maxent_slots GROUP BY feature, label_id'
);

-- Each weight as a block of its own. Only label 0's says that the feature is there.
CREATE OR REPLACE MACRO _maxent_as_blocks(match_table) AS TABLE
WITH _maxent_slots AS (FROM _maxent_slotted(match_table))

FROM query(
    'SELECT id, frequency, label_id, CASE slot WHEN 0 THEN scale ELSE 0 END AS scale, '
    || 'CASE slot WHEN 0 THEN is_known END AS is_known, '
    || _maxent_each_slot('CASE slot WHEN # THEN weight ELSE 0 END AS weight_#')
    || ' FROM _maxent_slots'
);

-- The weights of the words and phrases by their ids, and those of the input's words' subwords.
CREATE OR REPLACE MACRO _maxent_scoring_weights(
    model_table, label_table, featured_table, size_table, settings_table
) AS TABLE
WITH _maxent_vocabulary AS MATERIALIZED (
    SELECT DISTINCT unnest(spellings) AS feature FROM query_table(featured_table)
),

_maxent_words AS (FROM _maxent_vocabulary WHERE (SELECT subwords FROM query_table(settings_table))),

-- The blank feature is in every block, so every document gets every block.
_maxent_spelt_weights AS (
    FROM _maxent_model_weights(model_table, ['feature', 'pair'])
    WHERE (SELECT NOT is_short FROM query_table(size_table)) OR feature IN (FROM _maxent_vocabulary)
    UNION ALL
    FROM _maxent_subword_weights(model_table, '_maxent_words')
    UNION ALL
    SELECT _maxent_blank(), 0, 0, 0, null, 1e18::BIGINT
    UNION ALL
    SELECT _maxent_blank(), label_id, 0, 0, null, 0
    FROM query_table(label_table)
    WHERE label_id % _maxent_block_width() = 0
)

SELECT * REPLACE (_maxent_feature_id(feature) AS feature) FROM _maxent_spelt_weights;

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
        sum(weight) AS weight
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

-- Only the models that count repeats pay for it: the texts take one of two ways. In the other, rare
-- features' weights are joined loose. They are on the grid, so it changes no sum which those are.
CREATE OR REPLACE MACRO _maxent_block_sums(weight_table, featured_table, settings_table) AS TABLE
WITH _maxent_way AS (
    SELECT _maxent_counts_repeats(feature_values) AS is_counted, feature_values
    FROM query_table(settings_table)
),

_maxent_common AS MATERIALIZED (
    FROM _maxent_common_features(
        weight_table,
        (SELECT max(label_id) // _maxent_block_width() + 1 FROM query_table(weight_table))
    )
),

_maxent_summable AS NOT MATERIALIZED (
    SELECT
        feature, label_id, is_known, is_counted OR feature IN (FROM _maxent_common) AS is_common,
        _maxent_if(is_counted, scale, _maxent_on_grid(scale)) AS scale,
        _maxent_if(is_counted, weight, _maxent_on_grid(weight)) AS weight
    FROM query_table(weight_table)
    CROSS JOIN _maxent_way
),

_maxent_gathered AS (FROM _maxent_summable WHERE is_common),

_maxent_blocks AS MATERIALIZED (FROM _maxent_in_blocks('_maxent_gathered')),

_maxent_found AS NOT MATERIALIZED (
    SELECT id, repeats, list_append(features, _maxent_feature_id(_maxent_blank())) AS features
    FROM query_table(featured_table)
),

_maxent_present AS NOT MATERIALIZED (
    SELECT id, unnest(features) AS feature, 1e0 AS frequency
    FROM _maxent_found
    WHERE (SELECT NOT is_counted FROM _maxent_way)
),

_maxent_loose AS (
    FROM _maxent_streamed('_maxent_present')
    INNER JOIN (FROM _maxent_summable WHERE NOT is_common) USING (feature)
),

_maxent_plain_matches AS (
    SELECT * EXCLUDE (feature)
    FROM _maxent_streamed('_maxent_present')
    INNER JOIN (FROM _maxent_blocks WHERE (SELECT NOT is_counted FROM _maxent_way)) USING (feature)
    UNION ALL BY NAME
    FROM _maxent_as_blocks('_maxent_loose')
),

_maxent_frequent AS NOT MATERIALIZED (
    SELECT id, feature, _maxent_frequency(feature_values, coalesce(repeats, 1)) AS frequency
    FROM (
        SELECT id, feature_values, unnest(features) AS feature, unnest(repeats) AS repeats
        FROM _maxent_found
        CROSS JOIN (FROM _maxent_way WHERE is_counted)
    )
),

_maxent_counted_values AS (FROM _maxent_streamed('_maxent_frequent')),

_maxent_counted_blocks AS (FROM _maxent_blocks WHERE (SELECT is_counted FROM _maxent_way))

SELECT * REPLACE (matches - 1 AS matches)
FROM (
    FROM _maxent_weighted_sums('_maxent_counted_values', '_maxent_counted_blocks', true)
    UNION ALL
    FROM _maxent_summed('_maxent_plain_matches', false)
);
