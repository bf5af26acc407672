-- Training, stage 9: held-out scores without refitting. A fold's model is the counts of all rows
-- less the counts of the fold.
--
-- `held_table` has `id`, `fold`, `label_ids`, `features`, `fields`, `vector` and `judged`.
-- All its rows are subtracted, but for those of fold 0; the judged ones get scores.

-- The documents that each fold's model has of each label, and in all.
CREATE OR REPLACE MACRO _maxent_fold_sizes(held_table, label_table) AS TABLE
WITH _maxent_held_labels AS (
    SELECT fold, label_id, count(*) AS held
    FROM (
        SELECT fold, unnest(list_append(label_ids, 0)) AS label_id
        FROM query_table(held_table)
        WHERE fold > 0 AND label_ids IS NOT null
    )
    GROUP BY ALL
)

SELECT fold, label_id, documents - coalesce(held, 0) AS in_label
FROM query_table(label_table)
CROSS JOIN (SELECT DISTINCT fold FROM query_table(held_table))
LEFT JOIN _maxent_held_labels USING (fold, label_id)
WHERE documents > coalesce(held, 0);

-- A row for each feature that a held row has, derived ones too, with the `mass` that it added.
CREATE OR REPLACE MACRO _maxent_held_features(held_table, settings_table) AS TABLE
WITH _maxent_counted_features AS NOT MATERIALIZED (
    SELECT
        id, fold, judged, label_ids, _maxent_mass(features) AS text_mass,
        unnest(_maxent_all_features(features, fields)) AS feature
    FROM query_table(held_table)
)

SELECT *, feature AS source FROM _maxent_counted_features WHERE NOT _maxent_is_number(feature)
UNION ALL
SELECT
    _maxent_held.* REPLACE (unnest(_maxent_derived(feature, _maxent_setting)) AS feature),
    _maxent_held.feature
FROM (
    FROM _maxent_counted_features
    WHERE
        _maxent_is_number(feature)
        OR (SELECT subwords FROM query_table(settings_table)) AND _maxent_is_word(feature)
) AS _maxent_held
CROSS JOIN (SELECT features, cuts, subwords FROM query_table(settings_table)) AS _maxent_setting;

-- Every count of every feature that a fold holds, before and after subtracting.
CREATE OR REPLACE MACRO _maxent_fold_counts(feature_table, count_table, settings_table) AS TABLE
WITH _maxent_by_label AS (
    -- Rows that were never counted take nothing away, but their features must be looked up.
    SELECT
        fold, feature,
        unnest(_maxent_if(fold > 0, list_append(coalesce(label_ids, []), 0), [0])) AS label_id,
        (fold > 0 AND label_ids IS NOT null)::INTEGER AS counted,
        _maxent_feature_mass(source, text_mass) AS mass
    FROM query_table(feature_table)
),

_maxent_held_counts AS MATERIALIZED (
    SELECT
        fold, feature, label_id,
        sum(counted)::BIGINT AS held_documents, sum(mass * counted)::BIGINT AS held_mass
    FROM _maxent_by_label
    GROUP BY fold, feature, label_id
),

-- Few counts are wanted. The joins below may spill, and would take all the others with them.
_maxent_wanted AS (
    FROM _maxent_streamed(count_table)
    WHERE known AND feature IN (SELECT DISTINCT feature FROM _maxent_held_counts)
)

SELECT
    _maxent_all.fold,
    _maxent_count.feature,
    _maxent_count.label_id,
    evidence,
    only_label_id,
    documents AS old_documents,
    mass AS old_mass,
    documents - coalesce(_maxent_own.held_documents, 0) AS documents,
    mass - coalesce(_maxent_own.held_mass, 0) AS mass,
    total_mass - _maxent_all.held_mass AS total_mass,
    total_documents - _maxent_all.held_documents
    >= (SELECT features.min_count FROM query_table(settings_table))
    AND _maxent_count.documents > coalesce(_maxent_own.held_documents, 0) AS remains
FROM _maxent_streamed('_maxent_wanted') AS _maxent_count
INNER JOIN _maxent_held_counts AS _maxent_all
    ON _maxent_count.feature = _maxent_all.feature AND _maxent_all.label_id = 0
LEFT JOIN _maxent_held_counts AS _maxent_own
    ON
        _maxent_all.fold = _maxent_own.fold
        AND _maxent_count.feature = _maxent_own.feature
        AND _maxent_count.label_id = _maxent_own.label_id;

