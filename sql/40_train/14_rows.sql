-- The rows that training reads.

CREATE OR REPLACE MACRO _maxent_row_hash(normalised, field_features, sketch) AS
md5_number_lower(concat(md5_number_lower(normalised), field_features::VARCHAR, sketch));

-- Takes documents. Gives them with their text normalised, their `_maxent_fields` folded, and two
-- hashes. `_maxent_row_key` covers all that a model reads of the row. `_maxent_copy_key` is shared
-- by its copies: the rows with the same tokens but for ! and ?, or failing those the same vector,
-- whatever their other columns. It is NULL for a row of categories alone, since those are alike by
-- chance.
CREATE OR REPLACE MACRO _maxent_with_row_keys(input_table, settings_table, plan := 'fields')
    AS TABLE
WITH _maxent_normal AS (
    SELECT
        * EXCLUDE (_maxent_options),
        _maxent_options.own_tokens AS _maxent_is_listed,
        _maxent_normalised(_maxent_content, _maxent_options) AS _maxent_tokens,
        _maxent_vector_sketch(_maxent_vector) AS _maxent_sketch
    FROM query(_maxent_changed_for(
        plan, 'fields', '_maxent_with_folded_fields', [input_table, settings_table]
    ))
    CROSS JOIN _maxent_text_options(settings_table)
)

SELECT
    * EXCLUDE (_maxent_tokens, _maxent_sketch, _maxent_is_listed)
    REPLACE (_maxent_if(_maxent_is_listed, _maxent_content, _maxent_tokens) AS _maxent_content),
    _maxent_row_hash(_maxent_tokens, _maxent_fields, _maxent_sketch) AS _maxent_row_key,
    CASE
        WHEN _maxent_tokens != ' ' THEN _maxent_copy_key_of(_maxent_tokens)
        WHEN _maxent_sketch IS NOT null THEN md5_number_lower(_maxent_sketch)
        WHEN coalesce(contains(_maxent_fields::VARCHAR, chr(31) || 'number'), true)
            THEN _maxent_row_hash(_maxent_tokens, _maxent_fields, null)
    END AS _maxent_copy_key
FROM _maxent_normal;

-- A row's signature is 16 bits of its copy key, and 16 more that follow from those. The mean of
-- different signatures is hardly ever one. So their sum, which an update can add to and take from,
-- tells whether a feature's occurrences all come from copies of one row.
CREATE OR REPLACE MACRO _maxent_signature(number) AS number * 65536 + number * number % 65521;

