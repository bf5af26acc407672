-- Keeping only the best features, which the plan's word 'selects' lets in.

-- Takes pairs and _maxent_label_masses. Gives each `fold` and `feature` with its `weights` and its
-- `gain`, the sum over labels of M * ln(M / expected), if max_features is given. Phrases
-- and subwords repeat what their words say, so they count at 0.3. Columns and vectors have no gain.
CREATE OR REPLACE MACRO _maxent_gains(pair_table, mass_table, settings_table) AS TABLE
WITH _maxent_shares AS MATERIALIZED (
    SELECT
        fold, label_id, sum(label_mass) AS own_mass,
        coalesce(max(own_mass) FILTER (label_id = 0) OVER in_fold, sum(own_mass) OVER in_fold)
            AS all_mass
    FROM query_table(mass_table)
    WHERE evidence IN ('words', 'phrases', 'text')
    GROUP BY fold, label_id
    WINDOW in_fold AS (PARTITION BY fold)
),

_maxent_candidates AS (
    SELECT
        fold, feature, label_id, documents, signatures, rule,
        _maxent_evidence_of(feature) AS evidence, mass / _maxent_mass_unit() AS mass
    FROM query_table(pair_table)
    CROSS JOIN _maxent_selection_rule(settings_table)
    CROSS JOIN (SELECT 1 FROM query_table(settings_table) WHERE given['max_features'] IS NOT null)
    WHERE feature != _maxent_blank()
)

SELECT
    fold,
    feature,
    count(*) FILTER (label_id > 0) AS weights,
    _maxent_exact_sum(_maxent_if(label_id != 0, mass, 0)) AS in_labels,
    coalesce(max(mass) FILTER (label_id = 0), in_labels) AS in_all,
    CASE WHEN evidence IN ('words', 'phrases', 'subwords') THEN (
        _maxent_exact_sum(CASE
            WHEN label_id != 0 AND mass > 0 THEN mass * ln(mass * all_mass / own_mass) ELSE 0
        END) - in_labels * ln(in_all)
    ) * _maxent_if(evidence = 'words', 1, 0.3) END AS gain
FROM _maxent_candidates
LEFT JOIN _maxent_shares USING (fold, label_id)
GROUP BY fold, feature, evidence, rule
HAVING _maxent_may_have_weight(
    feature, coalesce(max(documents) FILTER (label_id = 0), sum(documents)),
    coalesce(max(signatures) FILTER (label_id = 0), _maxent_signature_sum(signatures)), rule
);

-- Takes pairs and _maxent_label_masses. Gives each `fold` and `feature` that max_features has room
-- for, columns and vectors first. A held-out fold goes by its own counts: it keeps the features
-- whose gain reaches the least that the whole model kept.
CREATE OR REPLACE MACRO _maxent_best_features(pair_table, mass_table, settings_table) AS TABLE
WITH _maxent_gained AS MATERIALIZED (FROM _maxent_gains(pair_table, mass_table, settings_table)),

_maxent_shortlist AS MATERIALIZED (
    SELECT feature, gain, CASE
        WHEN used <= room THEN true
        WHEN gain IS NOT null AND used > weights THEN false
        ELSE _maxent_fail(concat(
            'max_features has no room for ',
            _maxent_if(gain IS null, 'the columns and the vector', 'the best word'),
            '; it counts weights, of which a feature may take one for each label. Raise it.'
        ))
    END AS fits
    FROM (
        SELECT
            feature, weights, gain,
            sum(weights) OVER (ORDER BY gain DESC NULLS FIRST, feature ASC ROWS UNBOUNDED PRECEDING)
                AS used
        FROM _maxent_gained
        WHERE fold = 0
    )
    CROSS JOIN (SELECT given['max_features']::DOUBLE AS room FROM query_table(settings_table))
    WHERE used - weights <= room
)

SELECT 0 AS fold, feature FROM _maxent_shortlist WHERE fits
UNION ALL
SELECT fold, feature
FROM _maxent_gained
WHERE fold > 0 AND (gain < (
    SELECT CASE WHEN NOT bool_and(fits) THEN min(gain) FILTER (fits) END FROM _maxent_shortlist
)) IS NOT true;

-- Takes rows with `fold`, `feature` and `known`, and those. Gives the rows with only those known.
CREATE OR REPLACE MACRO _maxent_with_selection(total_table, selected_table, settings_table) AS TABLE
SELECT * EXCLUDE (is_selected, selects) REPLACE (
    known AND (is_selected IS true OR NOT selects) AS known
)
FROM query_table(total_table)
LEFT JOIN (SELECT *, true AS is_selected FROM query_table(selected_table)) USING (fold, feature)
CROSS JOIN (SELECT given['max_features'] IS NOT null AS selects FROM query_table(settings_table));
