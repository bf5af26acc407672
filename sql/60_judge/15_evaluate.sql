-- A model's figures of merit on labelled rows.

-- No outcome costs more than that of a probability of 1e-15, which is also what a label that the
-- model never saw is taken to have had.
CREATE OR REPLACE MACRO _maxent_surprise(probability) AS -ln(greatest(probability, 1e-15));

-- Gives a model's settings for judging it on `docs`, as _maxent_reading_labels has them.
CREATE OR REPLACE MACRO _maxent_judging_settings(model, docs, text_column, label_column) AS TABLE
WITH _maxent_read AS (FROM _maxent_settings_for(model, docs, text_column))

FROM _maxent_reading_labels(
    '_maxent_read', label_column, to_check := 'label_column, or label a random sample of the rows'
)
WHERE _maxent_require(
    multi_label >= holds_lists,
    concat(model, ' gives one label a document, but the label column holds lists.')
);

-- Takes a keyed table with `_maxent_keys`. Gives a row for each `id` and each `label_key` that
-- `is_true` or `is_chosen`, with its `probability` and its part in the `loss`. With several labels
-- to a row, every other label is a decision too. Without `with_loss`, a missed label has no
-- probability. Any label whose probability is `kept_from` or more has a row too.
CREATE OR REPLACE MACRO _maxent_decisions(
    model_table, settings_table, input_table, with_loss, kept_from := null
) AS TABLE
WITH _maxent_rule AS MATERIALIZED (
    SELECT
        _maxent_if(multi_label, likely, 2) AS likely,
        _maxent_if(multi_label, how_many, 1) AS how_many,
        multi_label
    FROM _maxent_label_rule(settings_table, null, null)
    CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
),

_maxent_truths AS (
    SELECT _maxent_id AS id, unnest(_maxent_plain_keys(_maxent_keys)) AS label_key, true AS is_true
    FROM query_table(input_table)
),

_maxent_answers AS (
    SELECT
        id, _maxent_plain_key(_maxent_key(label)) AS label_key, probability, score,
        label IS NOT null AND (probability >= likely OR rank <= how_many) AS is_chosen
    FROM _maxent_leading_labels(
        model_table, settings_table, input_table, CASE WHEN NOT with_loss THEN 1 END,
        (SELECT least(CASE WHEN multi_label THEN likely END, kept_from) FROM _maxent_rule)
    )
    CROSS JOIN _maxent_rule
)

SELECT
    id, label_key, probability, is_true IS true AS is_true, is_chosen IS true AS is_chosen,
    CASE
        WHEN is_true THEN _maxent_surprise(probability)
        WHEN multi_label THEN _maxent_surprise(_maxent_sigmoid(-score))
        ELSE 0
    END AS loss
FROM _maxent_answers
FULL JOIN _maxent_truths USING (id, label_key)
CROSS JOIN (SELECT multi_label FROM _maxent_rule)
WHERE is_true OR is_chosen OR multi_label OR probability >= kept_from;

CREATE OR REPLACE MACRO maxent_evaluate(
    model, docs, text_column := null, label_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_judging_settings(model, docs, text_column, label_column)
),

_maxent_labelled_docs AS (
    FROM _maxent_with_own_labels(docs, '_maxent_settings') WHERE _maxent_keys IS NOT null
),

_maxent_input AS MATERIALIZED (
    SELECT _maxent_id, _maxent_content, _maxent_fields, _maxent_vector, _maxent_keys
    FROM _maxent_keyed('_maxent_labelled_docs', '_maxent_settings')
),

_maxent_decided AS MATERIALIZED (
    FROM _maxent_decisions('_maxent_model', '_maxent_settings', '_maxent_input', true)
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
    CROSS JOIN (SELECT _maxent_if(multi_label, label_count, 1) AS decisions FROM _maxent_settings)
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
