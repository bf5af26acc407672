-- Changing a model's settings or labels, and leaving its weights as they are.

-- Takes a model's rows, one row with its new `format_version` and `stored` settings, and its new
-- label rows. Gives the model with those, and its other rows as they are.
CREATE OR REPLACE MACRO _maxent_with_new_head(model_table, settings_table, label_table) AS TABLE
WITH _maxent_head AS MATERIALIZED (
    FROM _maxent_setting_rows(settings_table)
    UNION ALL BY NAME
    SELECT * EXCLUDE (format_version, setting, value, feature) FROM query_table(label_table)
),

_maxent_body AS (FROM query_table(model_table) WHERE kind NOT IN ('header', 'setting', 'label'))

FROM _maxent_fingerprinted('_maxent_head', '_maxent_body');

-- Takes a model's rows, and its settings with a map of `changes` and the `least_format` that can
-- hold them. Gives the changed model. Format 1 lacks the sums, and some options.
CREATE OR REPLACE MACRO _maxent_with_changes(model_table, settings_table) AS TABLE
WITH _maxent_format_1_body AS (
    FROM query_table(model_table)
    WHERE
        kind IN ('feature', 'pair', 'rare')
        AND (SELECT NOT _maxent_is_sealed(format_version) FROM query_table(settings_table))
),

_maxent_new_settings AS MATERIALIZED (
    SELECT
        greatest(format_version, least_format) AS format_version,
        map_concat(_maxent_as_map(_maxent_sums), _maxent_as_map(features), stored, changes)
            AS stored
    FROM query_table(settings_table)
    CROSS JOIN _maxent_body_sums('_maxent_format_1_body') AS _maxent_sums
),

_maxent_same_labels AS (FROM query_table(model_table) WHERE kind = 'label')

FROM _maxent_with_new_head(model_table, '_maxent_new_settings', '_maxent_same_labels');
