-- Opening the user's tables, and finding their columns. Every public macro comes through here.

CREATE OR REPLACE MACRO _maxent_quoted(words) AS concat('''', replace(words, '''', ''''''), '''');

CREATE OR REPLACE MACRO _maxent_literal(words) AS
_maxent_if(words IS null, 'NULL', _maxent_quoted(words));

-- `a.json` may be a table in the schema a. With a slash or a second dot, it is a file.
CREATE OR REPLACE MACRO _maxent_is_path(name) AS
regexp_matches(name, '(?i)[/\\.].*\.(parquet|csv|tsv|json|jsonl|ndjson)(\.gz|\.zst)?$');

-- These two change what = and / mean, so no query can be written to suit them.
CREATE OR REPLACE MACRO _maxent_usual_settings() AS
_maxent_require(
    lower(current_setting('default_collation')) IN ('', 'binary', 'c', 'posix'),
    'the setting default_collation would merge words and labels; run RESET default_collation.'
)
AND _maxent_require(
    NOT current_setting('integer_division'),
    'the setting integer_division would round every ratio; run RESET integer_division.'
);

CREATE OR REPLACE MACRO _maxent_same_value(one, other) AS
coalesce(
    try_cast(one AS DOUBLE) = try_cast(other AS DOUBLE),
    try_cast(one AS TIMESTAMP) = try_cast(other AS TIMESTAMP),
    lower(one) = lower(other),
    true
);

-- DuckDB reads a folder such as label=team as a column, even if the file has its own.
CREATE OR REPLACE MACRO _maxent_folders_agree(path) AS (
    SELECT _maxent_require(count(*) = 0, concat(
        'a folder''s name would replace the column ', min(path_in_schema), ' of ', min(file_name),
        '; move the file, or give a view of read_parquet(..., hive_partitioning := false).'
    ))
    FROM (
        SELECT
            *,
            list_filter(
                parse_path(file_name)[:-2],
                lambda _maxent_folder: prefix(lower(_maxent_folder), lower(path_in_schema) || '=')
            )[1] AS folder
        FROM parquet_metadata(path)
    )
    WHERE
        folder IS NOT null
        AND NOT (
            _maxent_same_value(url_decode(split_part(folder, '=', 2)), stats_min_value)
            AND _maxent_same_value(stats_min_value, stats_max_value)
        )
);

CREATE OR REPLACE MACRO _maxent_may_have_folders(name) AS
_maxent_is_path(name) AND regexp_matches(lower(name), '[=*?].*[/\\].*\.parquet$');

-- Gives one row, if the name is no such path or its folders agree with its files.
CREATE OR REPLACE MACRO _maxent_checked_folders(name) AS TABLE
FROM query(concat('SELECT true AS _maxent_agree', CASE
    WHEN _maxent_may_have_folders(name)
        THEN concat(' WHERE _maxent_folders_agree(', _maxent_quoted(name), ')')
END));

-- Gives the rows of a table, view or file. Before DuckDB 2.0, query_table would take the dots in a
-- path for those of a schema.
CREATE OR REPLACE MACRO _maxent_open(name, hive_columns) AS TABLE
FROM query(CASE
    WHEN NOT _maxent_usual_settings() THEN null
    WHEN name IS null OR typeof(name) != 'VARCHAR'
        THEN _maxent_fail('name a table, view or Parquet file in quotes, such as ''tickets''.')
    WHEN NOT _maxent_is_path(name::VARCHAR)
        THEN concat('FROM query_table(', _maxent_quoted(name::VARCHAR), ')')
    WHEN NOT suffix(lower(name::VARCHAR), '.parquet')
        THEN concat('FROM ', _maxent_quoted(name::VARCHAR))
    WHEN NOT hive_columns OR NOT _maxent_may_have_folders(name::VARCHAR)
        THEN concat(
            'FROM read_parquet(', _maxent_quoted(name::VARCHAR), ', hive_partitioning := false)'
        )
    ELSE concat(
        'FROM ', _maxent_quoted(name::VARCHAR),
        ' WHERE _maxent_folders_agree(', _maxent_quoted(name::VARCHAR), ')'
    )
END);

-- Gives the user's rows, with the columns that their folders name.
CREATE OR REPLACE MACRO _maxent_table(name) AS TABLE FROM _maxent_open(name, true);

-- Without the collation that it may have from its column.
CREATE OR REPLACE MACRO _maxent_binary(words) AS decode(encode(words));

-- Gives one row, even for an empty table: `_maxent_schema`, its columns' `names` and `types`.
CREATE OR REPLACE MACRO _maxent_columns(name, hive_columns) AS TABLE
SELECT {
    'names': [unpack(_maxent_binary(alias(COLUMNS(*))))],
    'types': [unpack(typeof(COLUMNS(*)))]
} AS _maxent_schema
FROM (SELECT any_value(COLUMNS(*)) FROM _maxent_open(name, hive_columns) WHERE false);

-- One name or a list of them, as a list.
CREATE OR REPLACE MACRO _maxent_names(given) AS
_maxent_if(_maxent_is_list(given), try_cast(given AS VARCHAR[]), [given::VARCHAR]);

CREATE OR REPLACE MACRO _maxent_lowered(names) AS
list_transform(names, lambda _maxent_cased: lower(_maxent_cased));

CREATE OR REPLACE MACRO _maxent_find_column(table_schema, name) AS
list_position(_maxent_lowered(table_schema.names), lower(name));

CREATE OR REPLACE MACRO _maxent_is_nested(type_name) AS
regexp_matches(type_name, '^(STRUCT|MAP|UNION)\(|\]\[\d*\]$');

-- The type of a column that must be there. `option_name` is how to name another, if there is a way.
CREATE OR REPLACE MACRO _maxent_column_type(table_schema, name, option_name) AS
coalesce(
    table_schema.types[_maxent_find_column(table_schema, name)],
    _maxent_fail(concat(
        'there is no column "', name, '"; ',
        coalesce('check ' || option_name, 'give the rows of maxent_predict'),
        '. The columns are ',
        array_to_string(list_filter(
            table_schema.names[:50], lambda _maxent_own: NOT prefix(_maxent_own, '_maxent_')
        ), ', '),
        _maxent_if(len(table_schema.names) > 50, ' and more.', '.')
    ))
);

-- True if no column is named or that one is there, and otherwise the same error.
CREATE OR REPLACE MACRO _maxent_has_named_column(table_schema, name, option_name) AS
name IS null OR _maxent_column_type(table_schema, name, option_name) != '';

-- True, or an error that names a missing column and a table that has it, the `example`.
CREATE OR REPLACE MACRO _maxent_has_columns(name, needed, example) AS (
    SELECT _maxent_require(lost IS null, concat(
        name, ' has no column "', lost, '"; give a table like ', example,
        '. The columns are ', array_to_string(_maxent_schema.names[:50], ', '), '.'
    ))
    FROM (
        SELECT _maxent_schema, list_filter(
            needed,
            lambda _maxent_needed: _maxent_find_column(_maxent_schema, _maxent_needed) IS null
        )[1] AS lost
        FROM _maxent_columns(name, true)
    )
);

CREATE OR REPLACE MACRO _maxent_is_picked(name, names) AS
list_contains(list_append(names::VARCHAR[], '_maxent_absent'), lower(name));

-- Gives the rows with the first of the columns `names` (in lower case) as `_maxent_value`, in its
-- own type. If there is none it is NULL, so that the query binds and our own check reports it.
CREATE OR REPLACE MACRO _maxent_with_value(row_table, names) AS TABLE
SELECT
    * EXCLUDE (_maxent_absent),
    struct_extract(row(*COLUMNS(
        lambda _maxent_name: _maxent_is_picked(_maxent_name, names)
    )), 1) AS _maxent_value
FROM (SELECT *, null::VARCHAR AS _maxent_absent FROM _maxent_open(row_table, true));

-- try() refuses a subquery, an aggregate or a random value, so it sees only the lambda's name.
CREATE OR REPLACE MACRO _maxent_decoded(escaped) AS
coalesce(
    list_transform([escaped], lambda _maxent_bytes: try(decode(_maxent_bytes::BLOB)))[1],
    CASE WHEN escaped IS NOT null THEN _maxent_fail(
        'a BLOB is not UTF-8 text; convert the column, or load it with its encoding.'
    ) END
);

-- Any value as text that depends on neither a collation nor the time zone.
CREATE OR REPLACE MACRO _maxent_as_text(item) AS
CASE typeof(item)
    WHEN 'BLOB' THEN _maxent_decoded(item::VARCHAR)
    WHEN 'TIMESTAMP WITH TIME ZONE'
        THEN make_timestamp(epoch_us(item::VARCHAR::TIMESTAMPTZ))::VARCHAR || '+00'
    ELSE _maxent_binary(item::VARCHAR)
END;
