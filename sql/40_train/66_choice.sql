-- The choice of calibration. The closed forms and the solver both end here.

-- Takes and gives rows, if whether the model has tags is as `wanted`, and otherwise none.
CREATE OR REPLACE MACRO _maxent_if_tags(row_table, settings_table, wanted) AS TABLE
SELECT * EXCLUDE (multi_label)
FROM query_table(row_table)
CROSS JOIN (SELECT multi_label FROM query_table(settings_table) WHERE multi_label = wanted);

-- Takes scored cells and _maxent_examples. Gives one row: the `calibration` and the
-- `held_out_accuracy`, and for tags the `competition` and the `cut`.
CREATE OR REPLACE MACRO _maxent_calibration(
    cell_table, example_table, label_table, settings_table
) AS TABLE
WITH _maxent_ceilings AS MATERIALIZED (FROM _maxent_label_ceilings(example_table, settings_table)),

_maxent_label_cells AS NOT MATERIALIZED (FROM _maxent_if_tags(cell_table, settings_table, false)),

_maxent_tag_cells AS NOT MATERIALIZED (FROM _maxent_if_tags(cell_table, settings_table, true)),

_maxent_of_labels AS (
    FROM _maxent_label_calibration('_maxent_label_cells', '_maxent_ceilings', settings_table)
),

_maxent_of_tags AS (
    FROM _maxent_tag_calibration(
        '_maxent_tag_cells', '_maxent_ceilings', label_table, settings_table
    )
)

FROM _maxent_if_tags('_maxent_of_labels', settings_table, false)
UNION ALL BY NAME
FROM _maxent_if_tags('_maxent_of_tags', settings_table, true)
-- This tells the planner that there is one row.
LIMIT 1;

-- Takes that row, and gives one for each label.
CREATE OR REPLACE MACRO _maxent_chosen_calibration(choice_table) AS TABLE
SELECT unnest(calibration, recursive := true) FROM query_table(choice_table);
