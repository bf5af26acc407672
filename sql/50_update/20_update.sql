-- Updating, forgetting and merging.

-- Types whose labels may be mixed without changing their spelling.
CREATE OR REPLACE MACRO _maxent_type_family(type_name) AS
CASE
    WHEN prefix(type_name, 'ENUM') THEN 'VARCHAR'
    WHEN contains(type_name, 'INT') THEN 'INTEGER'
    ELSE regexp_replace(type_name, '\[\d*\]$', '')
END;

CREATE OR REPLACE MACRO _maxent_same_type(own_type, other_type) AS
_maxent_require(_maxent_type_family(own_type) = _maxent_type_family(other_type), concat(
    'the model''s labels are ', own_type, ' but the new ones are ', other_type,
    '; cast them to the same type.'
));

-- Gives the model with the rows of `docs` added (`sign` 1) or taken away (-1).
CREATE OR REPLACE MACRO _maxent_with_documents(
    model, docs, text_column, label_column, sign, new_labels, weight_column
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_read AS (FROM _maxent_settings_for(model, docs, text_column, with_rare := true)),

_maxent_stored AS (FROM _maxent_reading_labels('_maxent_read', label_column)),

-- An ENUM has no room for a new label, so its labels become text.
_maxent_label_type AS MATERIALIZED (
    SELECT struct_extract(
        row(label, ''), CASE WHEN prefix(typeof(label), 'ENUM') THEN 2 ELSE 1 END
    ) AS _maxent_example
    FROM (SELECT any_value(label) AS label FROM _maxent_model WHERE false)
),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_counted_settings('_maxent_stored', model)
    WHERE CASE WHEN _maxent_require(multi_label = holds_lists, _maxent_if(
        multi_label,
        'this model was trained on lists of labels; give it a list column.',
        'this model was trained on one label a document; give it no list.'
    )) THEN _maxent_same_type(
        (SELECT typeof(_maxent_example) FROM _maxent_label_type), label_type
    ) END
    AND _maxent_has_named_column(_maxent_schema, weight_column::VARCHAR, 'weight_column')
),

_maxent_labelled_docs AS (FROM _maxent_with_own_labels(docs, '_maxent_settings')),

_maxent_input AS (
    SELECT _maxent_row.*, cast_to_type(_maxent_keys, [_maxent_example]) AS _maxent_label
    FROM _maxent_keyed('_maxent_labelled_docs', '_maxent_settings') AS _maxent_row
    CROSS JOIN _maxent_label_type
),

_maxent_ungrouped AS (FROM _maxent_with_groups('_maxent_input', null)),

_maxent_weighted AS (
    FROM query(_maxent_weighing('_maxent_ungrouped', weight_column, '_maxent_settings'))
),

_maxent_rows AS MATERIALIZED (
    SELECT *, [0] AS folds
    FROM _maxent_as_training_rows('_maxent_weighted', '_maxent_settings')
    -- A model that does not list its documents can tell only a blank one from what it counted.
    WHERE sign > 0 OR label_keys IS null OR (SELECT lists_documents FROM _maxent_settings)
        OR _maxent_require(
        content NOT IN (' ', '[]') OR content IS null OR fields != [] OR vector IS NOT null,
        'the model cannot tell that it counted a blank document; forget rows with the text that '
        || 'they had in training.'
    )
),

-- An adopted row was counted under a label and with a weight that only training knew.
_maxent_adopted_rows AS (
    SELECT count(*) AS adopted
    FROM _maxent_rows
    WHERE sign < 0 AND row_key::VARCHAR IN (
        SELECT value FROM _maxent_model WHERE kind = 'document' AND setting = 'adopted'
    )
),

_maxent_found_labels AS MATERIALIZED (
    FROM _maxent_count_labels('_maxent_rows')
    WHERE (
        SELECT _maxent_require(adopted = 0, concat(
            'self-training adopted ', adopted, ' of these rows, and they have shaped the labels ',
            'of others; train again without them.'
        ))
        FROM _maxent_adopted_rows
    ) AND _maxent_is_countable(documents)
),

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

_maxent_every_phrase AS (FROM _maxent_no_vocabulary('_maxent_settings')),

_maxent_their_pairs AS (
    FROM _maxent_count_pairs(
        '_maxent_rows', '_maxent_every_phrase', '_maxent_their_labels', '_maxent_settings',
        _maxent_if(weight_column IS null, 'extras', 'extras weighs')
    )
),

_maxent_their_documents AS (FROM _maxent_document_rows('_maxent_rows'))

FROM _maxent_recount(
    '_maxent_model', '_maxent_settings', '_maxent_their_labels', '_maxent_their_pairs',
    '_maxent_their_documents', sign
);

CREATE OR REPLACE MACRO maxent_update(
    model, docs, text_column := null, label_column := null, new_labels := true,
    weight_column := null
) AS TABLE
FROM _maxent_with_documents(model, docs, text_column, label_column, 1, new_labels, weight_column);

CREATE OR REPLACE MACRO maxent_forget(
    model, docs, text_column := null, label_column := null, weight_column := null
) AS TABLE
FROM _maxent_with_documents(model, docs, text_column, label_column, -1, true, weight_column);

CREATE OR REPLACE MACRO _maxent_added_settings(ours, theirs, name) AS
list_sum([ours[name]::BIGINT, theirs[name]::BIGINT]);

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
    SELECT * REPLACE (
        lists_documents AND (SELECT lists_documents FROM _maxent_their_settings) AS lists_documents,
        _maxent_is_bounded(theirs) AS theirs_bounded,
        map_concat(stored, _maxent_as_map({
            'bounded': coalesce(ours['bounded'], theirs['bounded']),
            'keywords': _maxent_added_settings(ours, theirs, 'keywords'),
            'adopted_documents': _maxent_added_settings(ours, theirs, 'adopted_documents'),
            'rules': _maxent_rules_to_store(list_concat(
                _maxent_stored_rules(ours['rules']), _maxent_stored_rules(theirs['rules'])
            )),
            'known_share': least(ours['known_share']::DOUBLE, theirs['known_share']::DOUBLE)
        })) AS stored
    )
    FROM _maxent_compared
    WHERE _maxent_same_type(
        (SELECT typeof(any_value(label)) FROM _maxent_model WHERE false),
        (SELECT typeof(any_value(label)) FROM _maxent_other WHERE false)
    ) AND _maxent_require(differing IS null, concat(
        'the models differ in ', differing, ' (', ours[differing], ' and ', theirs[differing],
        '); train both with the same options and release, or add the rows with maxent_update.'
    ))
),

_maxent_their_labels AS MATERIALIZED (
    FROM _maxent_stored_labels('_maxent_other', '_maxent_their_settings')
),

_maxent_their_pairs AS (FROM _maxent_stored_pairs('_maxent_other', '_maxent_settings')),

_maxent_their_documents AS (FROM _maxent_other WHERE kind = 'document')

FROM _maxent_recount(
    '_maxent_model', '_maxent_settings', '_maxent_their_labels', '_maxent_their_pairs',
    '_maxent_their_documents', 1
);
