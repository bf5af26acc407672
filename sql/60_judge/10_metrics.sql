-- How good predictions are. Labels are compared as text, so a true label read from CSV matches
-- a model's integer. Rows with no true label are not judged.

-- Precision, recall and F1 for each label, from rows with the lists `true_keys` and `chosen_keys`.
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
    WHEN _maxent_find_column(table_schema, name || 's') IS NOT null THEN true
    ELSE _maxent_column_type(table_schema, name, null) IS NOT null
END;

-- The rows that have a true label. The columns `needed` must be there.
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

-- The true label and the prediction, from maxent_predict or maxent_predict_labels.
CREATE OR REPLACE MACRO _maxent_outcomes(predictions, label_column) AS TABLE
WITH _maxent_labelled_rows AS (
    FROM _maxent_judged_rows(predictions, label_column, ['predicted_label'])
)

SELECT _maxent_label AS truth, _maxent_value AS prediction
FROM _maxent_with_value('_maxent_labelled_rows', ['predicted_label', 'predicted_labels']);

CREATE OR REPLACE MACRO maxent_label_metrics(predictions, label_column := 'label') AS TABLE
WITH _maxent_judged AS MATERIALIZED (FROM _maxent_outcomes(predictions, label_column)),

_maxent_keys AS (
    SELECT
        _maxent_whole_keys(_maxent_label_keys(truth)) AS true_keys,
        coalesce(_maxent_whole_keys(_maxent_label_keys(prediction)), []) AS chosen_keys
    FROM _maxent_judged
),

_maxent_typed_labels AS (
    SELECT min(label) AS label, _maxent_whole(_maxent_key(label)) AS label_key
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

-- No outcome costs more than that of a probability of 1e-15, which is also what a label that the
-- model never saw is taken to have had.
CREATE OR REPLACE MACRO _maxent_surprise(probability) AS -ln(greatest(probability, 1e-15));

-- A row for each document of `input_table` and each label that is among its `true_keys`, or is
-- chosen for it. With several labels to a document, every other label is a decision too.
CREATE OR REPLACE MACRO _maxent_decisions(
    model_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_scores AS MATERIALIZED (
    FROM _maxent_block_scores(model_table, label_table, input_table, settings_table)
),

_maxent_truths AS NOT MATERIALIZED (
    SELECT _maxent_id AS id, true_keys FROM query_table(input_table)
),

_maxent_bests AS (FROM _maxent_best_scores('_maxent_scores') INNER JOIN _maxent_truths USING (id)),

_maxent_label_keys AS MATERIALIZED (
    SELECT label_id, _maxent_whole(_maxent_key(label)) AS label_key FROM query_table(label_table)
)

SELECT
    id, label_key, probability,
    list_contains(true_keys, label_key) AS is_true,
    label_id = best_id OR multi_label AND probability >= 0.5 AS is_chosen,
    CASE
        WHEN is_true THEN _maxent_surprise(probability)
        WHEN multi_label THEN _maxent_surprise(_maxent_sigmoid(-score))
        ELSE 0
    END AS loss
FROM _maxent_label_scores('_maxent_scores', '_maxent_bests', settings_table)
INNER JOIN _maxent_label_keys USING (label_id)
WHERE is_true OR is_chosen OR multi_label
UNION ALL
SELECT id, label_key, 0, true, false, _maxent_surprise(0)
FROM (SELECT id, unnest(true_keys) AS label_key FROM _maxent_truths)
ANTI JOIN _maxent_label_keys USING (label_key);

CREATE OR REPLACE MACRO maxent_evaluate(
    model, docs, text_column := null, label_column := 'label'
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column)
    WHERE _maxent_require(
        multi_label >= _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR),
        'this model gives one label a document, but the label column holds lists.'
    )
),

_maxent_labels AS MATERIALIZED (FROM _maxent_model_labels('_maxent_model', '_maxent_settings')),

_maxent_read AS (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_input AS MATERIALIZED (
    SELECT
        _maxent_id, _maxent_content, _maxent_fields, _maxent_vector,
        _maxent_whole_keys(_maxent_keys) AS true_keys
    FROM _maxent_labelled('_maxent_read', label_column)
    WHERE _maxent_keys IS NOT null
),

_maxent_decided AS MATERIALIZED (
    FROM _maxent_decisions('_maxent_model', '_maxent_labels', '_maxent_input', '_maxent_settings')
),

_maxent_overall AS (
    SELECT
        count(*) AS documents,
        count(*) FILTER (is_right) / count(*) AS accuracy,
        _maxent_exact_sum(loss / decisions) / count(*) AS log_loss
    FROM (
        SELECT bool_and(is_true = is_chosen) AS is_right, _maxent_grid_sum(loss) AS loss
        FROM _maxent_decided
        GROUP BY id
    )
    CROSS JOIN (
        SELECT _maxent_if(multi_label, (SELECT count(*) FROM _maxent_labels), 1) AS decisions
        FROM _maxent_settings
    )
),

_maxent_mentions AS (
    SELECT
        _maxent_if(is_true, [label_key], []) AS true_keys,
        _maxent_if(is_chosen, [label_key], []) AS chosen_keys
    FROM _maxent_decided
    WHERE is_true OR is_chosen
),

_maxent_f1 AS (
    SELECT
        2 * sum(hits) / sum(support + chosen) AS micro_f1,
        _maxent_exact_sum(f1) / count(*) AS macro_f1
    FROM _maxent_tally('_maxent_mentions')
),

_maxent_bins AS (
    SELECT count(*) AS claims, _maxent_exact_sum(probability - is_true::INTEGER) AS excess
    FROM _maxent_decided
    WHERE is_chosen
    GROUP BY least(floor(probability * 10), 9)
)

SELECT
    documents, accuracy, micro_f1, macro_f1, log_loss,
    (SELECT _maxent_exact_sum(abs(excess)) / sum(claims) FROM _maxent_bins) AS calibration_error
FROM _maxent_overall
CROSS JOIN _maxent_f1
CROSS JOIN (SELECT stored FROM _maxent_settings)
WHERE _maxent_require(
    documents > 0 AND stored IS NOT null, 'there is no row with a label to evaluate on.'
);
