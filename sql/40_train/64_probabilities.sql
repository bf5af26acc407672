-- From held-out scores to a model's calibration, its cut for tags, and its held-out accuracy. The
-- closed forms and the solver both end here.
--
-- Their scored cells have `id`, `label_id`, `score`, `prior`, `is_true`, `has_evidence`, the row's
-- number of `truths`, and `stands_in`. Rows with a negative id were scored by counts that saw them.

-- How many of a row's first `rank` rivals are stood for: each of the first eight, and after those
-- one in every half of a doubling.
CREATE OR REPLACE MACRO _maxent_rivals_covered(rank) AS
_maxent_if(rank <= 8, rank, round(2 ** (round(2 * log2(greatest(rank, 1))) / 2)));

-- Takes scored cells and _maxent_examples, and gives those that matter, with their label's
-- examples, whether it `has_ceiling`, and their row's `logsumexp` if tags compete. "No tag" leaves,
-- and its score is taken off the others, as it is in the model. A row `is_usable` if neither its
-- words nor its one label left with its fold.
--
-- A cell's `weight` is the number that it stands for in the fit. With one label to a row, that is a
-- sample of the rivals, and those that tie share their weights. Tags are fitted where they are
-- decided, among each row's first twenty, unless their scores are not comparable (`is_raw`).
CREATE OR REPLACE MACRO _maxent_near_cells(cell_table, example_table, rule_table) AS TABLE
WITH _maxent_by_row AS (
    SELECT
        id, sum(_maxent_if(label_id = -1, score, 0)) AS no_tag, max(score) - no_tag AS best,
        list(score) FILTER (compete) AS scores, bool_or(is_true) AND count(*) > 1 AS is_contest
    FROM query_table(cell_table)
    CROSS JOIN (SELECT compete FROM query_table(rule_table))
    GROUP BY id
),

_maxent_row_facts AS (
    SELECT id, no_tag, is_contest, best + ln(list_sum(list_transform(
        scores, lambda _maxent_score: _maxent_on_grid(exp(_maxent_score - no_tag - best))
    ))) AS logsumexp
    FROM _maxent_by_row
),

_maxent_ranked AS (
    SELECT
        *, rank() OVER best_first - 1 AS ahead, count(*) OVER best_first AS with_ties,
        CASE
            WHEN multi_label THEN (is_raw OR ahead < 20)::INTEGER
            WHEN is_true THEN 1
            ELSE (_maxent_rivals_covered(with_ties) - _maxent_rivals_covered(ahead))
            / (with_ties - ahead)
        END AS weight
    FROM query_table(cell_table)
    CROSS JOIN (SELECT multi_label, is_raw FROM query_table(rule_table))
    WHERE label_id > 0
    WINDOW best_first AS (PARTITION BY id ORDER BY is_true AND NOT multi_label ASC, score DESC)
    QUALIFY weight > 0 OR is_true OR ahead < 12
)

SELECT
    id, label_id, score - no_tag AS score, prior, is_true, has_evidence, truths, stands_in, weight,
    multi_label, is_raw, logsumexp, examples, all_examples, ahead = 0 AND NOT is_true AS is_nearest,
    has_evidence AND (multi_label OR is_contest) AS is_usable,
    has_ceilings AND examples <= _maxent_few_examples() AS has_ceiling
FROM _maxent_ranked
INNER JOIN _maxent_row_facts USING (id)
INNER JOIN query_table(example_table) USING (label_id)
CROSS JOIN (SELECT has_ceilings FROM query_table(rule_table));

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

-- Takes _maxent_near_cells, and gives _maxent_calibrate's rows. Labels with hardly any held-out
-- evidence must at least recognise their own rows. Nothing shows that such a label is chosen too
-- often, so it gets the others' mean bias.
CREATE OR REPLACE MACRO _maxent_careful_calibration(cell_table, rule_table) AS TABLE
WITH _maxent_well_tested AS MATERIALIZED (
    SELECT label_id FROM query_table(cell_table) WHERE is_usable AND id > 0 AND is_true
    GROUP BY label_id
    HAVING count(*) >= 5
),

