-- Writing a model table (docs/model-format.md). Every trainer, and every update, ends here.

-- The model of these header, setting and label rows, with their seal, and of these other rows.
CREATE OR REPLACE MACRO _maxent_sealed(head_table, body_table) AS TABLE
WITH _maxent_sealed_head AS (
    FROM query_table(head_table) WHERE setting IS DISTINCT FROM 'seal'
    UNION ALL BY NAME
    SELECT 'setting' AS kind, 'seal' AS setting, fingerprint AS value
    FROM _maxent_seal(head_table)
    WHERE (SELECT max(format_version) > 1 FROM query_table(head_table))
    ORDER BY label_id ASC NULLS FIRST, setting ASC NULLS FIRST
)

SELECT
    kind, format_version, setting, value, label, label_id, feature, documents, mass,
    weight, scale, unseen, slope, bias
FROM (
    FROM _maxent_sealed_head
    UNION ALL BY NAME
    FROM query_table(body_table)
);

-- `weight_table` has the features (label 0) and pairs; one with no `weight` is only counted.
CREATE OR REPLACE MACRO _maxent_body_rows(weight_table) AS TABLE
SELECT
    CASE
        WHEN weight IS null THEN 'rare'
        WHEN _maxent_is_text(feature) THEN _maxent_if(label_id = 0, 'feature', 'pair')
        ELSE rtrim(split_part(_maxent_evidence_of(feature), ' ', 1), 's')
    END AS kind,
    CASE WHEN NOT _maxent_is_text(feature) THEN _maxent_evidence_of(feature) END AS setting,
    * REPLACE (_maxent_spelling(feature) AS feature)
FROM (
    FROM query_table(weight_table)
    UNION ALL BY NAME
    SELECT null::BIGINT AS mass WHERE false
);

-- What the head says of these rows. The sums of a body's parts add up to its own.
CREATE OR REPLACE MACRO _maxent_body_sums(body_table) AS TABLE
SELECT
    count(*) AS count_rows,
    sum(_maxent_checksum) FILTER (kind != 'rare') AS checksum,
    sum(_maxent_checksum) FILTER (kind = 'rare') AS rare_checksum,
    sum(CASE
        WHEN kind != 'rare'
            THEN _maxent_row_digest(
                _maxent_stored_key(setting, feature), label_id, _maxent_checksum
            )
    END) AS digest
FROM (
    SELECT *, _maxent_row_checksum(label_id, documents, mass, weight, scale) AS _maxent_checksum
    FROM query_table(body_table)
);

-- `result_table` is one row of the trainer's own settings; those that are NULL get no row.
-- `term_table` has each label's `constant`, `unseen`, `slope` and `bias`.
CREATE OR REPLACE MACRO _maxent_with_head(
    settings_table, label_table, result_table, term_table, body_table, sum_table
) AS TABLE
WITH _maxent_sums AS (
    SELECT {
        'count_rows': nullif(sum(count_rows), 0),
        'checksum': sum(checksum) FILTER (format_version > 1),
        'rare_checksum': sum(rare_checksum) FILTER (format_version > 1),
        'digest': sum(digest) FILTER (format_version > 1)
    } AS sums
    FROM query_table(sum_table)
    CROSS JOIN (SELECT format_version FROM query_table(settings_table))
),

_maxent_all_settings AS (
    SELECT unnest(map_entries(map_concat(
        stored,
        _maxent_as_map({'documents': documents, 'skipped_documents': skipped, 'seal': null}),
        _maxent_as_map(_maxent_result),
        _maxent_as_map(sums)
    ))) AS entry
    FROM query_table(result_table) AS _maxent_result
    CROSS JOIN (SELECT stored FROM query_table(settings_table))
    CROSS JOIN (SELECT documents, skipped FROM query_table(label_table) WHERE label_id = 0)
    CROSS JOIN _maxent_sums
),

_maxent_head AS MATERIALIZED (
    SELECT 'header' AS kind, format_version, null::VARCHAR AS feature, null::BIGINT AS mass,
        null::DOUBLE AS scale
    FROM query_table(settings_table)
    UNION ALL BY NAME
    SELECT 'setting' AS kind, entry.key AS setting, entry.value
    FROM _maxent_all_settings
    WHERE entry.value IS NOT null
    UNION ALL BY NAME
    SELECT 'label' AS kind, * RENAME (constant AS weight)
    FROM query_table(term_table)
    INNER JOIN (SELECT label_id, label, documents FROM query_table(label_table)) USING (label_id)
)

FROM _maxent_sealed('_maxent_head', body_table);

CREATE OR REPLACE MACRO _maxent_model_table(
    settings_table, label_table, result_table, term_table, weight_table
) AS TABLE
WITH _maxent_body AS MATERIALIZED (FROM _maxent_body_rows(weight_table)),

_maxent_body_totals AS (FROM _maxent_body_sums('_maxent_body'))

FROM _maxent_with_head(
    settings_table, label_table, result_table, term_table, '_maxent_body', '_maxent_body_totals'
);
