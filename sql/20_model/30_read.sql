-- Reading a model table (docs/model-format.md).

-- Gives the header, settings and labels. The first condition lets a scan pass over the other rows.
CREATE OR REPLACE MACRO _maxent_top_rows(model) AS TABLE
FROM _maxent_model_rows(model)
WHERE feature IS null AND list_contains(['header', 'setting', 'label'], kind);

-- Takes one row with a model's `stored` settings, as text. Gives it with those that scoring needs.
CREATE OR REPLACE MACRO _maxent_parsed_settings(head_table) AS TABLE
SELECT
    format_version,
    stored,
    stored['multi_label'] = 'true' AS multi_label,
    stored['method'] AS method,
    stored['values'] AS feature_values,
    try_cast(stored['competition'] AS DOUBLE) AS competition,
    coalesce(try_cast(stored['cut'] AS DOUBLE), 0.5) AS cut,
    try_cast(stored['documents'] AS BIGINT) AS documents,
    -- Before format 3, only too few labels for the rows show that some had none.
    coalesce(
        try_cast(stored['untagged_documents'] AS BIGINT), greatest(documents - label_documents, 0)
    )::BIGINT AS untagged,
    COLUMNS('^(labels|lost_rows|lists_documents|coded_columns)$')
FROM query_table(head_table);

-- Gives a whole model's settings as one row: the columns of _maxent_checked_model and
-- _maxent_parsed_settings, the `features` options, and how to read the other evidence.
CREATE OR REPLACE MACRO _maxent_model_settings(model, shown_as, with_rare := true) AS TABLE
WITH _maxent_top AS MATERIALIZED (FROM _maxent_top_rows(model)),

_maxent_checked AS (FROM _maxent_checked_model(model, '_maxent_top', shown_as, with_rare))

SELECT
    * RENAME (labels AS label_count),
    stored['own_tokens']::BOOLEAN AS own_tokens,
    _maxent_parsed_options(stored, own_tokens) AS features,
    coalesce(stored['subwords']::BOOLEAN, false) AS subwords,
    stored['cuts']::DOUBLE[][] AS cuts,
    stored['vector_size']::INTEGER AS vector_size,
    stored['skipped_documents']::BIGINT AS skipped_documents,
    coalesce(stored['adopted_documents']::BIGINT, 0) AS adopted_documents,
    documents - coalesce(stored['keywords']::BIGINT, 0) - adopted_documents AS labelled_documents
FROM _maxent_parsed_settings('_maxent_checked');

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

-- The columns to read, among `names`: those of training. Only if none is there may `usual` stand
-- in.
CREATE OR REPLACE MACRO _maxent_own_columns(trained, names, usual) AS
_maxent_if(
    trained IS null OR trained != [] AND list_contains(_maxent_lowered(names), usual)
    AND NOT list_has_any(_maxent_lowered(names), _maxent_lowered(trained)),
    [usual], trained
);

-- Takes a model's settings. Gives them with the `text_columns` to read of `docs`, its
-- `_maxent_schema`, and the columns' kinds as _maxent_kinds_to_read has them.
CREATE OR REPLACE MACRO _maxent_reading(settings_table, docs, text_column) AS TABLE
WITH _maxent_named AS (
    SELECT *, _maxent_if(
        text_column IS null OR stored['text_columns'] = '[]',
        _maxent_own_columns(
            try_cast(stored['text_columns'] AS VARCHAR[]), _maxent_schema.names, 'text'
        ),
        _maxent_names(text_column)
    ) AS text_columns
    FROM query_table(settings_table)
    CROSS JOIN _maxent_columns(docs, true)
),

_maxent_typed AS (
    SELECT
        *,
        _maxent_has_tokens(_maxent_schema, text_columns) AS has_tokens,
        list_transform(features.feature_columns, lambda _maxent_field: (
            _maxent_schema.types[_maxent_find_column(_maxent_schema, _maxent_field)]
        )) AS field_types
    FROM _maxent_named
)

SELECT * REPLACE (struct_update(
    features,
    column_kinds := _maxent_kinds_to_read(features.column_kinds, field_types, coded_columns, stored)
) AS features)
FROM _maxent_typed
WHERE
    _maxent_same_input(own_tokens, coalesce(has_tokens, own_tokens))
    AND _maxent_has_fields(
        features.feature_columns || [features.vector_column], _maxent_schema.names
    );

