-- Each fold's counts, without counting again: those of all rows, less those of the rows that the
-- fold leaves out. A table of held rows has `id`, `fold`, `label_ids`, `features`, `fields`,
-- `vector`, `row_weight` and `is_judged`. All are subtracted, but for those of fold 0.

-- Takes held rows. Gives each `fold` and `label_id` the documents that are left, as `in_label`.
CREATE OR REPLACE MACRO _maxent_fold_sizes(held_table, label_table, settings_table) AS TABLE
WITH _maxent_held_labels AS (
    SELECT fold, label_id, count(*) AS held
    FROM _maxent_label_rows(held_table, settings_table, true)
    WHERE fold > 0
    GROUP BY ALL
)

SELECT fold, label_id, documents - coalesce(held, 0) AS in_label
FROM query_table(label_table)
CROSS JOIN (SELECT DISTINCT fold FROM query_table(held_table))
LEFT JOIN _maxent_held_labels USING (fold, label_id)
WHERE
    documents > coalesce(held, 0)
    AND (label_id >= 0 OR (SELECT compete FROM query_table(settings_table)));

-- Takes held rows, and gives each fold's pairs, derived ones too, with their totals as label 0.
CREATE OR REPLACE MACRO _maxent_held_pairs(held_table, settings_table) AS TABLE
WITH _maxent_subtracted AS NOT MATERIALIZED (FROM query_table(held_table) WHERE fold > 0),

_maxent_counted AS MATERIALIZED (
    FROM _maxent_text_pairs('_maxent_subtracted', settings_table, true)
    UNION ALL BY NAME
    FROM _maxent_extra_pairs('_maxent_subtracted', settings_table, true)
)

FROM _maxent_counted
UNION ALL BY NAME
FROM _maxent_derived_pairs('_maxent_counted', settings_table);

-- Takes _maxent_held_pairs and all rows' _maxent_label_masses, and gives each fold's.
CREATE OR REPLACE MACRO _maxent_fold_masses(
    pair_table, mass_table, size_table, settings_table
) AS TABLE
SELECT _maxent_size.fold, evidence, label_id, label_mass - coalesce(held_mass, 0) AS label_mass
FROM (SELECT evidence, label_id, label_mass FROM query_table(mass_table))
INNER JOIN query_table(size_table) AS _maxent_size USING (label_id)
LEFT JOIN (
    SELECT * RENAME (label_mass AS held_mass) FROM _maxent_label_masses(pair_table, settings_table)
) USING (fold, evidence, label_id);

-- Takes the `fold` and `feature` that are wanted, _maxent_held_pairs, and the fold's masses. Gives
-- their rows of _maxent_with_totals after subtracting, with `old_documents`, `old_mass` and
-- `was_known` from before. The fold chooses its features by its own counts: it keeps those whose
-- gain reaches the least that max_features had room for.
CREATE OR REPLACE MACRO _maxent_fold_counts(
    wanted_table, pair_table, mass_table, count_table, selected_table, settings_table
) AS TABLE
WITH _maxent_held_totals AS MATERIALIZED (
    SELECT
        fold, feature, coalesce(documents, 0) AS all_held_documents,
        coalesce(mass, 0) AS all_held_mass
    FROM query_table(wanted_table)
    LEFT JOIN (FROM query_table(pair_table) WHERE label_id = 0) USING (fold, feature)
),

-- Few counts are wanted. The joins below may spill, and would take all the others with them.
_maxent_wanted AS (
    FROM _maxent_streamed(count_table) WHERE feature IN (SELECT feature FROM _maxent_held_totals)
),

_maxent_left AS MATERIALIZED (
    SELECT
        fold, feature, label_id, evidence, is_sole, known AS was_known,
        documents AS old_documents, mass AS old_mass,
        documents - coalesce(held_documents, 0) AS documents,
        mass - coalesce(held_mass, 0) AS mass,
        total_documents - all_held_documents AS total_documents,
        total_mass - all_held_mass AS total_mass
    FROM _maxent_streamed('_maxent_wanted')
    INNER JOIN _maxent_held_totals USING (feature)
    LEFT JOIN (
        SELECT * RENAME (documents AS held_documents, mass AS held_mass)
        FROM query_table(pair_table)
    ) USING (fold, feature, label_id)
),

_maxent_remaining AS (FROM _maxent_left WHERE documents > 0),

_maxent_outweighed AS (
    SELECT fold, feature, true AS is_outweighed
    FROM _maxent_gains('_maxent_remaining', mass_table, settings_table)
    WHERE gain < (SELECT min(least_gain) FROM query_table(selected_table))
)

SELECT
    _maxent_left.*,
    documents > 0 AND is_outweighed IS null
    AND _maxent_may_have_weight(feature, total_documents, min_count, hides_codes) AS known
FROM _maxent_left
LEFT JOIN _maxent_outweighed USING (fold, feature)
CROSS JOIN _maxent_selection_rule(settings_table);

-- Takes _maxent_fold_counts and all rows' _maxent_histogram, and gives each fold's.
CREATE OR REPLACE MACRO _maxent_fold_histograms(touched_table, histogram_table, size_table) AS TABLE
WITH _maxent_changes AS (
    SELECT _maxent_folds.fold, label_id, documents, features, mass
    FROM query_table(histogram_table)
    CROSS JOIN (SELECT DISTINCT fold FROM query_table(size_table)) AS _maxent_folds
    UNION ALL
    SELECT fold, label_id, old_documents, -1, -old_mass
    FROM query_table(touched_table)
    WHERE was_known AND evidence = 'text'
    UNION ALL
    SELECT fold, label_id, documents, 1, mass
    FROM query_table(touched_table)
    WHERE known AND evidence = 'text'
)

SELECT fold, label_id, documents, sum(features)::BIGINT AS features, sum(mass) AS mass
FROM _maxent_changes
GROUP BY fold, label_id, documents
HAVING sum(features) > 0;
