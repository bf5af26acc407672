-- Counts that follow from others, with no pass over the rows.
-- A subword's are the sums of its words', and a bin's the sums of its numbers'.

-- Takes rows with `feature` and `documents`. Gives one row: the `cuts` of each feature column, at
-- the quantiles of a number: 16 bins for 1,000 rows, and from 4 to 32. A number with no more values
-- than that has a bin for each. A value that would fill several bins, as 0 often does, takes one,
-- and the rest are spread over the other values.
CREATE OR REPLACE MACRO _maxent_cuts(total_table, settings_table) AS TABLE
WITH _maxent_numbers AS (
    SELECT
        _maxent_column_place(feature) AS place,
        _maxent_spelling(feature)::DOUBLE AS number,
        sum(documents) AS documents
    FROM query_table(total_table)
    WHERE _maxent_is_number(feature)
    GROUP BY ALL
),

-- A value is crowded if it outweighs two of the bins that the commoner ones leave.
_maxent_sized AS (
    SELECT
        *,
        _maxent_clip(round(sqrt(sum(documents) OVER whole) / 2), 4, 32) AS bins,
        count(*) OVER whole <= bins AS has_few_values,
        row_number() OVER commonest AS commonness,
        commonness < bins AND documents * (bins - commonness + 1)
        > 2 * (sum(documents) OVER whole - sum(documents) OVER commonest + documents) AS is_crowded
    FROM _maxent_numbers
    WINDOW
        whole AS (PARTITION BY place),
        commonest AS (PARTITION BY place ORDER BY documents DESC, number ASC)
),

_maxent_ranked AS (
    SELECT
        place, number,
        _maxent_if(is_crowded, 0, documents) AS spread,
        CASE
            WHEN has_few_values THEN row_number() OVER upwards
            ELSE floor(
                (sum(spread) OVER upwards - spread / 2)
                * (bins - count(*) FILTER (is_crowded) OVER whole) / sum(spread) OVER whole
            ) + 2 * count(*) FILTER (is_crowded) OVER upwards - is_crowded::INTEGER
        END AS bin
    FROM _maxent_sized
    WINDOW whole AS (PARTITION BY place), upwards AS (PARTITION BY place ORDER BY number ASC)
),

_maxent_gaps AS (
    SELECT place, lag(max(number)) OVER upwards AS below, min(number) AS above
    FROM _maxent_ranked
    GROUP BY place, bin
    WINDOW upwards AS (PARTITION BY place ORDER BY bin ASC)
),

-- A cut is the number with the fewest digits in the middle of the gap between two bins.
_maxent_lowest AS (
    SELECT place, coalesce(list_filter(
        list_transform(
            range(1, 16),
            lambda _maxent_digits: printf(
                '%.' || _maxent_digits || 'g', below / 2 + above / 2
            )::DOUBLE
        ),
        lambda _maxent_cut: _maxent_cut > below AND _maxent_cut <= above
    )[1], above) AS cut
    FROM _maxent_gaps
    WHERE below IS NOT null
),

_maxent_by_column AS (
    SELECT place, coalesce(list(cut ORDER BY cut ASC) FILTER (cut IS NOT null), []) AS cuts
    FROM (
        SELECT unnest(range(len(features.feature_columns))) + 1 AS place
        FROM query_table(settings_table)
    )
    LEFT JOIN _maxent_lowest USING (place)
    GROUP BY place
)

SELECT list(cuts ORDER BY place ASC) AS cuts FROM _maxent_by_column;

-- Takes one row of settings, and gives it with the `cuts`.
CREATE OR REPLACE MACRO _maxent_with_cuts(settings_table, total_table) AS TABLE
SELECT _maxent_setting.* REPLACE (_maxent_found.cuts AS cuts)
FROM query_table(settings_table) AS _maxent_setting
CROSS JOIN _maxent_cuts(total_table, settings_table) AS _maxent_found;

-- Gives the settings with what the counts decide: the `cuts`, whether the model `hides_words` that
-- only one row has, and whether to try `subwords`. Unless it is given, they are tried for texts of
-- up to 100 distinct words, or 30 with tags: a longer one has enough words that are spelt right.
CREATE OR REPLACE MACRO _maxent_deriving(pair_table, label_table, settings_table, plan) AS TABLE
WITH _maxent_whole_counts AS NOT MATERIALIZED (
    SELECT feature, documents
    FROM query_table(pair_table)
    CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
    WHERE fold = 0 AND (label_id = 0 OR NOT multi_label)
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
