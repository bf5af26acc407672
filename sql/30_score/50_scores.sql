-- From the blocks' sums to each document's scores and probabilities.

-- A row for each document and block, with a score in each slot, or minus infinity for no label.
CREATE OR REPLACE MACRO _maxent_block_scores(
    model_table, label_table, input_table, settings_table
) AS TABLE
WITH _maxent_size AS MATERIALIZED (
    SELECT _maxent_is_short(bytes, stored['count_rows']::BIGINT) AS is_short
    FROM (SELECT coalesce(sum(strlen(_maxent_content)), 0) AS bytes FROM query_table(input_table))
    CROSS JOIN query_table(settings_table)
),

_maxent_featured AS MATERIALIZED (
    FROM _maxent_scoring_features(input_table, '_maxent_size', settings_table)
),

_maxent_weights AS MATERIALIZED (
    FROM _maxent_scoring_weights(
        model_table, label_table, '_maxent_featured', '_maxent_size', settings_table
    )
),

_maxent_extras AS MATERIALIZED (
    FROM _maxent_extra_blocks(model_table, input_table, settings_table)
),

_maxent_sums AS MATERIALIZED (
    FROM _maxent_block_sums('_maxent_weights', '_maxent_featured', settings_table)
),

_maxent_first_blocks AS (
    FROM (FROM _maxent_sums WHERE label_id = 0)
    INNER JOIN (SELECT id, total_features, occurrences FROM _maxent_featured) USING (id)
    LEFT JOIN _maxent_extras USING (id, label_id)
),

_maxent_documents AS (
    SELECT
        id, total_features,
        _maxent_document(feature_values, _maxent_first_blocks, weight_0, extra_0, known_extras)
            AS document
    FROM _maxent_first_blocks
    CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
),

-- This join may spill, so it comes before those that widen the rows.
_maxent_with_documents AS (
    FROM _maxent_streamed('_maxent_sums') INNER JOIN _maxent_documents USING (id)
),

_maxent_with_extras AS (
    FROM _maxent_streamed('_maxent_with_documents') LEFT JOIN _maxent_extras USING (id, label_id)
),

_maxent_slotted_labels AS (
    SELECT *, label_id % _maxent_block_width() AS slot FROM query_table(label_table)
),

_maxent_label_blocks AS (
    FROM query(
        'SELECT label_id - slot AS label_id, '
        || _maxent_each_slot('any_value(term) FILTER (slot = #) AS term_#')
        || ' FROM _maxent_slotted_labels GROUP BY ALL'
    )
),

_maxent_with_terms AS (FROM _maxent_with_extras INNER JOIN _maxent_label_blocks USING (label_id))

FROM query(
    'SELECT id, label_id AS first_id, document.known_features, total_features, '
    || _maxent_each_slot(
        'coalesce(_maxent_score(term_#, document, weight_#, extra_#), ''-inf'') AS score_#'
    ) || ' FROM _maxent_with_terms'
);

-- A row for each document: its best label and score, and the `total` of exp(score - best).
CREATE OR REPLACE MACRO _maxent_best_scores(score_table) AS TABLE
WITH _maxent_topped AS (
    SELECT *, greatest(*COLUMNS('^score_')) AS top FROM query_table(score_table)
),

_maxent_block_bests AS MATERIALIZED (
    FROM query(
        'SELECT id, known_features, total_features, top, first_id + CASE top '
        || _maxent_each_slot('WHEN score_# THEN #', ' ') || ' END AS top_id, '
        || _maxent_each_slot('exp(score_# - top)', ' + ') || ' AS subtotal FROM _maxent_topped'
    )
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

-- The rows of `best_table`, for each slot: its `label_id`, `score` and `probability`.
CREATE OR REPLACE MACRO _maxent_label_scores(score_table, best_table, settings_table) AS TABLE
SELECT *, _maxent_probability(score, best, total, multi_label) AS probability
FROM (
    SELECT
        _maxent_best.*,
        unnest(range(first_id, first_id + _maxent_block_width()))::INTEGER AS label_id,
        unnest([*COLUMNS('^score_')]) AS score
    FROM _maxent_streamed(score_table)
    INNER JOIN query_table(best_table) AS _maxent_best USING (id)
)
CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
WHERE isfinite(score);

-- Each document's best label, its first `how_many` (NULL for all), and any that reach `likely`.
CREATE OR REPLACE MACRO _maxent_leading_labels(
    model_table, label_table, input_table, settings_table, how_many, likely
) AS TABLE
WITH _maxent_scores AS MATERIALIZED (
    FROM _maxent_block_scores(model_table, label_table, input_table, settings_table)
),

_maxent_bests AS (FROM _maxent_best_scores('_maxent_scores')),

_maxent_ranked AS (
    SELECT
        id, label_id, probability,
        row_number() OVER (PARTITION BY id ORDER BY score DESC, label_id ASC) AS rank
    FROM _maxent_label_scores('_maxent_scores', '_maxent_bests', settings_table)
    -- Ranking is dear, so labels that cannot be wanted go first.
    WHERE label_id = best_id OR probability >= likely OR how_many IS null OR how_many > 1
    QUALIFY rank = 1 OR probability >= likely OR how_many IS null OR rank <= how_many
)

SELECT id AS _maxent_id, label_id, label, probability, rank
FROM _maxent_ranked
INNER JOIN query_table(label_table) USING (label_id);
