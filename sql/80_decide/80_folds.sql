-- The folds of maxent_cross_validate, for the trainers that are not in SQL.

-- The user's rows with `_maxent_fold`. `settings_table` is from _maxent_training_settings.
CREATE OR REPLACE MACRO _maxent_with_folds(docs, folds, options, settings_table) AS TABLE
WITH _maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, settings_table)),

_maxent_rows AS NOT MATERIALIZED (
    FROM _maxent_keyed_training_rows(
        '_maxent_input', options['label_column'], options['group_column']
    )
),

_maxent_units AS MATERIALIZED (SELECT id, unit, label_keys FROM _maxent_with_units('_maxent_rows')),

_maxent_labelled_units AS (SELECT unit FROM _maxent_units WHERE label_keys IS NOT null),

_maxent_dealt AS (
    SELECT id AS _maxent_id, fold AS _maxent_fold
    FROM _maxent_units
    INNER JOIN _maxent_deal_folds('_maxent_units', folds) USING (unit)
    WHERE (
        SELECT _maxent_require(
            count(DISTINCT unit) > 1,
            'all rows are one group or one text, so none can be held out; check group_column.'
        )
        FROM _maxent_labelled_units
    )
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', [])
INNER JOIN _maxent_dealt USING (_maxent_id);
