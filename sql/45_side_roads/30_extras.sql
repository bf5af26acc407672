-- Counting columns and vectors, which the plan's word 'extras' lets in.

-- Takes rows with `fold`, `label_id`, `fields`, `vector`, `copies`, `row_weight`, `vector_weight`
-- and `signature`, and gives the pairs of those. A vector's features are its dimensions, of which 0
-- is the mean square.
CREATE OR REPLACE MACRO _maxent_extra_sums(row_table) AS TABLE
WITH _maxent_with_extras AS (
    SELECT *, vector::DOUBLE[] AS numbers
    FROM query_table(row_table)
    WHERE fields IS NOT null OR vector IS NOT null
),

_maxent_amounts AS (
    SELECT
        fold, label_id, copies, signature,
        unnest(list_concat(
            list_resize([]::VARCHAR[], coalesce(len(numbers) + 1, 0)), fields
        )) AS feature,
        unnest(range(len(numbers) + 1)) AS dimension,
        coalesce(unnest(CASE
            WHEN numbers IS NOT null
                THEN list_prepend(list_dot_product(numbers, numbers) / len(numbers), numbers)
        END) * vector_weight, row_weight) AS amount
    FROM _maxent_with_extras
)

SELECT
    fold, coalesce(feature, _maxent_feature_key('vector', dimension)) AS feature, label_id,
    sum(copies)::BIGINT AS documents,
    sum(copies * (_maxent_mass_unit() * amount)::BIGINT)::BIGINT AS mass,
    _maxent_signature_sum(copies * signature) AS signatures
FROM _maxent_amounts
GROUP BY fold, _maxent_amounts.feature, dimension, label_id;

-- The same for training's rows with their `folds`. An adopted row's vector counts in full.
CREATE OR REPLACE MACRO _maxent_extra_pairs(row_table, label_table, settings_table) AS TABLE
WITH _maxent_in_folds AS (
    SELECT
        unnest(folds) AS fold, label_id, fields, vector, copies, row_weight, signature,
        _maxent_if(chain IS null, row_weight, 1) AS vector_weight
    FROM _maxent_label_rows(row_table, label_table, settings_table)
)

FROM _maxent_extra_sums('_maxent_in_folds');

-- Takes counts. Gives one row of what they show about the other columns: the `vector_size`, and
-- `column_warnings`.
CREATE OR REPLACE MACRO _maxent_extra_findings(count_table, label_table, settings_table) AS TABLE
SELECT vector_size, warnings AS column_warnings
FROM _maxent_vector_size(count_table, settings_table)
CROSS JOIN _maxent_column_warnings(count_table, label_table, settings_table);
