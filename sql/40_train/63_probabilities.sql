-- From held-out scores to a model's calibration and its held-out accuracy.
--
-- Scored cells have `id`, `label_id`, `score`, `prior`, `is_true`, `has_evidence`, the row's number
-- of `truths`, and `stands_in`. Rows with a negative id were scored by counts that saw them.

-- How many of a row's first `rank` rivals are stood for: each of the first eight, and after those
-- one in every half of a doubling.
CREATE OR REPLACE MACRO _maxent_rivals_covered(rank) AS
_maxent_if(rank <= 8, rank, round(2 ** (round(2 * log2(greatest(rank, 1))) / 2)));

-- Takes scored cells and _maxent_label_ceilings, and gives the cells that matter, with the columns
-- of both. A row `is_usable` if neither its words nor its label left with its fold. The rivals are
-- a sample, so a cell's `weight` is the number that it stands for. Those that tie share theirs.
CREATE OR REPLACE MACRO _maxent_near_cells(cell_table, ceiling_table) AS TABLE
WITH _maxent_contests AS (
    SELECT id, bool_or(is_true) AND count(*) > 1 AS is_contest
    FROM query_table(cell_table)
    GROUP BY id
),

_maxent_ranked AS (
    SELECT
        *, rank() OVER best_first - 1 AS ahead, count(*) OVER best_first AS with_ties,
        _maxent_if(
            is_true, 1,
            (_maxent_rivals_covered(with_ties) - _maxent_rivals_covered(ahead))
            / (with_ties - ahead)
        ) AS weight
    FROM query_table(cell_table)
    WINDOW best_first AS (PARTITION BY id ORDER BY is_true ASC, score DESC)
    QUALIFY weight > 0 OR ahead < 12
)

SELECT
    * EXCLUDE (ahead, with_ties, is_contest), ahead = 0 AND NOT is_true AS is_nearest,
    has_evidence AND is_contest AS is_usable
FROM _maxent_ranked
INNER JOIN _maxent_contests USING (id)
INNER JOIN query_table(ceiling_table) USING (label_id);

-- Takes _maxent_examples. Gives them with whether the label `has_ceiling`, and the `few_examples`
-- that the model then stores.
CREATE OR REPLACE MACRO _maxent_label_ceilings(example_table, settings_table) AS TABLE
SELECT
    label_id, examples, all_examples,
    _maxent_has_ceilings(stored) AND examples <= _maxent_few_examples() AS has_ceiling,
    _maxent_ceiling_examples(examples, 0, stored) AS few_examples
FROM query_table(example_table)
CROSS JOIN (SELECT stored FROM query_table(settings_table));

-- Takes _maxent_near_cells, and gives each `label_id` that has enough held-out evidence.
CREATE OR REPLACE MACRO _maxent_well_tested(cell_table) AS TABLE
SELECT label_id FROM query_table(cell_table) WHERE is_usable AND id > 0 AND is_true
GROUP BY label_id
HAVING count(*) >= 5;

-- Takes the same cells, and gives those to calibrate on. The other labels must at least recognise
-- their own rows.
CREATE OR REPLACE MACRO _maxent_cells_to_fit(cell_table, settings_table) AS TABLE
FROM query_table(cell_table)
WHERE is_usable AND weight > 0 AND (SELECT calibrate FROM query_table(settings_table)) AND (
    id > 0 OR id IN (
        SELECT id
        FROM query_table(cell_table)
        ANTI JOIN _maxent_well_tested(cell_table) USING (label_id)
        WHERE stands_in AND is_true
    )
);

-- Takes each `margin` by which the scores get a training row right, and the `lift` that the biases
-- give it. Gives one row: the `room` for the biases. If the scores get all the rows right, the
-- biases are scaled down until every row keeps a tenth of its margin.
CREATE OR REPLACE MACRO _maxent_room_for_biases(margin_table) AS TABLE
SELECT least(
    CASE WHEN min(margin) > 0 THEN round(min(0.9 * margin / -lift) FILTER (lift < 0), 6) END, 1
) AS room
FROM query_table(margin_table);

