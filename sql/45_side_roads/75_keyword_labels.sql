-- The labels that the keywords name. Each stays in the model, even if nothing matches it.

-- Takes rows with `label`, `label_keys` and `origin`, among them _maxent_keyword_rows. Gives the
-- `id` of the empty keyword row that keeps a label in the model, and its new `role`: 'rest' if the
-- label has only blank keywords, and 'unmatched' if there is nothing to learn it from.
CREATE OR REPLACE MACRO _maxent_placeholders(row_table) AS TABLE
WITH _maxent_roles AS MATERIALIZED (
    SELECT _maxent_quoted(label::VARCHAR) AS name, min(id) AS id, CASE
        WHEN bool_and(origin = 'blank') FILTER (origin != 'given') THEN 'rest'
        WHEN bool_and(origin IN ('blank', 'unused')) THEN 'unmatched'
    END AS role
    FROM query_table(row_table)
    WHERE label_keys IS NOT null
    GROUP BY label
),

_maxent_tallied AS (
    SELECT
        list(name ORDER BY name ASC) FILTER (role = 'rest') AS rests,
        list(name ORDER BY name ASC) FILTER (role = 'unmatched') AS unmatched,
        count(*) - len(unmatched) AS matched
    FROM _maxent_roles
),

_maxent_verdict AS (
    SELECT CASE
        WHEN len(rests) > 1
            THEN _maxent_fail(concat(
                'only one label may take the rest, but ', array_to_string(rests[:10], ', '),
                ' have no keyword; give keywords to all but one.'
            ))
        ELSE _maxent_require(unmatched IS null OR matched >= 2, concat(
            'fewer than two labels match any row, since no row holds a keyword of ',
            array_to_string(unmatched[:10], ', '), _maxent_if(len(unmatched) > 10, ' and more', ''),
            '; give words or phrases that occur in the texts, one to a row.'
        ))
    END
    FROM _maxent_tallied
)

SELECT id, role FROM _maxent_roles WHERE (FROM _maxent_verdict);

-- Takes training's rows and _maxent_keyword_rows, and gives both. A label that was respelt is kept
-- as `typed_label`. Of the empty keyword rows, only _maxent_placeholders keep their label keys, and
-- have their role as their origin.
CREATE OR REPLACE MACRO _maxent_with_keyword_rows(row_table, keyword_table) AS TABLE
WITH _maxent_both AS MATERIALIZED (
    FROM query_table(row_table)
    UNION ALL BY NAME
    SELECT * EXCLUDE (holders) FROM query_table(keyword_table)
),

_maxent_spellings AS (FROM _maxent_usual_spellings('_maxent_both')),

_maxent_respelt AS NOT MATERIALIZED (
    SELECT * EXCLUDE (usual_label) REPLACE (usual_label AS label), CASE
        WHEN _maxent_key(label) != _maxent_key(usual_label) THEN _maxent_key(label)
    END AS typed_label
    FROM _maxent_streamed('_maxent_both')
    LEFT JOIN _maxent_spellings USING (label)
)

-- Together the two tables' labels may have another type, and so another spelling.
SELECT * EXCLUDE (role) REPLACE (
    CASE
        WHEN label_keys IS NOT null AND (role IS NOT null OR origin NOT IN ('blank', 'unused'))
            THEN [_maxent_key(label)]
    END AS label_keys,
    -- A keyword that is left out is no skipped row.
    _maxent_if(role IS null AND origin IN ('blank', 'unused'), 0, copies) AS copies,
    coalesce(role, origin) AS origin
)
FROM _maxent_respelt
LEFT JOIN _maxent_placeholders('_maxent_respelt') USING (id);

-- Takes _maxent_with_keyword_rows. Gives one row of `keyword_notices`, about what no row holds. The
-- words of a name were not chosen as keywords, so they are not listed.
CREATE OR REPLACE MACRO _maxent_keyword_notices(row_table) AS TABLE
WITH _maxent_unheld AS (
    SELECT
        label, bool_or(origin = 'unmatched') AS is_unmatched,
        list(keyword) FILTER (origin = 'unused' AND NOT is_name) AS unused
    FROM query_table(row_table)
    WHERE origin IN ('unused', 'unmatched')
    GROUP BY label
)

SELECT list_concat(
    list_transform(
        list_sort(flatten(list(unused) FILTER (NOT is_unmatched)), 'ASC'),
        lambda _maxent_word: concat(
            'No row holds the keyword "', _maxent_word, '", so it was left out.'
        )
    ),
    CASE WHEN bool_or(is_unmatched) THEN [concat(
        'No row matches these labels, so the model will not give them until it has labelled rows ',
        'of them: "', string_agg(label::VARCHAR, '", "' ORDER BY label ASC) FILTER (is_unmatched),
        '".'
    )] END
) AS keyword_notices
FROM _maxent_unheld;
