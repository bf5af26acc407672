-- The keywords that training starts from: reading them, and finding them in the rows.

-- Takes the name of the user's keywords. Gives each `_maxent_label` and `_maxent_keys` with a
-- `keyword`, which is NULL if it is blank, and whether that `is_name`, a word of the label.
CREATE OR REPLACE MACRO _maxent_listed_keywords(keywords, settings_table) AS TABLE
WITH _maxent_words AS (
    SELECT * RENAME (_maxent_value AS _maxent_keyword)
    FROM _maxent_with_value(keywords, ['keyword'])
),

_maxent_shape AS MATERIALIZED (
    SELECT
        _maxent_find_column(_maxent_schema, 'keyword') IS null AS is_name,
        list_filter(
            _maxent_lowered(_maxent_schema.names), lambda _maxent_name: _maxent_name != 'label'
        ) AS others,
        (SELECT own_tokens FROM query_table(settings_table)) AS own_tokens
    FROM _maxent_columns(keywords, true)
),

_maxent_typed AS MATERIALIZED (
    SELECT _maxent_label, _maxent_keys, typed, count(*) AS uses
    FROM (
        SELECT _maxent_label, _maxent_keys, nullif(
            regexp_replace(_maxent_as_text(_maxent_keyword), '^[\s\pZ]+|[\s\pZ]+$', '', 'g'), ''
        ) AS typed
        FROM _maxent_labelled('_maxent_words', 'label')
    )
    WHERE _maxent_keys IS NOT null OR typed IS NOT null
    GROUP BY ALL
),

_maxent_tallied AS (
    SELECT
        count(*) AS listed, max(uses) AS most_uses,
        bool_and(_maxent_keys IS NOT null AND NOT _maxent_is_list(_maxent_label)) AS has_labels,
        min(typed) FILTER (_maxent_if(
            own_tokens, _maxent_keyword_text(typed, false) = '',
            _maxent_plainly_normalised(typed) = ' '
        )) AS tokenless
    FROM _maxent_typed
    CROSS JOIN _maxent_shape
),

_maxent_verdict AS (
    SELECT CASE
        WHEN NOT _maxent_has_columns(keywords, ['label'], '(label, keyword)') THEN null
        -- Keywords under another heading must not be passed over for the names.
        WHEN
            is_name AND others != []
            AND (most_uses > 1 OR regexp_matches(others::VARCHAR, 'word|term|phrase'))
            THEN _maxent_fail(concat(
                keywords, ' has no column "keyword"; give a table like (label, keyword), or ',
                '(label) alone to start from the names. Its other columns are ',
                array_to_string(others[:50], ', '), '.'
            ))
        WHEN listed = 0
            THEN _maxent_fail(keywords || ' has no keyword; give a few for each label.')
        WHEN listed > 10000
            THEN _maxent_fail(keywords || ' is over the limit of 10,000 keywords; keep the best.')
        WHEN tokenless IS NOT null
            THEN _maxent_fail(concat(
                'the keyword ', _maxent_quoted(tokenless), ' has no token, so no text can hold ',
                'it; give a word or a phrase, or leave it blank for the label of the rest.'
            ))
        ELSE _maxent_require(
            has_labels,
            keywords || ' needs one label and one keyword in each row; fill or remove the others.'
        )
    END
    FROM _maxent_tallied
    CROSS JOIN _maxent_shape
)

SELECT DISTINCT _maxent_label, _maxent_keys, is_name, keyword
FROM (
    SELECT *, unnest(coalesce(
        CASE WHEN is_name THEN nullif(_maxent_name_keywords(_maxent_keys[1]), []) END, [typed]
    )) AS keyword
    FROM _maxent_typed
    CROSS JOIN _maxent_shape
)
UNION ALL BY NAME
SELECT false AS is_name WHERE _maxent_only_runs_checks(NOT (FROM _maxent_verdict));

-- Takes training's rows, and rows with a `pattern`. Gives the `id`, `row_key` and `searchable` text
-- of each row with each `pattern` that it holds.
CREATE OR REPLACE MACRO _maxent_keyword_matches(row_table, pattern_table, settings_table) AS TABLE
WITH _maxent_searched AS (
    SELECT id, row_key, _maxent_searchable(content, own_tokens) AS searchable
    FROM query_table(row_table)
    CROSS JOIN (SELECT own_tokens FROM query_table(settings_table))
)

SELECT id, row_key, searchable, unnest(list_filter(
    patterns, lambda _maxent_pattern: contains(searchable, _maxent_pattern)
)) AS pattern
FROM _maxent_searched
CROSS JOIN (
    SELECT list(DISTINCT pattern) AS patterns
    FROM query_table(pattern_table)
    WHERE trim(pattern) != ''
    HAVING count(*) > 0
);

