-- Training, stage 3: the features that max_features has room for. The others stay as counts, so
-- that an update can choose again, and the model is tuned and calibrated on the chosen alone.

-- No row unless max_features is given.
CREATE OR REPLACE MACRO _maxent_candidates(pair_table, settings_table) AS TABLE
SELECT
    feature, label_id, documents, min_count,
    _maxent_evidence_of(feature) AS evidence, mass / _maxent_mass_unit() AS mass
FROM query_table(pair_table)
CROSS JOIN (
    SELECT features.min_count
    FROM query_table(settings_table)
    WHERE given['max_features'] IS NOT null
)
WHERE NOT _maxent_is_number(feature);

CREATE OR REPLACE MACRO _maxent_label_shares(pair_table, settings_table) AS TABLE
SELECT label_id, _maxent_exact_sum(mass) AS label_mass
FROM _maxent_candidates(pair_table, settings_table)
WHERE evidence IN ('words', 'phrases')
GROUP BY label_id;

-- A feature's `gain` is the sum over labels of M * ln(M / expected). Phrases and subwords repeat
-- what their words say, so they count at 0.3 of that. Columns and vectors have none.
CREATE OR REPLACE MACRO _maxent_gains(pair_table, share_table, settings_table) AS TABLE
WITH _maxent_whole AS (
    SELECT
        coalesce(max(label_mass) FILTER (label_id = 0), _maxent_exact_sum(label_mass)) AS all_mass
    FROM query_table(share_table)
)

SELECT
    feature,
    count(*) FILTER (label_id > 0) AS weights,
    _maxent_exact_sum(_maxent_if(label_id > 0, mass, 0)) AS in_labels,
    coalesce(max(mass) FILTER (label_id = 0), in_labels) AS in_all,
    CASE WHEN evidence IN ('words', 'phrases', 'subwords') THEN (
        _maxent_exact_sum(CASE
            WHEN label_id > 0 AND mass > 0 THEN mass * ln(mass * all_mass / label_mass) ELSE 0
        END) - in_labels * ln(in_all)
    ) * _maxent_if(evidence = 'words', 1, 0.3) END AS gain
FROM _maxent_candidates(pair_table, settings_table)
LEFT JOIN query_table(share_table) USING (label_id)
CROSS JOIN _maxent_whole
GROUP BY feature, evidence, min_count
HAVING
    evidence = 'vector'
    OR coalesce(max(documents) FILTER (label_id = 0), sum(documents)) >= min_count;

-- The best features, columns and vectors first, up to the first one that does not fit. Those of
-- the whole vocabulary are among those of its parts.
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

CREATE OR REPLACE MACRO _maxent_best_features(gain_table, settings_table) AS TABLE
SELECT feature
FROM _maxent_shortlist(gain_table, settings_table)
WHERE CASE
    WHEN fits THEN true
    WHEN gain IS null OR used = weights
        THEN _maxent_fail(concat(
            'max_features has no room for ',
            _maxent_if(gain IS null, 'the columns and the vector', 'the best word'),
            '; it counts weights, of which a feature may take one for each label. Raise it.'
        ))
END;

CREATE OR REPLACE MACRO _maxent_selected(pair_table, settings_table) AS TABLE
WITH _maxent_shares AS MATERIALIZED (FROM _maxent_label_shares(pair_table, settings_table)),

_maxent_weighed AS (FROM _maxent_gains(pair_table, '_maxent_shares', settings_table))

FROM _maxent_best_features('_maxent_weighed', settings_table);
