-- Scoring a table, first half: join its features with the model, and sum (equations 3 and 25).
--
-- Labels travel eight to a row, in `block`s, which makes the join and the sums several times
-- shorter than a row for each label would. Label i is in slot i % 8 of block i // 8, and label 0
-- is the weight that all labels share.
--
-- Counting a feature's repeats takes a large hash table, so only the models that need it pay for
-- it: the texts take one of two ways, and the other stays empty.

CREATE OR REPLACE MACRO _maxent_texts_if(input_table, settings_table, with_repeats) AS TABLE
SELECT _maxent_id AS id, _maxent_content AS content
FROM query_table(input_table)
WHERE (
    SELECT _maxent_counts_repeats(feature_values) = with_repeats FROM query_table(settings_table)
);

-- Each document's distinct features, and a NULL feature so that no document goes missing.
CREATE OR REPLACE MACRO _maxent_presences(input_table, settings_table) AS TABLE
WITH _maxent_texts AS (FROM _maxent_texts_if(input_table, settings_table, false))

SELECT id, unnest(list_append(features, null)) AS feature, len(features) AS distinct_features
FROM _maxent_with_distinct_features('_maxent_texts', settings_table);

-- The same with each feature's `frequency`, and the `occurrences` of all the document's features.
CREATE OR REPLACE MACRO _maxent_frequencies(input_table, settings_table) AS TABLE
WITH _maxent_texts AS (FROM _maxent_texts_if(input_table, settings_table, true)),

_maxent_repeats AS (
    SELECT id, unnest(list_append(features, null)) AS feature, len(features) AS occurrences
    FROM _maxent_with_features('_maxent_texts', settings_table)
),

_maxent_counted AS (
    SELECT id, feature, count(*) AS repeats, max(occurrences) AS occurrences
    FROM _maxent_repeats
    GROUP BY id, feature
)

SELECT id, feature, occurrences, _maxent_frequency(feature_values, repeats) AS frequency
FROM _maxent_counted
CROSS JOIN (SELECT feature_values FROM query_table(settings_table));

-- The model's weights, but for a short input only those of its own features:
-- tokenising a little text twice is cheaper than rearranging a whole model.
CREATE OR REPLACE MACRO _maxent_wanted_terms(model_table, input_table, settings_table) AS TABLE
WITH _maxent_size AS MATERIALIZED (
    SELECT coalesce(sum(strlen(_maxent_content)), 0) < 1e6 AS is_short
    FROM query_table(input_table)
),

_maxent_short_texts AS (
    SELECT _maxent_content AS content
    FROM query_table(input_table)
    WHERE (SELECT is_short FROM _maxent_size)
)

FROM _maxent_model_terms(model_table)
WHERE
    NOT (SELECT is_short FROM _maxent_size)
    OR feature IN (
        SELECT unnest(features) FROM _maxent_with_features('_maxent_short_texts', settings_table)
    );

-- The NULL feature has a blank row in every block, so every document gets every block.
CREATE OR REPLACE MACRO _maxent_weight_blocks(term_table, label_table) AS TABLE
WITH _maxent_slotted AS (
    SELECT feature, label_id // 8 AS block, label_id % 8 AS slot, scale, weight * scale AS weight
    FROM query_table(term_table)
    UNION ALL
    SELECT null, label_id // 8, label_id % 8, 0, 0 FROM query_table(label_table)
)

SELECT
    feature,
    block,
    max(scale) AS scale,
    sum(_maxent_if(slot = 0, weight, 0)) AS weight_0,
    sum(_maxent_if(slot = 1, weight, 0)) AS weight_1,
    sum(_maxent_if(slot = 2, weight, 0)) AS weight_2,
    sum(_maxent_if(slot = 3, weight, 0)) AS weight_3,
    sum(_maxent_if(slot = 4, weight, 0)) AS weight_4,
    sum(_maxent_if(slot = 5, weight, 0)) AS weight_5,
    sum(_maxent_if(slot = 6, weight, 0)) AS weight_6,
    sum(_maxent_if(slot = 7, weight, 0)) AS weight_7
FROM _maxent_slotted
GROUP BY feature, block;

CREATE OR REPLACE MACRO _maxent_model_blocks(
    model_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_terms AS (FROM _maxent_wanted_terms(model_table, input_table, settings_table))

FROM _maxent_weight_blocks('_maxent_terms', label_table);

-- A row for each document and block. Block 0 has the document's totals.
CREATE OR REPLACE MACRO _maxent_block_sums(block_table, input_table, settings_table) AS TABLE
WITH _maxent_present AS (
    FROM _maxent_presences(input_table, settings_table)
    UNION ALL BY NAME
    FROM _maxent_ballast()
),

-- Without frequencies, weights are put on the grid once, and not at every sighting.
_maxent_plain_blocks AS (
    SELECT feature, block, _maxent_on_grid(COLUMNS('^(scale|weight_.)$')) AS "\1"
    FROM query_table(block_table)
    WHERE (SELECT NOT _maxent_counts_repeats(feature_values) FROM query_table(settings_table))
),

_maxent_counted_blocks AS (
    FROM query_table(block_table)
    WHERE (SELECT _maxent_counts_repeats(feature_values) FROM query_table(settings_table))
),

_maxent_found AS MATERIALIZED (FROM _maxent_frequencies(input_table, settings_table)),

_maxent_sighted AS (
    FROM _maxent_found
    UNION ALL BY NAME
    FROM _maxent_ballast()
),

_maxent_sizes AS (SELECT id, count(feature) AS total_features FROM _maxent_found GROUP BY id),

_maxent_counted_sums AS (
    SELECT
        id,
        block,
        count(*) - 1 AS known_features,
        max(occurrences) AS occurrences,
        _maxent_grid_sum(frequency * scale) AS amount,
        _maxent_grid_sum(frequency * scale * frequency * scale) AS squares,
        _maxent_grid_sum(frequency * COLUMNS('^weight_(.)$')) AS "sum_\1"
    FROM _maxent_sighted
    INNER JOIN _maxent_counted_blocks AS _maxent_block
        ON _maxent_sighted.feature IS NOT DISTINCT FROM _maxent_block.feature
    GROUP BY id, block
)

SELECT
    id,
    block,
    count(*) - 1 AS known_features,
    max(distinct_features) AS total_features,
    sum(scale) AS amount,
    sum(COLUMNS('^weight_(.)$')) AS "sum_\1"
FROM _maxent_present
INNER JOIN _maxent_plain_blocks AS _maxent_block
    ON _maxent_present.feature IS NOT DISTINCT FROM _maxent_block.feature
GROUP BY id, block
UNION ALL BY NAME
FROM _maxent_counted_sums INNER JOIN _maxent_sizes USING (id);
