-- What the macros of this folder read beside the documents.

-- Gives each `label`, `label_id` and `label_key`, its `trained_share` of the rows, and the
-- `expected_share` that the model is for.
CREATE OR REPLACE MACRO _maxent_expected_shares(model) AS TABLE
SELECT
    label,
    label_id,
    _maxent_key(label) AS label_key,
    documents / in_all AS trained_share,
    coalesce(scale, trained_share) AS expected_share
FROM _maxent_model_rows(model)
CROSS JOIN (SELECT try_cast(_maxent_setting_of(model, 'documents') AS DOUBLE) AS in_all)
WHERE kind = 'label';

-- Gives the user's table as `entries`: a `number` from 0 to 1 for each `label_id`, which is 0 for a
-- NULL label. It is one row with a list, so that the checks run even if the table is empty.
CREATE OR REPLACE MACRO _maxent_numbers_by_label(name, number_column, maker, label_table) AS TABLE
WITH _maxent_with_keys AS (
    SELECT * EXCLUDE (_maxent_value), _maxent_key(_maxent_value) AS _maxent_label_key
    FROM _maxent_with_value(name, ['label'])
),

_maxent_given AS (
    SELECT
        _maxent_label_key AS label_key,
        _maxent_value::VARCHAR AS spelt,
        try_cast(_maxent_value AS DOUBLE) AS number
    FROM _maxent_with_value('_maxent_with_keys', [number_column])
),

_maxent_matched AS (
    SELECT
        *,
        _maxent_if(label_key IS null, 'NULL', _maxent_quoted(label_key)) AS shown,
        count(*) OVER (PARTITION BY label_key) AS copies
    FROM _maxent_given
    LEFT JOIN (SELECT label_key, label_id FROM query_table(label_table)) USING (label_key)
),

_maxent_gathered AS (
    SELECT
        coalesce(list({'label_id': coalesce(label_id, 0), 'number': number}), []) AS entries,
        min(shown) FILTER (label_key IS NOT null AND label_id IS null) AS stranger,
        min(shown) FILTER (copies > 1) AS repeated,
        min(spelt) FILTER (NOT coalesce(number BETWEEN 0 AND 1, false)) AS misfit
    FROM _maxent_matched
)

SELECT CASE
    WHEN NOT _maxent_has_columns(name, ['label', number_column], 'that of ' || maker) THEN null
    -- With no label at all it is no model, which is for the model's own check to say.
    WHEN stranger IS NOT null AND EXISTS (FROM query_table(label_table))
        THEN _maxent_fail(concat(
            name, ' has the label ', stranger, ', which the model lacks; ',
            'correct it, or make the table again for this model.'
        ))
    WHEN repeated IS NOT null
        THEN _maxent_fail(concat(name, ' has the label ', repeated, ' twice; keep one row for it.'))
    WHEN misfit IS NOT null
        THEN _maxent_fail(concat(
            'a ', number_column, ' in ', name, ' must be a number from 0 to 1, not ', misfit, '.'
        ))
    ELSE entries
END AS entries
FROM _maxent_gathered;

-- A row with no feature at all has none that is known.
CREATE OR REPLACE MACRO _maxent_known_share(known_features, total_features) AS
known_features / greatest(total_features, 1);

-- Gives the user's rows with `_maxent_segment`, which is NULL if no column is named, and its
-- `_maxent_segment_key`, which no collation merges with another.
CREATE OR REPLACE MACRO _maxent_segmented(docs, segment_column) AS TABLE
SELECT
    * RENAME (_maxent_value AS _maxent_segment),
    coalesce('=' || _maxent_as_text(_maxent_value), '') AS _maxent_segment_key
FROM _maxent_with_value(docs, [lower(segment_column::VARCHAR)])
WHERE (
    SELECT _maxent_has_named_column(_maxent_schema, segment_column::VARCHAR, 'segment_column')
    FROM _maxent_columns(docs, true)
);

-- A CSV file's week numbers come as text, in which 10 is before 9. So segments sort by this first.
CREATE OR REPLACE MACRO _maxent_segment_number(segment_key) AS try_cast(segment_key[2:] AS DOUBLE);
