-- From tags' held-out scores to their calibration, their cut and their held-out accuracy. This
-- joins the path as _maxent_tag_calibration.

-- As _maxent_near_cells, with the row's `logsumexp` if tags compete. "No tag" leaves, and its score
-- is taken off the others, as it is in the model. Tags are fitted where they are decided, among
-- each row's first twenty, unless their scores are not comparable (`is_raw`).
CREATE OR REPLACE MACRO _maxent_near_tags(cell_table, ceiling_table, settings_table) AS TABLE
WITH _maxent_by_row AS (
    SELECT
        id, sum(_maxent_if(label_id = -1, score, 0)) AS no_tag, max(score) - no_tag AS best,
        list(score) FILTER (compete) AS scores
    FROM query_table(cell_table)
    CROSS JOIN (SELECT compete FROM query_table(settings_table))
    GROUP BY id
),

_maxent_row_facts AS (
    SELECT id, no_tag, best + ln(list_sum(list_transform(
        scores, lambda _maxent_score: _maxent_on_grid(exp(_maxent_score - no_tag - best))
    ))) AS logsumexp
    FROM _maxent_by_row
),

_maxent_ranked AS (
    SELECT
        *, (is_raw OR rank() OVER (PARTITION BY id ORDER BY score DESC) <= 20)::INTEGER AS weight
    FROM query_table(cell_table)
    CROSS JOIN (
        SELECT _maxent_is_closed_form(method) AND NOT is_blend AS is_raw
        FROM query_table(settings_table)
    )
    WHERE label_id > 0
    QUALIFY weight > 0 OR is_true
)

SELECT * EXCLUDE (no_tag) REPLACE (score - no_tag AS score), has_evidence AS is_usable
FROM _maxent_ranked
INNER JOIN _maxent_row_facts USING (id)
INNER JOIN query_table(ceiling_table) USING (label_id);

-- Takes those, and gives _maxent_calibrate_tags within the room that the training rows leave.
CREATE OR REPLACE MACRO _maxent_careful_tags(cell_table, settings_table) AS TABLE
WITH _maxent_to_fit AS MATERIALIZED (FROM _maxent_cells_to_fit(cell_table, settings_table)),

_maxent_fitted AS MATERIALIZED (FROM _maxent_calibrate_tags('_maxent_to_fit')),

_maxent_margins AS (
    SELECT _maxent_if(is_true, 1, -1) AS side, side * slope * score AS margin, side * bias AS lift
    FROM (FROM query_table(cell_table) WHERE id < 0 AND has_evidence AND logsumexp IS null)
    INNER JOIN _maxent_fitted USING (label_id)
)

SELECT label_id, slope, competition, bias * room AS bias
FROM _maxent_fitted
CROSS JOIN _maxent_room_for_biases('_maxent_margins');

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

-- As _maxent_label_calibration, with the `competition` and the `cut`. A row is judged by its whole
-- set of tags, as maxent_evaluate would. If every training row has a tag, each row gets its best.
CREATE OR REPLACE MACRO _maxent_tag_calibration(
    cell_table, ceiling_table, label_table, settings_table
) AS TABLE
WITH _maxent_near AS MATERIALIZED (
    FROM _maxent_near_tags(cell_table, ceiling_table, settings_table)
),

_maxent_careful AS (FROM _maxent_careful_tags('_maxent_near', settings_table)),

_maxent_filled AS MATERIALIZED (
    SELECT
        label_id, slope, bias, few_examples,
        CASE WHEN compete THEN coalesce(max(competition) OVER (PARTITION BY true), 1) END
            AS competition
    FROM _maxent_fill_calibration(ceiling_table, '_maxent_careful')
    CROSS JOIN (SELECT compete FROM query_table(settings_table))
),

_maxent_final AS MATERIALIZED (
    SELECT id, is_true, truths, is_usable, _maxent_if(
        has_evidence, bias + slope * score - coalesce(competition * logsumexp, 0), "prior"
    ) AS score
    FROM _maxent_near
    INNER JOIN _maxent_filled USING (label_id)
    WHERE id > 0
),

_maxent_to_cut AS (FROM _maxent_final WHERE (SELECT calibrate FROM query_table(settings_table))),

_maxent_cut AS MATERIALIZED (FROM _maxent_best_cut('_maxent_to_cut')),

_maxent_decided AS (
    SELECT *, _maxent_sigmoid(score) >= coalesce(cut, 0.5) AS is_chosen
    FROM _maxent_final
    CROSS JOIN _maxent_cut
    CROSS JOIN (SELECT min(label_id) = 0 AS is_forced FROM query_table(label_table))
),

_maxent_verdicts AS (
    SELECT bool_or(is_usable) AS is_usable, CASE
        WHEN sum(is_true::INTEGER) != max(truths) THEN 0
        WHEN bool_or(is_chosen OR NOT is_forced) THEN bool_and(is_true = is_chosen)::INTEGER
        ELSE _maxent_if(max(truths) = 1, _maxent_credit(score, is_true), 0)
    END AS credit
    FROM _maxent_decided
    GROUP BY id
)

FROM (
    SELECT
        list(_maxent_calibrated(label_id, slope, bias, few_examples)) AS calibration,
        max(competition) AS competition
    FROM _maxent_filled
)
CROSS JOIN _maxent_cut
CROSS JOIN _maxent_held_out_accuracy('_maxent_verdicts');
