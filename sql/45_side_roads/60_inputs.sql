-- Reading other columns, a vector or a weight, and keeping every row in place of a sample. These
-- join the path in _maxent_source_query.

-- Gives the user's table as _maxent_with_groups has it. Only the columns in `names` are read.
CREATE OR REPLACE MACRO _maxent_any_input(
    docs, names, label_column, group_column, weight_column, settings
) AS TABLE
WITH _maxent_narrowed AS (FROM _maxent_named_columns(docs, names)),

_maxent_read AS (FROM _maxent_as_documents('_maxent_narrowed', settings)),

_maxent_with_labels AS (FROM _maxent_labelled('_maxent_read', label_column)),

_maxent_grouped AS (FROM _maxent_with_groups('_maxent_with_labels', group_column))

SELECT
    _maxent_content, _maxent_fields, _maxent_vector, _maxent_label, _maxent_keys, _maxent_group,
    _maxent_copies, _maxent_row_weight, _maxent_origin
FROM query(_maxent_weighing('_maxent_grouped', weight_column, settings));

-- Takes _maxent_any_input, and gives all of it as training's rows.
CREATE OR REPLACE MACRO _maxent_every_row(input_table, settings_table, plan) AS TABLE
WITH _maxent_numbered AS MATERIALIZED (
    SELECT *, row_number() OVER () AS _maxent_id FROM query_table(input_table)
),

_maxent_in_shares AS (FROM _maxent_shared_out('_maxent_numbered', '_maxent_content'))

FROM _maxent_as_training_rows('_maxent_in_shares', settings_table, plan := plan);

-- The same for the user's table.
CREATE OR REPLACE MACRO _maxent_training_rows(docs, options, settings_table) AS TABLE
WITH _maxent_whole_input AS (
    FROM query(_maxent_input_query(docs, options, settings_table, _maxent_plan_for(options)))
)

FROM _maxent_every_row('_maxent_whole_input', settings_table, 'fields');

-- Takes _maxent_any_input, and gives every row to count, with those that self-training adds.
CREATE OR REPLACE MACRO _maxent_stored_rows(input_table, keywords, settings_table, plan) AS TABLE
WITH _maxent_read_rows AS (FROM _maxent_every_row(input_table, settings_table, plan))

FROM query(_maxent_changed_for(plan, 'self_trains', '_maxent_with_self_training', [
    '_maxent_read_rows', keywords, settings_table
]));

-- The same in one step.
CREATE OR REPLACE MACRO _maxent_units_of(row_table) AS TABLE
WITH _maxent_kin AS MATERIALIZED (FROM _maxent_near_copies(row_table, ''))

FROM _maxent_with_units(row_table, '_maxent_kin', 'fields');
