-- Rows that count more or less than once. A row of weight 2.5 is 3 `copies` with a `row_weight` of
-- 2.5 / 3 each, so that counts stay whole numbers, which add and subtract exactly.

-- Under a millionth, a long text's masses would round to 0. Far over 100,000, the signatures of one
-- row would wrap round, and its codes would be served.
CREATE OR REPLACE MACRO _maxent_checked_weight(cell, number, name, takes_fractions) AS
CASE
    WHEN NOT coalesce(number BETWEEN 0 AND 1e5, false)
        THEN _maxent_fail(concat(
            'the column "', name, '" has ', _maxent_literal(left(cell::VARCHAR, 40)),
            ', which is no weight; give each row a number from 0 to 100,000.'
        ))
    WHEN number = 0 THEN 0
    WHEN takes_fractions OR number > 0.5 AND round(number, 9) % 1 = 0
        THEN greatest(round(number, 9), 1e-6)
    ELSE _maxent_fail(concat(
        'the column "', name, '" has the weight ', number, ', but a fixed form counts whole ',
        'rows; round the weights, or train with the default method.'
    ))
END;

-- Takes _maxent_with_groups, and gives it with the weights of this column. A row of weight 0 has no
-- copies and no label, and is there only if the caller `keeps_all`.
CREATE OR REPLACE MACRO _maxent_with_row_weights(
    input_table, weight_column, settings_table, keeps_all
) AS TABLE
SELECT * EXCLUDE (_maxent_value, _maxent_takes_fractions, _maxent_weight) REPLACE (
    ceil(_maxent_weight)::BIGINT AS _maxent_copies,
    _maxent_weight / greatest(ceil(_maxent_weight), 1) AS _maxent_row_weight,
    CASE WHEN _maxent_weight > 0 THEN _maxent_keys END AS _maxent_keys
)
FROM (
    SELECT *, _maxent_checked_weight(
        _maxent_value, try_cast(_maxent_value AS DOUBLE), weight_column, _maxent_takes_fractions
    ) AS _maxent_weight
    FROM _maxent_with_value(input_table, [lower(weight_column)])
    CROSS JOIN (
        SELECT is_blend OR NOT _maxent_is_closed_form(method) AS _maxent_takes_fractions
        FROM query_table(settings_table)
    )
)
WHERE _maxent_weight > 0 OR keeps_all::BOOLEAN;

-- A query for that, or for the table as it is if no column is named.
CREATE OR REPLACE MACRO _maxent_weighing(
    input_table, weight_column, settings_table, keeps_all := false
) AS
_maxent_if(
    weight_column IS null, _maxent_call('query_table', [input_table]),
    _maxent_call('_maxent_with_row_weights', [
        input_table, weight_column::VARCHAR, settings_table, keeps_all::VARCHAR
    ])
);

-- The same for _maxent_rounded_rows and _maxent_rounded_vectors. They get no weight, but as pairs
-- they are held out, stored, updated and merged as any other.
CREATE OR REPLACE MACRO _maxent_rounded_pairs(row_table, label_table, settings_table) AS TABLE
WITH _maxent_rounded AS (
    SELECT * REPLACE (
        [_maxent_rounded_rows(), _maxent_rounded_vectors()][:1 + (vector IS NOT null)::INTEGER]
            AS fields,
        null::FLOAT[] AS vector
    )
    FROM query_table(row_table)
    WHERE row_weight < 1 AND chain IS null
)

FROM _maxent_extra_pairs('_maxent_rounded', label_table, settings_table);
