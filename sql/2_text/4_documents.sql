-- The user's rows as documents, and the settings for reading them.

-- Whether values of this type are lists of tokens. Numbers and nested values are no text.
CREATE OR REPLACE MACRO _maxent_is_tokens(type_name) AS
CASE
    WHEN regexp_matches(type_name, '^(FLOAT|DOUBLE|DECIMAL).*\]$')
        THEN _maxent_fail(concat(
            'the text is of type ', type_name,
            ', like a vector_column of embeddings; give words as text_column.'
        ))
    WHEN _maxent_is_nested(type_name)
        THEN _maxent_fail(concat(
            'the text holds nested values (', left(type_name, 60),
            '); select the part with the words into a column of its own.'
        ))
    ELSE suffix(type_name, ']')
END;

-- One row: the checked `features` options, the `text_columns` to read, all that was `given`,
-- and the table's `_maxent_schema`.
CREATE OR REPLACE MACRO _maxent_text_settings(docs, options) AS TABLE
WITH _maxent_given AS (
    SELECT _maxent_schema, _maxent_as_map(options) AS given FROM _maxent_columns(docs, true)
),

_maxent_typed AS (
    SELECT *, _maxent_column_type(_maxent_schema, given['text_column'], 'text_column') AS text_type
    FROM _maxent_given
),

_maxent_known AS (SELECT *, _maxent_is_tokens(text_type) AS own_tokens FROM _maxent_typed)

SELECT
    _maxent_schema, given, own_tokens,
    [given['text_column']] AS text_columns,
    _maxent_feature_options(given, own_tokens) AS features
FROM _maxent_known;

-- The user's table with a row key and the text, under names that theirs cannot clash with.
-- Several text columns give a line each. The key is only stable inside a MATERIALIZED step.
CREATE OR REPLACE MACRO _maxent_keyed(docs, settings_table) AS TABLE
WITH _maxent_numbered_rows AS (
    SELECT *, row_number() OVER () AS _maxent_id FROM _maxent_table(docs)
),

_maxent_reading AS (
    SELECT
        own_tokens AS _maxent_tokens,
        list_transform(text_columns, lambda _maxent_name: lower(_maxent_name)) AS _maxent_wanted
    FROM query_table(settings_table)
),

-- The names come from a model, so they are compared with every column's as the query runs.
_maxent_with_cells AS (
    SELECT
        *,
        [unpack(lower(_maxent_binary(alias(COLUMNS(_maxent_row.*)))))] AS _maxent_names,
        [unpack(CASE
            WHEN list_contains(_maxent_wanted, lower(_maxent_binary(alias(COLUMNS(_maxent_row.*)))))
                THEN _maxent_as_text(COLUMNS(_maxent_row.*))
        END)] AS _maxent_cells
    FROM _maxent_numbered_rows AS _maxent_row
    CROSS JOIN _maxent_reading
),

_maxent_with_texts AS (
    SELECT
        * EXCLUDE (_maxent_names, _maxent_cells, _maxent_wanted),
        list_transform(
            _maxent_wanted,
            lambda _maxent_name: _maxent_cells[list_position(_maxent_names, _maxent_name)]
        ) AS _maxent_texts
    FROM _maxent_with_cells
)

SELECT
    * EXCLUDE (_maxent_tokens, _maxent_texts),
    CASE
        WHEN len(_maxent_texts) = 1 THEN _maxent_texts[1]
        WHEN _maxent_tokens AND list_count(_maxent_texts) > 0
            THEN flatten(_maxent_texts::VARCHAR[][])::VARCHAR
        ELSE list_aggregate(_maxent_texts, 'string_agg', chr(10))
    END AS _maxent_content
FROM _maxent_with_texts;

-- The keyed table's own columns, less those that an output column of the same name replaces.
CREATE OR REPLACE MACRO _maxent_carried(input_table, replaced) AS TABLE
SELECT COLUMNS(lambda _maxent_name: NOT list_contains(
    list_append(replaced, '_maxent_content'), lower(_maxent_name)
))
FROM query_table(input_table);

CREATE OR REPLACE MACRO maxent_features(
    docs, text_column := 'text',
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1
) AS TABLE
WITH _maxent_settings AS MATERIALIZED (
    FROM _maxent_text_settings(docs, {
        'text_column': text_column, 'ngrams': ngrams, 'cooccurrence': cooccurrence,
        'stop_words': stop_words, 'min_count': min_count
    })
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_texts AS (SELECT _maxent_id, _maxent_content AS content FROM _maxent_input),

_maxent_counted AS MATERIALIZED (
    SELECT _maxent_id, feature, count(*) AS count
    FROM (
        SELECT _maxent_id, unnest(features) AS feature
        FROM _maxent_with_features('_maxent_texts', '_maxent_settings')
    )
    GROUP BY ALL
),

_maxent_rare AS (
    SELECT feature FROM _maxent_counted WHERE min_count > 1 GROUP BY ALL HAVING count(*) < min_count
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', [lower(text_column::VARCHAR), 'feature', 'count'])
INNER JOIN (FROM _maxent_counted ANTI JOIN _maxent_rare USING (feature)) USING (_maxent_id)
WHERE (SELECT features IS NOT null FROM _maxent_settings);

COMMENT ON MACRO TABLE maxent_features IS
'The words, phrases and co-occurrences of each row, with their counts.';
