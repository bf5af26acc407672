-- Which features get a weight. The others stay as counts, so that an update can choose again.

-- A number waits for its bin. A code that only one row has is that row's secret, and tells nothing.
CREATE OR REPLACE MACRO _maxent_may_have_weight(feature_key, documents, min_count, hides_codes) AS
CASE
    WHEN prefix(feature_key, chr(31) || 'vector') THEN true
    WHEN _maxent_is_number(feature_key) OR documents < min_count THEN false
    WHEN documents = 1 AND hides_codes THEN NOT _maxent_is_code(feature_key)
    ELSE true
END;

-- Gives one row of the settings that decide it.
CREATE OR REPLACE MACRO _maxent_selection_rule(settings_table) AS TABLE
SELECT
    features.min_count, stored['hides_codes'] IS NOT null AS hides_codes,
    given['max_features']::DOUBLE AS room, is_blend,
    is_blend AND NOT multi_label AND stored['evening_prior'] IS NOT null AS omits_totals
FROM query_table(settings_table);

-- Takes pairs and _maxent_label_masses. Gives each `fold` and `feature` with its `weights` and its
-- `gain`, the sum over labels of M * ln(M / expected); no row unless max_features is given. Phrases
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
        coalesce(fold, 0) AS fold, feature, label_id, documents, min_count, hides_codes,
        _maxent_evidence_of(feature) AS evidence, mass / _maxent_mass_unit() AS mass
    FROM _maxent_with_fold(pair_table)
    CROSS JOIN (FROM _maxent_selection_rule(settings_table) WHERE room IS NOT null)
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
GROUP BY fold, feature, evidence, min_count, hides_codes
HAVING _maxent_may_have_weight(
    feature, coalesce(max(documents) FILTER (label_id = 0), sum(documents)), min_count, hides_codes
);

-- Takes and gives _maxent_gains: the best, columns and vectors first, up to the first that no
-- longer `fits`. Those of the whole vocabulary are among those of its parts.
CREATE OR REPLACE MACRO _maxent_shortlist(gain_table, settings_table) AS TABLE
SELECT feature, weights, gain, used, used <= room AS fits
FROM (
    SELECT
        feature, weights, gain,
        sum(weights) OVER (ORDER BY gain DESC NULLS FIRST, feature ASC ROWS UNBOUNDED PRECEDING)
            AS used
    FROM query_table(gain_table)
)
CROSS JOIN (SELECT given['max_features']::DOUBLE AS room FROM query_table(settings_table))
WHERE used - weights <= room;

-- Takes pairs and _maxent_label_masses, and gives the _maxent_shortlist of their gains.
CREATE OR REPLACE MACRO _maxent_best_candidates(pair_table, mass_table, settings_table) AS TABLE
WITH _maxent_weighed AS (FROM _maxent_gains(pair_table, mass_table, settings_table))

FROM _maxent_shortlist('_maxent_weighed', settings_table);

-- Takes _maxent_gains. Gives each `feature` that there is room for, and if any was left out, the
-- `least_gain` of those.
CREATE OR REPLACE MACRO _maxent_best_features(gain_table, settings_table) AS TABLE
SELECT feature, CASE
    WHEN NOT bool_and(fits) OVER whole THEN min(gain) FILTER (fits) OVER whole
END AS least_gain
FROM _maxent_shortlist(gain_table, settings_table)
WINDOW whole AS (PARTITION BY true)
QUALIFY CASE
    WHEN fits THEN true
    WHEN gain IS null OR used = weights
        THEN _maxent_fail(concat(
            'max_features has no room for ',
            _maxent_if(gain IS null, 'the columns and the vector', 'the best word'),
            '; it counts weights, of which a feature may take one for each label. Raise it.'
        ))
END;
