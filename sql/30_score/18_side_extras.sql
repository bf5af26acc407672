-- Scoring a row's columns and its vector. They join the path as _maxent_extra_values.

-- Takes a model's rows, and gives each category or bin that has a weight: `feature`, `documents`.
CREATE OR REPLACE MACRO _maxent_model_categories(model_table) AS TABLE
SELECT _maxent_stored_key(setting, feature) AS feature, documents
FROM _maxent_model_rows(model_table)
WHERE kind = 'column' AND label_id = 0;

-- Takes rows with `id` and `fields`, and _maxent_model_categories. Gives an `id` and a `feature`
-- for each of a row's categories and bins, as the model spells them.
CREATE OR REPLACE MACRO _maxent_field_features(row_table, category_table, settings_table) AS TABLE
WITH _maxent_cells AS MATERIALIZED (
    SELECT id, unnest(fields) AS feature FROM query_table(row_table)
)

SELECT DISTINCT id, coalesce(category, _maxent_binned(feature, names, cuts)) AS feature
FROM _maxent_cells
LEFT JOIN _maxent_category_matches('_maxent_cells', category_table, settings_table) USING (feature)
CROSS JOIN (SELECT features.feature_columns AS names, cuts FROM query_table(settings_table));

-- Takes rows with `id`, `fields` and `vector`. Gives the values of all that is not text: `id`,
-- `feature` and `frequency`. A vector's dimension 0 is a constant.
CREATE OR REPLACE MACRO _maxent_extra_values(row_table, category_table, settings_table) AS TABLE
SELECT *, 1e0 AS frequency FROM _maxent_field_features(row_table, category_table, settings_table)
UNION ALL
SELECT
    id, _maxent_feature_key('vector', unnest(range(len(vector) + 1))),
    unnest(list_prepend(1, vector))
FROM query_table(row_table);

CREATE OR REPLACE MACRO _maxent_extra_features(field_features, numbers) AS
coalesce(len(field_features), 0) + (numbers IS NOT null)::INTEGER;
