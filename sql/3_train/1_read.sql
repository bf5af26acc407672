-- Training, stage 1: the options, the rows and the labels.

CREATE OR REPLACE MACRO _maxent_is_fraction(number, option_name) AS
_maxent_require(
    number IS null OR try_cast(number AS DOUBLE) BETWEEN 1e-12 AND 1 - 1e-12,
    concat(option_name, ' must be above 0 and below 1, not ', number, '.')
);

-- The closed form's options as one checked row; NULL means "tune it".
-- Under 'auto', giving an option of one method rules out the other.
CREATE OR REPLACE MACRO _maxent_method_settings(
    given_method, given_form, given_alpha, given_delta, given_epsilon, given_calibrate
) AS TABLE
WITH _maxent_given AS (
    SELECT
        coalesce(given_delta::VARCHAR, given_epsilon::VARCHAR) IS NOT null AS for_analytic,
        coalesce(given_alpha::VARCHAR, given_form::VARCHAR) IS NOT null AS for_multinomial,
        given_method::VARCHAR AS method
)

SELECT
    CASE
        WHEN method != 'auto' OR for_analytic = for_multinomial THEN method
        WHEN for_analytic THEN 'analytic'
        ELSE 'multinomial'
    END AS method,
    given_form::VARCHAR AS form,
    try_cast(given_alpha AS DOUBLE) AS alpha,
    try_cast(given_delta AS DOUBLE) AS delta,
    try_cast(given_epsilon AS DOUBLE) AS epsilon,
    try_cast(given_calibrate AS BOOLEAN) AS calibrate
