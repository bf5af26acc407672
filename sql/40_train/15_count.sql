-- Training, stage 2: counts. Everything later is a function of them, and they add up.

-- Masses are integers, in units of 2^-30, so that they add and subtract exactly.
CREATE OR REPLACE MACRO _maxent_mass_unit() AS 1073741824e0;

-- A text's features share a length of 1. Each feature of a column weighs 1 by itself.
CREATE OR REPLACE MACRO _maxent_mass(text_features) AS
(_maxent_mass_unit() / sqrt(greatest(len(text_features), 1)))::BIGINT;

CREATE OR REPLACE MACRO _maxent_feature_mass(feature_key, text_mass) AS
_maxent_if(_maxent_is_text(feature_key), text_mass, _maxent_mass_unit()::BIGINT);

CREATE OR REPLACE MACRO _maxent_all_features(text_features, field_features) AS
_maxent_if(field_features IS null, text_features, list_concat(text_features, field_features));

-- A row for each label of each document that is counted. With `also_all`, label 0 as well.
CREATE OR REPLACE MACRO _maxent_label_rows(row_table, also_all) AS TABLE
SELECT *, unnest(_maxent_if(also_all, list_append(label_ids, 0), label_ids)) AS label_id
FROM query_table(row_table)
WHERE label_ids IS NOT null;

-- A row for each of those and each `dimension` of its vector. Dimension 0 is the mean square.
CREATE OR REPLACE MACRO _maxent_vector_rows(row_table, also_all) AS TABLE
WITH _maxent_with_vectors AS (
    SELECT fold, label_ids, vector::DOUBLE[] AS vector
    FROM query_table(row_table)
    WHERE vector IS NOT null
)

SELECT
    fold,
    label_id,
    unnest(range(len(vector) + 1)) AS dimension,
    (_maxent_mass_unit() * unnest(
        list_prepend(list_dot_product(vector, vector) / len(vector), vector)
    ))::BIGINT AS mass
FROM _maxent_label_rows('_maxent_with_vectors', also_all);

CREATE OR REPLACE MACRO _maxent_vector_counts(count_table) AS TABLE
SELECT label_id, _maxent_spelling(feature)::INTEGER AS dimension, documents, mass
FROM query_table(count_table)
WHERE evidence = 'vector';

-- f_ik of equation 1 as `documents`, and the multinomial form's M_ik as `mass`.
-- A document with several labels counts under each, so their totals are counted apart, as label 0.
CREATE OR REPLACE MACRO _maxent_sum_features(featured_table, vector_table, settings_table) AS TABLE
WITH _maxent_several AS (SELECT multi_label FROM query_table(settings_table)),

_maxent_found AS (
    SELECT
        label_id, _maxent_mass(features) AS text_mass,
        unnest(_maxent_all_features(features, fields)) AS feature
    FROM _maxent_label_rows(featured_table, (FROM _maxent_several))
)

SELECT
    feature, label_id, count(*) AS documents,
    _maxent_if(
        _maxent_is_text(feature), sum(text_mass), count(*) * _maxent_mass_unit()::BIGINT
    )::BIGINT
        AS mass
FROM _maxent_found
GROUP BY feature, label_id
UNION ALL
SELECT _maxent_feature_key('vector', dimension), label_id, count(*), sum(mass)::BIGINT
FROM _maxent_vector_rows(vector_table, (FROM _maxent_several))
GROUP BY dimension, label_id;

CREATE OR REPLACE MACRO _maxent_count_pairs(row_table, label_table, settings_table) AS TABLE
WITH _maxent_regrouped AS (FROM _maxent_label_by_label(row_table)),

_maxent_labelled AS (
    SELECT content, fields, label_ids FROM _maxent_with_label_ids('_maxent_regrouped', label_table)
),

_maxent_featured AS (FROM _maxent_with_distinct_features('_maxent_labelled', settings_table)),

_maxent_vectors AS (
    SELECT 0 AS fold, vector, label_ids FROM _maxent_with_label_ids(row_table, label_table)
)

FROM _maxent_sum_features('_maxent_featured', '_maxent_vectors', settings_table);

CREATE OR REPLACE MACRO _maxent_added_up(pair_table) AS TABLE
SELECT feature, label_id, sum(documents)::BIGINT AS documents, sum(mass)::BIGINT AS mass
FROM query_table(pair_table)
GROUP BY feature, label_id;

-- A form that the call fixes takes words and phrases as one kind.
CREATE OR REPLACE MACRO _maxent_evidence_in(feature_key, is_blend) AS
_maxent_if(is_blend OR NOT _maxent_is_text(feature_key), _maxent_evidence_of(feature_key), 'text');

-- The pairs with their feature's totals beside them, and the totals themselves as label 0.
-- `known` says that the feature gets a weight: it reaches min_count, is selected, and is no
-- number before binning.
CREATE OR REPLACE MACRO _maxent_with_totals(pair_table, selected_table, settings_table) AS TABLE
WITH _maxent_totals AS MATERIALIZED (
    SELECT
        feature,
        sum(documents)::BIGINT AS total_documents,
        sum(mass)::BIGINT AS total_mass,
        _maxent_evidence_in(
            feature, (SELECT is_blend FROM query_table(settings_table))
        ) AS evidence,
        prefix(feature, chr(31) || 'vector') OR NOT _maxent_is_number(feature)
        AND sum(documents) >= (SELECT features.min_count FROM query_table(settings_table))
        AND (
            (SELECT given['max_features'] IS null FROM query_table(settings_table))
            OR feature IN (FROM query_table(selected_table))
        ) AS known,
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

FROM _maxent_both;

-- Each kind's known features and mass under each label, and for a fixed form, by their count.
-- Sums over the whole vocabulary are taken from this short table.
CREATE OR REPLACE MACRO _maxent_histogram(count_table) AS TABLE
SELECT
    0 AS fold, evidence, label_id, _maxent_if(evidence = 'text', documents, 0) AS documents,
    count(*) AS features, sum(mass) AS mass
FROM query_table(count_table)
WHERE known
GROUP BY ALL;

CREATE OR REPLACE MACRO _maxent_label_masses(histogram_table) AS TABLE
SELECT fold, evidence, label_id, mass::DOUBLE AS label_mass
FROM query_table(histogram_table)
WHERE evidence NOT IN ('text', 'vector');