CREATE OR REPLACE MACRO _maxent_is_one_row(documents, signatures) AS
documents = 1 OR coalesce(
    signatures > 0
    AND signatures = documents * _maxent_signature(least(signatures // documents >> 16, 65536)),
    false
);

-- A model keeps the sum in a double, so it wraps round.
CREATE OR REPLACE MACRO _maxent_signature_sum(signatures) AS
(sum(signatures) & 4503599627370495)::BIGINT;

CREATE OR REPLACE MACRO _maxent_group_key(item) AS
_maxent_if(typeof(item) = 'BLOB', item::VARCHAR, _maxent_as_text(item));

-- Takes documents with `_maxent_label` and `_maxent_keys`. Gives them with `_maxent_group`, the
-- `_maxent_copies` that each stands for, their `_maxent_row_weight`, and `_maxent_origin`.
CREATE OR REPLACE MACRO _maxent_with_groups(input_table, group_column) AS TABLE
SELECT
    * EXCLUDE (_maxent_value),
    _maxent_group_key(_maxent_value) AS _maxent_group,
    1::BIGINT AS _maxent_copies, 1e0 AS _maxent_row_weight, 'given' AS _maxent_origin
FROM _maxent_with_value(input_table, [lower(group_column::VARCHAR)]);

-- The labels that training counts a row under, or NULL if it leaves the row out.
CREATE OR REPLACE MACRO _maxent_usable_keys(label_keys, content, field_features, numbers) AS
CASE WHEN content IS NOT null OR field_features != [] OR numbers IS NOT null THEN label_keys END;

-- Takes _maxent_with_groups with `_maxent_id`. Gives training's rows: `id`, `content`, `fields`,
-- `vector`, `label`, `group_key`, `row_key`, `copy_key`, `signature`, the `copies` that it stands
-- for, their `row_weight`, the `given_keys` of its labels, and `label_keys`, which is NULL for a
-- row that training leaves out. Self-training adds rows of another `origin`, with the `chain` that
-- adopted them, or their `keyword`.
CREATE OR REPLACE MACRO _maxent_as_training_rows(
    input_table, settings_table, plan := 'fields'
) AS TABLE
SELECT
    _maxent_id AS id,
    _maxent_content AS content,
    _maxent_fields AS fields,
    _maxent_vector AS vector,
    _maxent_label AS label,
    _maxent_keys AS given_keys,
    _maxent_usable_keys(_maxent_keys, _maxent_content, _maxent_fields, _maxent_vector)
        AS label_keys,
    _maxent_group AS group_key,
    _maxent_row_key AS row_key,
    _maxent_copy_key AS copy_key,
    coalesce(_maxent_signature((_maxent_copy_key >> 48)::BIGINT + 1), 0) AS signature,
    _maxent_copies AS copies,
    _maxent_origin AS origin,
    _maxent_row_weight AS row_weight,
    null::INTEGER AS chain,
    null::VARCHAR AS keyword
FROM _maxent_with_row_keys(input_table, settings_table, plan := plan);

-- Gives the user's table as _maxent_with_groups has it, if there is only text and no weight. That
-- is far quicker than _maxent_any_input, and nests less deeply. `names` lists the text columns in
-- lower case. A column that is not there is NULL, as in _maxent_with_value.
CREATE OR REPLACE MACRO _maxent_text_input(docs, names, label_column, group_column) AS TABLE
SELECT
    CASE
        WHEN len(names::VARCHAR[]) = 1 THEN _maxent_as_text(_maxent_text)
        ELSE _maxent_joined_text(
            _maxent_cells_named(names::VARCHAR[], _maxent_names, _maxent_cells),
            _maxent_is_list(_maxent_text)
        )
    END AS _maxent_content,
    null::VARCHAR[] AS _maxent_fields, null::FLOAT[] AS _maxent_vector, _maxent_label,
    _maxent_label_keys(_maxent_label) AS _maxent_keys,
    _maxent_group_key(_maxent_given_group) AS _maxent_group, 1::BIGINT AS _maxent_copies,
    1e0 AS _maxent_row_weight, 'given' AS _maxent_origin
FROM (
    SELECT
        struct_extract(row(*COLUMNS(
            lambda _maxent_name: _maxent_is_picked(_maxent_name, names)
        )), 1) AS _maxent_text,
        [unpack(_maxent_column_name(COLUMNS(
            lambda _maxent_name: _maxent_is_picked(_maxent_name, names)
        )))] AS _maxent_names,
        [unpack(_maxent_as_text(COLUMNS(
            lambda _maxent_name: _maxent_is_picked(_maxent_name, names)
        )))] AS _maxent_cells,
        struct_extract(row(*COLUMNS(
            lambda _maxent_name: _maxent_is_picked(_maxent_name, [lower(label_column)])
        )), 1) AS _maxent_label,
        struct_extract(row(*COLUMNS(
            lambda _maxent_name: _maxent_is_picked(_maxent_name, [lower(group_column::VARCHAR)])
        )), 1) AS _maxent_given_group
    FROM _maxent_open(docs, true)
    CROSS JOIN (SELECT null::VARCHAR AS _maxent_absent)
);

-- The query for the one of those two that a call needs.
CREATE OR REPLACE MACRO _maxent_input_query(docs, options, settings_table, plan) AS
CASE
    WHEN _maxent_asks(plan, 'extras') OR _maxent_asks(plan, 'weighs')
        THEN _maxent_call('_maxent_any_input', [
            docs, options::VARCHAR, options['label_column']::VARCHAR,
            options['group_column']::VARCHAR, _maxent_as_map(options)['weight_column'],
            settings_table
        ])
    ELSE _maxent_call('_maxent_text_input', [
        docs, _maxent_lowered(_maxent_names(options['text_column']))::VARCHAR,
        options['label_column']::VARCHAR, options['group_column']::VARCHAR
    ])
END;

-- Takes training's rows. Gives a model's `document` rows, by which it knows the rows that it learnt
-- from: the row's hash as `value`, its `documents`, and the sum of a hash of their labels and
-- fractions as `mass`. Those that self-training adopted have that in `setting`.
CREATE OR REPLACE MACRO _maxent_document_rows(row_table) AS TABLE
SELECT
    'document' AS kind, CASE WHEN origin = 'adopted' THEN origin END AS setting,
    row_key::VARCHAR AS value, sum(copies)::BIGINT AS documents,
    sum(copies * (md5_number_lower(concat(
        _maxent_plain_keys(coalesce(given_keys, label_keys))::VARCHAR,
        CASE WHEN chain IS null THEN nullif(row_weight, 1) END
    )) >> 40)::BIGINT)::BIGINT AS mass
FROM query_table(row_table)
WHERE given_keys IS NOT null OR origin = 'adopted'
GROUP BY setting, row_key;