FROM _maxent_given
WHERE
    _maxent_require(method IN ('auto', 'analytic', 'multinomial'), concat(
        'method must be ''auto'', ''analytic'' or ''multinomial'', not ''', method,
        '''; ''inequality'', ''gaussian'' and ''standard'' are trained from Python or the command.'
    ))
    AND _maxent_require(
        given_form IS null OR given_form::VARCHAR IN ('own', 'ratio', 'complement'),
        concat('form must be ''own'', ''ratio'' or ''complement'', not ''', given_form, '''.')
    )
    AND _maxent_require(
        given_alpha IS null OR try_cast(given_alpha AS DOUBLE) BETWEEN 1e-12 AND 1e12,
        concat('alpha must be a number above 0, not ', given_alpha, '.')
    )
    AND _maxent_is_fraction(given_delta, 'delta')
    AND _maxent_is_fraction(given_epsilon, 'epsilon')
    AND _maxent_require(
        try_cast(given_calibrate AS BOOLEAN) IS NOT null, 'calibrate must be true or false.'
    )
    AND _maxent_require(
        NOT (method = 'analytic' AND for_multinomial OR method = 'multinomial' AND for_analytic),
        'delta and epsilon belong to method ''analytic'', alpha and form to ''multinomial''; '
        || 'leave out the others.'
    );

-- Whether rows have several labels, once the columns that training names are found, in this order.
CREATE OR REPLACE MACRO _maxent_is_multi_label(docs, text_column, label_column, group_column) AS (
    SELECT CASE
        WHEN _maxent_column_is_tokens(_maxent_schema, text_column::VARCHAR) IS null THEN null
        WHEN _maxent_column_is_labels(_maxent_schema, label_column::VARCHAR) IS null THEN null
        WHEN group_column IS null OR _maxent_column_type(
            _maxent_schema, group_column::VARCHAR, 'give one name as group_column'
        ) IS NOT null THEN _maxent_column_is_labels(_maxent_schema, label_column::VARCHAR)
    END
    FROM _maxent_columns(docs, true)
);

CREATE OR REPLACE MACRO _maxent_training_settings(
    docs, text_column, label_column, group_column,
    ngrams, cooccurrence, stop_words, min_count, method, form, alpha, delta, epsilon, calibrate
) AS TABLE
SELECT
    *,
    _maxent_is_multi_label(docs, text_column, label_column, group_column) AS multi_label,
    [text_column] AS text_columns,
    label_column::VARCHAR AS label_column,
    group_column::VARCHAR AS group_column
FROM _maxent_feature_settings(
    _maxent_has_tokens(docs, text_column), ngrams, cooccurrence, stop_words, min_count
)
CROSS JOIN _maxent_method_settings(method, form, alpha, delta, epsilon, calibrate);

-- Every row of a keyed table. `label_keys` is NULL for a row that training leaves out.
CREATE OR REPLACE MACRO _maxent_keyed_training_rows(
    input_table, label_column, group_column
) AS TABLE
WITH _maxent_with_labels AS (FROM _maxent_labelled(input_table, label_column))

SELECT
    _maxent_id AS id,
    _maxent_content AS content,
    _maxent_label AS label,
    _maxent_if(_maxent_content IS null, null, _maxent_keys) AS label_keys,
    _maxent_if(
        typeof(_maxent_value) = 'BLOB', _maxent_value::VARCHAR, _maxent_as_text(_maxent_value)
    ) AS group_key
FROM _maxent_with_value('_maxent_with_labels', [lower(group_column::VARCHAR)]);

CREATE OR REPLACE MACRO _maxent_training_rows(
    docs, text_column, label_column, group_column
) AS TABLE
WITH _maxent_numbered_input AS (FROM _maxent_keyed(docs, text_column))

FROM _maxent_keyed_training_rows('_maxent_numbered_input', label_column, group_column)
WHERE _maxent_is_multi_label(docs, text_column, label_column, group_column) IS NOT null;

-- The labels in their own type, numbered in order, with f_i as `documents`.
-- Row 0 stands for all rows: its `documents` is m.
CREATE OR REPLACE MACRO _maxent_count_labels(row_table) AS TABLE
WITH _maxent_labellings AS MATERIALIZED (
    SELECT label, label_keys, count(*) AS documents FROM query_table(row_table) GROUP BY ALL
),

-- Lists of one length that hold only 0 and 1 mark labels by place. They are not the labels 0 and 1.
_maxent_not_flags AS (
    SELECT _maxent_require(
        NOT coalesce(
            bool_and(regexp_full_match(label::VARCHAR, '\[(([01](\.0+)?|true|false)(, |\]))+'))
            AND min(len(try_cast(label AS VARCHAR[]))) > 1
            AND count(DISTINCT len(try_cast(label AS VARCHAR[]))) = 1,
            false
        ),
        'every label is a list of 0 and 1, which names no label; give a list of names, as in '
        || 'list_where([''billing'', ''tech''], label::BOOLEAN[]), or load it with label_names.'
    )
    FROM _maxent_labellings
    WHERE label_keys IS NOT null AND _maxent_is_list(label)
),

_maxent_mentions AS (
    SELECT DISTINCT labelling, label_keys, documents, one_label, _maxent_key(one_label) AS label_key
    FROM (
        SELECT label, label_keys, documents, unnest([label], recursive := true)
        FROM _maxent_labellings
    ) AS _maxent_mention (labelling, label_keys, documents, one_label)
    WHERE list_contains(label_keys, _maxent_key(one_label))
)

SELECT
    one_label AS label,
    (row_number() OVER (ORDER BY one_label ASC, label_key ASC))::INTEGER AS label_id,
    sum(documents)::BIGINT AS documents,
    0::BIGINT AS skipped
FROM _maxent_mentions
WHERE (FROM _maxent_not_flags)
GROUP BY one_label, label_key
UNION ALL
SELECT
    null,
    0,
    coalesce(sum(documents) FILTER (label_keys IS NOT null), 0)::BIGINT,
    coalesce(sum(documents) FILTER (label_keys IS null), 0)::BIGINT
FROM _maxent_labellings;

CREATE OR REPLACE MACRO _maxent_enough_labels(label_table) AS TABLE
WITH _maxent_overall AS (
    SELECT
        max(label_id) AS labels,
        max(documents) AS used,
        max(skipped) AS left_out,
        max(label::VARCHAR) AS last_label
    FROM query_table(label_table)
),

_maxent_verdict AS (
    SELECT CASE
        WHEN used + left_out = 0 THEN 'there are no rows to train on.'
        WHEN used = 0 THEN 'there are no rows to train on: each has a NULL text or label.'
        WHEN labels = 0 THEN 'every list of labels is empty; training needs two labels or more.'
        WHEN labels = 1
            THEN concat('there is only one label (', last_label, '); training needs two or more.')
        WHEN labels > 100000
            THEN concat(
                labels, ' labels are over the limit of 100,000; is label_column the right column?'
            )
    END AS fault
    FROM _maxent_overall
)

FROM query_table(label_table)
WHERE (SELECT _maxent_require(fault IS null, fault) FROM _maxent_verdict);

CREATE OR REPLACE MACRO _maxent_label_dictionary(row_table) AS TABLE
WITH _maxent_found_labels AS MATERIALIZED (FROM _maxent_count_labels(row_table))

FROM _maxent_enough_labels('_maxent_found_labels');

-- The rows with `label_ids` in place of their labels. A lookup in a list, unlike a join,
-- cannot tempt the planner to build a hash table of the texts.
CREATE OR REPLACE MACRO _maxent_with_label_ids(row_table, label_table) AS TABLE
WITH _maxent_ordered AS (
    SELECT list(_maxent_key(label) ORDER BY label_id ASC) AS every_key
    FROM query_table(label_table)
    WHERE label_id > 0
)

SELECT
    * EXCLUDE (label, label_keys, every_key),
    list_transform(label_keys, lambda _maxent_key: list_position(every_key, _maxent_key))
        AS label_ids
FROM query_table(row_table)
CROSS JOIN _maxent_ordered;
