-- Held-out scores. A table of part scores has `id`, `label_id`, `part`, and the scores of the
-- part's forms, `score_1` to `score_5`. A label that has no row for a part scores 0 there.

-- Takes values (`id`, `fold`, `feature`) and weights (`fold`, `feature`, `label_id`, `part`, and
-- `score_1` to `score_5` on the grid). Gives their sums as part scores, with the `matches`.
CREATE OR REPLACE MACRO _maxent_part_sums(value_table, weight_table) AS TABLE
SELECT id, label_id, part, count(*) AS matches, sum(COLUMNS('^score_.$'))
FROM _maxent_streamed(value_table)
INNER JOIN query_table(weight_table) USING (fold, feature)
GROUP BY id, label_id, part;

-- Takes the judged rows' `id`, `fold` and `length`, their values, each word's `pieces`, and known
-- _maxent_fold_counts. Gives the part scores of the blend's forms. A word's subwords are added up
-- once in each fold, and then go with the word.
CREATE OR REPLACE MACRO _maxent_blend_scores(
    judged_table, value_table, piece_table, count_table, mass_table, component_table, settings_table
) AS TABLE
WITH _maxent_weights AS MATERIALIZED (
    SELECT
        fold, feature, label_id, part,
        _maxent_on_grid(own) AS score_1, _maxent_on_grid(complement) AS score_2,
        _maxent_on_grid(selective) AS score_3, _maxent_on_grid(frequent) AS score_4,
        _maxent_on_grid(exclusive) AS score_5
    FROM _maxent_with_forms(count_table, mass_table, settings_table)
    INNER JOIN (SELECT DISTINCT evidence, part FROM query_table(component_table)) USING (evidence)
),

_maxent_whole_words AS (
    FROM _maxent_weights WHERE NOT prefix(feature, chr(31) || 'subwords')
    UNION ALL BY NAME
    SELECT fold, word AS feature, label_id, part, sum(COLUMNS('^score_.$'))
    FROM query_table(piece_table)
    INNER JOIN _maxent_weights USING (fold, feature)
    GROUP BY fold, word, label_id, part
),

-- Columns stay out of the text's length, and the analytic form has none.
_maxent_lengths AS (
    SELECT
        part,
        NOT prefix(evidence, 'column') AND NOT bool_or(bool_or(form = 'analytic')) OVER (
            PARTITION BY true
        ) AS has_length
    FROM query_table(component_table)
    GROUP BY part, evidence
)

SELECT id, label_id, part, COLUMNS('^(score_.)$') / _maxent_if(has_length, length, 1) AS "\1"
FROM _maxent_part_sums(value_table, '_maxent_whole_words')
INNER JOIN _maxent_lengths USING (part)
INNER JOIN (SELECT id, length FROM query_table(judged_table)) USING (id);

-- The same for a form that the call fixes, with a part for each level of smoothing.
CREATE OR REPLACE MACRO _maxent_fixed_scores(
    judged_table, value_table, count_table, histogram_table, size_table, component_table
) AS TABLE
WITH _maxent_pairs AS (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM (FROM query_table(count_table) WHERE evidence = 'text')
    INNER JOIN query_table(size_table) USING (fold, label_id)
    INNER JOIN (
        SELECT DISTINCT evidence, part, smoothing, multi_label FROM query_table(component_table)
    ) USING (evidence)
),

_maxent_weights AS (
    SELECT
        fold, feature, label_id, part,
        _maxent_on_grid(_maxent_own_part(pair, smoothing)) AS score_1,
        _maxent_on_grid(_maxent_complement_part(pair, smoothing)) AS score_2,
        score_1 + score_2 AS score_3,
        _maxent_on_grid(_maxent_analytic_part(pair, smoothing)) AS score_4
    FROM _maxent_pairs
),

_maxent_summed AS MATERIALIZED (
    SELECT id, label_id, part, matches, [*COLUMNS('^score_.$')] AS sums
    FROM _maxent_part_sums(value_table, '_maxent_weights')
),

_maxent_components AS (
    SELECT id, label_id, part, slot, constant + (
        coalesce(unseen * matches + shared[slot], 0) + coalesce(sums[slot], 0)
    ) / _maxent_if(form = 'analytic', 1, length) AS score
    FROM query_table(judged_table)
    INNER JOIN _maxent_label_terms(histogram_table, size_table, component_table) USING (fold)
    INNER JOIN query_table(component_table) USING (component)
    LEFT JOIN (SELECT id, part, matches, sums AS shared FROM _maxent_summed WHERE label_id = 0)
        USING (id, part)
    LEFT JOIN (SELECT id, label_id, part, sums FROM _maxent_summed) USING (id, label_id, part)
)

