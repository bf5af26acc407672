-- Writing a model table (docs/model-format.md). Every trainer, and every update, ends here.

-- Gives the model of these header, setting and label rows, with their fingerprint, and these
-- others.
CREATE OR REPLACE MACRO _maxent_fingerprinted(head_table, body_table) AS TABLE
WITH _maxent_whole_head AS (
    FROM query_table(head_table) WHERE setting IS DISTINCT FROM 'seal'
    UNION ALL BY NAME
    SELECT 'setting' AS kind, 'seal' AS setting, fingerprint AS value
    FROM _maxent_head_fingerprint(head_table)
    WHERE (SELECT _maxent_is_sealed(max(format_version)) FROM query_table(head_table))
    ORDER BY label_id ASC NULLS FIRST, setting ASC NULLS FIRST
)

SELECT
    kind, format_version, setting, value, label, label_id, feature, documents, mass,
    weight, scale, unseen, slope, bias
FROM (
    FROM _maxent_whole_head
    UNION ALL BY NAME
    FROM query_table(body_table)
);

-- Takes features (label 0) and pairs: `feature`, `label_id`, `documents`, `weight` and `scale`, and
-- perhaps `mass`, `signatures` and `is_alone`. Gives them as a model's rows. One with no weight is
-- only counted.
CREATE OR REPLACE MACRO _maxent_body_rows(weight_table) AS TABLE
SELECT
    CASE
        WHEN weight IS null THEN 'rare'
        WHEN _maxent_is_text(feature) THEN _maxent_if(label_id = 0 OR is_alone, 'feature', 'pair')
        ELSE rtrim(split_part(_maxent_evidence_of(feature), ' ', 1), 's')
    END AS kind,
    CASE WHEN NOT _maxent_is_text(feature) THEN _maxent_evidence_of(feature) END AS setting,
    _maxent_spelling(feature) AS feature, label_id, documents, mass, weight, scale,
    signatures::DOUBLE AS unseen
FROM (
    FROM query_table(weight_table)
    UNION ALL BY NAME
    SELECT null::BIGINT AS mass, null::BIGINT AS signatures, false AS is_alone
    WHERE _maxent_only_adds_columns()
);

-- Takes a model's body. Gives one row of the settings that prove it whole.
CREATE OR REPLACE MACRO _maxent_body_sums(body_table) AS TABLE
SELECT
    nullif(count(*), 0) AS count_rows,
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

-- Takes one row with a map of `stored` settings, and gives the header and a row for each of them.
CREATE OR REPLACE MACRO _maxent_setting_rows(settings_table) AS TABLE
SELECT 'header' AS kind, format_version, null::VARCHAR AS feature FROM query_table(settings_table)
UNION ALL BY NAME
SELECT 'setting' AS kind, entry.key AS setting, entry.value
FROM (SELECT unnest(map_entries(stored)) AS entry FROM query_table(settings_table))
WHERE entry.value IS NOT null;

-- A warning, unless the held-out `accuracy` beats the `commonest` label's share by more than luck
-- would on so many labelled rows, of which up to 3,000 are held out.
CREATE OR REPLACE MACRO _maxent_chance_warning(accuracy, commonest, labelled) AS
CASE
    WHEN labelled >= 30
    AND accuracy <= commonest + 2.33 * sqrt(commonest * (1 - commonest) / least(labelled, 3000))
    AND accuracy < 1
        THEN [printf(
            'The model is no better than always giving the commonest label: %.0f%% right on '
            || 'held-out rows, against %.0f%%. Check the columns that it learns from.',
            100 * accuracy, 100 * commonest
        )]
END;

-- Gives a whole model. `result_table` is one row of the trainer's own settings; those that are NULL
-- get no row. `term_table` has each `label_id` with its `constant`, `unseen`, `slope`, `bias`,
-- `mass` and `scale`. `document_table` has the `document` rows, if any.
CREATE OR REPLACE MACRO _maxent_with_head(
    settings_table, label_table, result_table, term_table, body_table, document_table
) AS TABLE
WITH _maxent_sizes AS (
    SELECT
        max(documents) FILTER (label_id = 0) AS documents, max(skipped) AS skipped,
        coalesce(max(documents) FILTER (label_id = -1), 0) AS untagged,
        max(documents) FILTER (label_id > 0) AS commonest
    FROM query_table(label_table)
),

_maxent_found AS (
    SELECT
        format_version, _maxent_as_map(_maxent_result) AS found,
        map_concat(stored, found) AS so_far,
        coalesce(so_far['keywords']::BIGINT, 0) + coalesce(so_far['adopted_documents']::BIGINT, 0)
            AS unlabelled
    FROM query_table(result_table) AS _maxent_result
    CROSS JOIN (SELECT format_version, stored FROM query_table(settings_table))
),

_maxent_all_settings AS MATERIALIZED (
    SELECT format_version, map_concat(so_far, _maxent_as_map({
        'warnings': nullif(list_concat(so_far['warnings']::VARCHAR[], CASE
            WHEN so_far['multi_label'] = 'false' THEN _maxent_chance_warning(
                found['held_out_accuracy']::DOUBLE, commonest / documents, documents - unlabelled
            )
        END), []),
        'documents': documents, 'skipped_documents': skipped, 'count_rows': count_rows,
        'untagged_documents': CASE WHEN _maxent_counts_untagged(so_far) THEN untagged END,
        'checksum': CASE WHEN _maxent_is_sealed(format_version) THEN checksum END,
        'rare_checksum': CASE WHEN _maxent_is_sealed(format_version) THEN rare_checksum END,
        'digest': CASE WHEN _maxent_is_sealed(format_version) THEN digest END,
        'document_checksum': (
            SELECT sum(_maxent_document_checksum(value, documents, mass))
            FROM query_table(document_table)
        )
    })) AS stored
    FROM _maxent_found
    CROSS JOIN _maxent_sizes
    CROSS JOIN _maxent_body_sums(body_table)
),

_maxent_head AS MATERIALIZED (
    FROM _maxent_setting_rows('_maxent_all_settings')
    UNION ALL BY NAME
    SELECT
        'label' AS kind, label, label_id, documents, mass::BIGINT AS mass, constant AS weight,
        scale::DOUBLE AS scale, unseen, slope, bias
    FROM query_table(term_table)
    INNER JOIN (SELECT label_id, label, documents FROM query_table(label_table)) USING (label_id)
),

_maxent_other_rows AS (
    FROM query_table(body_table)
    UNION ALL BY NAME
    FROM query_table(document_table)
)

FROM _maxent_fingerprinted('_maxent_head', '_maxent_other_rows');
