-- Held-out scores. A table of part scores has `id`, `label_id`, `part`, and the scores of the
-- part's forms, `score_1` to `score_5`. A label that has no row for a part scores 0 there.

-- Takes _maxent_with_totals, _maxent_trial_pieces and _maxent_fold_sizes. Gives what each known
-- `word` adds to each `label_id` by each kind of `evidence`, with that kind's `part` in the blend.
-- A word's subwords are added up once, and then go with the word. The blank feature brings the
-- prior.
CREATE OR REPLACE MACRO _maxent_trial_weights(
    count_table, piece_table, size_table, component_table, settings_table
) AS TABLE
WITH _maxent_tried AS (
    FROM query_table(count_table)
    INNER JOIN query_table(piece_table) USING (fold, feature)
    CROSS JOIN (SELECT multi_label, compete FROM query_table(settings_table))
    WHERE known AND (label_id != 0 OR _maxent_against_all(multi_label, compete))
),

_maxent_in_parts AS (
    SELECT *, evidence = 'subwords' AS is_subword
    FROM (
        SELECT word, label_id, evidence, COLUMNS('^score_.$')
        FROM _maxent_with_forms('_maxent_tried', settings_table)
        UNION ALL
        SELECT word, label_id, 'prior', share_score, 0, 0, 0, 0
        FROM query_table(size_table)
        INNER JOIN (FROM query_table(piece_table) WHERE feature = _maxent_blank()) USING (fold)
    )
    LEFT JOIN (
        SELECT DISTINCT evidence, part FROM query_table(component_table) WHERE evidence != 'text'
    ) USING (evidence)
)

SELECT word, label_id, part, is_subword, _maxent_grid_sum(COLUMNS('^(score_.)$')) AS "\1"
FROM _maxent_in_parts
GROUP BY word, label_id, part, is_subword;

-- Takes _maxent_trial_values. Gives those that their fold knows: `id`, `word`, `value`, and what
-- each counts as `known`. That is 0 for a word that is known only by its subwords, and NULL for
-- the blank feature.
CREATE OR REPLACE MACRO _maxent_known_values(value_table, piece_table, weight_table) AS TABLE
WITH _maxent_recognised AS (
    SELECT fold, feature, word, CASE WHEN feature != _maxent_blank() THEN is_whole END AS known
    FROM query_table(piece_table)
    INNER JOIN (
        SELECT word, max((NOT is_subword)::INTEGER) AS is_whole
        FROM query_table(weight_table)
        GROUP BY word
    ) USING (word)
    WHERE is_own
)

SELECT id, word, value, known
FROM query_table(value_table)
INNER JOIN _maxent_recognised USING (fold, feature);

-- Gives each judged `id` its `fold`, `row_id`, `row_key`, `stands_in`, `true_ids` and number of
-- `truths`, and its `known_features` and `total_features`. Words that are known only by their
-- subwords count as one known feature.
CREATE OR REPLACE MACRO _maxent_trial_facts(trial_table, known_table, settings_table) AS TABLE
SELECT
    id, fold, row_id, row_key, stands_in, _maxent_true_ids(label_ids, compete) AS true_ids,
    len(label_ids) AS truths,
    coalesce(known, 0) + (vector IS NOT null)::INTEGER AS known_features,
    coalesce(len(features), 0) + _maxent_extra_features(fields, vector) AS total_features
FROM query_table(trial_table)
LEFT JOIN (
    SELECT id, greatest(sum(known), 1)::BIGINT AS known
    FROM query_table(known_table)
    WHERE known IS NOT null
    GROUP BY id
) USING (id)
CROSS JOIN (SELECT compete FROM query_table(settings_table));

-- Gives each judged `id` and each `label_id` of its fold the `score` by these components' slopes.
-- As in a model, the slopes fold into the weights, and a score is one join and one sum.
CREATE OR REPLACE MACRO _maxent_held_out_scores(
    known_table, weight_table, other_table, component_table, plan
) AS TABLE
WITH _maxent_slopes AS (FROM _maxent_part_slopes(component_table)),

_maxent_blended AS (
    SELECT
        word, label_id,
        _maxent_grid_sum(_maxent_blended_weight(_maxent_form, _maxent_slope)) AS weight
    FROM query_table(weight_table) AS _maxent_form
    INNER JOIN _maxent_hashed('_maxent_slopes') AS _maxent_slope USING (part)
    WHERE label_id != 0
    GROUP BY word, label_id
),

_maxent_joined AS (
    SELECT id, label_id, value * weight AS score
    FROM query_table(known_table)
    INNER JOIN _maxent_blended USING (word)
)

SELECT id, label_id, _maxent_grid_sum(score) AS score
FROM query(_maxent_added_to('_maxent_joined', [
    _maxent_call_for(plan, 'others', '_maxent_sloped_parts', [other_table, '_maxent_slopes'])
]))
GROUP BY id, label_id;

-- Takes those and _maxent_trial_facts. Gives scored cells, as 63_probabilities.sql takes them.
CREATE OR REPLACE MACRO _maxent_scored_cells(score_table, fact_table, size_table) AS TABLE
SELECT
    id, label_id, score, prior, stands_in, truths, known_features > 0 AS has_evidence,
    list_contains(true_ids, label_id) AS is_true
FROM query_table(score_table)
INNER JOIN _maxent_hashed(fact_table) USING (id)
INNER JOIN _maxent_hashed(size_table) USING (fold, label_id)
WHERE fold <= _maxent_last_tuning_fold();