SELECT
    id, label_id, part,
    sum(_maxent_if(slot = 1, score, 0)) AS score_1, sum(_maxent_if(slot = 2, score, 0)) AS score_2,
    sum(_maxent_if(slot = 3, score, 0)) AS score_3, sum(_maxent_if(slot = 4, score, 0)) AS score_4,
    0e0 AS score_5
FROM _maxent_components
GROUP BY id, label_id, part;

-- Takes rows with `id`, `fold` and `vector`, and each fold's _maxent_vector_counts. Gives the
-- `score` of each `id` under each `label_id` of its fold.
CREATE OR REPLACE MACRO _maxent_vector_scores(row_table, sum_table, count_table) AS TABLE
SELECT id, fold, label_id, constant + list_dot_product(vector, weights) AS score
FROM (
    SELECT id, fold AS own_fold, vector::DOUBLE[] AS vector
    FROM query_table(row_table)
    WHERE vector IS NOT null
)
-- An equality would copy both vectors into every row of the join.
INNER JOIN _maxent_mean_vectors(sum_table, count_table) ON own_fold - fold = 0
WHERE label_id != 0;

-- Takes held rows, and all rows' counts, masses, histogram and selected features. Gives the judged
-- rows' part scores. Part 0 has a row for each label that the fold has left: its `prior` and
-- `in_label`, and the row's `fold`, `known_features` and `total_features`.
CREATE OR REPLACE MACRO _maxent_held_out_scores(
    held_table, count_table, mass_table, histogram_table, selected_table, label_table,
    component_table, settings_table
) AS TABLE
WITH _maxent_judged AS MATERIALIZED (
    SELECT
        id, fold, vector, sqrt(greatest(len(features), 1)) AS length,
        coalesce(len(features), 0) + _maxent_extra_features(fields, vector) AS total_features
    FROM query_table(held_table)
    WHERE is_judged
),

_maxent_values AS MATERIALIZED (
    SELECT id, fold, _maxent_binned(feature, names, cuts) AS feature
    FROM (
        SELECT id, fold, unnest(_maxent_all_features(features, fields)) AS feature
        FROM query_table(held_table)
        WHERE is_judged
    )
    CROSS JOIN (SELECT features.feature_columns AS names, cuts FROM query_table(settings_table))
),

_maxent_vocabulary AS MATERIALIZED (SELECT DISTINCT fold, feature FROM _maxent_values),

_maxent_pieces AS MATERIALIZED (
    SELECT fold, word, unnest(pieces) AS feature
    FROM (
        SELECT list(fold) AS folds, feature AS word, _maxent_subwords(feature) AS pieces
        FROM _maxent_vocabulary
        WHERE _maxent_is_word(feature) AND (SELECT subwords FROM query_table(settings_table))
        GROUP BY feature
    ), unnest(folds) AS _maxent_each (fold)
),

_maxent_sizes AS MATERIALIZED (FROM _maxent_fold_sizes(held_table, label_table, settings_table)),

_maxent_held AS MATERIALIZED (FROM _maxent_held_pairs(held_table, settings_table)),

_maxent_masses AS MATERIALIZED (
    FROM _maxent_fold_masses('_maxent_held', mass_table, '_maxent_sizes', settings_table)
),

-- A fixed form sums over the whole vocabulary, so it needs every count that changes.
_maxent_wanted AS (
    FROM _maxent_vocabulary
    UNION
    SELECT fold, feature FROM _maxent_pieces
    UNION
    SELECT fold, feature FROM _maxent_held
    WHERE NOT (SELECT is_blend FROM query_table(settings_table))
),

_maxent_touched AS MATERIALIZED (
    FROM _maxent_fold_counts(
        '_maxent_wanted', '_maxent_held', '_maxent_masses', count_table, selected_table,
        settings_table
    )
),

_maxent_known AS NOT MATERIALIZED (FROM _maxent_touched WHERE known),

_maxent_histograms AS (
    FROM _maxent_fold_histograms('_maxent_touched', histogram_table, '_maxent_sizes')
),

_maxent_vector_sums AS (
    SELECT
        fold, label_id, dimension, documents - coalesce(held_documents, 0) AS documents,
        mass - coalesce(held_mass, 0) AS mass
    FROM _maxent_vector_counts(count_table)
    INNER JOIN _maxent_sizes USING (label_id)
    LEFT JOIN (
        SELECT * RENAME (documents AS held_documents, mass AS held_mass)
        FROM _maxent_vector_counts('_maxent_held')
    ) USING (fold, label_id, dimension)
),

