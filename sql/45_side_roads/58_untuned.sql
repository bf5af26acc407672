-- What stands in for a stage of tuning, where a call leaves nothing to tune.

CREATE OR REPLACE MACRO _maxent_no_near_copies(row_table) AS TABLE
SELECT copy_key, copy_key AS family, false AS is_standing FROM query_table(row_table) WHERE false;

-- Gives the components as they are, where nothing is to be chosen.
CREATE OR REPLACE MACRO _maxent_usual_recipe(component_table) AS TABLE
SELECT *, null::DOUBLE AS share FROM query_table(component_table);

-- The same row for a model that is not calibrated.
CREATE OR REPLACE MACRO _maxent_no_calibration(label_table) AS TABLE
SELECT
    list(_maxent_calibrated(label_id, 1e0, 0e0, null::BIGINT)) AS calibration,
    null::DOUBLE AS competition, null::DOUBLE AS cut, null::DOUBLE AS held_out_accuracy
FROM query_table(label_table)
WHERE label_id > 0;
