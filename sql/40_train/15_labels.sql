-- The labels of training's rows.

-- Takes rows with `label`, `label_keys` and `copies`. Gives each `label` in its own type, its
-- `label_id` in order, and f_i as `documents`. Label 0 stands for all rows: its `documents` is m,
-- and it has those `skipped`. Label -1 stands for the rows whose list of labels is empty, if any.
CREATE OR REPLACE MACRO _maxent_count_labels(row_table) AS TABLE
WITH _maxent_labellings AS MATERIALIZED (
    SELECT label, label_keys, sum(copies) AS documents FROM query_table(row_table) GROUP BY ALL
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

-- True, or an error. A sum of more rows' masses would not fit in a BIGINT.
CREATE OR REPLACE MACRO _maxent_is_countable(documents) AS
_maxent_require(coalesce(documents, 0) <= 1e9, concat(
    'the rows count as ', documents, ', which is over the limit of a billion; ',
    'scale their weights down.'
));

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
        WHEN NOT _maxent_is_countable(used) THEN null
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
