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

-- Gives the settings with the `cuts`, and whether to try `subwords`. Unless it is given, they are
-- tried for texts of up to 100 distinct words, or 30 with tags: a longer one has enough words that
-- are spelt right.
CREATE OR REPLACE MACRO _maxent_deriving(pair_table, label_table, settings_table) AS TABLE
WITH _maxent_whole_counts AS NOT MATERIALIZED (
    FROM query_table(pair_table)
    WHERE label_id = 0 OR NOT (SELECT multi_label FROM query_table(settings_table))
),

_maxent_length AS (
    SELECT
        sum(documents) FILTER (_maxent_is_word(feature))
        / (SELECT max(documents) FROM query_table(label_table)) AS mean_words
    FROM _maxent_whole_counts
)

SELECT
    _maxent_setting.*,
    cuts,
    coalesce(
        given['subwords']::BOOLEAN,
        is_blend AND NOT own_tokens AND mean_words <= _maxent_if(compete, 30, 100)
    ) AND mean_words IS NOT null AS subwords
FROM query_table(settings_table) AS _maxent_setting
CROSS JOIN _maxent_length
CROSS JOIN _maxent_cuts('_maxent_whole_counts', settings_table);

-- The features that follow from one that was counted.
CREATE OR REPLACE MACRO _maxent_derived(feature_key, setting) AS
CASE
    WHEN _maxent_is_number(feature_key)
        THEN [_maxent_binned(feature_key, setting.features.feature_columns, setting.cuts)]
    WHEN setting.subwords AND _maxent_is_word(feature_key) THEN _maxent_subwords(feature_key)
END;

-- Takes pairs, and gives those of their subwords and bins.
CREATE OR REPLACE MACRO _maxent_derived_pairs(pair_table, settings_table) AS TABLE
WITH _maxent_sources AS MATERIALIZED (
    FROM query_table(pair_table)
    WHERE
        _maxent_is_number(feature)
        OR (SELECT subwords FROM query_table(settings_table)) AND _maxent_is_word(feature)
),

_maxent_origins AS (
    SELECT feature, unnest(_maxent_derived(feature, _maxent_setting)) AS derived
    FROM (SELECT DISTINCT feature FROM _maxent_sources)
    CROSS JOIN (SELECT features, cuts, subwords FROM query_table(settings_table)) AS _maxent_setting
),

_maxent_parts AS (
    SELECT * EXCLUDE (derived) REPLACE (derived AS feature)
    FROM _maxent_sources
    INNER JOIN _maxent_origins USING (feature)
)

FROM _maxent_added_up('_maxent_parts');