-- Takes the same. Gives each `pattern` with up to 50 `holders`, by the `ending` that they give a
-- word that it leaves open, and with the `share` of them that have that ending.
CREATE OR REPLACE MACRO _maxent_keyword_holders(row_table, pattern_table, settings_table) AS TABLE
WITH _maxent_first AS (
    SELECT pattern, unnest(arg_min({'id': id, 'ending': _maxent_if(
        suffix(pattern, ' '), '',
        split_part(substr(searchable, instr(searchable, pattern) + length(pattern), 100), ' ', 1)
    )}, row_key, 50), recursive := true)
    FROM _maxent_keyword_matches(row_table, pattern_table, settings_table)
    GROUP BY pattern
)

SELECT
    pattern, ending, list(id) AS holders,
    count(*) / sum(count(*)) OVER (PARTITION BY pattern) AS share
FROM _maxent_first
GROUP BY pattern, ending;

-- Takes the name of the user's keywords, and training's rows. Gives the keywords as such rows too,
-- under negative ids, with their `pattern`, `holders` and `is_name`. One with a * is a row for each
-- word that it stands for, and together they weigh as one. So do the labels that share a word of
-- their names. A keyword that no row holds is an empty text of the origin 'unused', and a blank one
-- of the origin 'blank'.
CREATE OR REPLACE MACRO _maxent_keyword_rows(keywords, row_table, settings_table) AS TABLE
WITH _maxent_spelt AS (
    SELECT
        * EXCLUDE (_maxent_options), _maxent_options['own_tokens'] AS own_tokens,
        _maxent_keyword_text(keyword, own_tokens) AS spelt,
        _maxent_if(own_tokens, spelt, _maxent_normalised(spelt, _maxent_options)) AS content
    FROM _maxent_listed_keywords(keywords, settings_table)
    CROSS JOIN _maxent_text_options(settings_table)
),

_maxent_sought AS MATERIALIZED (
    SELECT
        *, _maxent_keyword_pattern(keyword, _maxent_searchable(content, own_tokens)) AS pattern,
        _maxent_if(is_name, count(*) OVER (PARTITION BY keyword), 1) AS sharers
    FROM _maxent_spelt
),

_maxent_held AS MATERIALIZED (
    FROM _maxent_keyword_holders(row_table, '_maxent_sought', settings_table)
),

_maxent_held_names AS (
    SELECT DISTINCT _maxent_keys[1] AS name, keyword
    FROM _maxent_sought
    WHERE is_name AND pattern IN (SELECT pattern FROM _maxent_held)
),

_maxent_telling AS (
    SELECT * REPLACE (CASE
        WHEN _maxent_keys[1] NOT IN (FROM _maxent_borrowed_names('_maxent_held_names')) THEN pattern
    END AS pattern)
    FROM _maxent_sought
),

_maxent_as_input AS MATERIALIZED (
    SELECT
        -row_number() OVER (ORDER BY keyword ASC, _maxent_keys ASC, ending ASC) AS _maxent_id,
        CASE
            WHEN holders IS null THEN _maxent_if(own_tokens, '[]', '')
            WHEN ending = '' THEN spelt
            WHEN own_tokens THEN string_split(ltrim(pattern) || ending, ' ')::VARCHAR
            ELSE pattern || ending
        END AS _maxent_content,
        CASE
            WHEN holders IS NOT null THEN 'keyword'
            WHEN keyword IS null AND NOT is_name THEN 'blank'
            ELSE 'unused'
        END AS _maxent_origin,
        null::VARCHAR[] AS _maxent_fields, null::FLOAT[] AS _maxent_vector, _maxent_label,
        _maxent_keys, null::VARCHAR AS _maxent_group, 1::BIGINT AS _maxent_copies,
        1e0 AS _maxent_row_weight,
        keyword, pattern, holders, is_name, coalesce(share / sharers, 1) AS row_weight
    FROM _maxent_telling
    LEFT JOIN _maxent_held USING (pattern)
)

FROM (
    SELECT * EXCLUDE (keyword, row_weight) REPLACE (null::VARCHAR[] AS given_keys)
    FROM _maxent_as_training_rows('_maxent_as_input', settings_table, plan := '')
)
INNER JOIN (
    SELECT _maxent_id AS id, keyword, pattern, holders, is_name, row_weight FROM _maxent_as_input
) USING (id);

-- The same columns, for a call without keywords.
CREATE OR REPLACE MACRO _maxent_no_keyword_rows(row_table) AS TABLE
SELECT *, null::VARCHAR AS pattern, null::BIGINT[] AS holders, false AS is_name
FROM query_table(row_table)
WHERE false;
