-- Training, stage 12: the slopes and the calibration, from a sample of held-out rows.

-- `cell_table` has `id`, `label_id`, `score`, `has_evidence`, `is_true`, `stands_in` and
-- `multi_label`. Gives the `slope` and `bias` of the labels that it can tell.
CREATE OR REPLACE MACRO _maxent_careful_calibration(
    cell_table, usable_table, example_table
) AS TABLE
WITH _maxent_well_tested AS MATERIALIZED (
    SELECT label_id
    FROM query_table(cell_table)
    SEMI JOIN query_table(usable_table) USING (id)
    WHERE id > 0 AND is_true
    GROUP BY label_id
    HAVING count(*) >= 5
),

-- Labels with hardly any held-out evidence must at least recognise their own rows.
_maxent_to_calibrate AS MATERIALIZED (
    FROM query_table(cell_table)
    SEMI JOIN query_table(usable_table) USING (id)
    INNER JOIN query_table(example_table) USING (label_id)
    WHERE id > 0 OR id IN (
        SELECT id FROM query_table(cell_table)
        WHERE stands_in AND is_true AND label_id NOT IN (FROM _maxent_well_tested)
    )
),

-- Nothing shows that such a label is chosen too often, so it gets the others' mean bias.
_maxent_fitted AS MATERIALIZED (
    SELECT label_id, slope, _maxent_if(is_tested, bias, coalesce(round(
        sum(_maxent_on_grid(bias)) FILTER (is_tested) OVER (PARTITION BY true)
        / nullif(count(*) FILTER (is_tested) OVER (PARTITION BY true), 0), 6
    ), 0)) AS bias
    FROM (
        SELECT *, multi_label OR label_id IN (FROM _maxent_well_tested) AS is_tested
        FROM _maxent_calibrate('_maxent_to_calibrate')
    )
),

_maxent_own_rows AS (
    SELECT id, is_true, multi_label, slope * score AS score, bias
    FROM (FROM query_table(cell_table) WHERE id < 0 AND has_evidence)
    INNER JOIN (SELECT * FROM _maxent_fitted) USING (label_id)
),

-- If the scores get all these rows right, the biases are scaled down until every row keeps a tenth
-- of its margin.
_maxent_room AS (
    SELECT CASE WHEN min(margin) > 0 THEN round(min(0.9 * margin / -lift) FILTER (lift < 0), 6) END
    FROM _maxent_training_margins('_maxent_own_rows')
)

SELECT label_id, slope, bias * least((FROM _maxent_room), 1) AS bias FROM _maxent_fitted;

-- As maxent_evaluate would judge each held-out row: with several labels, by the whole set.
-- Labels that tie for the best share the credit.
CREATE OR REPLACE MACRO _maxent_held_out_accuracy(cell_table) AS TABLE
WITH _maxent_verdicts AS (
    SELECT CASE
        WHEN count(*) FILTER (is_true) != max(truths) THEN 0
        WHEN any_value(multi_label AND best >= 0) THEN bool_and(is_true = (score >= 0))::INTEGER
        WHEN max(truths) != 1 THEN 0
        ELSE count(*) FILTER (is_true AND score = best) / count(*) FILTER (score = best)
    END AS credit
    FROM (SELECT *, max(score) OVER (PARTITION BY id) AS best FROM query_table(cell_table))
    GROUP BY id
)

SELECT _maxent_exact_sum(credit) / nullif(count(*), 0) AS held_out_accuracy FROM _maxent_verdicts;

-- One row: the `recipe` of components with their slopes, the labels' `calibration`, and
-- `held_out_accuracy`. With a form that is wholly given and no calibration, nothing is sampled.
CREATE OR REPLACE MACRO _maxent_tune(
    row_table, label_table, count_table, histogram_table, settings_table
) AS TABLE
WITH _maxent_entrants AS MATERIALIZED (FROM _maxent_components(settings_table)),

_maxent_plan AS MATERIALIZED (
    SELECT
        calibrate, multi_label, is_open AND (is_blend OR calibrate) AS blends,
        NOT is_open AND entrants > 1 AS picks, given['subwords'] IS null AS may_drop
    FROM query_table(settings_table)
    CROSS JOIN (
        SELECT bool_or(evidence != 'text') AS is_open, count(*) AS entrants FROM _maxent_entrants
    )
),

_maxent_available AS NOT MATERIALIZED (
    FROM query_table(row_table) WHERE (SELECT calibrate OR blends OR picks FROM _maxent_plan)
),

_maxent_distinct AS MATERIALIZED (FROM _maxent_distinct_rows('_maxent_available')),

_maxent_picked AS (FROM _maxent_tuning_rows('_maxent_available', '_maxent_distinct', label_table)),

-- Copies of a row are no further evidence of how sure to be.
_maxent_examples AS (
    SELECT label_id, count(*) AS in_label, (SELECT count(*) FROM _maxent_distinct) AS in_all
    FROM (SELECT unnest(label_keys) AS label_key FROM _maxent_distinct)
    INNER JOIN query_table(label_table) ON label_key = _maxent_key(label)
    GROUP BY label_id
),

