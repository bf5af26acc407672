-- What a user should know about a new model.

-- Takes the labels. Gives one row of `warnings` about labels that are probably not as meant.
CREATE OR REPLACE MACRO _maxent_label_warnings(label_table, settings_table) AS TABLE
WITH _maxent_doubts AS (
    SELECT concat(
        'The labels "', min(_maxent_key(label)), '" and "', max(_maxent_key(label)), '" were ',
        'learnt as two. If they are one, spell them alike, as lower(trim(label)) does in SQL, ',
        'or merge them with edit --relabel.'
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

-- Takes counts and the labels. Gives one row: the `vector_size`, and both kinds of `warnings`.
CREATE OR REPLACE MACRO _maxent_findings(count_table, label_table, settings_table, plan) AS TABLE
SELECT vector_size, nullif(list_concat(column_warnings, warnings), []) AS warnings
FROM _maxent_label_warnings(label_table, settings_table)
CROSS JOIN query(_maxent_if(
    _maxent_asks(plan, 'extras'),
    _maxent_call('_maxent_extra_findings', [count_table, label_table, settings_table]),
    'SELECT null::INTEGER AS vector_size, []::VARCHAR[] AS column_warnings'
));