-- Takes _maxent_near_cells, and gives _maxent_calibrate's rows. Nothing shows that a label which is
-- not well tested is chosen too often, so it gets the others' mean bias.
CREATE OR REPLACE MACRO _maxent_careful_calibration(cell_table, settings_table) AS TABLE
WITH _maxent_to_fit AS MATERIALIZED (FROM _maxent_cells_to_fit(cell_table, settings_table)),

_maxent_fitted AS MATERIALIZED (
    SELECT label_id, slope, _maxent_if(is_tested, bias, coalesce(round(
        sum(_maxent_on_grid(bias)) FILTER (is_tested) OVER (PARTITION BY true)
        / nullif(count(*) FILTER (is_tested) OVER (PARTITION BY true), 0), 6
    ), 0)) AS bias
    FROM (
        SELECT *, label_id IN (FROM _maxent_well_tested(cell_table)) AS is_tested
        FROM _maxent_calibrate('_maxent_to_fit')
    )
),

_maxent_margins AS (
    SELECT
        max(slope * score) FILTER (is_true) OVER own_row - slope * score AS margin,
        max(bias) FILTER (is_true) OVER own_row - bias AS lift
    FROM (FROM query_table(cell_table) WHERE id < 0 AND has_evidence)
    INNER JOIN _maxent_fitted USING (label_id)
    WINDOW own_row AS (PARTITION BY id)
    QUALIFY NOT is_true
)

SELECT label_id, slope, bias * room AS bias
FROM _maxent_fitted
CROSS JOIN _maxent_room_for_biases('_maxent_margins');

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

-- One label's entry in a `calibration`. Only rebalancing gives it a share.
CREATE OR REPLACE MACRO _maxent_calibrated(label_id, slope, bias, few_examples) AS {
    'label_id': label_id, 'slope': slope, 'bias': bias, 'examples': few_examples,
    'share': null::DOUBLE
};

-- Over a row's cells, whether its best label is true. Labels that tie share the credit.
CREATE OR REPLACE MACRO _maxent_credit(score, is_true) AS
_maxent_if(max(score) FILTER (is_true) = max(score), 1 / histogram(score)[max(score)], 0);

-- Takes each held-out row's `credit`, and whether it `is_usable`.
CREATE OR REPLACE MACRO _maxent_held_out_accuracy(verdict_table) AS TABLE
SELECT CASE WHEN bool_or(is_usable) THEN _maxent_exact_sum(credit) / count(*) END
    AS held_out_accuracy
FROM query_table(verdict_table);

-- Takes scored cells and _maxent_label_ceilings. Gives one row: the labels' `calibration`, and the
-- `held_out_accuracy`.
CREATE OR REPLACE MACRO _maxent_label_calibration(
    cell_table, ceiling_table, settings_table
) AS TABLE
WITH _maxent_near AS MATERIALIZED (FROM _maxent_near_cells(cell_table, ceiling_table)),

_maxent_careful AS (FROM _maxent_careful_calibration('_maxent_near', settings_table)),

_maxent_filled AS MATERIALIZED (FROM _maxent_fill_calibration(ceiling_table, '_maxent_careful')),

_maxent_final AS (
    SELECT id, is_true, is_usable, _maxent_if(has_evidence, bias + slope * score, "prior") AS score
    FROM _maxent_near
    INNER JOIN _maxent_filled USING (label_id)
    WHERE id > 0
),

_maxent_verdicts AS (
    SELECT bool_or(is_usable) AS is_usable, _maxent_credit(score, is_true) AS credit
    FROM _maxent_final
    GROUP BY id
)

FROM (
    SELECT list(_maxent_calibrated(label_id, slope, bias, few_examples)) AS calibration
    FROM _maxent_filled
)
CROSS JOIN _maxent_held_out_accuracy('_maxent_verdicts');