-- Gives _maxent_reading of a model that it checks first.
CREATE OR REPLACE MACRO _maxent_settings_for(model, docs, text_column, with_rare := false) AS TABLE
WITH _maxent_checked AS (FROM _maxent_model_settings(model, model, with_rare := with_rare))

FROM _maxent_reading('_maxent_checked', docs, text_column);

-- A document with no known feature gets the label's share of the training rows.
CREATE OR REPLACE MACRO _maxent_prior_score(in_label, in_all, multi_label) AS
ln(in_label / _maxent_if(multi_label, greatest(in_all - in_label, 1e-9), in_all));

-- A share of 0 or 1 has no odds.
CREATE OR REPLACE MACRO _maxent_inside(share) AS
CASE WHEN share IS NOT null THEN _maxent_clip(share, 1e-12, 1 - 1e-12) END;

-- The factor by which a label's odds change when its share does.
CREATE OR REPLACE MACRO _maxent_odds_factor(old_share, new_share, multi_label) AS
_maxent_inside(new_share) / _maxent_inside(old_share)
* _maxent_if(multi_label, (1 - _maxent_inside(old_share)) / (1 - _maxent_inside(new_share)), 1);

-- Laplace's rule: n examples justify no more than (n + 1) / (n + 2). Past this many, held-out rows
-- can show how sure to be.
CREATE OR REPLACE MACRO _maxent_few_examples() AS 30;

-- A label's examples if they are so few, and the model is a calibrated blend; otherwise NULL.
CREATE OR REPLACE MACRO _maxent_ceiling_examples(documents, copies, stored) AS
CASE
    WHEN _maxent_has_ceilings(stored) AND documents - coalesce(copies, 0) <= _maxent_few_examples()
        THEN greatest(documents - coalesce(copies, 0), 1)
END;

-- Gives `label`, `label_id`, `documents`, and the label's terms in the formula: `constant`,
-- `unseen`, `slope`, `bias`, `prior` and its few `examples`.
CREATE OR REPLACE MACRO _maxent_model_labels(model_table, settings_table) AS TABLE
SELECT
    label, label_id, _maxent_label.documents, weight AS constant, unseen, slope, bias,
    _maxent_prior_score(
        coalesce(scale * _maxent_setting.documents, _maxent_label.documents),
        _maxent_setting.documents, multi_label
    ) AS prior,
    mass AS examples
FROM query_table(model_table) AS _maxent_label
CROSS JOIN query_table(settings_table) AS _maxent_setting
WHERE kind = 'label'
UNION ALL BY NAME
SELECT format_version AS label_id
FROM query_table(settings_table)
WHERE _maxent_only_runs_checks(stored IS null);

-- Takes a model's rows. Gives those that have a weight, with a feature that has only one label as
-- two: label 0's and that label's.
CREATE OR REPLACE MACRO _maxent_weighed_rows(model_table) AS TABLE
SELECT kind, setting, feature, slot AS label_id, documents, scale,
    _maxent_if(slot = label_id, weight, 0) AS weight
FROM (
    SELECT
        *, unnest(_maxent_if(kind = 'feature' AND label_id > 0, [0, label_id], [label_id])) AS slot
    FROM _maxent_model_rows(model_table)
    WHERE kind IN ('feature', 'pair', 'subword', 'column', 'vector')
);

-- Takes a model's rows. Gives the `weight` that a `feature` adds to a `label_id` for each
-- occurrence. Label 0 has the part that all labels share, and says whether the feature counts as
-- `known`. Only words and phrases count towards the text's length, and so have a `scale`.
CREATE OR REPLACE MACRO _maxent_model_weights(model_table) AS TABLE
SELECT
    _maxent_stored_key(setting, feature) AS feature,
    label_id,
    (label_id = 0 AND kind != 'subword' AND (kind != 'vector' OR feature = '0'))::INTEGER AS known,
    _maxent_on_grid(_maxent_if(setting IS null AND label_id = 0, scale, 0)) AS scale,
    _maxent_on_grid(weight * scale) AS weight
FROM _maxent_weighed_rows(model_table);
