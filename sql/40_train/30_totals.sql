-- The counts that weights are made from.

-- Takes pairs. Gives them with their `evidence` and their feature's `total_documents` and
-- `total_mass`, and the totals themselves as label 0. `known` says that the feature gets a weight.
-- Most features have only one label. Such a pair `is_sole`, and in a blend it `is_alone`: it stands
-- for its total too.
CREATE OR REPLACE MACRO _maxent_with_totals(pair_table, selected_table, settings_table) AS TABLE
WITH _maxent_summed AS (
    SELECT
        feature,
        sum(documents)::BIGINT AS total_documents,
        sum(mass)::BIGINT AS total_mass,
        _maxent_if(min(label_id) = max(label_id), min(label_id), 0) AS sole_id
    FROM query_table(pair_table)
    WHERE label_id = 0 OR NOT (SELECT multi_label FROM query_table(settings_table))
    GROUP BY feature
),

_maxent_totals AS MATERIALIZED (
    SELECT
        _maxent_summed.*,
        _maxent_evidence_in(feature, is_blend) AS evidence,
        _maxent_may_have_weight(feature, total_documents, min_count, hides_codes)
        AND (room IS null OR feature IN (SELECT feature FROM query_table(selected_table))) AS known,
        omits_totals AND sole_id != 0 AND _maxent_is_text(feature) AS is_alone
    FROM _maxent_summed
    CROSS JOIN _maxent_selection_rule(settings_table)
)

SELECT
    * EXCLUDE (sole_id), sole_id != 0 AS is_sole, total_documents AS documents, total_mass AS mass,
    _maxent_if(is_alone, sole_id, 0) AS label_id
FROM _maxent_totals
UNION ALL BY NAME
SELECT * EXCLUDE (sole_id, id), sole_id != 0 AS is_sole
FROM _maxent_streamed(pair_table)
INNER JOIN (FROM _maxent_totals WHERE NOT is_alone) USING (feature)
WHERE label_id != 0;

-- Takes _maxent_with_totals. Gives how many of a fixed form's known `features` each `label_id` has
-- in so many `documents`, and their `mass`. Sums over the whole vocabulary are taken from this.
CREATE OR REPLACE MACRO _maxent_histogram(count_table) AS TABLE
SELECT 0 AS fold, label_id, documents, count(*) AS features, sum(mass) AS mass
FROM query_table(count_table)
WHERE known AND evidence = 'text'
GROUP BY ALL;
