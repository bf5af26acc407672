-- Tuning a closed form on a sample of held-out rows.

-- Takes training's rows, and the `id` and `fold` of those to hold, with `is_judged`. Gives held
-- rows. Those of fold 0 come under the negative of their id.
CREATE OR REPLACE MACRO _maxent_held_rows(
    row_table, picked_table, label_table, settings_table
) AS TABLE
WITH _maxent_found AS (
    SELECT
        _maxent_picked.* REPLACE (_maxent_if(fold = 0, -id, id) AS id),
        content, fields, vector, label, label_keys, row_key, row_weight
    FROM _maxent_streamed(row_table)
    INNER JOIN query_table(picked_table) AS _maxent_picked USING (id)
    WHERE is_judged OR label_keys IS NOT null
),

_maxent_numbered AS (FROM _maxent_with_label_ids('_maxent_found', label_table))

FROM _maxent_with_distinct_features('_maxent_numbered', settings_table);

-- Gives one row: the `recipe` of components with their slopes and shares, and the columns of
-- _maxent_calibration. With a form that is wholly given and no calibration, nothing is sampled.
CREATE OR REPLACE MACRO _maxent_tune(
    row_table, label_table, count_table, mass_table, histogram_table, selected_table, settings_table
) AS TABLE
WITH _maxent_entrants AS MATERIALIZED (FROM _maxent_components(settings_table)),

_maxent_plan AS MATERIALIZED (
    SELECT
        calibrate, compete, is_open AND (is_blend OR calibrate) AS blends,
        NOT is_open AND entrants > 1 AS picks, given['subwords'] IS null AS may_drop
    FROM query_table(settings_table)
    CROSS JOIN (
        SELECT bool_or(evidence != 'text') AS is_open, count(*) AS entrants FROM _maxent_entrants
    )
),

_maxent_units AS MATERIALIZED (
    FROM _maxent_with_units(row_table)
    WHERE label_keys IS NOT null AND (SELECT calibrate OR blends OR picks FROM _maxent_plan)
),

_maxent_picked AS MATERIALIZED (FROM _maxent_tuning_rows('_maxent_units', label_table)),

_maxent_trial AS MATERIALIZED (
    FROM _maxent_held_rows(row_table, '_maxent_picked', label_table, settings_table)
),

_maxent_scores AS MATERIALIZED (
    FROM _maxent_held_out_scores(
        '_maxent_trial', count_table, mass_table, histogram_table, selected_table, label_table,
        '_maxent_entrants', settings_table
    )
),

_maxent_cells AS MATERIALIZED (
    SELECT
        id, label_id, prior, row_key, stands_in, known_features > 0 AS has_evidence,
        list_contains(_maxent_own_labels(label_ids, compete), label_id) AS is_true,
        len(label_ids) AS truths
    FROM (FROM _maxent_scores WHERE part = 0)
    INNER JOIN (SELECT id, label_ids, row_key, stands_in FROM _maxent_trial WHERE is_judged)
        USING (id)
    CROSS JOIN _maxent_plan
),

_maxent_usable AS MATERIALIZED (
    SELECT id, label_id, row_key, is_true, stands_in
    FROM _maxent_cells
    SEMI JOIN _maxent_usable_rows('_maxent_cells', settings_table) USING (id)
),

_maxent_to_blend AS NOT MATERIALIZED (
    FROM _maxent_usable WHERE id > 0 AND (SELECT blends FROM _maxent_plan)
),

_maxent_to_pick AS (
    FROM _maxent_usable WHERE (id > 0 OR stands_in) AND (SELECT picks FROM _maxent_plan)
),

_maxent_contenders AS MATERIALIZED (
    FROM _maxent_component_scores('_maxent_to_blend', '_maxent_scores', '_maxent_entrants')
),

_maxent_sloped AS MATERIALIZED (
    FROM (SELECT * EXCLUDE (slope) FROM _maxent_entrants)
    INNER JOIN (
        FROM _maxent_blend('_maxent_contenders', '_maxent_entrants')
        WHERE NOT (SELECT picks FROM _maxent_plan)
        UNION ALL
        FROM _maxent_best_component('_maxent_to_pick', '_maxent_scores', '_maxent_entrants')
        WHERE (SELECT picks FROM _maxent_plan)
    ) USING (component)
),

-- Subwords that earn nothing leave the model.
_maxent_kept AS MATERIALIZED (
    SELECT component, part, slot, evidence, form, smoothing, slope, share
    FROM _maxent_sloped
    LEFT JOIN _maxent_shares('_maxent_to_blend', '_maxent_scores', '_maxent_sloped')
        USING (evidence)
    WHERE
        evidence != 'subwords' OR coalesce(share, 1) >= 0.01
        OR NOT (SELECT may_drop FROM _maxent_plan)
),

_maxent_summed AS MATERIALIZED (
    FROM _maxent_with_scores('_maxent_cells', '_maxent_scores', '_maxent_kept')
),

_maxent_scored AS MATERIALIZED (FROM _maxent_against_no_tag('_maxent_summed')),

_maxent_evidence AS MATERIALIZED (FROM _maxent_examples('_maxent_units', label_table))

SELECT (SELECT list(_maxent_kept ORDER BY component ASC) FROM _maxent_kept) AS recipe, *
FROM _maxent_calibration('_maxent_scored', '_maxent_evidence', label_table, settings_table);

-- Takes _maxent_tune, and gives the chosen components as _maxent_components has them.
CREATE OR REPLACE MACRO _maxent_recipe(choice_table, settings_table) AS TABLE
SELECT
    one.component, dense_rank() OVER (ORDER BY one.evidence DESC)::INTEGER AS part,
    _maxent_slot_of(one.form) AS slot, one.evidence, one.form, one.smoothing, one.slope, one.share,
    multi_label
FROM (SELECT unnest(recipe) AS one FROM query_table(choice_table))
CROSS JOIN (SELECT multi_label FROM query_table(settings_table));

-- Takes _maxent_tune, and gives a row for each label's calibration.
CREATE OR REPLACE MACRO _maxent_chosen_calibration(choice_table) AS TABLE
SELECT unnest(calibration, recursive := true) FROM query_table(choice_table);
