-- Writing a model table (docs/model-format.md). Every trainer, and every update, ends here.

-- `result_table` is one row of the trainer's own settings; those that are NULL get no row.
-- `term_table` has each label's `constant`, `unseen`, `slope` and `bias`.
-- `weight_table` has the features (label 0) and pairs; one with no `weight` is under min_count.
CREATE OR REPLACE MACRO _maxent_model_table(
    settings_table, label_table, result_table, term_table, weight_table
) AS TABLE
WITH _maxent_all_settings AS (
    SELECT unnest(map_entries(map_concat(
        stored,
        _maxent_as_map({'documents': documents, 'skipped_documents': skipped}),
        _maxent_as_map(_maxent_result)
    ))) AS entry
    FROM (SELECT stored FROM query_table(settings_table))
    CROSS JOIN (SELECT documents, skipped FROM query_table(label_table) WHERE label_id = 0)
    CROSS JOIN query_table(result_table) AS _maxent_result
),

_maxent_label_rows AS (
    SELECT 'label' AS kind, label, label_id, documents, constant AS weight, unseen, slope, bias
    FROM query_table(term_table)
    INNER JOIN query_table(label_table) USING (label_id)
    ORDER BY label_id ASC
),

_maxent_all_rows AS (
    SELECT 'header' AS kind, 1 AS format_version
    UNION ALL BY NAME
    SELECT 'setting' AS kind, entry.key AS setting, entry.value
    FROM _maxent_all_settings
    WHERE entry.value IS NOT null
    UNION ALL BY NAME
    FROM _maxent_label_rows
    UNION ALL BY NAME
    SELECT
        CASE WHEN weight IS null THEN 'rare' WHEN label_id = 0 THEN 'feature' ELSE 'pair' END AS kind,
        *
    FROM query_table(weight_table)
    UNION ALL BY NAME
    SELECT null::BIGINT AS mass WHERE false
)

SELECT
    kind, format_version, setting, value, label, label_id, feature, documents, mass,
    weight, scale, unseen, slope, bias
FROM _maxent_all_rows;
