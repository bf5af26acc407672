-- Renaming and merging labels, without the training rows.

-- Gives each of the model's `label_id` and `old_key` with its new `label`.
CREATE OR REPLACE MACRO _maxent_new_names(model, mapping) AS TABLE
WITH _maxent_named AS (FROM _maxent_with_cell(mapping, 'label')),

_maxent_matched AS (FROM _maxent_with_model_labels('_maxent_named', model)),

_maxent_mapped AS MATERIALIZED (
    SELECT
        _maxent_typed AS typed, _maxent_label_id AS label_id, _maxent_label_key AS old_key,
        _maxent_value AS label, count(*) OVER (PARTITION BY _maxent_label_id) AS times
    FROM _maxent_with_value('_maxent_matched', ['new_label'])
),

_maxent_faults AS (
    SELECT min(CASE
        WHEN label_id IS null THEN _maxent_unknown_label(mapping, typed, model)
        WHEN times > 1
            THEN concat(
                mapping, ' has the label ', _maxent_quoted(typed), ' twice; keep one row for it.'
            )
        WHEN coalesce(trim(label::VARCHAR), '') = '' OR _maxent_is_list(label)
            THEN concat(
                mapping, ' needs one new_label for ', _maxent_quoted(typed),
                '; give it one, or leave the row out.'
            )
    END) AS fault
    FROM _maxent_mapped
)

FROM (
    SELECT label_id, old_key, label FROM _maxent_mapped
    UNION ALL
    SELECT label_id, _maxent_key(label), label
    FROM _maxent_top_rows(model)
    ANTI JOIN _maxent_mapped USING (label_id)
    WHERE kind = 'label'
)
WHERE (
    SELECT CASE
        WHEN _maxent_has_columns(mapping, ['label', 'new_label'], '(label, new_label)')
            THEN _maxent_require(fault IS null, fault)
    END
    FROM _maxent_faults
);

-- Takes a renamed model of tags. A row with two of the merged tags is counted twice, and which rows
-- those are is not known. So this gives the pairs by which a tag would outnumber all the rows.
CREATE OR REPLACE MACRO _maxent_excess_pairs(model_table, name_table, settings_table) AS TABLE
WITH _maxent_of_tags AS NOT MATERIALIZED (
    FROM _maxent_stored_pairs(model_table, settings_table)
    WHERE (SELECT multi_label FROM query_table(settings_table))
),

_maxent_merged AS (
    SELECT feature, min(label_id) AS label_id, sum(documents) AS documents, sum(mass) AS mass
    FROM _maxent_of_tags
    INNER JOIN query_table(name_table) USING (label_id)
    GROUP BY feature, _maxent_key(label)
    HAVING count(*) > 1
)

SELECT
    feature, _maxent_merged.label_id,
    greatest(_maxent_merged.documents - _maxent_total.documents, 0)::BIGINT AS documents,
    _maxent_if(
        _maxent_evidence_of(feature) = 'vector', 0,
        greatest(_maxent_merged.mass - _maxent_total.mass, 0)
    )::BIGINT AS mass,
    0::BIGINT AS signatures
FROM _maxent_merged
INNER JOIN (FROM _maxent_of_tags WHERE label_id = 0) AS _maxent_total USING (feature);

-- True, or an error if one keyword asks for a label and forbids another that is merged with it.
CREATE OR REPLACE MACRO _maxent_rules_agree(model, name_table) AS (
    SELECT _maxent_require(count(*) = 0, concat(
        'the rules for ', _maxent_quoted(min(keyword)), ' would both ask for and forbid the ',
        'merged label; change the rules first.'
    ))
    FROM (
        SELECT min(keyword) AS keyword
        FROM (
            SELECT unnest(
                _maxent_stored_rules(_maxent_setting_of(model, 'rules')), recursive := true
            )
        ) AS _maxent_rule
        INNER JOIN query_table(name_table) AS _maxent_name ON _maxent_rule.label = old_key
        GROUP BY pattern, _maxent_key(_maxent_name.label)
        HAVING count(DISTINCT action) > 1 AND count(DISTINCT old_key) > 1
    )
);

-- A renamed label keeps its `label_id`, so no weight changes. Labels that get one name are then
-- added up as an update adds its rows.
CREATE OR REPLACE MACRO maxent_relabel(model, mapping) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_names AS MATERIALIZED (FROM _maxent_new_names(model, mapping)),

_maxent_renaming AS MATERIALIZED (
    SELECT
        map(list(old_key), list(_maxent_key(label))) AS new_keys,
        count(DISTINCT _maxent_key(label)) < count(*) AS has_merges,
        bool_or(old_key != _maxent_key(label)) AS renames
    FROM _maxent_names
),

-- The hash of a training row's labels cannot be made again, so it goes.
_maxent_renamed AS NOT MATERIALIZED (
    SELECT _maxent_model.* REPLACE (_maxent_if(kind = 'document' AND renames, null, mass) AS mass)
    FROM _maxent_model
    CROSS JOIN (SELECT renames FROM _maxent_renaming)
    WHERE kind != 'label'
    UNION ALL BY NAME
    SELECT _maxent_model.* EXCLUDE (label), _maxent_names.label
    FROM _maxent_model
    INNER JOIN _maxent_names USING (label_id)
    WHERE kind = 'label'
),

_maxent_stored AS MATERIALIZED (
    SELECT * EXCLUDE (new_keys, checksum) REPLACE (map_concat(stored, _maxent_as_map({
        'document_checksum': checksum,
        'rules': _maxent_rules_to_store(list_transform(
            _maxent_stored_rules(stored['rules']),
            lambda _maxent_rule: struct_update(
                _maxent_rule, label := coalesce(new_keys[_maxent_rule.label], _maxent_rule.label)
            )
        ))
    })) AS stored)
    FROM _maxent_model_settings(model, model)
    CROSS JOIN _maxent_renaming
    CROSS JOIN (
        SELECT sum(_maxent_document_checksum(value, documents, mass)) AS checksum
        FROM _maxent_renamed
        WHERE kind = 'document'
    )
    WHERE _maxent_rules_agree(model, '_maxent_names')
),

_maxent_new_label_rows AS MATERIALIZED (FROM _maxent_renamed WHERE kind = 'label'),

_maxent_to_merge AS (FROM _maxent_stored WHERE has_merges),

_maxent_settings AS MATERIALIZED (FROM _maxent_counted_settings('_maxent_to_merge', model)),

_maxent_counted AS NOT MATERIALIZED (FROM _maxent_renamed WHERE EXISTS (FROM _maxent_settings)),

_maxent_no_rows AS (
    SELECT label, label_id, 0::BIGINT AS documents, 0::BIGINT AS skipped
    FROM _maxent_names
    WHERE EXISTS (FROM _maxent_settings)
),

_maxent_excess AS (
    FROM _maxent_excess_pairs('_maxent_counted', '_maxent_names', '_maxent_settings')
),

_maxent_no_documents AS (FROM _maxent_renamed WHERE false)

FROM _maxent_with_new_head('_maxent_renamed', '_maxent_stored', '_maxent_new_label_rows')
WHERE (SELECT NOT has_merges FROM _maxent_stored)
UNION ALL
FROM _maxent_recount(
    '_maxent_counted', '_maxent_settings', '_maxent_no_rows', '_maxent_excess',
    '_maxent_no_documents', -1
);
