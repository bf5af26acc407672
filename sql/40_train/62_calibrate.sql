-- The fit that makes held-out scores honest probabilities: one slope (the inverse temperature) and
-- a bias for each label.

-- Takes points with a `gap`, and gives them with the typical one as `unit`. Scores are measured in
-- that, so that one start and one prior suit every form.
CREATE OR REPLACE MACRO _maxent_with_unit(point_table) AS TABLE
SELECT * EXCLUDE (gap)
FROM query_table(point_table)
CROSS JOIN (
    SELECT greatest(_maxent_exact_sum(gap) / count(*), 1e-3) AS unit FROM query_table(point_table)
);

-- Takes _maxent_near_cells. Gives points for the fit: `id`, `label_id`, `weight`, `target`, and as
-- `x` how many of `unit` the score is from its row's best.
CREATE OR REPLACE MACRO _maxent_calibration_points(cell_table) AS TABLE
-- Laplace's rule doubts each answer, unless the label's ceiling will. It is shared if rivals tie.
WITH _maxent_documents AS (
    SELECT
        id, max(score) AS best, max(score) - coalesce(max(score, 2)[2], 0) AS lead,
        count(*) FILTER (is_nearest) AS rivals,
        1 / (max(_maxent_if(has_ceiling, all_examples, examples)) FILTER (is_true) + 2) AS doubt
    FROM query_table(cell_table)
    GROUP BY id
),

-- A freak row, with many times the usual lead, is scaled down, or it alone would set the slope.
_maxent_tamed AS (
    SELECT *, least(1, 10 * nullif(
        quantile_disc(lead, 0.75) OVER (PARTITION BY true), 0
    ) / nullif(lead, 0)) AS taming
    FROM _maxent_documents
),

_maxent_centred AS MATERIALIZED (
    SELECT
        id, label_id, weight, (score - best) * taming AS x, lead * taming AS gap,
        _maxent_if(is_true, 1 - doubt, _maxent_if(is_nearest, doubt / rivals, 0)) AS target
    FROM query_table(cell_table)
    INNER JOIN _maxent_tamed USING (id)
)

SELECT * REPLACE (x / unit AS x) FROM _maxent_with_unit('_maxent_centred');

-- The log-likelihood's derivatives by the slope, with a gamma prior whose mode is at 2. That keeps
-- the slope positive and finite.
CREATE OR REPLACE MACRO _maxent_slope_gradient(of_data, slope) AS of_data + 0.5 / slope - 0.25;

CREATE OR REPLACE MACRO _maxent_slope_curvature(of_data, slope) AS
greatest(of_data, 0) + 0.5 / slope ** 2;

-- What to divide a step by, so that it at most doubles or halves the slope.
CREATE OR REPLACE MACRO _maxent_damping(change, slope) AS
greatest(1, change / slope, -2 * change / slope);

-- Takes the same cells, and gives each `label_id` its `slope` and `bias`, by damped Newton steps.
-- The biases are treated as independent, so the Hessian is an arrow, solved by eliminating them.
CREATE OR REPLACE MACRO _maxent_calibrate(cell_table) AS TABLE
WITH RECURSIVE _maxent_points AS MATERIALIZED (FROM _maxent_calibration_points(cell_table)),

_maxent_newton AS (
    SELECT DISTINCT 0 AS step, false AS is_settled, label_id, unit, 2e0 AS slope, 0e0 AS bias
    FROM _maxent_points
    UNION ALL
    (
        WITH _maxent_odds AS MATERIALIZED (
            SELECT
                id, label_id, target, weight, x,
                exp(_maxent_clip(bias + slope * x, -600, 30)) AS odds
            FROM _maxent_points
            INNER JOIN (FROM _maxent_newton WHERE NOT is_settled) USING (label_id)
        ),

        _maxent_normalisers AS (
            SELECT
                id, _maxent_grid_sum(weight * odds) + 1e-10 AS total,
                _maxent_grid_sum(weight * odds * x) AS total_x
            FROM _maxent_odds
            GROUP BY id
        ),

        _maxent_fitted AS (
            SELECT
                label_id, odds / total AS p, x - total_x / total AS x, weight * p AS expected,
                target - expected AS surprise
            FROM _maxent_odds
            INNER JOIN _maxent_normalisers USING (id)
        ),

        _maxent_derivatives AS (
            SELECT
                label_id, _maxent_grid_sum(surprise) AS by_bias,
                _maxent_grid_sum(surprise * x) AS by_x, _maxent_grid_sum(expected * (1 - p)) AS bb,
                _maxent_grid_sum(expected * x) AS bx, _maxent_grid_sum(expected * x * x) AS xx
            FROM _maxent_fitted
            GROUP BY label_id
        ),

        -- A normal prior shrinks each bias. Raising one bias lowers every other probability, and
        -- doubling the curvature keeps simultaneous steps from overshooting.
        _maxent_shrunk AS MATERIALIZED (
            SELECT *, 2 * bb + 1 AS stiffness, (by_bias - bias) / stiffness AS own_step
            FROM _maxent_derivatives
            INNER JOIN _maxent_newton USING (label_id)
        ),

        _maxent_solved AS (
            SELECT
                slope, max(abs(own_step)) AS unrest,
                _maxent_slope_gradient(_maxent_grid_sum(by_x - bx * own_step), slope)
                / _maxent_slope_curvature(_maxent_grid_sum(xx - bx * bx / stiffness), slope)
                    AS change
            FROM _maxent_shrunk
            GROUP BY slope
        )

        SELECT
            step + 1, step = 11 OR greatest(unrest, 3 * abs(dx) / slope) < 0.02, label_id, unit,
            slope + dx, bias + _maxent_clip(own_step - bx * dx / stiffness, -2, 2)
        FROM _maxent_shrunk
        CROSS JOIN (
            SELECT unrest, change / _maxent_damping(change, slope) AS dx FROM _maxent_solved
        )
    )
)

-- Rounded, so that labels with the same evidence tie.
SELECT label_id, slope / unit AS slope, round(bias, 6) AS bias FROM _maxent_newton WHERE is_settled;
