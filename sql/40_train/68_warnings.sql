-- What a user should know about a new model.

-- Takes counts. Gives one row of `warnings` about columns that look like the label, or like an id.
CREATE OR REPLACE MACRO _maxent_column_warnings(count_table, label_table, settings_table) AS TABLE
WITH _maxent_cell_values AS (
    SELECT
        _maxent_column_place(feature) AS place,
        CASE WHEN _maxent_is_number(feature) THEN _maxent_spelling(feature)::DOUBLE END AS number,
        coalesce(max(documents) FILTER (label_id = 0), sum(documents)) AS holders,
        max(documents) FILTER (label_id > 0) AS agreeing
    FROM query_table(count_table)
    WHERE fold = 0 AND (_maxent_is_number(feature) OR CASE WHEN _maxent_is_category(feature) THEN (
        SELECT features.column_kinds FROM query_table(settings_table)
    )[_maxent_column_place(feature)] NOT LIKE 'number%' END)
    GROUP BY feature
),

_maxent_by_column AS (
    SELECT
        place,
        count(*) AS different,
        sum(holders) AS filled,
        sum(agreeing) / filled AS purity,
        coalesce(
            bool_and(number % 1 = 0) AND max(number) - min(number) < 2 * filled, true
        ) AS is_key
    FROM _maxent_cell_values
    GROUP BY place
)

SELECT list(warning ORDER BY place ASC) FILTER (warning IS NOT null) AS warnings
FROM (
    SELECT
        place,
        'The column "' || features.feature_columns[place] || '" ' || CASE
            WHEN filled IS null THEN 'is NULL in every row, and says nothing.'
            WHEN is_key AND filled >= 20 AND different >= 0.9 * filled
                THEN 'looks like an id: nearly every row has its own value. Leave it out'
                || _maxent_if(
                    features.column_kinds[place] LIKE 'number%', '.', ', or make it a number.'
                )
            WHEN purity >= 0.99 AND different BETWEEN 2 AND filled / 3 AND filled >= 0.9 * in_all
                THEN 'gives the label away. Leave it out, unless it is known before the label is.'
        END AS warning
    FROM (
        SELECT features, unnest(range(1, len(features.feature_columns) + 1)) AS place
        FROM query_table(settings_table)
    )
    LEFT JOIN _maxent_by_column USING (place)
    CROSS JOIN (SELECT max(documents) AS in_all FROM query_table(label_table))
);

-- Takes the labels. Gives one row of `warnings` about labels that are probably not as meant.
CREATE OR REPLACE MACRO _maxent_label_warnings(label_table, settings_table) AS TABLE
WITH _maxent_doubts AS (
    SELECT concat(
        'The labels "', min(_maxent_key(label)), '" and "', max(_maxent_key(label)), '" were ',
        'learnt as two. If they are one, spell them alike, as lower(trim(label)) does in SQL.'
    ) AS warning
    FROM query_table(label_table)
    WHERE label_id > 0
    GROUP BY _maxent_likeness(_maxent_fold(_maxent_key(label)))
    HAVING count(*) > 1
    UNION ALL
    SELECT concat(
        'Rows whose tags are NULL were left out: ', max(skipped), '. If they have no tag, give ',
        'them an empty list, or the model will tag every row.'
    )
    FROM query_table(label_table)
    HAVING max(skipped) > 0 AND min(label_id) = 0
        AND (SELECT multi_label FROM query_table(settings_table))
)

SELECT list(warning ORDER BY warning ASC)[:10] AS warnings FROM _maxent_doubts;

-- Takes counts. Gives one row of what they show about the other columns: the `vector_size`, and
-- `column_warnings`.
CREATE OR REPLACE MACRO _maxent_extra_findings(count_table, label_table, settings_table) AS TABLE
SELECT vector_size, warnings AS column_warnings
FROM _maxent_vector_size(count_table, settings_table)
CROSS JOIN _maxent_column_warnings(count_table, label_table, settings_table);

-- Takes counts and the labels. Gives one row: the `vector_size`, and both kinds of `warnings`.
CREATE OR REPLACE MACRO _maxent_findings(count_table, label_table, settings_table, plan) AS TABLE
SELECT vector_size, nullif(list_concat(column_warnings, warnings), []) AS warnings
FROM _maxent_label_warnings(label_table, settings_table)
CROSS JOIN query(_maxent_if(
    _maxent_asks(plan, 'extras'),
    _maxent_call('_maxent_extra_findings', [count_table, label_table, settings_table]),
    'SELECT null::INTEGER AS vector_size, []::VARCHAR[] AS column_warnings'
));
