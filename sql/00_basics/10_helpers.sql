-- maxent-duckdb: a maximum entropy text classifier in plain SQL. MIT licence.
-- Names that start with _maxent_ are private, and may change in any release.

-- These releases cannot store a lambda inside a macro. Unlike a SELECT, this prints nothing.
SET VARIABLE _maxent_duckdb = CASE
    WHEN regexp_matches(version(), '^v(1\.[1-3]\.|1\.4\.[01]$|2\.0\.0$)') THEN error(concat(
        'maxent: DuckDB ', version(), ' cannot run these macros; use 1.4.2 or later, but not 2.0.0.'
    ))
END;

CREATE OR REPLACE MACRO maxent_version() AS '0.4.0';

CREATE OR REPLACE MACRO _maxent_fail(message) AS error(concat('maxent: ', message));

-- DuckDB 2.0 stores its own `if` as a call to a function that 1.4 and 1.5 lack.
CREATE OR REPLACE MACRO _maxent_if(holds, yes, no) AS CASE WHEN holds THEN yes ELSE no END;

-- True, or an error. Use it in the WHERE of a step that the result depends on:
-- DuckDB drops a check whose value nobody reads.
CREATE OR REPLACE MACRO _maxent_require(holds, message) AS
CASE WHEN holds THEN true ELSE _maxent_fail(message) END;

-- The condition of a UNION arm that gives no row, and is there to run the checks in what it reads.
-- DuckDB would skip them if it saw that the other arms are empty. `never` must depend on them.
CREATE OR REPLACE MACRO _maxent_only_runs_checks(never) AS never;

-- The condition of an arm of UNION ALL BY NAME that only adds the columns that a table may lack.
CREATE OR REPLACE MACRO _maxent_only_adds_columns() AS false;

-- -0 would be spelt, and so hashed, otherwise than 0.
CREATE OR REPLACE MACRO _maxent_unsigned_zero(number) AS number + 0;

-- Round to a multiple of 2^-36, by adding and removing 1.5 * 2^16. Such numbers add up without
-- rounding (below 2^17), so their sum is the same for any row order and thread count.
CREATE OR REPLACE MACRO _maxent_on_grid(number) AS (number + 98304e0) - 98304e0;

-- A deployed model keeps two whole numbers in a double, as first + second * `base`. Adding and
-- removing 1.5 * 2^52 rounds to a whole number, in a fraction of the time that round() takes.
CREATE OR REPLACE MACRO _maxent_second_of(pair, base) AS
(pair / base + 6755399441055744e0) - 6755399441055744e0;

CREATE OR REPLACE MACRO _maxent_first_of(pair, base) AS pair - _maxent_second_of(pair, base) * base;

CREATE OR REPLACE MACRO _maxent_grid_sum(number) AS sum(_maxent_on_grid(number));

-- The same on a coarser grid, for totals up to 2^29, by 1.5 * 2^28.
CREATE OR REPLACE MACRO _maxent_coarse_sum(number) AS sum((number + 402653184e0) - 402653184e0);

-- By 1.5 * 2^44. Each operator takes a while to plan, so these constants are written out.
CREATE OR REPLACE MACRO _maxent_in_256ths(number) AS
(number + 26388279066624e0) - 26388279066624e0;

-- The same as _maxent_grid_sum for totals up to 2^45, by adding the high and low digits apart.
CREATE OR REPLACE MACRO _maxent_exact_sum(number) AS
sum(_maxent_in_256ths(number)) + _maxent_grid_sum(number - _maxent_in_256ths(number));

CREATE OR REPLACE MACRO _maxent_is_list(item) AS suffix(typeof(item), ']');

CREATE OR REPLACE MACRO _maxent_sigmoid(score) AS
1 / (1 + exp(CASE WHEN score < -700 THEN 700 ELSE -score END));

CREATE OR REPLACE MACRO _maxent_clip(number, low, high) AS least(greatest(number, low), high);

CREATE OR REPLACE MACRO _maxent_is_whole(number, low, high) AS
try_cast(number AS DOUBLE) BETWEEN low AND high AND try_cast(number AS DOUBLE) % 1 = 0;

CREATE OR REPLACE MACRO _maxent_is_probability(number, option_name) AS
_maxent_require(
    try_cast(number AS DOUBLE) BETWEEN 0 AND 1,
    concat(option_name, ' must be a number from 0 to 1, not ', number, '.')
);

CREATE OR REPLACE MACRO _maxent_is_top(top) AS
_maxent_require(
    top IS null OR _maxent_is_whole(top, 1, 1e15),
    concat('top must be a whole number, 1 or more, or NULL for all; not ', top, '.')
);

CREATE OR REPLACE MACRO _maxent_memory_limit() AS
coalesce(try_cast(split_part(current_setting('memory_limit'), ' ', 1) AS DOUBLE), 1e18)
* 1024 ** coalesce(list_position(
    ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'], split_part(current_setting('memory_limit'), ' ', 2)
), 0);