_maxent_numbered AS (FROM _maxent_with_label_ids('_maxent_picked', label_table)),

_maxent_trial AS MATERIALIZED (
    FROM _maxent_with_distinct_features('_maxent_numbered', settings_table)
),

_maxent_cells AS MATERIALIZED (
    SELECT
        id, label_id, scores, prior, text_hash, stands_in, multi_label,
        known_features > 0 AS has_evidence,
        list_contains(label_ids, label_id) AS is_true,
        len(label_ids) AS truths
    FROM _maxent_held_out_scores(
        '_maxent_trial', count_table, histogram_table, label_table, '_maxent_entrants',
        settings_table
    )
    INNER JOIN (SELECT id, label_ids, text_hash, stands_in FROM _maxent_trial) USING (id)
    CROSS JOIN (SELECT multi_label FROM _maxent_plan)
),

-- A row shows nothing if its words, or its one label, left with its fold.
_maxent_usable AS MATERIALIZED (
    SELECT id
    FROM _maxent_cells
    WHERE has_evidence
    GROUP BY id, multi_label
    HAVING multi_label OR bool_or(is_true) AND count(*) > 1
),

_maxent_held_cells AS NOT MATERIALIZED (
    FROM _maxent_cells SEMI JOIN _maxent_usable USING (id) WHERE id > 0
),

_maxent_to_blend AS NOT MATERIALIZED (
    FROM _maxent_held_cells WHERE (SELECT blends FROM _maxent_plan)
),

_maxent_to_pick AS (
    FROM _maxent_cells SEMI JOIN _maxent_usable USING (id)
    WHERE (id > 0 OR stands_in) AND (SELECT picks FROM _maxent_plan)
),

_maxent_sloped AS MATERIALIZED (
    FROM (SELECT * EXCLUDE (slope) FROM _maxent_entrants)
    INNER JOIN (
        FROM _maxent_blend('_maxent_to_blend', '_maxent_entrants')
        WHERE NOT (SELECT picks FROM _maxent_plan)
        UNION ALL
        FROM _maxent_best_component('_maxent_to_pick', '_maxent_entrants')
        WHERE (SELECT picks FROM _maxent_plan)
    ) USING (component)
),

-- Subwords that earn nothing leave the model.
_maxent_kept AS MATERIALIZED (
    SELECT component, evidence, form, smoothing, slope, share
    FROM _maxent_sloped
    LEFT JOIN _maxent_shares('_maxent_to_blend', '_maxent_sloped') USING (evidence)
    WHERE
        evidence != 'subwords' OR coalesce(share, 1) >= 0.01
        OR NOT (SELECT may_drop FROM _maxent_plan)
),

_maxent_scored AS MATERIALIZED (
    SELECT * EXCLUDE (scores, slopes), list_dot_product(scores, slopes) AS score
    FROM _maxent_cells
    CROSS JOIN (
        SELECT list(coalesce(slope, 0) ORDER BY component ASC) AS slopes
        FROM (SELECT component FROM _maxent_entrants)
        LEFT JOIN _maxent_kept USING (component)
    )
),

_maxent_to_fit AS NOT MATERIALIZED (FROM _maxent_scored WHERE (SELECT calibrate FROM _maxent_plan)),

_maxent_told AS MATERIALIZED (
    FROM _maxent_careful_calibration('_maxent_to_fit', '_maxent_usable', '_maxent_examples')
),

_maxent_calibration AS MATERIALIZED (FROM _maxent_fill_calibration(label_table, '_maxent_told')),

_maxent_final AS (
    SELECT
        id, is_true, truths, multi_label,
        _maxent_if(has_evidence, bias + slope * score, "prior") AS score
    FROM _maxent_scored
    INNER JOIN _maxent_calibration USING (label_id)
    WHERE id > 0 AND EXISTS (FROM _maxent_usable WHERE _maxent_usable.id > 0)
)

SELECT
    (SELECT list(_maxent_kept ORDER BY component ASC) FROM _maxent_kept) AS recipe,
    (SELECT list(_maxent_calibration) FROM _maxent_calibration) AS calibration,
    held_out_accuracy
FROM _maxent_held_out_accuracy('_maxent_final');

-- The chosen components as a table like that of _maxent_components.
CREATE OR REPLACE MACRO _maxent_recipe(choice_table, settings_table) AS TABLE
SELECT
    row_number() OVER (ORDER BY one.component ASC) AS component,
    one.evidence, one.form, (one.evidence = 'text')::INTEGER AS level, one.smoothing, one.slope,
    one.share, multi_label
FROM (SELECT unnest(recipe) AS one FROM query_table(choice_table))
CROSS JOIN (SELECT multi_label FROM query_table(settings_table));

CREATE OR REPLACE MACRO _maxent_chosen_calibration(choice_table) AS TABLE
SELECT unnest(calibration, recursive := true) FROM query_table(choice_table);
