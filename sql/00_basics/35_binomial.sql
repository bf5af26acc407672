-- Bounds on a proportion.
-- The linter cannot parse a lambda of two arguments.
-- noqa: disable=all

-- Wilson's bound: the lower one for a negative z, the upper for a positive.
CREATE OR REPLACE MACRO _maxent_wilson(hits, trials, z) AS
(hits + z * z / 2 + z * sqrt(hits * (1 - hits / trials) + z * z / 4)) / (trials + z * z);

-- The exact chance of so many hits or more, if each trial has this `chance`, which is neither 0 nor
-- 1. It is given as 1 where it is a half or more. Terms beyond ten deviations are too small to add.
CREATE OR REPLACE MACRO _maxent_binomial_tail(hits, trials, chance) AS
CASE
    WHEN hits <= trials * chance THEN 1e0
    ELSE list_sum(list_transform(
        range(hits::BIGINT, least(trials, hits + 20 + 5 * sqrt(trials))::BIGINT + 1),
        lambda _maxent_k: exp(
            lgamma(trials + 1) - lgamma(_maxent_k + 1) - lgamma(trials - _maxent_k + 1)
            + _maxent_k * ln(chance) + (trials - _maxent_k) * ln(1 - chance)
        )
    ))
END;

-- Clopper and Pearson's exact lower bound, which is too high with the given `risk`. By bisection.
CREATE OR REPLACE MACRO _maxent_exact_low(hits, trials, risk) AS
list_reduce(
    list_prepend(0e0, list_transform(range(1, 35), lambda _maxent_digit: 0.5e0 ** _maxent_digit)),
    lambda _maxent_low, _maxent_step: _maxent_if(
        _maxent_binomial_tail(hits, trials, _maxent_low + _maxent_step) <= risk,
        _maxent_low + _maxent_step, _maxent_low
    )
);

-- The risk that goes with a user's `confidence`.
CREATE OR REPLACE MACRO _maxent_risk(confidence) AS
CASE
    WHEN _maxent_require(
        try_cast(confidence AS DOUBLE) BETWEEN 0.5 AND 0.999999,
        concat('confidence must be from 0.5 to 0.999999, not ', confidence, '.')
    ) THEN 1 - try_cast(confidence AS DOUBLE)
END;

-- About how many trials would show on which side of the `goal` a proportion lies, if it stays as it
-- is. `z` is the normal quantile of the confidence. NULL if it lies on the goal.
CREATE OR REPLACE MACRO _maxent_trials_to_tell(proportion, goal, z) AS
try_cast(ceil(
    z * z * goal * (1 - goal) / nullif(proportion - goal, 0) ** 2
    + 1 / nullif(abs(proportion - goal), 0)
) AS BIGINT);
