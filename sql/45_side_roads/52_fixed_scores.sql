-- The held-out scores of a form that the call fixes, and the choice among such forms.

CREATE OR REPLACE MACRO _maxent_changing_pairs(pair_table) AS TABLE
SELECT fold, feature FROM query_table(pair_table) WHERE fold > 0;

-- Takes _maxent_with_totals and _maxent_wanted_features. Gives each fold's _maxent_histogram: that
-- of all rows, with the fold's own counts in place of the wanted ones.
CREATE OR REPLACE MACRO _maxent_fold_histograms(count_table, wanted_table) AS TABLE
WITH _maxent_known AS NOT MATERIALIZED (
    FROM query_table(count_table) WHERE known AND evidence = 'text'
),

_maxent_changes AS (
    SELECT _maxent_folds.fold, label_id, documents, features, mass
    FROM _maxent_histogram(count_table)
    CROSS JOIN (SELECT DISTINCT fold FROM query_table(wanted_table)) AS _maxent_folds
    UNION ALL
    SELECT _maxent_want.fold, label_id, documents, -1, -mass
    FROM (FROM _maxent_known WHERE fold = 0)
    INNER JOIN (FROM query_table(wanted_table) WHERE fold > 0) AS _maxent_want USING (feature)
    UNION ALL
    SELECT fold, label_id, documents, 1, mass FROM _maxent_known WHERE fold > 0
)

SELECT fold, label_id, documents, sum(features)::BIGINT AS features, sum(mass) AS mass
FROM _maxent_changes
GROUP BY fold, label_id, documents
HAVING sum(features) > 0;

-- Gives the judged rows' part scores, with a part for each level of smoothing.
CREATE OR REPLACE MACRO _maxent_fixed_parts(
    trial_table, value_table, count_table, wanted_table, size_table, component_table
) AS TABLE
WITH _maxent_in_labels AS MATERIALIZED (
    SELECT fold, label_id, in_label FROM query_table(size_table)
    UNION
    SELECT fold, 0, in_all FROM query_table(size_table)
),

_maxent_histograms AS (FROM _maxent_fold_histograms(count_table, wanted_table)),

_maxent_text_pairs AS (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM query_table(count_table)
    SEMI JOIN query_table(wanted_table) USING (fold, feature)
    INNER JOIN _maxent_in_labels USING (fold, label_id)
    INNER JOIN (
        SELECT DISTINCT evidence, part, smoothing, multi_label FROM query_table(component_table)
    ) USING (evidence)
    WHERE known AND evidence = 'text'
),

_maxent_text_weights AS (
    SELECT
        fold, feature, label_id, part,
        _maxent_on_grid(_maxent_own_part(pair, smoothing)) AS score_1,
        _maxent_on_grid(_maxent_complement_part(pair, smoothing)) AS score_2,
        score_1 + score_2 AS score_3,
        _maxent_on_grid(_maxent_analytic_part(pair, smoothing)) AS score_4
    FROM _maxent_text_pairs
),

_maxent_summed AS MATERIALIZED (
    SELECT
        id, label_id, part, count(*) AS matches,
        [sum(score_1), sum(score_2), sum(score_3), sum(score_4)] AS sums
    FROM _maxent_streamed(value_table)
    INNER JOIN _maxent_text_weights USING (fold, feature)
    GROUP BY id, label_id, part
),

_maxent_by_form AS (
    SELECT id, label_id, part, slot, constant + (
        coalesce(unseen * matches + shared[slot], 0) + coalesce(sums[slot], 0)
    ) / _maxent_if(form = 'analytic', 1, length) AS score
    FROM (SELECT id, fold, sqrt(greatest(len(features), 1)) AS length FROM query_table(trial_table))
    INNER JOIN _maxent_label_terms('_maxent_histograms', '_maxent_in_labels', component_table)
        USING (fold)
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
FROM _maxent_by_form
GROUP BY id, label_id, part;

-- Takes part scores and _maxent_trial_facts. Of components that are alternatives, gives the one
-- whose best label is wrong least often.
CREATE OR REPLACE MACRO _maxent_best_component(score_table, fact_table, component_table) AS TABLE
WITH _maxent_margins AS (
    SELECT part, slot, max(score) FILTER (is_true) - max(score) FILTER (NOT is_true) AS margin
    FROM (
        SELECT
            id, list_contains(true_ids, label_id) AS is_true, part,
            unnest([*COLUMNS('^score_.$')]) AS score, unnest(range(1, 6)) AS slot
        FROM query_table(score_table)
        INNER JOIN query_table(fact_table) USING (id)
        WHERE known_features > 0 AND (id > 0 OR stands_in) AND fold <= _maxent_last_tuning_fold()
    )
    GROUP BY part, slot, id
)

SELECT _maxent_one.*, null::DOUBLE AS share
FROM query_table(component_table) AS _maxent_one
LEFT JOIN (
    SELECT part, slot, count(*) FILTER (margin <= 0) AS mistakes FROM _maxent_margins GROUP BY ALL
) USING (part, slot)
ORDER BY coalesce(mistakes, 0) ASC, component ASC
LIMIT 1;
