-- How well each label's probabilities rank the rows, from the rows of maxent_probabilities.

-- Gives each `label` and distinct `threshold` the `new_hits` and `new_misses` that have it, the
-- `hits` and `misses` that have it or more, and the label's `support` and `others`.
CREATE OR REPLACE MACRO _maxent_cuts_by_label(probabilities, label_column) AS TABLE
WITH _maxent_padded AS (
    FROM _maxent_labelled(probabilities, label_column)
    UNION ALL BY NAME
    SELECT null AS candidate_label, null AS probability, null AS rank
    WHERE _maxent_only_adds_columns()
),

_maxent_cells AS (
    SELECT
        candidate_label AS label,
        _maxent_key(candidate_label) AS label_key,
        try_cast(probability AS DOUBLE) AS threshold,
        list_contains(
            _maxent_plain_keys(_maxent_keys), _maxent_plain_key(_maxent_key(candidate_label))
        )
            AS is_hit,
        try_cast(rank AS BIGINT) AS rank
    FROM _maxent_padded
    WHERE _maxent_keys IS NOT null
),

_maxent_tied AS MATERIALIZED (
    SELECT
        label, label_key, threshold,
        count(*) FILTER (is_hit) AS new_hits,
        count(*) - new_hits AS new_misses,
        max(rank) AS last_rank
    FROM _maxent_cells
    GROUP BY label, label_key, threshold
),

_maxent_sizes AS MATERIALIZED (
    SELECT
        label_key,
        sum(new_hits)::BIGINT AS support,
        sum(new_misses)::BIGINT AS others,
        max(last_rank) AS last_rank,
        bool_and(coalesce(isfinite(threshold), false) AND label_key IS NOT null) AS is_whole
    FROM _maxent_tied
    GROUP BY label_key
),

_maxent_verdict AS (
    SELECT CASE
        WHEN NOT _maxent_has_columns(
            probabilities, ['candidate_label', 'probability'], 'that of maxent_probabilities'
        ) THEN null
        WHEN (
            SELECT _maxent_has_label_lists(_maxent_schema, label_column::VARCHAR)
            FROM _maxent_columns(probabilities, true)
        ) IS null THEN null
        WHEN NOT bool_and(is_whole)
            THEN _maxent_fail('a candidate_label or probability is missing; leave out those rows.')
        WHEN count(DISTINCT support + others) > 1 OR max(last_rank) < count(*)
            THEN _maxent_fail(concat(
                'some rows lack the probability of some labels; ',
                'give the rows of maxent_probabilities without top.'
            ))
        ELSE true
    END AS is_sound
    FROM _maxent_sizes
)

SELECT
    label, label_key, threshold, new_hits, new_misses, support, others,
    sum(new_hits) OVER from_the_top::BIGINT AS hits,
    sum(new_misses) OVER from_the_top::BIGINT AS misses
FROM _maxent_tied
INNER JOIN _maxent_sizes USING (label_key)
WINDOW from_the_top AS (PARTITION BY label_key ORDER BY threshold DESC ROWS UNBOUNDED PRECEDING)
UNION ALL BY NAME
SELECT null AS label_key FROM _maxent_verdict WHERE _maxent_only_runs_checks(NOT is_sound);

CREATE OR REPLACE MACRO maxent_curves(probabilities, label_column := 'label') AS TABLE
SELECT
    label,
    threshold,
    hits / (hits + misses) AS "precision",
    hits / nullif(support, 0) AS recall,
    misses / nullif(others, 0) AS false_positive_rate
FROM _maxent_cuts_by_label(probabilities, label_column)
ORDER BY label ASC, label_key ASC, threshold DESC;

-- A miss ranks under the hits before it, and half of those that it ties with.
CREATE OR REPLACE MACRO maxent_ranking(probabilities, label_column := 'label') AS TABLE
SELECT
    label,
    support,
    _maxent_exact_sum(new_hits * hits / (hits + misses)) / nullif(support, 0) AS average_precision,
    sum(new_misses * (2 * hits - new_hits)) / nullif(2e0 * support * others, 0) AS roc_auc
FROM _maxent_cuts_by_label(probabilities, label_column)
GROUP BY label, label_key, support, others
ORDER BY label ASC, label_key ASC;
