-- From held-out scores to a model's calibration, its cut for tags, and its held-out accuracy. The
-- closed forms and the solver both end here.
--
-- Their scored cells have `id`, `label_id`, `score`, `prior`, `is_true`, `has_evidence`, the row's
-- number of `truths`, and `stands_in`. Rows with a negative id were scored by counts that saw them.

-- Takes cells with `has_evidence` and `is_true`. Gives the `id` of each row that shows something:
-- one whose words, or whose one label, did not leave with its fold.
CREATE OR REPLACE MACRO _maxent_usable_rows(cell_table, settings_table) AS TABLE
SELECT id
FROM query_table(cell_table)
WHERE has_evidence
GROUP BY id
HAVING (SELECT multi_label FROM query_table(settings_table)) OR bool_or(is_true) AND count(*) > 1;

-- Takes scored cells with `bias`. Gives one row: the `room` for the biases. If the scores get all
-- the rows right, the biases are scaled down until every row keeps a tenth of its margin.
CREATE OR REPLACE MACRO _maxent_room_for_biases(cell_table) AS TABLE
WITH _maxent_margins AS (
    SELECT
        CASE
            WHEN multi_label THEN _maxent_if(is_true, score, -score)
            ELSE max(score) FILTER (is_true) OVER own_row - score
        END AS margin,
        CASE
            WHEN multi_label THEN _maxent_if(is_true, bias, -bias)
            ELSE max(bias) FILTER (is_true) OVER own_row - bias
        END AS lift
    FROM query_table(cell_table)
    WINDOW own_row AS (PARTITION BY id)
    QUALIFY multi_label OR NOT is_true
)

SELECT least(
    CASE WHEN min(margin) > 0 THEN round(min(0.9 * margin / -lift) FILTER (lift < 0), 6) END, 1
) AS room
FROM _maxent_margins;

-- Takes scored cells as _maxent_calibration_points needs them, and gives _maxent_calibrate's rows.
-- Labels with hardly any held-out evidence must at least recognise their own rows. Nothing shows
-- that such a label is chosen too often, so it gets the others' mean bias.
CREATE OR REPLACE MACRO _maxent_careful_calibration(cell_table, settings_table) AS TABLE
WITH _maxent_usable AS MATERIALIZED (
    FROM query_table(cell_table)
    SEMI JOIN _maxent_usable_rows(cell_table, settings_table) USING (id)
),

_maxent_well_tested AS MATERIALIZED (
    SELECT label_id FROM _maxent_usable WHERE id > 0 AND is_true GROUP BY label_id
    HAVING count(*) >= 5
),

_maxent_to_fit AS MATERIALIZED (
    FROM _maxent_usable
    WHERE id > 0 OR id IN (
        SELECT id FROM _maxent_usable
        WHERE stands_in AND is_true AND label_id NOT IN (FROM _maxent_well_tested)
    )
),

_maxent_fitted AS MATERIALIZED (
    SELECT label_id, slope, competition, _maxent_if(is_tested, bias, coalesce(round(
        sum(_maxent_on_grid(bias)) FILTER (is_tested) OVER (PARTITION BY true)
        / nullif(count(*) FILTER (is_tested) OVER (PARTITION BY true), 0), 6
    ), 0)) AS bias
    FROM (
        SELECT *, multi_label OR label_id IN (FROM _maxent_well_tested) AS is_tested
        FROM _maxent_calibrate('_maxent_to_fit')
        CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
    )
),

_maxent_own_rows AS (
    SELECT id, is_true, multi_label, slope * score AS score, bias
    FROM (FROM query_table(cell_table) WHERE id < 0 AND has_evidence AND logsumexp IS null)
    INNER JOIN _maxent_fitted USING (label_id)
)

SELECT label_id, slope, competition, bias * room AS bias
FROM _maxent_fitted
CROSS JOIN _maxent_room_for_biases('_maxent_own_rows');

-- Takes rows with `label_id`, `slope` and `bias`, and gives them for every label of `label_table`.
-- One that has none takes the middle one of the others.
CREATE OR REPLACE MACRO _maxent_fill_calibration(label_table, calibration_table) AS TABLE
SELECT
    label_id,
    coalesce(slope, median(slope) OVER (PARTITION BY true), 1) AS slope,
    coalesce(bias, median(bias) OVER (PARTITION BY true), 0) AS bias
FROM query_table(label_table)
LEFT JOIN query_table(calibration_table) USING (label_id)
WHERE label_id > 0;

-- Takes cells with their final `score` and `is_true`. Gives one row: the `cut` for tags. For honest
-- probabilities, the cut that gives the best F1 is half that F1, which is steadier than a search.
-- Rare tags have a lower F1 of their own, so the cut is up to a sixth lower. It starts at 0.5, and
-- has moved half way once 50 tags were held out.
CREATE OR REPLACE MACRO _maxent_best_cut(cell_table) AS TABLE
WITH _maxent_running AS (
    SELECT
        sum(count(*) FILTER (is_true)) OVER whole AS tags,
        2 * sum(count(*) FILTER (is_true)) OVER from_the_top
        / (sum(count(*)) OVER from_the_top + tags) AS f1
    FROM query_table(cell_table)
    GROUP BY round(score, 1)
    WINDOW from_the_top AS (ORDER BY round(score, 1) DESC), whole AS (PARTITION BY true)
),

