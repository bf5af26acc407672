-- Training, stage 3: the features that max_features has room for. The others stay as counts, so
-- that an update can choose again, and the model is tuned and calibrated on the chosen alone.

-- Features are ranked by the sum over labels of M * ln(M / expected). Phrases and subwords repeat
-- what their words say, so they count at 0.3 of that. Columns and vectors come first.
CREATE OR REPLACE MACRO _maxent_selected(pair_table, settings_table) AS TABLE
WITH _maxent_limit AS MATERIALIZED (
    SELECT given['max_features']::DOUBLE AS room, features.min_count
    FROM query_table(settings_table)
    WHERE given['max_features'] IS NOT null
),

_maxent_candidates AS MATERIALIZED (
    SELECT
        feature, label_id, documents, min_count,
        _maxent_evidence_of(feature) AS evidence, mass / _maxent_mass_unit() AS mass
    FROM query_table(pair_table)
    CROSS JOIN _maxent_limit
    WHERE NOT _maxent_is_number(feature)
),

_maxent_label_shares AS (
    SELECT label_id, _maxent_exact_sum(mass) AS label_mass
    FROM _maxent_candidates
    WHERE evidence IN ('words', 'phrases')
    GROUP BY label_id
),

_maxent_whole AS (
    SELECT
        coalesce(max(label_mass) FILTER (label_id = 0), _maxent_exact_sum(label_mass)) AS all_mass
    FROM _maxent_label_shares
),

_maxent_weighed AS (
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
    FROM _maxent_candidates
    LEFT JOIN _maxent_label_shares USING (label_id)
    CROSS JOIN _maxent_whole
    GROUP BY feature, evidence, min_count
    HAVING
        evidence = 'vector'
        OR coalesce(max(documents) FILTER (label_id = 0), sum(documents)) >= min_count
),

_maxent_ranked AS (
    SELECT
        feature, gain, room,
        sum(weights) OVER (ORDER BY gain DESC NULLS FIRST, feature ASC ROWS UNBOUNDED PRECEDING)
            AS used,
        row_number() OVER (ORDER BY gain DESC NULLS FIRST, feature ASC) AS place
    FROM _maxent_weighed
    CROSS JOIN _maxent_limit
)

SELECT feature
FROM _maxent_ranked
WHERE CASE
    WHEN used <= room THEN true
    WHEN gain IS null OR place = 1
        THEN _maxent_fail(
            'max_features has no room for the columns, the vector or one word; raise it.'
        )
END;
