-- The rows and the labels that training reads.

-- Enough of a vector, dense or sparse, to tell it from others. Spelling it all would be slow.
CREATE OR REPLACE MACRO _maxent_vector_sketch(numbers) AS
list_transform(
    list_slice(
        list_filter(range(1, len(numbers) + 1), lambda _maxent_at: numbers[_maxent_at] != 0), 1, 16
    ),
    lambda _maxent_at: (_maxent_at, numbers[_maxent_at])
)::VARCHAR;

-- Takes a keyed table. Gives it with its text normalised, its `_maxent_fields` folded, and two
-- hashes. `_maxent_row_key`
-- covers all that a model reads of the row. `_maxent_copy_key` is shared by its copies: the rows
-- with the same tokens but for ! and ?, or failing those the same vector, whatever their other
-- columns. It is NULL for a row of categories alone, since those are alike by chance.
CREATE OR REPLACE MACRO _maxent_with_row_keys(input_table, settings_table) AS TABLE
WITH _maxent_normal AS (
    SELECT
        * EXCLUDE (_maxent_options) REPLACE (
            _maxent_folded_fields(_maxent_fields, _maxent_options.feature_columns) AS _maxent_fields
        ),
        _maxent_options.own_tokens AS _maxent_is_listed,
        _maxent_normalised(_maxent_content, _maxent_options) AS _maxent_tokens,
        _maxent_vector_sketch(_maxent_vector) AS _maxent_sketch
    FROM query_table(input_table)
    CROSS JOIN _maxent_text_options(settings_table)
),

_maxent_hashed AS (
    SELECT *, md5_number_lower(_maxent_tokens) AS _maxent_text_key FROM _maxent_normal
)

SELECT
    * EXCLUDE (_maxent_tokens, _maxent_sketch, _maxent_text_key, _maxent_is_listed)
    REPLACE (_maxent_if(_maxent_is_listed, _maxent_content, _maxent_tokens) AS _maxent_content),
    md5_number_lower(concat(_maxent_text_key, _maxent_fields::VARCHAR, _maxent_sketch))
        AS _maxent_row_key,
    CASE
        WHEN contains(_maxent_tokens, '!') OR contains(_maxent_tokens, '?')
            THEN md5_number_lower(replace(replace(_maxent_tokens, '! ', ''), '? ', ''))
        WHEN _maxent_tokens != ' ' THEN _maxent_text_key
        WHEN _maxent_sketch IS NOT null THEN md5_number_lower(_maxent_sketch)
        WHEN coalesce(contains(_maxent_fields::VARCHAR, chr(31) || 'number'), true)
            THEN _maxent_row_key
    END AS _maxent_copy_key
FROM _maxent_hashed;

-- Takes a keyed table with `_maxent_label` and `_maxent_keys`. Gives training's rows: `id`,
-- `content`, `fields`, `vector`, `label`, `group_key`, `row_key`, `copy_key`, the
-- `given_keys` of its labels, and `label_keys`, which is NULL for a row that training leaves out.
-- Self-training adds rows of another `origin`, with their `row_weight`, the `chain` that adopted
-- them, or their `keyword`.
CREATE OR REPLACE MACRO _maxent_as_training_rows(input_table, group_column, settings_table) AS TABLE
WITH _maxent_with_groups AS (FROM _maxent_with_value(input_table, [lower(group_column::VARCHAR)]))

SELECT
    _maxent_id AS id,
    _maxent_content AS content,
    _maxent_fields AS fields,
    _maxent_vector AS vector,
    _maxent_label AS label,
    _maxent_keys AS given_keys,
    CASE
        WHEN _maxent_content IS NOT null OR _maxent_fields != [] OR _maxent_vector IS NOT null
            THEN _maxent_keys
    END AS label_keys,
    _maxent_if(
        typeof(_maxent_value) = 'BLOB', _maxent_value::VARCHAR, _maxent_as_text(_maxent_value)
    ) AS group_key,
    _maxent_row_key AS row_key,
    _maxent_copy_key AS copy_key,
    'given' AS origin,
    1e0 AS row_weight,
    null::INTEGER AS chain,
    null::VARCHAR AS keyword
FROM _maxent_with_row_keys('_maxent_with_groups', settings_table);

-- Gives training's rows for the user's table, of which only the columns in `options` are read.
CREATE OR REPLACE MACRO _maxent_training_rows(docs, options, settings_table) AS TABLE
WITH _maxent_narrowed AS (FROM _maxent_named_columns(docs, options)),

_maxent_numbered_input AS (FROM _maxent_keyed('_maxent_narrowed', settings_table)),

_maxent_with_labels AS (FROM _maxent_labelled('_maxent_numbered_input', options['label_column'])),

_maxent_shared_out AS (FROM _maxent_on_all_threads('_maxent_with_labels'))

FROM _maxent_as_training_rows('_maxent_shared_out', options['group_column'], settings_table);

-- Takes training's rows. Gives a model's `document` rows, by which it knows the rows that it was
-- given: the row's hash as `value`, its `documents`, and the sum of a hash of their labels as
-- `mass`.
CREATE OR REPLACE MACRO _maxent_document_rows(row_table) AS TABLE
SELECT
    'document' AS kind, row_key::VARCHAR AS value, count(*) AS documents,
    sum(md5_number_lower(_maxent_plain_keys(given_keys)::VARCHAR) >> 40)::BIGINT AS mass
FROM query_table(row_table)
WHERE given_keys IS NOT null
GROUP BY row_key;

-- Takes training's rows. Gives each `label` in its own type, its `label_id` in order, and f_i as
-- `documents`. Label 0 stands for all rows: its `documents` is m, and it has those `skipped`.
-- Label -1 stands for the rows whose list of labels is empty, if there are any.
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
FROM _maxent_labellings
UNION ALL
SELECT null, -1, sum(documents)::BIGINT, 0 FROM _maxent_labellings WHERE label_keys = []
HAVING count(*) > 0;

-- Takes and gives _maxent_count_labels, if a model can be trained on them.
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
        WHEN used = 0 THEN 'there are no rows to train on: each has a NULL text or label. '
            || 'Label some, or start from keywords.'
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

-- Takes training's rows, and gives their checked _maxent_count_labels.
CREATE OR REPLACE MACRO _maxent_label_dictionary(row_table) AS TABLE
WITH _maxent_found_labels AS MATERIALIZED (FROM _maxent_count_labels(row_table))

FROM _maxent_enough_labels('_maxent_found_labels');

-- Takes rows with `label` and `label_keys`, and gives them with `label_ids` instead. A lookup in a
-- list, unlike a join, cannot tempt the planner to build a hash table of the texts.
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
