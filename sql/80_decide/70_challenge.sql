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

-- Takes a keyed table, and gives the `id` of each row that the model lists among its documents.
CREATE OR REPLACE MACRO _maxent_seen_rows(model, input_table, settings_table) AS TABLE
SELECT _maxent_id AS id
FROM _maxent_with_row_keys(input_table, settings_table)
WHERE _maxent_row_key::VARCHAR IN (
    SELECT value FROM _maxent_model_rows(model) WHERE kind = 'document'
);

-- The share of its training rows that a model lists: all, none, or a bounded model's sample.
CREATE OR REPLACE MACRO _maxent_listed_share(model) AS (
    SELECT CASE
        WHEN count(*) = 0 THEN 0
        WHEN _maxent_setting_of(model, 'bounded') IS null THEN 1
        ELSE least(1, sum(documents) / _maxent_setting_of(model, 'documents')::DOUBLE)
    END
    FROM _maxent_model_rows(model)
    WHERE kind = 'document'
);

-- How many of the `given` rows a model was trained on. Its sample was drawn by lot, so each
-- `listed` row stands for as many as the sample left out.
CREATE OR REPLACE MACRO _maxent_likely_seen(listed, given, listed_share) AS
least(given, coalesce(round(listed / nullif(listed_share, 0)), 0))::BIGINT;

-- Takes a keyed table, and gives how many of its rows were `seen`, and whether that `is_exact`.
CREATE OR REPLACE MACRO _maxent_seen_count(model, input_table, settings_table) AS TABLE
SELECT _maxent_likely_seen(listed, given, listed_share) AS seen, listed_share = 1 AS is_exact
FROM (SELECT count(*) AS listed FROM _maxent_seen_rows(model, input_table, settings_table))
CROSS JOIN (SELECT count(*) AS given FROM query_table(input_table))
CROSS JOIN (SELECT _maxent_listed_share(model) AS listed_share);

-- A model that does not list them gives its training rows away all the same: they show as surely
-- less than half the mistakes that held-out rows had.
CREATE OR REPLACE MACRO _maxent_is_too_good(rights, documents, held_out_accuracy) AS
1 - _maxent_wilson(rights, documents, -1.96e0) < (1 - held_out_accuracy) / 2;

-- Takes the user's rows with `_maxent_line`. Gives each labelled one with its `_maxent_keys`,
-- whether the model `is_right` as maxent_evaluate counts it, and whether it `was_seen` in training.
-- Of the whole table it gives how many rows were `likely_seen`, and whether it `is_suspect`.
CREATE OR REPLACE MACRO _maxent_rights(model, row_table, text_column, label_column) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_judging_settings(model, row_table, text_column, label_column)
),

_maxent_labelled_docs AS (
    FROM _maxent_with_own_labels(row_table, '_maxent_settings') WHERE _maxent_keys IS NOT null
),

_maxent_input AS MATERIALIZED (
    SELECT _maxent_line AS _maxent_id, _maxent_content, _maxent_fields, _maxent_vector, _maxent_keys
    FROM _maxent_keyed('_maxent_labelled_docs', '_maxent_settings')
),

_maxent_verdicts AS MATERIALIZED (
    SELECT id, bool_and(is_true = is_chosen) AS is_right
    FROM _maxent_decisions('_maxent_model', '_maxent_settings', '_maxent_input', false)
    GROUP BY id
),

_maxent_suspicion AS (
    SELECT
        _maxent_listed_share(model) AS listed_share,
        _maxent_is_too_good(
            count(*) FILTER (is_right), count(*),
            try_cast(_maxent_setting_of(model, 'held_out_accuracy') AS DOUBLE)
        ) AS is_too_good
    FROM _maxent_verdicts
),

_maxent_recognised AS MATERIALIZED (
    SELECT *, id IN (FROM _maxent_seen_rows(model, '_maxent_input', '_maxent_settings')) AS was_seen
    FROM _maxent_verdicts
)

SELECT
    id, _maxent_keys, is_right, was_seen,
    _maxent_likely_seen(listed, given, listed_share) AS likely_seen,
    listed_share < 1 AND is_too_good IS true AS is_suspect
