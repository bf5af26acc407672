-- Reading a model table (docs/model-format.md).

-- The header, settings and labels. The first condition lets a scan pass over the other rows.
CREATE OR REPLACE MACRO _maxent_top_rows(model) AS TABLE
FROM _maxent_model_rows(model)
WHERE feature IS null AND list_contains(['header', 'setting', 'label'], kind);

-- The settings of a whole model as one row. `stored` holds them all, as text.
CREATE OR REPLACE MACRO _maxent_checked_settings(model, top_table, shown_as, with_rare) AS TABLE
SELECT
    format_version,
    stored,
    lost_rows,
    stored['own_tokens']::BOOLEAN AS own_tokens,
    _maxent_parsed_options(stored, own_tokens) AS features,
    stored['multi_label']::BOOLEAN AS multi_label,
    stored['method'] AS method,
    stored['values'] AS feature_values,
    coalesce(stored['subwords']::BOOLEAN, false) AS subwords,
    stored['cuts']::DOUBLE[][] AS cuts,
    stored['vector_size']::INTEGER AS vector_size,
    stored['documents']::BIGINT AS documents,
    stored['skipped_documents']::BIGINT AS skipped_documents
FROM _maxent_checked_model(model, top_table, shown_as, with_rare);

CREATE OR REPLACE MACRO _maxent_model_settings(model, shown_as, with_rare := true) AS TABLE
WITH _maxent_top AS MATERIALIZED (FROM _maxent_top_rows(model))

FROM _maxent_checked_settings(model, '_maxent_top', shown_as, with_rare);

CREATE OR REPLACE MACRO _maxent_stored_blend(stored) AS
stored['blend']::STRUCT(evidence VARCHAR, form VARCHAR, slope DOUBLE, share DOUBLE)[];

CREATE OR REPLACE MACRO _maxent_same_input(own_tokens, given_tokens) AS
_maxent_require(own_tokens = given_tokens, _maxent_if(
    own_tokens,
    'this model was trained on lists of tokens; give it a list column, not text.',
    'this model was trained on text; give it a text column, not a list.'
));

CREATE OR REPLACE MACRO _maxent_has_fields(needed, names) AS
list_transform(
    [list_filter(
        needed,
        lambda _maxent_field: NOT list_contains(_maxent_lowered(names), lower(_maxent_field))
    )],
    lambda _maxent_lost: _maxent_require(_maxent_lost = [], concat(
        'the model reads the column "', array_to_string(_maxent_lost, '", "'),
        '"; give rows that have it, with NULL where it is unknown. The columns are ',
        array_to_string(names[:50], ', '), '.'
    ))
)[1];

-- The columns that hold the text, among `names`: `text` if it is there, or else the model's own.
CREATE OR REPLACE MACRO _maxent_usual_text(own_columns, names) AS
CASE
    WHEN own_columns = [] THEN []
    WHEN NOT list_contains(names, 'text') THEN coalesce(own_columns, ['text'])
    WHEN list_contains(_maxent_lowered(own_columns), 'text')
        AND list_has_all(names, _maxent_lowered(own_columns)) THEN own_columns
    ELSE ['text']
END;

-- The settings, with the `text_columns` to read of `docs`. All the model's columns must be there.
CREATE OR REPLACE MACRO _maxent_reading(settings_table, docs, text_column) AS TABLE
WITH _maxent_named AS (
    SELECT *, _maxent_if(
        text_column IS null OR stored['text_columns'] = '[]',
        _maxent_usual_text(
            try_cast(stored['text_columns'] AS VARCHAR[]), _maxent_lowered(_maxent_schema.names)
        ),
        _maxent_names(text_column)
    ) AS text_columns
    FROM query_table(settings_table)
    CROSS JOIN _maxent_columns(docs, true)
),

_maxent_typed AS (
    SELECT *, _maxent_has_tokens(_maxent_schema, text_columns) AS has_tokens FROM _maxent_named
)

FROM _maxent_typed
WHERE
    _maxent_same_input(own_tokens, coalesce(has_tokens, own_tokens))
    AND _maxent_has_fields(
        features.feature_columns || [features.vector_column], _maxent_schema.names
    );

CREATE OR REPLACE MACRO _maxent_settings_for(model, docs, text_column, with_rare := false) AS TABLE
WITH _maxent_checked AS (FROM _maxent_model_settings(model, model, with_rare := with_rare))

FROM _maxent_reading('_maxent_checked', docs, text_column);

-- A document with no known feature gets the label's share of the training rows.
CREATE OR REPLACE MACRO _maxent_prior_score(in_label, in_all, multi_label) AS
ln(in_label / _maxent_if(multi_label, greatest(in_all - in_label, 1e-9), in_all));

-- The labels, each with its `term`. The last arm gives no row, but it reads the settings: without
-- it DuckDB would see that the wrong table has no label, skip the checks and return nothing.
CREATE OR REPLACE MACRO _maxent_model_labels(model_table, settings_table) AS TABLE
SELECT
    label,
    label_id,
    _maxent_label.documents,
    {
        'constant': weight, 'unseen': unseen, 'slope': slope, 'bias': bias,
        'prior': _maxent_prior_score(
            coalesce(scale * _maxent_setting.documents, _maxent_label.documents),
            _maxent_setting.documents, multi_label
        )
    } AS term
FROM query_table(model_table) AS _maxent_label
CROSS JOIN query_table(settings_table) AS _maxent_setting
WHERE kind = 'label'
UNION ALL BY NAME
SELECT format_version AS label_id FROM query_table(settings_table) WHERE stored IS null;

-- What a feature of these `kinds` adds for each occurrence. Label 0 is the part that all labels
-- share. Only words and phrases count towards the text's length, and so have a `scale`.
CREATE OR REPLACE MACRO _maxent_model_weights(model_table, kinds) AS TABLE
SELECT
    _maxent_stored_key(setting, feature) AS feature,
    label_id,
    _maxent_if(setting IS null, scale, 0) AS scale,
    weight * scale AS weight,
    CASE WHEN kind != 'subword' THEN true END AS is_known,
    documents
FROM query_table(model_table)
WHERE list_contains(kinds, kind) AND kind != 'rare';

-- Each label's weights for a vector, as one list.
CREATE OR REPLACE MACRO _maxent_vector_weights(model_table) AS TABLE
SELECT label_id, weights[1] AS constant, weights[2:] AS weights
FROM (
    SELECT label_id, list(weight ORDER BY feature::INTEGER ASC) AS weights
    FROM query_table(model_table)
    WHERE kind = 'vector'
    GROUP BY label_id
);
