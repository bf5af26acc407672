-- Updating a blend of format 2. This joins the path as the stage `evenings` of an update.

-- Gives _maxent_evenings. A blend of format 2 evens its labels by the features that have a weight.
CREATE OR REPLACE MACRO _maxent_kept_evenings(
    pair_table, mass_table, selected_table, settings_table
) AS TABLE
WITH _maxent_format_2_pairs AS MATERIALIZED (
    SELECT _maxent_pair.*, min_count, multi_label
    FROM query_table(pair_table) AS _maxent_pair
    CROSS JOIN (
        SELECT features.min_count, multi_label
        FROM query_table(settings_table)
        WHERE is_blend AND _maxent_is_before_format_3(stored)
    )
),

_maxent_frequent AS (
    SELECT fold, feature, NOT _maxent_is_number(feature) AND sum(documents) >= min_count AS known
    FROM _maxent_format_2_pairs
    WHERE _maxent_adds_to_whole(label_id, multi_label)
    GROUP BY fold, feature, min_count
),

_maxent_weighed_pairs AS (
    FROM _maxent_format_2_pairs
    SEMI JOIN (
        FROM _maxent_with_selection('_maxent_frequent', selected_table, settings_table) WHERE known
    ) USING (feature)
),

_maxent_either AS (
    FROM _maxent_label_masses('_maxent_weighed_pairs', settings_table)
    UNION ALL
    FROM query_table(mass_table) WHERE NOT EXISTS (FROM _maxent_format_2_pairs)
)

FROM _maxent_evenings('_maxent_either', settings_table);
