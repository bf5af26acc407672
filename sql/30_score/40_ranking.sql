-- From raw scores to each document's leading labels and their probabilities.

-- Takes rows like those of _maxent_block_scores, in blocks of any width. Gives a row for a
-- document's best label, its first `how_many` (NULL for all) and any that reach `likely`: the
-- document's columns, `label_id`, `probability`, `rank`, its `share` of the logsumexp, and the
-- `score`, which is a tag's log-odds or else the log of the probability. A document that `is_ruled`
-- gets all its labels.
CREATE OR REPLACE MACRO _maxent_ranked(score_table, term_table, how_many, likely) AS TABLE
WITH _maxent_topped AS (SELECT *, list_max(scores) AS top FROM query_table(score_table)),

-- Whatever is wanted scores at least a block's `last_wanted`. It is NULL if any label may be.
_maxent_blocks AS MATERIALIZED (
    SELECT
        * EXCLUDE (places),
        list_sum(list_transform(scores, lambda _maxent_z: exp(_maxent_z - top))) AS subtotal,
        CASE
            WHEN is_ruled THEN null
            WHEN places = 1 THEN top
            WHEN places > 1 THEN list_sort(scores, 'DESC')[places]
        END AS last_wanted
    FROM _maxent_topped
    CROSS JOIN (
        SELECT CASE
            WHEN NOT multi_label AND likely IS null THEN try_cast(how_many AS BIGINT)
        END AS places
        FROM query_table(term_table)
    )
),

_maxent_tops AS (
    SELECT id, max(top) AS best, max(last_wanted) AS bar FROM _maxent_blocks GROUP BY id
),

-- Far below the best, different contenders may round to one score, and then none is barred.
_maxent_totals AS (
    SELECT
        id, best, _maxent_grid_sum(subtotal * exp(top - best)) AS total,
        min(first_id + list_position(scores, best) - 1) AS best_id,
        _maxent_if(bar > best - 25, bar - 0.001, '-inf'::DOUBLE) AS lowest
    FROM _maxent_blocks
    INNER JOIN _maxent_tops USING (id)
    GROUP BY id, best, bar
),

_maxent_unpacked AS (
    SELECT
        * EXCLUDE (first_id, scores, top, subtotal, last_wanted),
        unnest(range(first_id, first_id + len(scores)))::INTEGER AS label_id,
        unnest(scores) AS contender
    FROM _maxent_blocks
    INNER JOIN _maxent_totals USING (id)
    WHERE top >= lowest
),

_maxent_cells AS (SELECT * EXCLUDE (lowest) FROM _maxent_unpacked WHERE contender >= lowest),

_maxent_normalised AS (
    SELECT _maxent_cells.*, _maxent_logsumexp(best, total, untagged) AS logsumexp
    FROM _maxent_cells
    CROSS JOIN query_table(term_table)
),

_maxent_scored AS (
    SELECT
        _maxent_normalised.* EXCLUDE (best, total, logsumexp, contender), multi_label,
        exp(contender - logsumexp) AS share,
        _maxent_final_score(contender, label_id, _maxent_normalised, _maxent_term) AS score,
        _maxent_final_score(best, best_id, _maxent_normalised, _maxent_term) AS first_score
    FROM _maxent_normalised
    CROSS JOIN query_table(term_table) AS _maxent_term
),

-- Ranking is dear, so labels that cannot be wanted go first. Calibration may put a tag ahead of the
-- best contender, so those that score at least as much stay.
_maxent_wanted AS (
    SELECT
        * EXCLUDE (best_id, first_score),
        _maxent_probability(score, multi_label) AS probability
    FROM _maxent_scored
    WHERE score >= first_score OR probability >= likely OR coalesce(how_many > 1, true) OR is_ruled
)

-- In QUALIFY, DuckDB 2.0 would take the alias `rank` for a column of a scalar's caller.
SELECT *, row_number() OVER _maxent_order AS rank
FROM _maxent_wanted
WINDOW _maxent_order AS (PARTITION BY id ORDER BY score DESC, label_id ASC)
QUALIFY
    row_number() OVER _maxent_order = 1 OR probability >= likely OR how_many IS null OR is_ruled
    OR row_number() OVER _maxent_order <= how_many;

-- Takes a model's rows and settings, and a keyed table. Gives _maxent_obeyed.
CREATE OR REPLACE MACRO _maxent_leading_labels(
    model_table, settings_table, input_table, how_many, likely
) AS TABLE
WITH _maxent_labels AS MATERIALIZED (FROM _maxent_model_labels(model_table, settings_table)),

_maxent_label_terms AS MATERIALIZED (FROM _maxent_terms('_maxent_labels', settings_table)),

_maxent_featured AS MATERIALIZED (FROM _maxent_scoring_features(input_table, settings_table)),

_maxent_scores AS (
    FROM _maxent_block_scores(
        model_table, '_maxent_labels', '_maxent_label_terms', input_table, '_maxent_featured',
        settings_table
    )
),

_maxent_by_model AS (
    FROM _maxent_ranked('_maxent_scores', '_maxent_label_terms', how_many, likely)
    INNER JOIN (SELECT label_id, label FROM _maxent_labels) USING (label_id)
),

_maxent_matched AS (SELECT id, rules FROM _maxent_featured WHERE rules IS NOT null)

SELECT * EXCLUDE (multi_label)
FROM _maxent_obeyed('_maxent_by_model', '_maxent_matched', how_many, likely);
