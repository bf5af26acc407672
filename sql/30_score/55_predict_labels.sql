-- Choosing a list of labels for each row.

-- Takes a model's settings. Gives one row: the probability that is `likely` enough for a
-- label to be chosen, and `how_many` are chosen regardless. A floor that the user gives is a floor.
CREATE OR REPLACE MACRO _maxent_label_rule(settings_table, min_probability, min_labels) AS TABLE
SELECT
    coalesce(try_cast(min_probability AS DOUBLE), cut) AS likely,
    coalesce(try_cast(min_labels AS BIGINT), (min_probability IS null AND untagged = 0)::BIGINT)
        AS how_many
FROM query_table(settings_table)
WHERE
    (min_probability IS null OR _maxent_is_probability(min_probability, 'min_probability'))
    AND _maxent_require(
        min_labels IS null OR _maxent_is_whole(min_labels, 0, 1e15),
        concat('min_labels must be a whole number, 0 or more, not ', min_labels, '.')
    );

-- Gives the rows of _maxent_leading_labels with `is_chosen`, by a _maxent_label_rule.
CREATE OR REPLACE MACRO _maxent_chosen_labels(
    model_table, settings_table, input_table, rule_table
) AS TABLE
SELECT
    * EXCLUDE (likely, how_many),
    label IS NOT null AND (probability >= likely OR rank <= how_many) AS is_chosen
FROM _maxent_leading_labels(
    model_table, settings_table, input_table,
    (SELECT how_many FROM query_table(rule_table)), (SELECT likely FROM query_table(rule_table))
)
CROSS JOIN query_table(rule_table);

-- Takes a keyed table and its _maxent_chosen_labels, and gives the rows of maxent_predict_labels.
CREATE OR REPLACE MACRO _maxent_as_label_lists(input_table, chosen_table) AS TABLE
SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried(input_table, ['predicted_labels', 'probabilities'])
INNER JOIN (
    SELECT
        id AS _maxent_id,
        coalesce(list(label ORDER BY rank ASC) FILTER (is_chosen), []) AS predicted_labels,
        coalesce(list(probability ORDER BY rank ASC) FILTER (is_chosen), []) AS probabilities
    FROM query_table(chosen_table)
    GROUP BY id
) USING (_maxent_id);

CREATE OR REPLACE MACRO maxent_predict_labels(
    model, docs, min_probability := null, min_labels := null, text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (FROM _maxent_settings_for(model, docs, text_column)),

_maxent_rule AS MATERIALIZED (
    FROM _maxent_label_rule('_maxent_settings', min_probability, min_labels)
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_chosen AS (
    FROM _maxent_chosen_labels('_maxent_model', '_maxent_settings', '_maxent_input', '_maxent_rule')
)

FROM _maxent_as_label_lists('_maxent_input', '_maxent_chosen');