-- Words that are known only by their subwords count as one known feature.
_maxent_recognised AS (
    SELECT id, greatest(count(*) FILTER (is_whole), 1) AS known_in_text
    FROM _maxent_values
    INNER JOIN (
        SELECT fold, coalesce(word, feature) AS feature, bool_or(word IS null) AS is_whole
        FROM (SELECT DISTINCT fold, feature FROM _maxent_known)
        LEFT JOIN _maxent_pieces USING (fold, feature)
        GROUP BY ALL
    ) USING (fold, feature)
    GROUP BY id
),

_maxent_cells AS MATERIALIZED (
    SELECT
        id, fold, label_id, in_label, total_features,
        coalesce(known_in_text, 0) + (vector IS NOT null)::INTEGER AS known_features,
        _maxent_prior_score(in_label, in_all, multi_label) AS prior,
        _maxent_prior_score(in_label, in_all, multi_label AND NOT compete) AS share_score
    FROM _maxent_judged
    LEFT JOIN _maxent_recognised USING (id)
    INNER JOIN (FROM _maxent_sizes WHERE label_id != 0) USING (fold)
    INNER JOIN (SELECT fold, in_label AS in_all FROM _maxent_sizes WHERE label_id = 0) USING (fold)
    CROSS JOIN (SELECT multi_label, compete FROM query_table(settings_table))
),

_maxent_blended AS MATERIALIZED (
    FROM _maxent_blend_scores(
        '_maxent_judged', '_maxent_values', '_maxent_pieces', '_maxent_known', '_maxent_masses',
        component_table, settings_table
    )
),

_maxent_single_scores AS (
    SELECT id, label_id, 'prior' AS evidence, share_score AS score FROM _maxent_cells
    UNION ALL
    SELECT id, label_id, 'vector', score
    FROM _maxent_vector_scores('_maxent_judged', '_maxent_vector_sums', count_table)
)

FROM _maxent_blended WHERE label_id != 0
UNION ALL BY NAME
-- What label 0 scores, every label does.
SELECT _maxent_shared.*, label_id
FROM (SELECT * EXCLUDE (label_id) FROM _maxent_blended WHERE label_id = 0) AS _maxent_shared
INNER JOIN _maxent_cells USING (id)
UNION ALL BY NAME
FROM _maxent_fixed_scores(
    '_maxent_judged', '_maxent_values', '_maxent_known', '_maxent_histograms', '_maxent_sizes',
    component_table
)
UNION ALL BY NAME
SELECT
    id, label_id, part, score AS score_1, 0e0 AS score_2, 0e0 AS score_3, 0e0 AS score_4,
    0e0 AS score_5
FROM _maxent_single_scores
INNER JOIN query_table(component_table) USING (evidence)
UNION ALL BY NAME
SELECT * EXCLUDE (share_score), 0 AS part FROM _maxent_cells;

-- Takes part scores, and components with a `slope`. Gives what each `evidence` adds to each `id`
-- and `label_id`, as `score`.
CREATE OR REPLACE MACRO _maxent_sloped_parts(score_table, component_table) AS TABLE
SELECT
    id, label_id, evidence,
    slope_1 * score_1 + slope_2 * score_2 + slope_3 * score_3 + slope_4 * score_4
    + slope_5 * score_5 AS score
FROM query_table(score_table)
INNER JOIN _maxent_part_slopes(component_table) USING (part);

-- Gives the rows of `cell_table`, which has `id` and `label_id`, with the sum of those as `score`.
CREATE OR REPLACE MACRO _maxent_with_scores(cell_table, score_table, component_table) AS TABLE
SELECT * REPLACE (coalesce(score, 0) AS score)
FROM query_table(cell_table)
LEFT JOIN (
    SELECT id, label_id, _maxent_grid_sum(score) AS score
    FROM _maxent_sloped_parts(score_table, component_table)
    GROUP BY id, label_id
) USING (id, label_id);

-- Takes and gives rows with `id`, `label_id` and `score`. "No tag" leaves, and its score is taken
-- off the others, as it is in the model.
CREATE OR REPLACE MACRO _maxent_against_no_tag(scored_table) AS TABLE
SELECT * EXCLUDE (no_tag) REPLACE (score - coalesce(no_tag, 0) AS score)
FROM (FROM query_table(scored_table) WHERE label_id > 0)
LEFT JOIN (SELECT id, score AS no_tag FROM query_table(scored_table) WHERE label_id = -1)
    USING (id);
