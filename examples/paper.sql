-- Kakeya's analytic solution of the maximum entropy method, as the paper has it.
-- Run it from the top of a clone:  duckdb -f examples/paper.sql
-- maxent_train gives these probabilities with method := 'analytic', delta := 0.5, epsilon := 0.5,
-- calibrate := false, but stores no row for a word that a label never had.

CREATE TEMP TABLE docs AS
SELECT id, team AS label, split, list_distinct(regexp_extract_all(lower(body), '\pL+')) AS words
FROM 'data/tickets.parquet';

CREATE TEMP TABLE probabilities AS
WITH training AS (FROM docs WHERE split = 'train'),

-- Of m documents, f_i have the label i, and f_ik of those hold the word k.
labels AS (SELECT label, count(*) AS f_i, sum(count(*)) OVER () AS m FROM training GROUP BY label),

seen AS (
    SELECT label, word, count(*) AS f_ik
    FROM (SELECT label, unnest(words) AS word FROM training)
    GROUP BY label, word
),

-- Equations 1 and 4. By section 4, a count of 0 becomes epsilon, and one of f_i loses delta.
shares AS (
    SELECT
        label, word, f_i / m AS q_i,
        CASE WHEN f_ik IS null THEN 0.5 WHEN f_ik = f_i THEN f_i - 0.5 ELSE f_ik END / m AS q_ik
    FROM labels
    CROSS JOIN (SELECT DISTINCT word FROM seen)
    LEFT JOIN seen USING (label, word)
),

-- Equation 16: Y_ik = q_ik / (q_i - q_ik).
weights AS (SELECT label, word, q_i, ln(q_ik / (q_i - q_ik)) AS log_y FROM shares),

-- Equations 14 and 18: C_i = q_i / the product over k of (1 + Y_ik).
constants AS (
    SELECT label, ln(q_i) - sum(ln(1 + exp(log_y))) AS log_c FROM weights GROUP BY label, q_i
),

-- Equation 25: P(i | document) is in proportion to C_i times the Y_ik of the words present.
scores AS (
    SELECT id, label, log_c + sum(log_y) AS score, max(score) OVER (PARTITION BY id) AS best
    FROM (SELECT id, unnest(words) AS word FROM docs WHERE split = 'test')
    INNER JOIN weights USING (word)
    INNER JOIN constants USING (label)
    GROUP BY id, label, log_c
)

-- Divide by their sum, by logsumexp, so that nothing overflows.
SELECT id, label, exp(score - best - ln(sum(exp(score - best)) OVER (PARTITION BY id))) AS probability
FROM scores;

FROM probabilities ORDER BY id, label LIMIT 8;
