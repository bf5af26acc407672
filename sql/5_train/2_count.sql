-- Training, stage 2: counts. Everything later is a function of them, and they add up.

-- Masses are integers, in units of 2^-30, so that they add and subtract exactly.
CREATE OR REPLACE MACRO _maxent_mass_unit() AS 1073741824e0;

-- One row for each label and feature of each document. With `also_all`, label 0 as well.
CREATE OR REPLACE MACRO _maxent_feature_rows(featured_table, also_all) AS TABLE
WITH _maxent_by_label AS (
    SELECT
        * EXCLUDE (label_ids),
        unnest(_maxent_if(also_all, list_append(label_ids, 0), label_ids)) AS label_id,
        (_maxent_mass_unit() / sqrt(greatest(len(features), 1)))::BIGINT AS mass
    FROM query_table(featured_table)
    WHERE label_ids IS NOT null
)

SELECT * EXCLUDE (features), unnest(features) AS feature FROM _maxent_by_label;

-- f_ik of equation 1 as `documents`, and the multinomial form's M_ik as `mass`.
-- A document with several labels counts under each, so their totals are counted apart, as label 0.
CREATE OR REPLACE MACRO _maxent_sum_features(featured_table, settings_table) AS TABLE
SELECT feature, label_id, count(*) AS documents, sum(mass)::BIGINT AS mass
FROM _maxent_feature_rows(featured_table, (SELECT multi_label FROM query_table(settings_table)))
GROUP BY feature, label_id;

CREATE OR REPLACE MACRO _maxent_count_pairs(row_table, label_table, settings_table) AS TABLE
WITH _maxent_regrouped AS (FROM _maxent_label_by_label(row_table)),

_maxent_labelled AS (
    SELECT content, label_ids FROM _maxent_with_label_ids('_maxent_regrouped', label_table)
),

_maxent_featured AS (FROM _maxent_with_distinct_features('_maxent_labelled', settings_table))

FROM _maxent_sum_features('_maxent_featured', settings_table);

-- The pairs with their feature's totals beside them, and the totals themselves as label 0.
-- `known` says that the feature reaches min_count.
CREATE OR REPLACE MACRO _maxent_with_totals(pair_table, settings_table) AS TABLE
WITH _maxent_totals AS MATERIALIZED (
    SELECT
        feature,
        sum(documents)::BIGINT AS total_documents,
        sum(mass)::BIGINT AS total_mass,
        sum(documents) >= (SELECT features.min_count FROM query_table(settings_table)) AS known,
        _maxent_if(min(label_id) = max(label_id), min(label_id), 0) AS only_label_id
    FROM query_table(pair_table)
    WHERE label_id = 0 OR NOT (SELECT multi_label FROM query_table(settings_table))
    GROUP BY feature
),

-- Most features have one label, whose counts are the totals. Only the others need a join.
_maxent_both AS (
    SELECT
        *,
        unnest(_maxent_if(only_label_id = 0, [0], [0, only_label_id])) AS label_id,
        total_documents AS documents,
        total_mass AS mass
    FROM _maxent_totals
    UNION ALL BY NAME
    FROM query_table(pair_table)
    INNER JOIN _maxent_totals USING (feature)
    WHERE label_id > 0 AND only_label_id = 0
)

SELECT * EXCLUDE (only_label_id) FROM _maxent_both;

-- How many known features have each count under each label. Sums over the whole vocabulary
-- are taken from this short table.
CREATE OR REPLACE MACRO _maxent_histogram(count_table) AS TABLE
SELECT 0 AS fold, label_id, documents, count(*) AS features, sum(mass) AS mass
FROM query_table(count_table)
WHERE known
GROUP BY label_id, documents;
