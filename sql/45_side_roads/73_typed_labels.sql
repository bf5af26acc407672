-- The labels that self-training starts from are few, and typed by hand.

-- Takes the rows' and the keywords' `label` and `origin`. Gives each `label` with the `usual_label`
-- among those nearly alike: the keywords' spelling, or else the commonest. 1.1 and 1.10 may be two
-- codes, so a number changes only from a spelling that the keywords lack to one that they have.
--
-- scikit-learn marks a row without a label by -1. That is refused, unless -1 has keywords, or lies
-- on a scale around 0 and is rarer than the rows without a label.
CREATE OR REPLACE MACRO _maxent_usual_spellings(row_table) AS TABLE
WITH _maxent_typed AS MATERIALIZED (
    SELECT
        label, count(*) AS uses, bool_or(origin != 'given') AS has_keywords,
        _maxent_likeness(_maxent_fold(_maxent_key(label))) AS likeness
    FROM query_table(row_table)
    GROUP BY label
),

_maxent_numbered AS (
    SELECT *, CASE
        WHEN regexp_full_match(likeness, '-?\d+(\.\d+)?') THEN try_cast(likeness AS DOUBLE)
    END AS number
    FROM _maxent_typed
),

_maxent_verdict AS (
    SELECT _maxent_require(
        coalesce(bool_or(has_keywords) FILTER (number = -1), true) OR coalesce(
            min(number) = -max(number)
            AND sum(uses) FILTER (number = -1) <= sum(uses) FILTER (label IS null),
            false
        ),
        'self-training would learn -1 as a label. If it marks the rows without one, leave their '
        || 'label empty, as nullif(label, -1) does in SQL; if it is a label, give it a name.'
    )
    FROM _maxent_numbered
)

SELECT label, CASE
    WHEN number IS NOT null AND has_keywords = first_value(has_keywords) OVER alike THEN label
    ELSE first_value(label) OVER alike
END AS usual_label
FROM _maxent_numbered
WHERE label IS NOT null AND (FROM _maxent_verdict)
WINDOW alike AS (PARTITION BY likeness ORDER BY has_keywords DESC, uses DESC, label ASC);

CREATE OR REPLACE MACRO _maxent_keyword_labels(keywords) AS TABLE
SELECT _maxent_value AS label, 'keyword' AS origin
FROM _maxent_with_value(keywords, ['label'])
WHERE _maxent_value IS NOT null;

-- Takes the user's rows, and the name of the keywords or NULL. Gives the rows with their labels
-- spelt as self-training learns them, so that its answers can be judged by them.
CREATE OR REPLACE MACRO _maxent_with_usual_labels(input_table, label_column, keywords) AS TABLE
WITH _maxent_given AS (FROM _maxent_with_value(input_table, [lower(label_column)])),

_maxent_of_rows AS (SELECT _maxent_value AS label, 'given' AS origin FROM _maxent_given),

_maxent_every_label AS (
    FROM query(_maxent_added_to('_maxent_of_rows', [
        CASE WHEN keywords IS NOT null THEN _maxent_call('_maxent_keyword_labels', [keywords]) END
    ]))
),

_maxent_respellings AS (
    SELECT label AS _maxent_typed, usual_label AS _maxent_usual
    FROM _maxent_usual_spellings('_maxent_every_label')
)

-- The column is added if it is not there, so that the query binds and our own check reports it.
FROM query(printf(
    'SELECT * EXCLUDE (_maxent_value, _maxent_typed, _maxent_usual) '
    || 'REPLACE (_maxent_usual AS "%1$s") '
    || 'FROM (FROM _maxent_given UNION ALL BY NAME SELECT null AS "%1$s" '
    || 'WHERE _maxent_only_adds_columns()) '
    || 'LEFT JOIN _maxent_respellings '
    || 'ON cast_to_type(_maxent_value, _maxent_typed) = _maxent_typed',
    replace(label_column, '"', '""')
));
