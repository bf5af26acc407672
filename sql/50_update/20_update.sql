-- Updating, forgetting and merging.

CREATE OR REPLACE MACRO _maxent_with_documents(
    model, docs, text_column, label_column, sign, new_labels
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_stored AS (FROM _maxent_settings_for(model, docs, text_column, with_rare := true)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_counted_settings('_maxent_stored', model)
    WHERE _maxent_require(
        multi_label = _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR),
        _maxent_if(
            multi_label,
            'this model was trained on lists of labels; give it a list column.',
            'this model was trained on one label a document; give it no list.'
        )
    )
),

_maxent_input AS (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_rows AS MATERIALIZED (
    FROM _maxent_keyed_training_rows('_maxent_input', label_column, null)
),

_maxent_found_labels AS MATERIALIZED (FROM _maxent_count_labels('_maxent_rows')),

_maxent_strangers AS (
    SELECT list(concat('''', label, '''') ORDER BY label_id ASC) AS names
    FROM _maxent_found_labels
    WHERE
        label_id > 0
        AND _maxent_key(label) NOT IN (
            SELECT _maxent_key(label) FROM _maxent_model_labels('_maxent_model', '_maxent_settings')
        )
),

_maxent_their_labels AS MATERIALIZED (
    FROM _maxent_found_labels
    WHERE (
        SELECT CASE try_cast(new_labels AS BOOLEAN)
            WHEN true THEN true
            WHEN false THEN _maxent_require(names IS null, concat(
                'the model has no label ', array_to_string(names[:10], ', '),
                '; correct the rows, or give new_labels := true.'
            ))
            ELSE _maxent_fail('new_labels must be true or false.')
        END
        FROM _maxent_strangers
    )
),

_maxent_their_pairs AS (
    FROM _maxent_count_pairs('_maxent_rows', '_maxent_their_labels', '_maxent_settings')
)

FROM _maxent_recount(
    '_maxent_model', '_maxent_settings', '_maxent_their_labels', '_maxent_their_pairs', sign
);

CREATE OR REPLACE MACRO maxent_update(
    model, docs, text_column := null, label_column := 'label', new_labels := true
) AS TABLE
FROM _maxent_with_documents(model, docs, text_column, label_column, 1, new_labels);

CREATE OR REPLACE MACRO maxent_forget(
    model, docs, text_column := null, label_column := 'label'
) AS TABLE
FROM _maxent_with_documents(model, docs, text_column, label_column, -1, true);

CREATE OR REPLACE MACRO maxent_merge(model, other) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_other AS NOT MATERIALIZED (FROM _maxent_model_rows(other)),

_maxent_ours AS (FROM _maxent_model_settings(model, model)),

_maxent_theirs AS (FROM _maxent_model_settings(other, other)),

_maxent_their_settings AS MATERIALIZED (FROM _maxent_counted_settings('_maxent_theirs', other)),

_maxent_compared AS (
    SELECT
        *,
        map_concat(stored, _maxent_as_map(features)) AS ours,
        list_filter(
            list_append(map_keys(_maxent_as_map(features)), 'multi_label'),
            lambda _maxent_name: ours[_maxent_name] IS DISTINCT FROM theirs[_maxent_name]
        )[1] AS differing
    FROM _maxent_counted_settings('_maxent_ours', model)
    CROSS JOIN (
        SELECT map_concat(stored, _maxent_as_map(features)) AS theirs FROM _maxent_their_settings
    )
),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_compared
    WHERE _maxent_require(differing IS null, concat(
        'the models differ in ', differing, ' (', ours[differing], ' and ', theirs[differing],
        '); train both with the same options and release, or add the rows with maxent_update.'
    ))
),

_maxent_their_labels AS MATERIALIZED (
    FROM _maxent_stored_labels('_maxent_other', '_maxent_their_settings')
),

_maxent_their_pairs AS (FROM _maxent_stored_pairs('_maxent_other', '_maxent_settings'))

FROM _maxent_recount(
    '_maxent_model', '_maxent_settings', '_maxent_their_labels', '_maxent_their_pairs', 1
);
