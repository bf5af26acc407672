-- Counts that follow from others, with no pass over the rows.
-- A subword's are the sums of its words', and a bin's the sums of its numbers'.

-- Gives the settings with what the counts decide: the `cuts`, whether the model `hides_words` that
-- only one row has, and whether to try `subwords`. Unless it is given, they are tried for texts of
-- up to 100 distinct words, or 30 with tags: a longer one has enough words that are spelt right.
CREATE OR REPLACE MACRO _maxent_deriving(pair_table, label_table, settings_table, plan) AS TABLE
WITH _maxent_whole_counts AS NOT MATERIALIZED (
    SELECT feature, documents
    FROM query_table(pair_table)
    CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
    WHERE fold = 0 AND _maxent_adds_to_whole(label_id, multi_label)
),

_maxent_decided AS NOT MATERIALIZED (
    SELECT
        * EXCLUDE (words, in_all),
        null::DOUBLE[][] AS cuts,
        coalesce(in_all >= stored['hides_words_from']::BIGINT, false) AS hides_words,
        coalesce(
            given['subwords']::BOOLEAN,
            is_blend AND NOT own_tokens AND words / in_all <= _maxent_if(compete, 30, 100)
        ) AND words IS NOT null AS subwords
    FROM query_table(settings_table)
    CROSS JOIN (
        SELECT sum(documents) AS words FROM _maxent_whole_counts WHERE _maxent_is_word(feature)
    )
    CROSS JOIN (SELECT max(documents) AS in_all FROM query_table(label_table))
)

FROM query(_maxent_changed_for(
    plan, 'fields', '_maxent_with_cuts', ['_maxent_decided', '_maxent_whole_counts']
));

-- The features that follow from one that was counted.
CREATE OR REPLACE MACRO _maxent_derived(feature_key, setting) AS
CASE
    WHEN _maxent_is_number(feature_key)
        THEN [_maxent_binned(feature_key, setting.features.feature_columns, setting.cuts)]
    WHEN setting.subwords AND _maxent_is_word(feature_key) THEN _maxent_subwords(feature_key)
END;

-- Takes pairs and the judged rows' values. Gives each `feature` of those with every one that is
-- `derived` from it.
CREATE OR REPLACE MACRO _maxent_origins_of(pair_table, value_table, settings_table, plan) AS TABLE
SELECT feature, unnest(_maxent_derived(feature, _maxent_setting)) AS derived
FROM (
    SELECT DISTINCT feature
    FROM query(_maxent_added_to(
        pair_table, [_maxent_call_for(plan, 'validates', 'query_table', [value_table])]
    ))
    CROSS JOIN (SELECT subwords FROM query_table(settings_table))
    WHERE _maxent_is_number(feature) OR subwords AND _maxent_is_word(feature)
)
CROSS JOIN (SELECT features, cuts, subwords FROM query_table(settings_table)) AS _maxent_setting;

-- Takes pairs and _maxent_origins_of, and gives the pairs of their subwords and bins.
CREATE OR REPLACE MACRO _maxent_derived_pairs(pair_table, origin_table) AS TABLE
WITH _maxent_parts AS (
    SELECT fold, derived AS feature, label_id, documents, mass, signatures
    FROM query_table(pair_table)
    INNER JOIN query_table(origin_table) USING (feature)
)

FROM _maxent_added_up('_maxent_parts');