_maxent_best AS (
    SELECT max(tags) AS tags, greatest(max(f1) / 2 * greatest(max(f1), 5 / 6), 0.05) AS best
    FROM _maxent_running
)

SELECT round((tags * best + 50 * 0.5) / (tags + 50), 2) AS cut FROM _maxent_best;

-- Takes cells with `is_chosen`, `is_forced` if a row gets its best label regardless, and their
-- final `score`. Gives the `held_out_accuracy`, as maxent_evaluate would judge it: with several
-- labels, by the whole set. Labels that tie for the best share the credit.
CREATE OR REPLACE MACRO _maxent_held_out_accuracy(cell_table) AS TABLE
WITH _maxent_verdicts AS (
    SELECT CASE
        WHEN count(*) FILTER (is_true) != max(truths) THEN 0
        WHEN bool_or(is_chosen OR NOT is_forced) THEN bool_and(is_true = is_chosen)::INTEGER
        WHEN max(truths) != 1 THEN 0
        ELSE count(*) FILTER (is_true AND score = best) / count(*) FILTER (score = best)
    END AS credit
    FROM query_table(cell_table)
    INNER JOIN (SELECT id, max(score) AS best FROM query_table(cell_table) GROUP BY id) USING (id)
    GROUP BY id
)

SELECT _maxent_exact_sum(credit) / nullif(count(*), 0) AS held_out_accuracy FROM _maxent_verdicts;

-- Takes scored cells and _maxent_examples. Gives one row: each label's `calibration` (`label_id`,
-- `slope`, `bias`, few `examples`, and a NULL `share`), `competition`, `cut` and
-- `held_out_accuracy`.
CREATE OR REPLACE MACRO _maxent_calibration(
    cell_table, example_table, label_table, settings_table
) AS TABLE
WITH _maxent_rule AS MATERIALIZED (
    SELECT
        calibrate, multi_label, compete, stored,
        multi_label AND stored['evening_prior'] IS NOT null AND NOT is_blend AS is_raw,
        (SELECT count(*) FROM query_table(label_table) WHERE label_id = -1) AS untagged
    FROM query_table(settings_table)
),

_maxent_tags AS NOT MATERIALIZED (
    FROM query_table(cell_table) WHERE (SELECT compete FROM _maxent_rule)
),

_maxent_contests AS (
    SELECT id, _maxent_logsumexp(best, _maxent_grid_sum(exp(score - best)), untagged) AS logsumexp
    FROM _maxent_tags
    INNER JOIN (SELECT id, max(score) AS best FROM _maxent_tags GROUP BY id) USING (id)
    CROSS JOIN _maxent_rule
    GROUP BY id, best, untagged
),

_maxent_cells AS MATERIALIZED (
    SELECT
        _maxent_cell.*, logsumexp, examples, all_examples, multi_label, is_raw,
        _maxent_ceiling_examples(examples, 0, stored) IS NOT null AS has_ceiling
    FROM query_table(cell_table) AS _maxent_cell
    LEFT JOIN _maxent_contests USING (id)
    INNER JOIN query_table(example_table) USING (label_id)
    CROSS JOIN _maxent_rule
),

_maxent_to_calibrate AS NOT MATERIALIZED (
    FROM _maxent_cells WHERE (SELECT calibrate FROM _maxent_rule)
),

_maxent_fitted AS MATERIALIZED (
    FROM _maxent_careful_calibration('_maxent_to_calibrate', settings_table)
),

_maxent_filled AS MATERIALIZED (
    SELECT
        label_id, slope, bias,
        _maxent_ceiling_examples(examples, 0, stored) AS examples,
        null::DOUBLE AS share
    FROM _maxent_fill_calibration(label_table, '_maxent_fitted')
    LEFT JOIN query_table(example_table) USING (label_id)
    CROSS JOIN _maxent_rule
),

_maxent_rivalry AS MATERIALIZED (
    SELECT CASE WHEN compete THEN (SELECT coalesce(max(competition), 1) FROM _maxent_fitted) END
        AS competition
    FROM _maxent_rule
),

_maxent_final AS MATERIALIZED (
    SELECT id, is_true, truths, _maxent_if(
        has_evidence, bias + slope * score - coalesce(competition * logsumexp, 0), "prior"
    ) AS score
    FROM _maxent_cells
    INNER JOIN _maxent_filled USING (label_id)
    CROSS JOIN _maxent_rivalry
    WHERE id > 0 AND EXISTS (FROM _maxent_usable_rows(cell_table, settings_table) WHERE id > 0)
),

_maxent_to_cut AS (FROM _maxent_final WHERE (SELECT multi_label AND calibrate FROM _maxent_rule)),

_maxent_cut AS MATERIALIZED (FROM _maxent_best_cut('_maxent_to_cut')),

_maxent_decided AS NOT MATERIALIZED (
    SELECT
        _maxent_final.*, untagged = 0 AS is_forced,
        multi_label AND _maxent_sigmoid(score) >= coalesce(cut, 0.5) AS is_chosen
    FROM _maxent_final
    CROSS JOIN _maxent_cut
    CROSS JOIN _maxent_rule
)

SELECT (SELECT list(_maxent_filled) FROM _maxent_filled) AS calibration, *
FROM _maxent_rivalry
CROSS JOIN _maxent_cut
CROSS JOIN _maxent_held_out_accuracy('_maxent_decided');
