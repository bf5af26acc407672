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

-- Takes the user's rows with `_maxent_line`. Gives each labelled one its `_maxent_id`,
-- `_maxent_row_key` and `label_keys`, whether the model `is_right` as maxent_evaluate counts it,
-- and whether it `is_listed` among the training rows.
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

_maxent_verdicts AS (
    SELECT id AS _maxent_id, bool_and(is_true = is_chosen) AS is_right
    FROM _maxent_decisions('_maxent_model', '_maxent_settings', '_maxent_input', false)
    GROUP BY id
),

_maxent_hashed_rows AS MATERIALIZED (
    SELECT
        _maxent_id, _maxent_row_key, _maxent_content, _maxent_plain_keys(_maxent_keys) AS label_keys
    FROM _maxent_with_row_keys('_maxent_input', '_maxent_settings')
)

SELECT *, _maxent_id IN (FROM _maxent_listed_rows(model, '_maxent_hashed_rows')) AS is_listed
FROM _maxent_hashed_rows
INNER JOIN _maxent_verdicts USING (_maxent_id);

-- Gives one row: the labels that are `shared`, those that the challenger `adds`, and those that it
-- `lacks`.
CREATE OR REPLACE MACRO _maxent_label_changes(model, challenger) AS TABLE
SELECT
    list_intersect(ours, theirs) AS shared,
    list_filter(theirs, lambda _maxent_one: NOT list_contains(ours, _maxent_one)) AS adds,
    list_filter(ours, lambda _maxent_one: NOT list_contains(theirs, _maxent_one)) AS lacks
FROM (SELECT _maxent_plain_keys(list(label_key)) AS ours FROM _maxent_expected_shares(model))
CROSS JOIN (
    SELECT _maxent_plain_keys(list(label_key)) AS theirs FROM _maxent_expected_shares(challenger)
);

-- Takes a model's _maxent_rights, and gives its _maxent_familiarity with the rows that are kept. A
-- row that it lists may stand for others that it does not, so those are taken off afterwards.
CREATE OR REPLACE MACRO _maxent_familiarity_with(model, right_table, kept_table) AS TABLE
WITH _maxent_own_rights AS MATERIALIZED (
    FROM (
        SELECT *, _maxent_id IN (SELECT _maxent_id FROM query_table(kept_table)) AS is_kept
        FROM query_table(right_table)
    )
    WHERE is_kept OR is_listed
)

SELECT * REPLACE (seen - (SELECT count(*) FROM _maxent_own_rights WHERE NOT is_kept) AS seen)
FROM _maxent_familiarity(
    model, '_maxent_own_rights', (SELECT avg(is_right::INTEGER) FROM _maxent_own_rights)
);

-- Gives the row of maxent_challenge, and how many rows were `left_out` because a model was trained
-- on them. Unless it `leaves_out` such rows, a quarter of them is an error. A row of a label that
-- the challenger adds is `unanswerable` for the model, and is not compared.
CREATE OR REPLACE MACRO _maxent_challenge(
    model, challenger, docs, text_column, label_column, leaves_out
) AS TABLE
WITH _maxent_docs AS MATERIALIZED (
    SELECT *, row_number() OVER () AS _maxent_line FROM _maxent_table(docs)
),

_maxent_changes AS MATERIALIZED (FROM _maxent_label_changes(model, challenger)),

_maxent_ours AS MATERIALIZED (
    FROM _maxent_rights(model, '_maxent_docs', text_column, label_column)
),

_maxent_theirs AS MATERIALIZED (
    FROM _maxent_rights(challenger, '_maxent_docs', text_column, label_column)
),

_maxent_compared AS MATERIALIZED (
    SELECT
        _maxent_id, _maxent_ours.is_right AS ours, _maxent_theirs.is_right AS theirs,
        _maxent_ours.label_keys, list_has_any(_maxent_ours.label_keys, shared) AS is_shared,
        list_has_any(_maxent_ours.label_keys, adds) AS is_new,
        leaves_out AND (_maxent_ours.is_listed OR _maxent_theirs.is_listed) AS is_left_out
    FROM _maxent_ours
    INNER JOIN _maxent_theirs USING (_maxent_id)
    CROSS JOIN _maxent_changes
),

_maxent_kept AS MATERIALIZED (FROM _maxent_compared WHERE NOT is_left_out AND NOT is_new),

_maxent_tallied AS (
    SELECT
        count(*) AS documents, count(*) FILTER (ours) AS rights,
        count(*) FILTER (theirs > ours) AS wins, count(*) FILTER (theirs < ours) AS losses
    FROM _maxent_kept
),

_maxent_given AS (
    SELECT
        count(*) AS given, count(*) FILTER (is_left_out) AS left_out,
        bool_or(is_shared) FILTER (label_keys != []) AS is_shared, min(label_keys[1]) AS example
    FROM _maxent_compared
),

_maxent_familiar AS (
    SELECT
        max(seen) AS seen, bool_and(is_exact OR seen = 0) AS is_exact,
        bool_or(is_suspect) AS is_suspect
    FROM (
        FROM _maxent_familiarity_with(model, '_maxent_ours', '_maxent_kept')
        UNION ALL
        FROM _maxent_familiarity_with(challenger, '_maxent_theirs', '_maxent_kept')
    )
)

SELECT
    documents,
    rights / documents AS accuracy,
    (rights + wins - losses) / documents AS challenger_accuracy,
    _maxent_gain_bound(wins, losses, documents, -1) AS gain_low,
    _maxent_gain_bound(wins, losses, documents, 1) AS gain_high,
    left_out,
    given - left_out - documents AS unanswerable
FROM _maxent_tallied
CROSS JOIN _maxent_given
CROSS JOIN _maxent_familiar
CROSS JOIN _maxent_changes
WHERE CASE
    WHEN given = 0 THEN _maxent_fail('there is no row with a label to compare them on.')
    WHEN lacks != []
        THEN _maxent_fail(concat(
            'the challenger lacks the labels ', lacks[:10]::VARCHAR,
            ' and adds ' || nullif(adds[:10], [])::VARCHAR, ', so the two do not answer the same ',
            'question; rename or merge the model''s labels in the same way first.'
        ))
    WHEN 4 * seen > documents OR 4 * left_out > given AND documents < 100
        THEN _maxent_fail(concat(
            CASE WHEN NOT is_exact THEN 'about ' END, seen + left_out, ' of these ', given,
            ' rows are among a model''s training rows, which it knows by ',
            'heart; give rows that neither model was trained on.'
        ))
    WHEN is_suspect
        THEN _maxent_fail(concat(
            'a model is far more often right on these rows than on rows held out in ',
            'training, so they look like its training rows; give rows that neither model was ',
            'trained on.'
        ))
    -- Labels in another spelling would make any two models look alike.
    ELSE _maxent_require(is_shared IS NOT false AND documents > 0, concat(
        'neither model has any of these labels, or only one has, such as ', _maxent_quoted(example),
        '; spell them as in training.'
    ))
END;

CREATE OR REPLACE MACRO maxent_challenge(
    model, challenger, docs, text_column := null, label_column := null
) AS TABLE
SELECT * EXCLUDE (left_out, unanswerable)
FROM _maxent_challenge(model, challenger, docs, text_column, label_column, false);
