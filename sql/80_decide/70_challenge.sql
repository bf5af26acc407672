-- Whether one model is more accurate than another, on the same labelled rows.

-- Bonett and Price's 95% bound on a difference of paired proportions, the lower one for `side` -1:
-- Wald's, with one more row for each model that it alone gets right.
CREATE OR REPLACE MACRO _maxent_gain_bound(wins, losses, documents, side) AS
_maxent_clip(
    (
        wins - losses
        + side * 1.959963984540054
        * sqrt(wins + losses + 2 - (wins - losses) ** 2 / (documents + 2))
    ) / (documents + 2),
    -1, 1
);

-- Whether the model is right about each row, as maxent_evaluate counts it.
CREATE OR REPLACE MACRO _maxent_rights(model, row_table, text_column) AS TABLE
WITH _maxent_kind AS (SELECT _maxent_setting_of(model, 'multi_label') = 'true' AS _maxent_several)

SELECT
    _maxent_line,
    _maxent_whole_keys(_maxent_truth) = _maxent_whole_keys(
        _maxent_label_keys(_maxent_if(_maxent_several, predicted_labels, predicted_labels[:1]))
    ) AS is_right
FROM maxent_predict_labels(model, row_table, text_column := text_column)
CROSS JOIN _maxent_kind
WHERE _maxent_require(
    _maxent_several IS NOT false OR NOT _maxent_is_list(_maxent_label),
    concat(model, ' gives one label a document, but the label column holds lists.')
);

CREATE OR REPLACE MACRO maxent_challenge(
    model, challenger, docs, text_column := null, label_column := 'label'
) AS TABLE
WITH _maxent_docs AS MATERIALIZED (
    SELECT * RENAME (_maxent_keys AS _maxent_truth), row_number() OVER () AS _maxent_line
    FROM _maxent_labelled(docs, label_column)
    WHERE _maxent_keys IS NOT null
),

_maxent_tallied AS (
    SELECT
        count(*) AS documents,
        count(*) FILTER (_maxent_ours.is_right) AS rights,
        count(*) FILTER (_maxent_theirs.is_right > _maxent_ours.is_right) AS wins,
        count(*) FILTER (_maxent_theirs.is_right < _maxent_ours.is_right) AS losses
    FROM _maxent_rights(model, '_maxent_docs', text_column) AS _maxent_ours
    INNER JOIN _maxent_rights(challenger, '_maxent_docs', text_column) AS _maxent_theirs
        USING (_maxent_line)
),

_maxent_either_labels AS (
    FROM _maxent_expected_shares(model)
    UNION ALL BY NAME
    FROM _maxent_expected_shares(challenger)
),

-- Labels in another spelling would make any two models look alike.
_maxent_overlap AS (
    SELECT
        min(label_key) AS example,
        bool_or(_maxent_whole(label_key) IN (
            SELECT _maxent_whole(_maxent_known.label_key)
            FROM _maxent_either_labels AS _maxent_known
        )) AS is_shared
    FROM (SELECT DISTINCT unnest(_maxent_truth) AS label_key FROM _maxent_docs)
)

SELECT
    documents,
    rights / documents AS accuracy,
    (rights + wins - losses) / documents AS challenger_accuracy,
    _maxent_gain_bound(wins, losses, documents, -1) AS gain_low,
    _maxent_gain_bound(wins, losses, documents, 1) AS gain_high
FROM _maxent_tallied
CROSS JOIN _maxent_overlap
CROSS JOIN _maxent_columns(docs, true)
WHERE CASE
    WHEN _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR) IS null THEN null
    WHEN documents = 0 THEN _maxent_fail('there is no row with a label to compare them on.')
    ELSE _maxent_require(is_shared IS NOT false, concat(
        'neither model has any of these labels, such as ', _maxent_quoted(example),
        '; spell them as in training.'
    ))
END;