FROM _maxent_recognised
INNER JOIN _maxent_input ON id = _maxent_id
CROSS JOIN (SELECT count(*) FILTER (was_seen) AS listed, count(*) AS given FROM _maxent_recognised)
CROSS JOIN _maxent_suspicion;

-- Gives the row of maxent_challenge, and how many rows were `left_out` because a model was trained
-- on them. Unless it `leaves_out` such rows, a quarter of them is an error.
CREATE OR REPLACE MACRO _maxent_challenge(
    model, challenger, docs, text_column, label_column, leaves_out
) AS TABLE
WITH _maxent_docs AS MATERIALIZED (
    SELECT *, row_number() OVER () AS _maxent_line FROM _maxent_table(docs)
),

_maxent_compared AS MATERIALIZED (
    SELECT
        _maxent_ours._maxent_keys, _maxent_ours.is_right AS ours, _maxent_theirs.is_right AS theirs,
        _maxent_ours.was_seen OR _maxent_theirs.was_seen AS was_seen,
        greatest(_maxent_ours.likely_seen, _maxent_theirs.likely_seen) AS likely_seen,
        _maxent_theirs.is_suspect
    FROM _maxent_rights(model, '_maxent_docs', text_column, label_column) AS _maxent_ours
    INNER JOIN _maxent_rights(
        challenger, '_maxent_docs', text_column, label_column
    ) AS _maxent_theirs
        USING (id)
),

_maxent_tallied AS (
    SELECT
        count(*) AS documents, count(*) FILTER (ours) AS rights,
        count(*) FILTER (theirs > ours) AS wins, count(*) FILTER (theirs < ours) AS losses
    FROM _maxent_compared
    WHERE NOT (was_seen AND leaves_out)
),

_maxent_familiar AS (
    SELECT
        count(*) AS given, count(*) FILTER (was_seen) AS listed,
        greatest(listed, max(likely_seen)) AS seen, bool_or(is_suspect) AS is_suspect
    FROM _maxent_compared
),

-- Labels in another spelling would make any two models look alike.
_maxent_overlap AS (
    SELECT min(label_key) AS example, bool_or(label_key IN (
        SELECT _maxent_plain_key(label_key) FROM _maxent_expected_shares(model)
        UNION ALL
        SELECT _maxent_plain_key(label_key) FROM _maxent_expected_shares(challenger)
    )) AS is_shared
    FROM (
        SELECT DISTINCT unnest(_maxent_plain_keys(_maxent_keys)) AS label_key FROM _maxent_compared
    )
)

SELECT
    documents,
    rights / documents AS accuracy,
    (rights + wins - losses) / documents AS challenger_accuracy,
    _maxent_gain_bound(wins, losses, documents, -1) AS gain_low,
    _maxent_gain_bound(wins, losses, documents, 1) AS gain_high,
    given - documents AS left_out
FROM _maxent_tallied
CROSS JOIN _maxent_familiar
CROSS JOIN _maxent_overlap
WHERE CASE
    WHEN given = 0 THEN _maxent_fail('there is no row with a label to compare them on.')
    -- A row that a bounded model does not list cannot be left out.
    WHEN 4 * seen > given AND (NOT leaves_out OR documents < 100 OR seen > listed)
        THEN _maxent_fail(concat(
            CASE WHEN seen > listed THEN 'about ' END, seen, ' of these ', given,
            ' rows are among a model''s training rows, which it knows by ',
            'heart; give rows that neither model was trained on.'
        ))
    WHEN is_suspect
        THEN _maxent_fail(concat(
            'the new model is far more often right on these rows than on rows held out in ',
            'training, so they look like its training rows; give rows that neither model was ',
            'trained on.'
        ))
    ELSE _maxent_require(is_shared IS NOT false, concat(
        'neither model has any of these labels, such as ', _maxent_quoted(example),
        '; spell them as in training.'
    ))
END;

CREATE OR REPLACE MACRO maxent_challenge(
    model, challenger, docs, text_column := null, label_column := null
) AS TABLE
SELECT * EXCLUDE (left_out)
FROM _maxent_challenge(model, challenger, docs, text_column, label_column, false);
