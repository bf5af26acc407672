-- Training, stage 4: counts that follow from others, with no pass over the rows.
-- A subword's are the sums of its words', and a bin's the sums of its numbers'.

-- The `cuts` of each feature column, at the quantiles of a number: 16 bins for 1,000 rows, and from
-- 4 to 32. A number with no more values than that has a bin for each.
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

_maxent_ranked AS (
    SELECT
        place, number,
        sum(documents) OVER whole AS in_all,
        _maxent_clip(round(sqrt(in_all) / 2), 4, 32) AS bins,
        CASE
            WHEN count(*) OVER whole <= bins THEN row_number() OVER upwards
            ELSE floor((sum(documents) OVER upwards - documents / 2) * bins / in_all)
        END AS bin
    FROM _maxent_numbers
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

-- The settings, with the `cuts`, and whether to try `subwords`. Unless it is given, they are tried
-- for texts of up to 100 distinct words: a longer one has enough words that are spelt right.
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
    coalesce(given['subwords']::BOOLEAN, is_blend AND NOT own_tokens AND mean_words <= 100)
    AND mean_words IS NOT null AS subwords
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

CREATE OR REPLACE MACRO _maxent_derived_pairs(pair_table, settings_table) AS TABLE
WITH _maxent_sources AS (
    FROM query_table(pair_table)
    WHERE
        _maxent_is_number(feature)
        OR (SELECT subwords FROM query_table(settings_table)) AND _maxent_is_word(feature)
),

_maxent_parts AS (
    SELECT unnest(_maxent_derived(feature, _maxent_setting)) AS feature, label_id, documents, mass
    FROM _maxent_sources
    CROSS JOIN (SELECT features, cuts, subwords FROM query_table(settings_table)) AS _maxent_setting
)

FROM _maxent_added_up('_maxent_parts');

-- The counted pairs and those derived from them, as _maxent_with_totals gives them.
CREATE OR REPLACE MACRO _maxent_all_counts(pair_table, settings_table) AS TABLE
WITH _maxent_summed AS MATERIALIZED (FROM _maxent_derived_pairs(pair_table, settings_table)),

_maxent_every_pair AS NOT MATERIALIZED (
    SELECT feature, label_id, documents, mass FROM query_table(pair_table)
    UNION ALL
    FROM _maxent_summed
),

_maxent_chosen_features AS (FROM _maxent_selected('_maxent_every_pair', settings_table))

FROM _maxent_with_totals('_maxent_every_pair', '_maxent_chosen_features', settings_table);

-- Sentences about columns that look like the label under another name, or like an id.
CREATE OR REPLACE MACRO _maxent_column_warnings(pair_table, label_table, settings_table) AS TABLE
WITH _maxent_cell_values AS (
    SELECT
        _maxent_column_place(feature) AS place,
        CASE WHEN _maxent_is_number(feature) THEN _maxent_spelling(feature)::DOUBLE END AS number,
        coalesce(max(documents) FILTER (label_id = 0), sum(documents)) AS holders,
        max(documents) FILTER (label_id > 0) AS agreeing
    FROM query_table(pair_table)
    WHERE prefix(feature, chr(31) || 'column') OR _maxent_is_number(feature)
    GROUP BY feature
),

_maxent_by_column AS (
    SELECT
        place,
        count(*) AS different,
        sum(holders) AS filled,
        sum(agreeing) / filled AS purity,
        coalesce(
            bool_and(number % 1 = 0) AND max(number) - min(number) < 2 * filled, true
        ) AS is_key
    FROM _maxent_cell_values
    GROUP BY place
)

SELECT list(warning ORDER BY place ASC) FILTER (warning IS NOT null) AS warnings
FROM (
    SELECT
        place,
        'The column "' || features.feature_columns[place] || '" ' || CASE
            WHEN filled IS null THEN 'is NULL in every row, and says nothing.'
            WHEN is_key AND filled >= 20 AND different >= 0.9 * filled
                THEN 'looks like an id: nearly every row has its own value. Leave it out'
                || _maxent_if(
                    features.column_kinds[place] = 'number', '.', ', or make it a number.'
                )
            WHEN purity >= 0.99 AND different BETWEEN 2 AND filled / 3 AND filled >= 0.9 * in_all
                THEN 'gives the label away. Leave it out, unless it is known before the label is.'
        END AS warning
    FROM (
        SELECT features, unnest(range(1, len(features.feature_columns) + 1)) AS place
        FROM query_table(settings_table)
    )
    LEFT JOIN _maxent_by_column USING (place)
    CROSS JOIN (SELECT max(documents) AS in_all FROM query_table(label_table))
);
