-- Reading a table of predictions, to prove something of them.

CREATE OR REPLACE MACRO _maxent_is_text_column(name, text_column) AS
name = '_maxent_no_text' OR list_contains(
    _maxent_if(text_column IS null, ['text'], _maxent_lowered(_maxent_names(text_column))),
    lower(name)
);

-- Gives each prediction of the rows that have a true label: its row's `id` and `content`, the label
-- `predicted`, whether it `is_right`, and its `probability`, or NULL if it is never routed.
CREATE OR REPLACE MACRO _maxent_predictions_of(predictions, label_column, text_column) AS TABLE
WITH _maxent_padded AS MATERIALIZED (
    SELECT *, row_number() OVER () AS _maxent_id, null::VARCHAR AS _maxent_no_text
    FROM (
        FROM _maxent_judged_rows(predictions, label_column, ['predicted_label', 'probability'])
        UNION ALL BY NAME
        SELECT null::BIGINT AS known_features, null::BIGINT AS total_features
        WHERE _maxent_only_adds_columns()
    )
),

_maxent_with_labels AS (
    SELECT * RENAME (_maxent_value AS _maxent_predicted), concat_ws(' ', unpack(COLUMNS(
        lambda _maxent_name: _maxent_is_text_column(_maxent_name, text_column)
    )::VARCHAR)) AS _maxent_words
    FROM _maxent_with_value('_maxent_padded', ['predicted_label', 'predicted_labels'])
),

-- Each label of a list is a prediction of its own. Without the texts, copies show as rows that hold
-- something unknown and got the very same answer.
_maxent_single AS (
    SELECT
        _maxent_id AS id, _maxent_keys, known_features,
        coalesce(
            nullif(trim(_maxent_words), ''),
            CASE WHEN known_features < total_features THEN md5(concat_ws(
                ' ', _maxent_predicted::VARCHAR, _maxent_value::VARCHAR, known_features,
                total_features
            )) END
        ) AS content,
        unnest([_maxent_predicted], recursive := true) AS predicted,
        unnest(_maxent_spelt_labels(_maxent_value))::DOUBLE AS chance
    FROM _maxent_with_value('_maxent_with_labels', ['probability', 'probabilities'])
)

SELECT
    id, content, predicted,
    CASE
        WHEN predicted IS NOT null AND coalesce(known_features, 1) != 0 AND isfinite(chance)
            THEN chance
    END AS probability,
    list_contains(_maxent_plain_keys(_maxent_keys), _maxent_plain_key(_maxent_key(predicted)))
        AS is_right
FROM _maxent_single;
