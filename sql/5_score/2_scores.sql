-- Scoring a table, second half: from sums to scores, and by logsumexp to probabilities.

-- A row for each document and block, with eight scores: minus infinity in a slot with no label.
CREATE OR REPLACE MACRO _maxent_block_scores(
    block_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_sums AS MATERIALIZED (
    FROM _maxent_block_sums(block_table, input_table, settings_table)
),

_maxent_documents AS (
    SELECT
        id,
        known_features,
        total_features,
        {
            'amount': amount,
            'shared': sum_0,
            'length': CASE WHEN known_features > 0
                THEN _maxent_length(feature_values, total_features, occurrences, squares)
            END
        } AS document
    FROM _maxent_sums
    CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
    WHERE block = 0
),

_maxent_label_blocks AS (
    SELECT
        label_id // 8 AS block,
        any_value(term) FILTER (label_id % 8 = 0) AS term_0,
        any_value(term) FILTER (label_id % 8 = 1) AS term_1,
        any_value(term) FILTER (label_id % 8 = 2) AS term_2,
        any_value(term) FILTER (label_id % 8 = 3) AS term_3,
        any_value(term) FILTER (label_id % 8 = 4) AS term_4,
        any_value(term) FILTER (label_id % 8 = 5) AS term_5,
        any_value(term) FILTER (label_id % 8 = 6) AS term_6,
        any_value(term) FILTER (label_id % 8 = 7) AS term_7
    FROM query_table(label_table)
    GROUP BY ALL
)

SELECT
    id,
    block,
    _maxent_documents.known_features,
    _maxent_documents.total_features,
    coalesce(_maxent_score(term_0, document, sum_0), '-inf') AS score_0,
    coalesce(_maxent_score(term_1, document, sum_1), '-inf') AS score_1,
    coalesce(_maxent_score(term_2, document, sum_2), '-inf') AS score_2,
    coalesce(_maxent_score(term_3, document, sum_3), '-inf') AS score_3,
    coalesce(_maxent_score(term_4, document, sum_4), '-inf') AS score_4,
    coalesce(_maxent_score(term_5, document, sum_5), '-inf') AS score_5,
    coalesce(_maxent_score(term_6, document, sum_6), '-inf') AS score_6,
    coalesce(_maxent_score(term_7, document, sum_7), '-inf') AS score_7
FROM _maxent_sums
INNER JOIN _maxent_documents USING (id)
INNER JOIN _maxent_label_blocks USING (block);

-- A row for each document: its best label and score, and the `total` of exp(score - best).
CREATE OR REPLACE MACRO _maxent_best_scores(score_table) AS TABLE
WITH _maxent_topped AS (
    SELECT
        *, greatest(score_0, score_1, score_2, score_3, score_4, score_5, score_6, score_7) AS top
    FROM query_table(score_table)
),

_maxent_block_bests AS MATERIALIZED (
    SELECT
        id, known_features, total_features, top,
        8 * block + CASE top
            WHEN score_0 THEN 0 WHEN score_1 THEN 1 WHEN score_2 THEN 2 WHEN score_3 THEN 3
            WHEN score_4 THEN 4 WHEN score_5 THEN 5 WHEN score_6 THEN 6 ELSE 7
        END AS top_id,
        exp(score_0 - top) + exp(score_1 - top) + exp(score_2 - top) + exp(score_3 - top)
        + exp(score_4 - top) + exp(score_5 - top) + exp(score_6 - top) + exp(score_7 - top)
            AS subtotal
    FROM _maxent_topped
),

_maxent_tops AS (SELECT id, max(top) AS best FROM _maxent_block_bests GROUP BY id)

SELECT
    id,
    max(_maxent_tops.best) AS best,
    min(CASE WHEN top = _maxent_tops.best THEN top_id END)::INTEGER AS best_id,
    _maxent_grid_sum(subtotal * exp(top - _maxent_tops.best)) AS total,
    max(known_features) AS known_features,
    max(total_features) AS total_features
FROM _maxent_block_bests
INNER JOIN _maxent_tops USING (id)
GROUP BY id;

-- A row for each document and label.
CREATE OR REPLACE MACRO _maxent_label_scores(
    block_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_in_blocks AS MATERIALIZED (
    FROM _maxent_block_scores(block_table, label_table, input_table, settings_table)
),

_maxent_one_by_one AS (
    SELECT
        id, best, best_id, total,
        unnest(range(8 * block, 8 * block + 8))::INTEGER AS label_id,
        unnest([
            score_0, score_1, score_2, score_3, score_4, score_5, score_6, score_7
        ]) AS score
    FROM _maxent_in_blocks
    INNER JOIN _maxent_best_scores('_maxent_in_blocks') USING (id)
)

SELECT
    id AS _maxent_id,
    label_id,
    label,
    score,
    label_id = best_id AS is_best,
    _maxent_probability(score, best, total, multi_label) AS probability
FROM _maxent_one_by_one
INNER JOIN query_table(label_table) USING (label_id)
CROSS JOIN (SELECT multi_label FROM query_table(settings_table));
