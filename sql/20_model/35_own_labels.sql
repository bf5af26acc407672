-- Reading the true labels of new rows, from the column that a model was trained on.

-- Takes _maxent_reading. Gives it with the `label_name` to read, and whether that `holds_lists`.
CREATE OR REPLACE MACRO _maxent_reading_labels(
    settings_table, label_column, to_check := 'label_column'
) AS TABLE
SELECT
    *,
    coalesce(label_column::VARCHAR, _maxent_own_columns(
        [coalesce(stored['label_column'], 'label')], _maxent_schema.names, 'label'
    )[1]) AS label_name,
    _maxent_has_label_lists(_maxent_schema, label_name, to_check := to_check) AS holds_lists,
    _maxent_schema.types[_maxent_find_column(_maxent_schema, label_name)] AS label_type
FROM query_table(settings_table);

-- Gives the user's rows with `_maxent_keys`, from the column that _maxent_reading_labels names.
CREATE OR REPLACE MACRO _maxent_with_own_labels(docs, settings_table) AS TABLE
WITH _maxent_picked AS (
    SELECT
        _maxent_row.*,
        _maxent_label_type,
        coalesce(unpack(CASE
            WHEN _maxent_column_name(COLUMNS(_maxent_row.*)) = _maxent_label_name
                THEN _maxent_spelt_labels(COLUMNS(_maxent_row.*))
        END)) AS _maxent_spelt
    FROM _maxent_table(docs) AS _maxent_row
    CROSS JOIN (
        SELECT lower(label_name) AS _maxent_label_name, label_type AS _maxent_label_type
        FROM query_table(settings_table)
    )
)

SELECT
    * EXCLUDE (_maxent_spelt, _maxent_label_type),
    _maxent_keys_of(_maxent_spelt, _maxent_label_type) AS _maxent_keys
FROM _maxent_picked;
