-- The fit that makes tags' held-out scores honest probabilities. Each tag is a yes or no, so
-- beside the slope and the tags' biases it has a common bias and a share of the logsumexp.

-- Takes _maxent_near_tags. Gives points for the fit: `label_id`, `target`, and the centred and
-- scaled `x` and `y`, with the `unit`, `x_centre`, `y_centre` and `usual` bias that undo that.
-- Scores that are not comparable (`is_raw`) are centred tag by tag.
CREATE OR REPLACE MACRO _maxent_tag_points(cell_table) AS TABLE
WITH _maxent_centres AS (
    SELECT
        _maxent_if(is_raw, label_id, 0) AS peers,
        _maxent_coarse_sum(score - coalesce(logsumexp, 0)) / count(*) AS x_centre,
        _maxent_coarse_sum(coalesce(logsumexp, 0)) / count(*) AS y_centre,
        ln(count(*) FILTER (is_true) + 0.5) - ln(count(*) FILTER (NOT is_true) + 0.5) AS usual
    FROM query_table(cell_table)
    GROUP BY peers
),

_maxent_centred AS MATERIALIZED (
    SELECT
        label_id, is_raw, x_centre, y_centre, usual, score - coalesce(logsumexp, 0) - x_centre AS x,
        coalesce(logsumexp, 0) - y_centre AS y, abs(x) AS gap,
        CASE
            WHEN is_true THEN 1 - 1 / (_maxent_if(has_ceiling, all_examples, examples) + 2)
            ELSE 1 / (all_examples - examples + 2)
        END AS target
    FROM query_table(cell_table)
    INNER JOIN _maxent_centres ON peers = _maxent_if(is_raw, label_id, 0)
)

SELECT * REPLACE (x / unit AS x, y / unit AS y) FROM _maxent_with_unit('_maxent_centred');

-- Takes the same cells, and gives each `label_id` its `slope`, `bias` and `competition`. Damped
-- Newton steps find `theta`, the factors of x, y and the common bias. The Hessian is an arrow,
-- solved by eliminating the tags' own biases.
CREATE OR REPLACE MACRO _maxent_calibrate_tags(cell_table) AS TABLE
WITH RECURSIVE _maxent_points AS MATERIALIZED (FROM _maxent_tag_points(cell_table)),

_maxent_tags AS MATERIALIZED (
    SELECT DISTINCT
        label_id, usual, unit, x_centre, y_centre, _maxent_if(is_raw, 0.01, 1) AS shrinkage
    FROM _maxent_points
),

_maxent_newton AS (
    SELECT 0 AS step, false AS is_settled, label_id, [1e0, 0, 0] AS theta, 0e0 AS bias
    FROM _maxent_tags
    UNION ALL
    (
        WITH _maxent_fitted AS (
            SELECT
                label_id, x, y,
                exp(_maxent_clip(usual + bias + slope * x + tilt * y, -600, 30)) AS odds,
                odds / (1 + odds) AS p, target - p AS surprise, p * (1 - p) AS variance
            FROM _maxent_points
            INNER JOIN (
                SELECT label_id, theta[1] AS slope, theta[2] AS tilt, bias + theta[3] AS bias
                FROM _maxent_newton
                WHERE NOT is_settled
            ) USING (label_id)
        ),

        _maxent_derivatives AS (
            SELECT
                label_id, _maxent_grid_sum(surprise) AS by_bias,
                _maxent_grid_sum(surprise * x) AS by_x, _maxent_grid_sum(surprise * y) AS by_y,
                _maxent_grid_sum(variance) AS bb, _maxent_grid_sum(variance * x) AS bx,
                _maxent_grid_sum(variance * y) AS by_, _maxent_grid_sum(variance * x * x) AS xx,
                _maxent_grid_sum(variance * x * y) AS xy, _maxent_grid_sum(variance * y * y) AS yy
            FROM _maxent_fitted
            GROUP BY label_id
        ),

        _maxent_shrunk AS MATERIALIZED (
            SELECT
                *, bb + shrinkage AS stiffness, (by_bias - shrinkage * bias) / stiffness AS own_step
            FROM _maxent_derivatives
            INNER JOIN _maxent_newton USING (label_id)
            INNER JOIN _maxent_tags USING (label_id)
        ),

        _maxent_system AS (
            SELECT
                theta[1] AS slope,
                _maxent_grid_sum(xy - bx * by_ / stiffness) AS h12,
                _maxent_grid_sum(bx - bx * bb / stiffness) AS h13,
                _maxent_grid_sum(by_ - by_ * bb / stiffness) AS h23,
                max(abs(own_step)) AS unrest,
                [
                    [
                        _maxent_slope_curvature(_maxent_grid_sum(xx - bx * bx / stiffness), slope),
                        h12, h13,
                        _maxent_slope_gradient(_maxent_grid_sum(by_x - bx * own_step), slope)
                    ],
                    [
                        h12, _maxent_grid_sum(yy - by_ * by_ / stiffness) + 0.1, h23,
                        _maxent_grid_sum(by_y - by_ * own_step) - 0.1 * theta[2]
                    ],
                    [
                        h13, h23, _maxent_grid_sum(bb - bb * bb / stiffness) + 0.1,
                        _maxent_grid_sum(by_bias - bb * own_step) - 0.1 * theta[3]
                    ]
                ] AS equations
            FROM _maxent_shrunk
            GROUP BY theta
        ),

        _maxent_steps AS (
            SELECT
                greatest(_maxent_damping(solved[1], slope), abs(solved[2]) / 2, abs(solved[3]) / 4)
                    AS excess,
                solved[1] / excess AS dx, solved[2] / excess AS dy, solved[3] / excess AS dc,
                greatest(unrest, 3 * abs(dx) / slope, abs(dy), abs(dc)) < 0.02 AS is_small
            FROM (SELECT slope, unrest, _maxent_solve(equations) AS solved FROM _maxent_system)
        )

        SELECT
            step + 1, step = 11 OR is_small, label_id,
            [theta[1] + dx, theta[2] + dy, theta[3] + dc],
            bias + _maxent_clip(own_step - (bx * dx + by_ * dy + bb * dc) / stiffness, -2, 2)
        FROM _maxent_shrunk
        CROSS JOIN _maxent_steps
    )
)

SELECT
    label_id,
    theta[1] / unit AS slope,
    round(usual + bias + theta[3] - (theta[1] * x_centre + theta[2] * y_centre) / unit, 6) AS bias,
    (theta[1] - theta[2]) / unit AS competition
FROM _maxent_newton
INNER JOIN _maxent_tags USING (label_id)
WHERE is_settled;