CREATE OR REPLACE MACRO _maxent_fold_histograms(touched_table, histogram_table, size_table) AS TABLE
WITH _maxent_changes AS (
    SELECT _maxent_folds.fold, evidence, label_id, documents, features, mass
    FROM query_table(histogram_table)
    CROSS JOIN (SELECT DISTINCT fold FROM query_table(size_table)) AS _maxent_folds
    UNION ALL
    SELECT fold, evidence, label_id, _maxent_if(evidence = 'text', old_documents, 0), -1, -old_mass
    FROM query_table(touched_table)
    UNION ALL
    SELECT fold, evidence, label_id, _maxent_if(evidence = 'text', documents, 0), 1, mass
    FROM query_table(touched_table)
    WHERE remains
)

SELECT fold, evidence, label_id, documents, sum(features)::BIGINT AS features, sum(mass) AS mass
FROM _maxent_changes
GROUP BY fold, evidence, label_id, documents
HAVING sum(features) > 0;

-- Three weights for each `part`: a kind of evidence, or a level of the text's smoothing.
CREATE OR REPLACE MACRO _maxent_fold_weights(
    touched_table, histogram_table, size_table, part_table, settings_table
) AS TABLE
WITH _maxent_remaining AS NOT MATERIALIZED (
    SELECT fold, feature, label_id, evidence, only_label_id, documents, mass, total_mass
    FROM query_table(touched_table)
    WHERE remains
),

_maxent_text_pairs AS (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM (FROM _maxent_remaining WHERE evidence = 'text')
    INNER JOIN query_table(size_table) USING (fold, label_id)
    INNER JOIN query_table(part_table) USING (evidence)
),

_maxent_masses AS (FROM _maxent_label_masses(histogram_table)),

_maxent_both AS (
    SELECT
        fold, feature, label_id, level,
        _maxent_own_part(pair, smoothing) AS weight_1,
        _maxent_complement_part(pair, smoothing) AS weight_2,
        _maxent_analytic_part(pair, smoothing) AS weight_3
    FROM _maxent_text_pairs
    UNION ALL
    SELECT fold, feature, label_id, 0, own, complement, selective
    FROM _maxent_with_forms('_maxent_remaining', '_maxent_masses', settings_table)
)

SELECT fold, feature, label_id, level, 1 AS scale, true AS is_known,
    _maxent_on_grid(COLUMNS('^(weight_.)$')) AS "\1"
FROM _maxent_both;

-- The score of each judged row's vector under each label of its fold.
CREATE OR REPLACE MACRO _maxent_held_out_vectors(held_table, count_table) AS TABLE
WITH _maxent_counted_vectors AS (FROM query_table(held_table) WHERE fold > 0),

_maxent_held_sums AS (
    SELECT fold, label_id, dimension, count(*) AS held_documents, sum(mass) AS held_mass
    FROM _maxent_vector_rows('_maxent_counted_vectors', true)
    GROUP BY ALL
),

_maxent_left_sums AS (
    SELECT
        fold, label_id, dimension,
        documents - coalesce(held_documents, 0) AS documents, mass - coalesce(held_mass, 0) AS mass
    FROM _maxent_vector_counts(count_table)
    CROSS JOIN (SELECT DISTINCT fold FROM query_table(held_table))
    LEFT JOIN _maxent_held_sums USING (fold, label_id, dimension)
)

SELECT id, label_id, constant + list_dot_product(vector, weights) AS score
FROM (
    SELECT id, fold AS own_fold, vector::DOUBLE[] AS vector
    FROM query_table(held_table)
    WHERE judged AND vector IS NOT null
)
-- An equality would copy both vectors into every row of the join.
INNER JOIN _maxent_mean_vectors('_maxent_left_sums', count_table) ON own_fold - fold = 0;

-- A row for each judged row and each label left in its fold, with every component's score.
CREATE OR REPLACE MACRO _maxent_held_out_scores(
    held_table, count_table, histogram_table, label_table, component_table, settings_table
) AS TABLE
WITH _maxent_sizes AS MATERIALIZED (FROM _maxent_fold_sizes(held_table, label_table)),

_maxent_features AS MATERIALIZED (FROM _maxent_held_features(held_table, settings_table)),

_maxent_touched AS MATERIALIZED (
    FROM _maxent_fold_counts('_maxent_features', count_table, settings_table)
),

_maxent_histograms AS MATERIALIZED (
    FROM _maxent_fold_histograms('_maxent_touched', histogram_table, '_maxent_sizes')
),

