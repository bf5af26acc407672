-- The normal distribution, which DuckDB lacks.
-- The linter cannot parse a lambda of two arguments, so those stand together here.
-- noqa: disable=all

-- The standard normal distribution function, by its power series. Good for |z| < 6.
CREATE OR REPLACE MACRO _maxent_normal_cdf(z) AS
0.5 + exp(-z * z / 2) / sqrt(2 * pi()) * list_sum(list_transform(
    range(100),
    lambda _maxent_n: z ** (2 * _maxent_n + 1)
    * exp(_maxent_n * ln(2) + lgamma(_maxent_n + 1) - lgamma(2 * _maxent_n + 2))
));

-- Its inverse, by Newton's method from 0.
CREATE OR REPLACE MACRO _maxent_normal_quantile(share) AS
list_reduce(
    list_resize([0e0], 30, 0e0),
    lambda _maxent_z, _maxent_unused: _maxent_z
    + (share - _maxent_normal_cdf(_maxent_z)) * sqrt(2 * pi()) * exp(_maxent_z * _maxent_z / 2)
);

-- P(Z > z). Far out, the series loses its digits and Laplace's continued fraction takes over.
CREATE OR REPLACE MACRO _maxent_normal_tail(z) AS
CASE
    WHEN z < 3 THEN 1 - _maxent_normal_cdf(greatest(z, -5))
    ELSE exp(-z * z / 2) / sqrt(2 * pi()) / list_reduce(
        list_prepend(z, range(60, 0, -1)::DOUBLE[]),
        lambda _maxent_rest, _maxent_depth: z + _maxent_depth / _maxent_rest
    )
END;
