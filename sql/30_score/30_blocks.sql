-- Summing a table's weights. Labels travel many to a row, in blocks, which makes the join several
-- times shorter than with a row for each label. A block's `label_id` is that of its first label.

-- Narrower blocks make more rows, and wider ones add up more zeros.
CREATE OR REPLACE MACRO _maxent_block_width() AS 20;

CREATE OR REPLACE MACRO _maxent_block_of(label_id) AS
greatest(label_id, 1) - (greatest(label_id, 1) - 1) % _maxent_block_width();

-- Takes _maxent_model_weights. Gives a row for each `feature` and block, with `weight_1` and so on.
-- The first block also has label 0's `known`, `scale` and `weight`.
CREATE OR REPLACE MACRO _maxent_in_blocks(weight_table) AS TABLE
WITH _maxent_slots AS (
    SELECT *, _maxent_block_of(label_id) AS first_id, label_id - first_id + 1 AS slot
    FROM query_table(weight_table)
)

FROM query(concat(
    'SELECT feature, first_id AS label_id, max(known) AS known, max(scale) AS scale, ',
    'sum(CASE slot WHEN 0 THEN weight ELSE 0 END) AS weight, ',
    list_aggregate(list_transform(
        range(1, _maxent_block_width() + 1),
        lambda _maxent_slot: replace(
            'sum(CASE slot WHEN # THEN weight ELSE 0 END) AS weight_#', '#', _maxent_slot::VARCHAR
        )
    ), 'string_agg', ', '),
    ' FROM _maxent_slots GROUP BY feature, first_id'
));

-- Takes _maxent_scoring_features. Gives the blocks that those rows need, with each word's subwords
-- added to its own weights. The blank feature is in every block.
CREATE OR REPLACE MACRO _maxent_blocks_for(
    model_table, label_table, featured_table, input_table, settings_table
) AS TABLE
WITH _maxent_plan AS MATERIALIZED (
    SELECT subwords, _maxent_is_short(bytes, stored['count_rows']::BIGINT) AS is_short
    FROM (SELECT coalesce(sum(strlen(_maxent_content)), 0) AS bytes FROM query_table(input_table))
    CROSS JOIN query_table(settings_table)
),

_maxent_vocabulary AS MATERIALIZED (
    SELECT DISTINCT feature, subwords AND _maxent_is_word(feature) AS has_subwords
    FROM (
        SELECT subwords, is_short, unnest(features) AS feature
        FROM query_table(featured_table)
        CROSS JOIN (FROM _maxent_plan WHERE subwords OR is_short)
    )
    WHERE is_short OR has_subwords
),

_maxent_pieces AS MATERIALIZED (
    SELECT
        feature AS id, has_subwords, 1 AS frequency,
        unnest(_maxent_with_subwords(feature, has_subwords)) AS feature
    FROM _maxent_vocabulary
),

_maxent_wanted AS (
    FROM query_table(model_table)
    WHERE
        kind IN ('column', 'vector') OR (SELECT NOT is_short FROM _maxent_plan)
        OR feature IN (SELECT _maxent_spelling(feature) FROM _maxent_pieces)
),

_maxent_weights AS (
    FROM _maxent_model_weights('_maxent_wanted')
    UNION ALL
    SELECT _maxent_blank(), label_id, 0, 0, 0 FROM query_table(label_table)
),

_maxent_blocks AS MATERIALIZED (FROM _maxent_in_blocks('_maxent_weights')),

_maxent_matches AS (
    FROM _maxent_pieces INNER JOIN _maxent_blocks USING (feature) WHERE has_subwords
)

FROM _maxent_blocks WHERE NOT (_maxent_is_word(feature) AND (SELECT subwords FROM _maxent_plan))
UNION ALL BY NAME
SELECT * EXCLUDE (matches, squares) RENAME (id AS feature)
FROM _maxent_sums('_maxent_matches');

-- Takes a keyed table and its _maxent_scoring_features. Gives a row for each `id` and block: its
-- `first_id`, the contenders' `scores`, the document's `known_features`, `total_features` and
-- `length`, and whether it `is_ruled`.
CREATE OR REPLACE MACRO _maxent_block_scores(
    model_table, label_table, term_table, input_table, featured_table, settings_table
) AS TABLE
WITH _maxent_weights AS (
    FROM _maxent_blocks_for(model_table, label_table, featured_table, input_table, settings_table)
),

_maxent_categories AS (FROM _maxent_model_categories(model_table)),

-- A row's columns and vector are summed apart from its text, under the negative of its id.
_maxent_values AS (
    SELECT id, feature, _maxent_frequency(feature_values, coalesce(repeats, 1)) AS frequency
    FROM (
        SELECT
            id, feature_values, unnest(list_append(features, _maxent_blank())) AS feature,
            unnest(repeats) AS repeats
        FROM query_table(featured_table)
    )
    UNION ALL
    SELECT -id, feature, frequency
    FROM _maxent_extra_values(featured_table, '_maxent_categories', settings_table)
),

_maxent_matches AS (
    FROM _maxent_streamed('_maxent_values') INNER JOIN _maxent_weights USING (feature)
),

-- With an id that depends on a sum, DuckDB cannot test the filters below on every match.
_maxent_summed AS MATERIALIZED (
    SELECT
        _maxent_tied_to(id, matches) AS id, label_id AS first_id, [*COLUMNS('^weight_')] AS sums,
        matches - 1 AS matches, known, squares, scale, weight
    FROM _maxent_sums('_maxent_matches')
),

-- Whatever is hashed before the sums holds the memory that they need. So this is no join.
_maxent_parts AS (
    SELECT * EXCLUDE (first_id, sums) FROM _maxent_summed WHERE first_id = 1 AND id > 0
    UNION ALL BY NAME
    SELECT -id AS id, known AS extra_known, weight AS extra_weight
    FROM _maxent_summed
    WHERE first_id = 1 AND id < 0
    UNION ALL BY NAME
    SELECT
        id, len(features) AS total, list_sum(repeats)::BIGINT AS occurrences,
        rules IS NOT null AS is_ruled,
        coalesce(total, 0) + _maxent_extra_features(fields, vector) AS total_features
    FROM query_table(featured_table)
    WHERE _maxent_waits_for(id, (SELECT max(id) FROM _maxent_summed))
),

_maxent_documents AS (
    SELECT id, total_features, is_ruled, _maxent_document(
        feature_values, _maxent_part, {'known': extra_known, 'weight': extra_weight},
        total, occurrences
    ) AS document
    FROM (SELECT id, max(COLUMNS(* EXCLUDE (id))) FROM _maxent_parts GROUP BY id) AS _maxent_part
    CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
),

_maxent_text_sums AS (SELECT id, first_id, sums FROM _maxent_summed WHERE id > 0),

-- Otherwise DuckDB joins the terms first, and copies their lists into every row.
_maxent_with_documents AS MATERIALIZED (
    FROM _maxent_streamed('_maxent_text_sums')
    INNER JOIN _maxent_documents USING (id)
    LEFT JOIN (SELECT -id AS id, first_id, sums AS extras FROM _maxent_summed WHERE id < 0)
        USING (id, first_id)
)

SELECT
    id, first_id, document.known_features, total_features, document.length, is_ruled,
    _maxent_contenders(sums, extras, first_id, document, offsets, gains, unseens, priors) AS scores
FROM _maxent_with_documents
CROSS JOIN query_table(term_table);
