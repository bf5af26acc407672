-- Reading a model table (docs/model-format.md).

-- The settings of a whole model as one row. `stored` holds them all, as text.
CREATE OR REPLACE MACRO _maxent_model_settings(model, shown_as) AS TABLE
WITH _maxent_entries AS (
    SELECT
        setting, min(value) AS value, count(setting) AS copies,
        count(format_version) AS headers, max(format_version) AS format_version
    FROM _maxent_model_rows(model)
    WHERE kind >= 'header' AND kind IN ('header', 'setting')
    GROUP BY setting
),

_maxent_head AS MATERIALIZED (
    SELECT
        coalesce(sum(headers), 0) AS headers,
        max(format_version) AS format_version,
        count(*) FILTER (copies > 1) AS repeated_settings,
        map_from_entries(list({'key': setting, 'value': value}) FILTER (setting IS NOT null))
            AS stored
    FROM _maxent_entries
),

_maxent_checked AS (
    SELECT
        format_version,
        lost_rows,
        _maxent_if(fault IS null, stored, _maxent_fail(concat(shown_as, ' ', fault))) AS stored
    FROM _maxent_head
    CROSS JOIN _maxent_model_fault(model, '_maxent_head')
)

SELECT
    format_version,
    stored,
    lost_rows,
    stored['own_tokens']::BOOLEAN AS own_tokens,
    _maxent_feature_options(stored, own_tokens) AS features,
    stored['multi_label']::BOOLEAN AS multi_label,
    stored['method'] AS method,
    stored['values'] AS feature_values,
    stored['documents']::BIGINT AS documents,
    stored['skipped_documents']::BIGINT AS skipped_documents
FROM _maxent_checked;

CREATE OR REPLACE MACRO _maxent_same_input(own_tokens, given_tokens) AS
_maxent_require(own_tokens = given_tokens, _maxent_if(
    own_tokens,
    'this model was trained on lists of tokens; give it a list column, not text.',
    'this model was trained on text; give it a text column, not a list.'
));

-- The settings, with the `text_columns` of `docs`: the one named, or `text`, or the model's own.
CREATE OR REPLACE MACRO _maxent_settings_for(model, docs, text_column) AS TABLE
SELECT
    *,
    CASE
        WHEN text_column IS NOT null THEN [text_column::VARCHAR]
        WHEN _maxent_find_column(_maxent_schema, 'text') IS NOT null THEN ['text']
        ELSE coalesce(try_cast(stored['text_columns'] AS VARCHAR[]), ['text'])
    END AS text_columns
FROM _maxent_model_settings(model, model)
CROSS JOIN _maxent_columns(docs, true)
WHERE list_bool_and(list_transform(
    list_transform(
        text_columns,
        lambda _maxent_text: _maxent_column_type(_maxent_schema, _maxent_text, 'text_column')
    ),
    lambda _maxent_type: _maxent_same_input(own_tokens, _maxent_is_tokens(_maxent_type))
));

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
            _maxent_label.documents, _maxent_setting.documents, multi_label
        )
    } AS term
FROM query_table(model_table) AS _maxent_label
CROSS JOIN query_table(settings_table) AS _maxent_setting
WHERE kind = 'label'
UNION ALL BY NAME
SELECT format_version AS label_id FROM query_table(settings_table) WHERE stored IS null;

-- What a feature adds for each occurrence. Label 0 is the part that all labels share.
CREATE OR REPLACE MACRO _maxent_model_weights(model_table) AS TABLE
SELECT feature, label_id, scale, weight * scale AS weight
FROM query_table(model_table)
WHERE kind IN ('feature', 'pair');
