-- The folds of cross-validation, for every trainer.

-- Whether each fold needs a model of its own, trained from the start.
CREATE OR REPLACE MACRO _maxent_refits(given) AS
given['time_column'] IS NOT null OR _maxent_self_trains(given);

-- Gives _maxent_training_settings, if the options of cross-validation are right too.
CREATE OR REPLACE MACRO _maxent_validating_settings(docs, folds, options, is_iterative) AS TABLE
SELECT * EXCLUDE (_maxent_schema)
FROM _maxent_training_settings(docs, options, is_iterative := is_iterative)
CROSS JOIN _maxent_columns(docs, true)
WHERE
    _maxent_require(
        _maxent_is_whole(folds, 2, _maxent_if(_maxent_refits(given), 20, 1000)),
        concat('folds must be a whole number from 2 to ', _maxent_if(
            _maxent_refits(given), '20 with time_column or self-training', '1,000'
        ), ', not ', folds, '.')
    )
    AND _maxent_has_named_column(_maxent_schema, given['time_column'], 'time_column')
    AND _maxent_require(
        given['date_format'] IS null OR given['time_column'] IS NOT null,
        'date_format says how a time_column is written; name one, or leave it out.'
    );

-- Takes a keyed table, and gives each `id` its time as a number, `moment`.
CREATE OR REPLACE MACRO _maxent_row_moments(input_table, time_column, date_format) AS TABLE
WITH _maxent_times AS (
    SELECT _maxent_id AS id, _maxent_as_text(_maxent_value) AS spelt
    FROM _maxent_with_value(input_table, [lower(time_column)])
)

SELECT id, coalesce(moment, _maxent_fail(coalesce(misfit, concat(
    'the column "', time_column, '" has ', _maxent_literal(spelt), ', which is no ',
    'date such as 2026-01-31, time or number; correct it, or leave the row out.'
)))) AS moment
FROM _maxent_times
LEFT JOIN _maxent_time_order('_maxent_times', time_column, date_format) USING (spelt);

-- Takes _maxent_with_units, and each `id` with its `moment`. Gives each `id` its `fold`: the rows
-- are cut into `folds` + 1 stretches of time with as many labelled rows each, of which the first is
-- 0.
CREATE OR REPLACE MACRO _maxent_stretches(unit_table, moment_table, folds) AS TABLE
WITH _maxent_placed AS (
    SELECT id, least(folds, floor(
        (folds + 1) * (sum(labelled) OVER in_time - sum(labelled) OVER at_once)
        / sum(labelled) OVER whole
    )) AS stretch
    FROM (
        SELECT id, _maxent_if(label_keys IS null, 0, copies) AS labelled
        FROM query_table(unit_table)
    )
    INNER JOIN query_table(moment_table) USING (id)
    WINDOW
        in_time AS (ORDER BY moment ASC),
        at_once AS (PARTITION BY moment),
        whole AS (PARTITION BY true)
)

SELECT id, (dense_rank() OVER (ORDER BY stretch ASC) - 1)::INTEGER AS fold FROM _maxent_placed;

-- Takes a keyed table and its training rows. Gives each `id` its `fold`, which is 0 if it gets no
-- prediction, and the folds whose models must leave it out, as `left_out_of`.
CREATE OR REPLACE MACRO _maxent_folds(
    input_table, row_table, folds, time_column, date_format
) AS TABLE
WITH _maxent_units AS MATERIALIZED (
    SELECT id, label_keys, copies, copy_key, unit FROM _maxent_units_of(row_table)
),

-- A row of weight 0 is predicted too, but neither moves another row nor holds one out.
_maxent_counted_units AS (FROM _maxent_units WHERE copies > 0),

_maxent_moments AS (
    FROM query(_maxent_if(
        time_column IS null, 'SELECT 0::BIGINT AS id, 0e0 AS moment WHERE false',
        _maxent_call(
            '_maxent_row_moments', [input_table, time_column::VARCHAR, date_format::VARCHAR]
        )
    ))
),

_maxent_dealt AS MATERIALIZED (
    FROM _maxent_units
    INNER JOIN (
        FROM _maxent_stretches('_maxent_units', '_maxent_moments', folds)
        UNION ALL
        SELECT id, coalesce(fold, (1 + (unit >> 32)::BIGINT % folds)::INTEGER)
        FROM _maxent_units
        LEFT JOIN _maxent_deal_folds('_maxent_counted_units', folds) USING (unit)
        WHERE time_column IS null
    ) USING (id)
),

_maxent_counted_folds AS (FROM _maxent_dealt WHERE copies > 0),

_maxent_verdict AS (
    SELECT CASE
        WHEN NOT EXISTS (FROM _maxent_counted_units) THEN 'there are no rows to train on.'
        WHEN count(*) = 0
            THEN 'no row has a label to judge by; label a random sample of the rows first.'
        WHEN count(DISTINCT unit) = 1
            THEN 'all rows are one group or one text, so none can be held out; check group_column.'
        WHEN max(fold) = 0 THEN 'all rows have one time, so none is later; check time_column.'
    END AS fault
    FROM _maxent_dealt
    WHERE label_keys IS NOT null
)

SELECT id, fold, list_distinct(list_concat(
    left_out_of, CASE WHEN time_column IS NOT null THEN range(1, fold + 1)::INTEGER[] END, []
)) AS left_out_of
FROM _maxent_with_exclusions('_maxent_dealt', '_maxent_counted_folds')
WHERE (SELECT _maxent_require(fault IS null, fault) FROM _maxent_verdict);

-- Takes a keyed table, and gives its training rows.
CREATE OR REPLACE MACRO _maxent_rows_of(input_table, options, settings_table) AS TABLE
WITH _maxent_with_labels AS (FROM _maxent_labelled(input_table, options['label_column'])),

_maxent_grouped AS (FROM _maxent_with_groups('_maxent_with_labels', options['group_column'])),

_maxent_weighted AS (
    FROM query(_maxent_weighing(
        '_maxent_grouped', _maxent_as_map(options)['weight_column'], settings_table,
        keeps_all := true
    ))
)

FROM _maxent_as_training_rows('_maxent_weighted', settings_table);

-- Gives the user's rows with `_maxent_place`, `_maxent_fold` and `_maxent_left_out_of`, for Python.
CREATE OR REPLACE MACRO _maxent_with_folds(docs, folds, options, settings_table) AS TABLE
WITH _maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, settings_table)),

_maxent_rows AS (FROM _maxent_rows_of('_maxent_input', options, settings_table))

SELECT * RENAME (_maxent_id AS _maxent_place)
FROM _maxent_carried('_maxent_input', [])
INNER JOIN (
    SELECT id AS _maxent_id, fold AS _maxent_fold, left_out_of AS _maxent_left_out_of
    FROM _maxent_folds(
        '_maxent_input', '_maxent_rows', folds, _maxent_as_map(options)['time_column'],
        _maxent_as_map(options)['date_format']
    )
) USING (_maxent_id);
