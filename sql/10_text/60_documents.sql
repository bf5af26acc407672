-- The user's rows as documents, and the settings for reading them.

-- Whether values of this type are lists of tokens. Numbers and nested values are no text.
CREATE OR REPLACE MACRO _maxent_is_tokens(type_name) AS
CASE
    WHEN regexp_matches(type_name, '^(FLOAT|DOUBLE|DECIMAL).*\]$')
        THEN _maxent_fail(concat(
            'the text is of type ', type_name,
            '; give numbers such as embeddings as vector_column, and words as text_column.'
        ))
    WHEN _maxent_is_nested(type_name)
        THEN _maxent_fail(concat(
            'the text holds nested values (', left(type_name, 60),
            '); select the part with the words into a column of its own.'
        ))
    ELSE suffix(type_name, ']')
END;

-- Whether the text columns hold lists of tokens. They must be there, and of one kind.
CREATE OR REPLACE MACRO _maxent_has_tokens(table_schema, names) AS
list_transform(
    [list_distinct(list_transform(
        list_transform(
            names,
            lambda _maxent_text: _maxent_column_type(table_schema, _maxent_text, 'text_column')
        ),
        lambda _maxent_type: _maxent_is_tokens(_maxent_type)
    ))],
    lambda _maxent_kinds: _maxent_if(
        len(_maxent_kinds) > 1,
        _maxent_fail('lists of tokens cannot be joined with plain text; name columns of one kind.'),
        _maxent_kinds[1]
    )
)[1];

-- Gives one row: the checked `features` options, the `text_columns` to read, all that was `given`,
-- and the table's `_maxent_schema`.
CREATE OR REPLACE MACRO _maxent_text_settings(docs, options) AS TABLE
WITH _maxent_given AS (
    SELECT
        _maxent_schema,
        _maxent_as_map(options) AS given,
        _maxent_names(options['text_column']) AS text_columns
    FROM _maxent_columns(docs, true)
),

_maxent_typed AS (
    SELECT
        *,
        coalesce(_maxent_has_tokens(_maxent_schema, text_columns), false) AS own_tokens,
        coalesce(
            try_cast(given['feature_columns'] AS VARCHAR[]),
            CASE WHEN given['feature_columns'] IS NOT null THEN [given['feature_columns']] END, []
        ) AS field_names
    FROM _maxent_given
),

_maxent_completed AS (
    SELECT * EXCLUDE (field_names) REPLACE (map_concat(given, _maxent_as_map({
        'tokeniser': 2,
        'feature_columns': field_names,
        'column_kinds': _maxent_column_kinds(_maxent_schema, field_names, given['vector_column'])
    })) AS given)
    FROM _maxent_typed
)

SELECT *, _maxent_feature_options(given, own_tokens) AS features, null::INTEGER AS vector_size
FROM _maxent_completed;

-- What to read of each row, and how.
CREATE OR REPLACE MACRO _maxent_reader_of(own_tokens, text_columns, features, vector_size) AS {
    'own_tokens': own_tokens,
    'texts': text_columns,
    'fields': features.feature_columns,
    'kinds': features.column_kinds,
    'cells': _maxent_lowered(text_columns || features.feature_columns),
    'vector': features.vector_column,
    'size': vector_size
};

CREATE OR REPLACE MACRO _maxent_joined_text(texts, own_tokens) AS
CASE
    WHEN list_count(texts) = 0 THEN null
    WHEN own_tokens
        THEN flatten(list_transform(texts, lambda _maxent_list: _maxent_list::VARCHAR[]))::VARCHAR
    ELSE list_aggregate(texts, 'string_agg', chr(10))
END;

-- The cells of the `wanted` columns, in that order, from a row's `names` and `cells`.
CREATE OR REPLACE MACRO _maxent_cells_named(wanted, names, cells) AS
list_transform(wanted, lambda _maxent_name: cells[list_position(names, _maxent_name)]);

-- Takes rows with `_maxent_reader`, `_maxent_names`, their `_maxent_cells` as text and a
-- `_maxent_vector`. Gives `_maxent_content`, with a line for each text column, the other columns'
-- features as `_maxent_fields`, and the checked `_maxent_vector`.
CREATE OR REPLACE MACRO _maxent_from_cells(cell_table) AS TABLE
WITH _maxent_picked AS (
    SELECT * EXCLUDE (_maxent_names) REPLACE (
        _maxent_cells_named(_maxent_reader.cells, _maxent_names, _maxent_cells) AS _maxent_cells
    )
    FROM query_table(cell_table)
)

SELECT
    * EXCLUDE (_maxent_reader, _maxent_cells) REPLACE (
        _maxent_checked_vector(_maxent_vector, _maxent_reader.vector, _maxent_reader.size)
            AS _maxent_vector
    ),
    CASE
        WHEN len(_maxent_reader.texts) = 1 THEN _maxent_cells[1]
        ELSE _maxent_joined_text(
            list_slice(_maxent_cells, 1, len(_maxent_reader.texts)), _maxent_reader.own_tokens
        )
    END AS _maxent_content,
    _maxent_row_fields(_maxent_cells, _maxent_reader) AS _maxent_fields
FROM _maxent_picked;

CREATE OR REPLACE MACRO _maxent_column_name(item) AS lower(_maxent_binary(alias(item)));

-- Takes rows of the user's, and gives them with the columns of _maxent_from_cells. The names may
-- come from a model, so they are compared with every column's as the query runs.
CREATE OR REPLACE MACRO _maxent_as_documents(row_table, settings_table) AS TABLE
WITH _maxent_with_cells AS (
    SELECT
        *,
        [unpack(_maxent_column_name(COLUMNS(_maxent_row.*)))] AS _maxent_names,
        [unpack(CASE
            WHEN list_contains(_maxent_reader.cells, _maxent_column_name(COLUMNS(_maxent_row.*)))
                THEN _maxent_as_text(COLUMNS(_maxent_row.*))
        END)] AS _maxent_cells,
        coalesce(unpack(CASE
            WHEN lower(_maxent_reader.vector) = _maxent_column_name(COLUMNS(_maxent_row.*))
                THEN _maxent_as_vector(COLUMNS(_maxent_row.*))
        END)) AS _maxent_vector
    FROM query_table(row_table) AS _maxent_row
    CROSS JOIN (
        SELECT _maxent_reader_of(own_tokens, text_columns, features, vector_size) AS _maxent_reader
        FROM query_table(settings_table)
    )
)

FROM _maxent_from_cells('_maxent_with_cells');

-- Gives the user's rows as documents, with `_maxent_id`, which is only stable inside a MATERIALIZED
-- step.
CREATE OR REPLACE MACRO _maxent_keyed(docs, settings_table) AS TABLE
WITH _maxent_numbered_rows AS (
    SELECT *, row_number() OVER () AS _maxent_id FROM _maxent_table(docs)
)

FROM _maxent_as_documents('_maxent_numbered_rows', settings_table);

-- Takes a keyed table. Gives `_maxent_id` and the user's columns, less those that are `replaced`.
CREATE OR REPLACE MACRO _maxent_carried(input_table, replaced) AS TABLE
SELECT COLUMNS(lambda _maxent_name: NOT list_contains(
    replaced || ['_maxent_content', '_maxent_fields', '_maxent_vector'], lower(_maxent_name)
))
FROM query_table(input_table);
