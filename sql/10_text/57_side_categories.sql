-- Matching the categories of new rows with a model's, however either was typed or stored.

-- What is left of a folded category once it has been stored as a number or a boolean.
CREATE OR REPLACE MACRO _maxent_category_value(folded) AS
CASE
    WHEN folded IN ('true', 't', 'yes', 'y') THEN '1'
    WHEN folded IN ('false', 'f', 'no', 'n') THEN '0'
    ELSE regexp_replace(folded, '^(-?)0*(\d+)(?:(\.\d*[1-9])0*)?$', '\1\2\3')
END;

-- Takes rows with a category's key as `feature`. Gives them with its column's `place`, its `folded`
-- spelling and its `plain` value.
CREATE OR REPLACE MACRO _maxent_with_category_values(feature_table, settings_table) AS TABLE
WITH _maxent_folded AS (
    SELECT
        *,
        _maxent_column_place(feature) AS place,
        _maxent_folded_category(_maxent_category_of(feature, names)) AS folded
    FROM query_table(feature_table)
    CROSS JOIN (SELECT features.feature_columns AS names FROM query_table(settings_table))
)

SELECT *, _maxent_category_value(folded) AS plain FROM _maxent_folded;

-- Takes rows with `feature`, and the model's categories as `feature` and `documents`. Gives each
-- `feature` that has a match, and that `category`: the same spelling, or else the same folded one,
-- or else the same value. A letter such as F is a boolean only beside a real one.
CREATE OR REPLACE MACRO _maxent_category_matches(
    feature_table, category_table, settings_table
) AS TABLE
WITH _maxent_both_sides AS (
    SELECT DISTINCT feature, null::BIGINT AS documents
    FROM query_table(feature_table)
    WHERE _maxent_is_category(feature)
    UNION ALL
    SELECT feature, documents FROM query_table(category_table)
),

_maxent_valued AS MATERIALIZED (
    FROM _maxent_with_category_values('_maxent_both_sides', settings_table)
),

_maxent_candidates AS (
    SELECT
        _maxent_new.feature, _maxent_old.feature AS category, _maxent_old.documents,
        _maxent_new.names[place] AS name, _maxent_new.folded, _maxent_old.folded AS learnt
    FROM _maxent_valued AS _maxent_new
    INNER JOIN _maxent_valued AS _maxent_old USING (place, plain)
    WHERE
        _maxent_new.documents IS null AND _maxent_old.documents IS NOT null
        AND (
            _maxent_new.folded = _maxent_old.folded
            OR list_has_any([_maxent_new.folded, _maxent_old.folded], ['true', 'false'])
            OR NOT regexp_matches(_maxent_new.folded || _maxent_old.folded, '[a-z]')
        )
)

SELECT feature, CASE
    WHEN bool_or(folded = learnt) OR min(learnt) = max(learnt)
        THEN arg_max(category, (category = feature, folded = learnt, documents, category))
    ELSE _maxent_fail(concat(
        'the column "', name, '" has ''', folded, ''', which may be ''', min(learnt), ''' or ''',
        max(learnt), '''; give the column as text, spelt as in training.'
    ))
END AS category
FROM _maxent_candidates
GROUP BY feature, name, folded;
