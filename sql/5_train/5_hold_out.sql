-- Training, stage 5: held-out scores without refitting. A fold's model is the counts of all rows
-- less the counts of the fold.

CREATE OR REPLACE MACRO _maxent_all_parts(pair, smoothing) AS
struct_pack(
    weight_analytic := _maxent_on_grid(_maxent_analytic_part(pair, smoothing)),
    weight_own := _maxent_on_grid(_maxent_own_part(pair, smoothing)),
    weight_complement := _maxent_on_grid(_maxent_complement_part(pair, smoothing))
);

-- `sums` has those three parts for each level of smoothing.
CREATE OR REPLACE MACRO _maxent_pick_parts(form, level, sums) AS
_maxent_by_form(form, sums[3 * level - 2], sums[3 * level - 1], sums[3 * level]);

-- Takes rows with `id`, `fold`, `label_ids`, `features` and `judged`. All are subtracted, but for
-- those of fold 0; the judged ones get a score for each candidate and each label left in the fold.
CREATE OR REPLACE MACRO _maxent_held_out_scores(
    held_table, count_table, histogram_table, label_table, candidate_table, settings_table
) AS TABLE
WITH _maxent_folds AS (SELECT DISTINCT fold FROM query_table(held_table)),

_maxent_held_labels AS (
    SELECT fold, label_id, count(*) AS held
    FROM (
        SELECT fold, unnest(list_append(label_ids, 0)) AS label_id
        FROM query_table(held_table)
        WHERE fold > 0 AND label_ids IS NOT null
    )
    GROUP BY ALL
),

_maxent_fold_sizes AS MATERIALIZED (
    SELECT fold, label_id, documents - coalesce(held, 0) AS in_label
    FROM query_table(label_table)
    CROSS JOIN _maxent_folds
    LEFT JOIN _maxent_held_labels USING (fold, label_id)
    WHERE documents > coalesce(held, 0)
),

-- Rows that were never counted take nothing away, but their features must be looked up.
_maxent_subtracted AS (
    SELECT
        fold,
        features,
        coalesce(label_ids, []) AS label_ids,
        fold > 0 AND label_ids IS NOT null AS counted
    FROM query_table(held_table)
),

_maxent_held_counts AS MATERIALIZED (
    SELECT
        fold, feature, label_id,
        sum(counted::INTEGER)::BIGINT AS held_documents,
        sum(mass * counted::INTEGER)::BIGINT AS held_mass
    FROM _maxent_feature_rows('_maxent_subtracted', true)
    GROUP BY fold, feature, label_id
),

-- Every count of every feature that a fold holds, before and after subtracting.
_maxent_touched AS MATERIALIZED (
    SELECT
        _maxent_all.fold,
        _maxent_count.feature,
        _maxent_count.label_id,
        documents AS old_documents,
        mass AS old_mass,
        documents - coalesce(_maxent_own.held_documents, 0) AS documents,
        mass - coalesce(_maxent_own.held_mass, 0) AS mass,
        total_mass - _maxent_all.held_mass AS total_mass,
        total_documents - _maxent_all.held_documents
        >= (SELECT features.min_count FROM query_table(settings_table)) AS still_known
    FROM query_table(count_table) AS _maxent_count
    INNER JOIN _maxent_held_counts AS _maxent_all
        ON _maxent_count.feature = _maxent_all.feature AND _maxent_all.label_id = 0
    LEFT JOIN _maxent_held_counts AS _maxent_own
        ON
            _maxent_all.fold = _maxent_own.fold
            AND _maxent_count.feature = _maxent_own.feature
            AND _maxent_count.label_id = _maxent_own.label_id
    WHERE known
),

_maxent_remaining AS NOT MATERIALIZED (FROM _maxent_touched WHERE still_known AND documents > 0),

_maxent_histogram_changes AS (
    SELECT _maxent_folds.fold, label_id, documents, features, mass
    FROM query_table(histogram_table)
    CROSS JOIN _maxent_folds
    UNION ALL
    SELECT fold, label_id, old_documents, -1, -old_mass FROM _maxent_touched
    UNION ALL
    SELECT fold, label_id, documents, 1, mass FROM _maxent_remaining
),

_maxent_fold_histograms AS (
    SELECT fold, label_id, documents, sum(features)::BIGINT AS features, sum(mass) AS mass
    FROM _maxent_histogram_changes
    GROUP BY fold, label_id, documents
    HAVING sum(features) > 0
),

-- Candidates share four levels of smoothing, so one join serves them all.
_maxent_levels AS (
    SELECT
        any_value(smoothing) FILTER (level = 1) AS smoothing_1,
        any_value(smoothing) FILTER (level = 2) AS smoothing_2,
        any_value(smoothing) FILTER (level = 3) AS smoothing_3,
        any_value(smoothing) FILTER (level = 4) AS smoothing_4,
        any_value(multi_label) AS multi_label
    FROM query_table(candidate_table)
),

_maxent_fold_pairs AS (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM _maxent_remaining
    INNER JOIN _maxent_fold_sizes USING (fold, label_id)
    CROSS JOIN _maxent_levels
),

_maxent_fold_weights AS (
    SELECT
        fold, feature, label_id, 1 AS scale,
        unnest(_maxent_all_parts(pair, smoothing_1)), unnest(_maxent_all_parts(pair, smoothing_2)),
        unnest(_maxent_all_parts(pair, smoothing_3)), unnest(_maxent_all_parts(pair, smoothing_4))
    FROM _maxent_fold_pairs
),

_maxent_values AS (
    SELECT id, fold, unnest(features) AS feature, 1 AS frequency, 0 AS total_features, 0 AS occurrences
    FROM query_table(held_table)
    WHERE judged
),

_maxent_part_sums AS MATERIALIZED (
    SELECT id, label_id, known_features, [*COLUMNS('^weight')] AS sums
    FROM _maxent_weighted_sums('_maxent_values', '_maxent_fold_weights', false)
),

_maxent_judged AS (
    SELECT
        id,
        fold,
        len(features) AS total_features,
        coalesce(known_features, 0) AS known_features,
        sums AS shared_sums
    FROM query_table(held_table)
    LEFT JOIN (FROM _maxent_part_sums WHERE label_id = 0) USING (id)
    WHERE judged
),

_maxent_fold_terms AS (
    SELECT
        fold, label_id, candidate, level, form,
        {'constant': constant, 'unseen': unseen, 'prior': prior, 'slope': 1, 'bias': 0} AS term
    FROM _maxent_label_terms('_maxent_fold_histograms', '_maxent_fold_sizes', candidate_table)
    INNER JOIN query_table(candidate_table) USING (candidate)
),

_maxent_cells AS (
    SELECT
        id, fold, label_id, candidate, known_features, total_features, term,
        _maxent_pick_parts(form, level, sums) AS paired,
        {
            'amount': known_features,
            'shared': _maxent_pick_parts(form, level, shared_sums),
            'length': _maxent_if(form = 'analytic', 1, sqrt(total_features))
        } AS document
    FROM _maxent_streamed('_maxent_judged')
    INNER JOIN (SELECT fold, label_id FROM _maxent_fold_sizes) USING (fold)
    LEFT JOIN (SELECT id, label_id, sums FROM _maxent_part_sums) USING (id, label_id)
    INNER JOIN _maxent_fold_terms USING (fold, label_id)
)

SELECT
    id, fold, label_id, candidate, known_features, total_features,
    _maxent_score(term, document, paired) AS score
FROM _maxent_cells;
