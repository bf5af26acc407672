-- Training, stage 1: the options, the rows and the labels.

CREATE OR REPLACE MACRO _maxent_unless_between(given, name, low, high, allowed) AS
CASE
    WHEN
        given[name] IS NOT null
        AND NOT coalesce(try_cast(given[name] AS DOUBLE) BETWEEN low AND high, false)
        THEN concat(name, ' must be ', allowed, ', not ', given[name], '.')
END;

CREATE OR REPLACE MACRO _maxent_unless_flag(given, name) AS
CASE
    WHEN given[name] IS NOT null AND try_cast(given[name] AS BOOLEAN) IS null
        THEN name || ' must be true or false.'
END;

-- The text's settings, with the `method`, whether it `is_blend`, `multi_label`, and what every
-- model has `stored` about its training. `is_iterative` lets the solver's methods through.
CREATE OR REPLACE MACRO _maxent_training_settings(docs, options, is_iterative := false) AS TABLE
WITH _maxent_asked AS (
    SELECT
        *,
        -- In this order, so that the first column that is wrong is the one named.
        CASE
            WHEN features IS null THEN null
            WHEN _maxent_has_label_lists(_maxent_schema, given['label_column']) IS null THEN null
            WHEN given['group_column'] IS null OR _maxent_column_type(
                _maxent_schema, given['group_column'], 'group_column'
            ) IS NOT null THEN suffix(
                _maxent_schema.types[_maxent_find_column(_maxent_schema, given['label_column'])],
                ']'
            )
        END AS multi_label,
        coalesce(given['method'], 'auto') AS asked,
        coalesce(given['delta'], given['epsilon']) IS NOT null AS for_analytic,
        coalesce(given['alpha'], nullif(given['form'], 'blend')) IS NOT null AS for_multinomial,
        _maxent_lowered(features.feature_columns) AS field_names
    FROM _maxent_text_settings(docs, options)
),

_maxent_checked AS (
    SELECT
        * EXCLUDE (_maxent_schema, asked, for_analytic, for_multinomial, field_names),
        -- Under 'auto', giving an option of one method rules out the other.
        CASE
            WHEN asked != 'auto' OR for_analytic = for_multinomial THEN asked
            ELSE _maxent_if(for_analytic, 'analytic', 'multinomial')
        END AS method,
        _maxent_if(
            is_iterative,
            coalesce(given['guided']::BOOLEAN, asked = 'inequality'),
            asked != 'analytic' AND NOT for_analytic AND NOT for_multinomial
        ) AS is_blend,
        coalesce(try_cast(given['calibrate'] AS BOOLEAN), true) AS calibrate,
        coalesce(
            CASE
                WHEN asked NOT IN ('auto', 'analytic', 'multinomial') AND NOT is_iterative
                    THEN concat(
                        'method must be ''auto'', ''analytic'' or ''multinomial'', not ''', asked,
                        '''; ''inequality'', ''gaussian'' and ''standard'' are trained from ',
                        'Python or the command.'
                    )
                WHEN given['form'] NOT IN ('blend', 'own', 'ratio', 'complement')
                    THEN concat(
                        'form must be ''blend'', ''own'', ''ratio'' or ''complement'', not ''',
                        given['form'], '''.'
                    )
                WHEN
                    asked = 'analytic' AND for_multinomial OR asked = 'multinomial' AND for_analytic
                    OR given['form'] = 'blend' AND NOT is_blend
                    THEN 'delta and epsilon belong to method ''analytic'', alpha and form to '
                    || '''multinomial'', and the blend has no smoothing; leave out the others.'
                WHEN text_columns || field_names = [] AND features.vector_column IS null
                    THEN 'there is nothing to learn from; name a text_column, feature_columns or '
                    || 'a vector_column.'
                WHEN
                    list_contains(field_names, lower(given['label_column']))
                    OR list_contains(_maxent_lowered(text_columns), lower(given['label_column']))
                    AND len(text_columns) > 1
                    THEN 'the label cannot be one of the columns to learn from; leave it out.'
                WHEN len(list_distinct(field_names)) < len(field_names)
                    THEN 'feature_columns names a column twice; name each once.'
                WHEN len(field_names) > 50
                    THEN 'feature_columns is over the limit of 50; put the rest in a list of tags.'
            END,
            _maxent_unless_between(given, 'alpha', 1e-12, 1e12, 'a number above 0'),
            _maxent_unless_between(given, 'delta', 1e-12, 1 - 1e-12, 'above 0 and below 1'),
            _maxent_unless_between(given, 'epsilon', 1e-12, 1 - 1e-12, 'above 0 and below 1'),
            _maxent_unless_whole(given, 'max_features', 1, 1e12, ' from 1 to 10^12') || '.',
            _maxent_unless_flag(given, 'calibrate'),
            _maxent_unless_flag(given, 'subwords')
        ) AS fault
    FROM _maxent_asked
),

_maxent_with_edges AS (
    SELECT * EXCLUDE (fault) REPLACE (struct_update(features, edges := is_blend) AS features)
    FROM _maxent_checked
    WHERE _maxent_require(multi_label IS NOT null AND fault IS null, fault)
)

SELECT
    *,
    2 AS format_version,
    map_concat(_maxent_as_map(features), _maxent_as_map({
        'needs': map_keys(_maxent_as_map(features)),
        'multi_label': multi_label, 'calibrate': calibrate, 'text_columns': text_columns,
        'label_column': given['label_column'], 'group_column': given['group_column']
    })) AS stored
FROM _maxent_with_edges;

-- Every row of a keyed table. `label_keys` is NULL for a row that training leaves out.
CREATE OR REPLACE MACRO _maxent_keyed_training_rows(
    input_table, label_column, group_column
) AS TABLE
WITH _maxent_with_labels AS (FROM _maxent_labelled(input_table, label_column))

SELECT
    _maxent_id AS id,
    _maxent_content AS content,
    _maxent_fields AS fields,
    _maxent_vector AS vector,
    _maxent_label AS label,
    CASE
        WHEN _maxent_content IS NOT null OR _maxent_fields != [] OR _maxent_vector IS NOT null
            THEN _maxent_keys
    END AS label_keys,
    _maxent_if(
        typeof(_maxent_value) = 'BLOB', _maxent_value::VARCHAR, _maxent_as_text(_maxent_value)
    ) AS group_key
FROM _maxent_with_value('_maxent_with_labels', [lower(group_column::VARCHAR)]);

-- The same for the user's table, of which only the columns that `options` mentions are read.
CREATE OR REPLACE MACRO _maxent_training_rows(docs, options, settings_table) AS TABLE
WITH _maxent_named_columns AS (
    SELECT COLUMNS(lambda _maxent_name: _maxent_name = '_maxent_spare' OR contains(
        lower(replace(options::VARCHAR, '\', '')), lower(replace(_maxent_name, '\', ''))
    ))
    FROM (SELECT *, 0 AS _maxent_spare FROM _maxent_table(docs))
),

_maxent_numbered_input AS (FROM _maxent_keyed('_maxent_named_columns', settings_table))

FROM _maxent_keyed_training_rows(
    '_maxent_numbered_input', options['label_column'], options['group_column']
);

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