_maxent_parts AS MATERIALIZED (
    SELECT evidence, level, smoothing, multi_label, min(component) AS part
    FROM query_table(component_table)
    GROUP BY ALL
),

_maxent_weights AS (
    FROM _maxent_fold_weights(
        '_maxent_touched', '_maxent_histograms', '_maxent_sizes', '_maxent_parts', settings_table
    )
),

-- Each part of a row is summed as a document of its own.
_maxent_values AS (
    SELECT id * 256 + part AS id, fold, level, feature, 1 AS frequency
    FROM _maxent_features
    INNER JOIN _maxent_parts ON evidence = _maxent_evidence_in(feature, (
        SELECT is_blend FROM query_table(settings_table)
    ))
    WHERE judged
),

_maxent_streamed_values AS (FROM _maxent_streamed('_maxent_values')),

_maxent_part_sums AS (
    SELECT
        id >> 8 AS id, id & 255 AS part, label_id, matches AS known_features,
        [*COLUMNS('^weight')] AS sums
    FROM _maxent_weighted_sums('_maxent_streamed_values', '_maxent_weights', false)
    UNION ALL
    SELECT id, part, label_id, 1, [score, 0, 0]
    FROM _maxent_held_out_vectors(held_table, count_table)
    CROSS JOIN (SELECT part FROM _maxent_parts WHERE evidence = 'vector')
),

_maxent_sums AS MATERIALIZED (
    SELECT
        id, label_id,
        list(part) AS parts, list(known_features) AS amounts, flatten(list(sums)) AS sums
    FROM _maxent_part_sums
    GROUP BY id, label_id
),

_maxent_slots AS MATERIALIZED (
    SELECT
        component, form, part, evidence, level,
        -- Columns and vectors stay out of the text's length, and the analytic form has none.
        evidence IN ('text', 'words', 'phrases', 'subwords')
        AND form != 'analytic'
        AND NOT (evidence = 'subwords' AND bool_or(form = 'analytic') OVER (PARTITION BY true))
            AS has_length
    FROM query_table(component_table)
    INNER JOIN (SELECT evidence, level, part FROM _maxent_parts) USING (evidence, level)
),

_maxent_fold_terms AS (
    SELECT
        fold, label_id, any_value(prior) AS prior,
        list({
            'constant': constant, 'unseen': unseen, 'part': part, 'form': form,
            'has_length': has_length
        } ORDER BY component ASC) AS terms
    FROM _maxent_label_terms('_maxent_histograms', '_maxent_sizes', component_table)
    INNER JOIN _maxent_slots USING (component)
    GROUP BY fold, label_id
),

-- The parts whose matches are known features: not subwords, and the text only once.
_maxent_exact_parts AS (
    SELECT list(part) AS exact
    FROM (SELECT evidence, min(part) AS part FROM _maxent_parts GROUP BY evidence)
    WHERE evidence != 'subwords'
),

_maxent_judged AS (
    SELECT
        id, fold,
        len(features) + _maxent_extra_features(fields, vector) AS total_features,
        sqrt(greatest(len(features), 1)) AS length,
        parts AS all_parts, amounts, sums AS shared,
        coalesce(list_sum(list_transform(
            list_zip(parts, amounts),
            lambda _maxent_two: _maxent_two[2] * list_contains(exact, _maxent_two[1])::INTEGER
        )), 0)::BIGINT AS known_features
    FROM query_table(held_table)
    LEFT JOIN (FROM _maxent_sums WHERE label_id = 0) USING (id)
    CROSS JOIN _maxent_exact_parts
    WHERE judged
)

SELECT
    id, fold, label_id, total_features, prior,
    greatest(known_features, (all_parts IS NOT null)::INTEGER) AS known_features,
    list_transform(terms, lambda _maxent_term: _maxent_term['constant'] + _maxent_evidence(
        _maxent_term['unseen'],
        coalesce(amounts[list_position(all_parts, _maxent_term['part'])], 0),
        _maxent_sum_of(_maxent_term, all_parts, shared),
        _maxent_sum_of(_maxent_term, parts, sums),
        _maxent_if(_maxent_term['has_length'], length, 1)
    )) AS scores
FROM _maxent_judged
INNER JOIN _maxent_fold_terms USING (fold)
LEFT JOIN (SELECT id, label_id, parts, sums FROM _maxent_sums) USING (id, label_id);
