-- How good predictions are. Labels are compared as text, so a true label read from CSV matches
-- a model's integer. Rows with no true label are not judged.

-- Takes rows with the lists `true_keys` and `chosen_keys`. Gives each `label_key` its `support`,
-- `chosen`, `hits`, `precision`, `recall` and `f1`.
CREATE OR REPLACE MACRO _maxent_tally(outcome_table) AS TABLE
WITH _maxent_mentions AS (
    SELECT unnest(list_distinct(true_keys || chosen_keys)) AS label_key, true_keys, chosen_keys
    FROM query_table(outcome_table)
),

_maxent_counted AS (
    SELECT
        label_key,
        count(*) FILTER (list_contains(true_keys, label_key)) AS support,
        count(*) FILTER (list_contains(chosen_keys, label_key)) AS chosen,
        support + chosen - count(*) AS hits
    FROM _maxent_mentions
    GROUP BY label_key
)

SELECT
    *,
    hits / greatest(chosen, 1) AS "precision",
    hits / greatest(support, 1) AS recall,
    2 * hits / (support + chosen) AS f1
FROM _maxent_counted;

-- maxent_predict_labels spells its columns in the plural.
CREATE OR REPLACE MACRO _maxent_has_prediction(table_schema, name) AS
CASE
    WHEN _maxent_find_column(table_schema, regexp_replace(name, 'y$', 'ie') || 's') IS NOT null
        THEN true
    ELSE _maxent_column_type(table_schema, name, null) IS NOT null
END;

-- Gives the rows that have a true label, as _maxent_labelled has them. The columns `needed` must be
-- there.
CREATE OR REPLACE MACRO _maxent_judged_rows(predictions, label_column, needed) AS TABLE
WITH _maxent_fits AS (
    SELECT CASE WHEN _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR) IS NOT null
        THEN list_bool_and(list_transform(
            needed, lambda _maxent_needed: _maxent_has_prediction(_maxent_schema, _maxent_needed)
        ))
    END
    FROM _maxent_columns(predictions, true)
)

FROM _maxent_labelled(predictions, label_column)
WHERE _maxent_keys IS NOT null AND (FROM _maxent_fits);

-- Gives the `truth` and the `prediction` of the rows of maxent_predict or maxent_predict_labels.
CREATE OR REPLACE MACRO _maxent_outcomes(predictions, label_column) AS TABLE
WITH _maxent_labelled_rows AS (
    FROM _maxent_judged_rows(predictions, label_column, ['predicted_label'])
)

SELECT _maxent_label AS truth, _maxent_value AS prediction
FROM _maxent_with_value('_maxent_labelled_rows', ['predicted_label', 'predicted_labels']);

-- The share of those rows whose labels are all right.
CREATE OR REPLACE MACRO _maxent_accuracy(predictions, label_column) AS TABLE
SELECT avg((
    _maxent_plain_keys(_maxent_label_keys(truth))
    IS NOT DISTINCT FROM _maxent_plain_keys(_maxent_label_keys(prediction))
)::INTEGER) AS accuracy
FROM _maxent_outcomes(predictions, label_column);

CREATE OR REPLACE MACRO maxent_label_metrics(predictions, label_column := 'label') AS TABLE
WITH _maxent_judged AS MATERIALIZED (FROM _maxent_outcomes(predictions, label_column)),

_maxent_keys AS (
    SELECT
        _maxent_plain_keys(_maxent_label_keys(truth)) AS true_keys,
        coalesce(_maxent_plain_keys(_maxent_label_keys(prediction)), []) AS chosen_keys
    FROM _maxent_judged
),

_maxent_typed_labels AS (
    SELECT min(label) AS label, _maxent_plain_key(_maxent_key(label)) AS label_key
    FROM (
        SELECT label
        FROM (
            SELECT unnest([truth], recursive := true) FROM _maxent_judged
        ) AS _maxent_truth (label)
        UNION ALL
        SELECT unnest([prediction], recursive := true) FROM _maxent_judged
    )
    GROUP BY ALL
)

SELECT label, "precision", recall, f1, support
FROM _maxent_tally('_maxent_keys')
INNER JOIN _maxent_typed_labels USING (label_key)
ORDER BY label ASC, label_key ASC;

CREATE OR REPLACE MACRO maxent_confusion(predictions, label_column := 'label') AS TABLE
SELECT truth AS label, prediction AS predicted_label, count(*) AS documents
FROM _maxent_outcomes(predictions, label_column)
GROUP BY truth, prediction, _maxent_key(truth), _maxent_key(prediction)
ORDER BY truth ASC, prediction ASC NULLS LAST;