_maxent_to_fit AS MATERIALIZED (
    FROM query_table(cell_table)
    WHERE is_usable AND weight > 0 AND (SELECT calibrate FROM query_table(rule_table)) AND (
        id > 0 OR id IN (
            SELECT id
            FROM query_table(cell_table)
            ANTI JOIN _maxent_well_tested USING (label_id)
            WHERE stands_in AND is_true
        )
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

-- Takes rows with `label_id`, `slope` and `bias`, and gives them joined to each label's row.
-- One that has none takes the middle one of the others.
CREATE OR REPLACE MACRO _maxent_fill_calibration(label_table, calibration_table) AS TABLE
SELECT * REPLACE (
    coalesce(slope, median(slope) OVER (PARTITION BY true), 1) AS slope,
    coalesce(bias, median(bias) OVER (PARTITION BY true), 0) AS bias
)
FROM query_table(label_table)
LEFT JOIN query_table(calibration_table) USING (label_id)
WHERE label_id > 0;

-- Takes cells with their final `score`, `is_chosen`, and `is_forced` if a row gets its best label
-- regardless. Gives the `held_out_accuracy`, as maxent_evaluate would judge it: with several
-- labels, by the whole set. Labels that tie for the best share the credit.
CREATE OR REPLACE MACRO _maxent_held_out_accuracy(cell_table) AS TABLE
WITH _maxent_verdicts AS (
    SELECT bool_or(is_usable) AS is_usable, list(score) AS scores, max(score) AS best, CASE
        WHEN sum(is_true::INTEGER) != max(truths) THEN 0
        WHEN bool_or(is_chosen OR NOT is_forced) THEN bool_and(is_true = is_chosen)::INTEGER
        WHEN max(truths) != 1 OR max(CASE WHEN is_true THEN score END) < best THEN 0
    END AS credit
    FROM query_table(cell_table)
    GROUP BY id
)

SELECT CASE WHEN bool_or(is_usable) THEN _maxent_exact_sum(coalesce(
    credit, 1 / len(list_filter(scores, lambda _maxent_score: _maxent_score = best))
)) / count(*) END AS held_out_accuracy
FROM _maxent_verdicts;

-- Takes scored cells and _maxent_examples. Gives one row: each label's `calibration` (`label_id`,
-- `slope`, `bias`, few `examples`, and a NULL `share`), `competition`, `cut` and
-- `held_out_accuracy`.
CREATE OR REPLACE MACRO _maxent_calibration(
    cell_table, example_table, label_table, settings_table
) AS TABLE
WITH _maxent_rule AS MATERIALIZED (
    SELECT
        calibrate, multi_label, compete, stored, _maxent_has_ceilings(stored) AS has_ceilings,
        multi_label AND _maxent_is_closed_form(method) AND NOT is_blend AS is_raw,
        (SELECT min(label_id) = 0 FROM query_table(label_table)) AS is_forced
    FROM query_table(settings_table)
),

_maxent_near AS MATERIALIZED (FROM _maxent_near_cells(cell_table, example_table, '_maxent_rule')),

_maxent_careful AS (FROM _maxent_careful_calibration('_maxent_near', '_maxent_rule')),

_maxent_filled AS MATERIALIZED (
    SELECT
        label_id, slope, bias, _maxent_ceiling_examples(examples, 0, stored) AS examples,
        CASE WHEN compete THEN coalesce(max(competition) OVER (PARTITION BY true), 1) END
            AS competition
    FROM _maxent_fill_calibration(example_table, '_maxent_careful')
    CROSS JOIN _maxent_rule
),

_maxent_final AS MATERIALIZED (
    SELECT id, is_true, truths, is_usable, multi_label, _maxent_if(
        has_evidence, bias + slope * score - coalesce(competition * logsumexp, 0), "prior"
    ) AS score
    FROM _maxent_near
    INNER JOIN _maxent_filled USING (label_id)
    WHERE id > 0
),

_maxent_to_cut AS (
    FROM _maxent_final
    WHERE multi_label AND (SELECT calibrate FROM _maxent_rule)
),

_maxent_cut AS MATERIALIZED (FROM _maxent_best_cut('_maxent_to_cut')),

_maxent_decided AS (
    SELECT *, multi_label AND _maxent_sigmoid(score) >= coalesce(cut, 0.5) AS is_chosen
    FROM _maxent_final
    CROSS JOIN _maxent_cut
    CROSS JOIN (SELECT is_forced FROM _maxent_rule)
)

FROM (
    SELECT
        list({
            'label_id': label_id, 'slope': slope, 'bias': bias, 'examples': examples,
            'share': null::DOUBLE
        }) AS calibration,
        max(competition) AS competition
    FROM _maxent_filled
)
CROSS JOIN _maxent_cut
CROSS JOIN _maxent_held_out_accuracy('_maxent_decided');

-- Takes that row, and gives one for each label.
CREATE OR REPLACE MACRO _maxent_chosen_calibration(choice_table) AS TABLE
SELECT unnest(calibration, recursive := true) FROM query_table(choice_table);
