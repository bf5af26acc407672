-- Counting. Everything later is a function of the counts, and they add up. A table of pairs has
-- `feature`, `label_id`, `documents` and `mass`, and keeps the `fold` of rows that have one.

-- Masses are integers, in units of 2^-30, so that they add and subtract exactly.
CREATE OR REPLACE MACRO _maxent_mass_unit() AS 2 ** 30;

-- A text's features share a length of 1. Each feature of a column weighs 1 by itself.
CREATE OR REPLACE MACRO _maxent_mass(text_features) AS
(_maxent_mass_unit() / sqrt(greatest(len(text_features), 1)))::BIGINT;

CREATE OR REPLACE MACRO _maxent_all_features(text_features, field_features) AS
_maxent_if(field_features IS null, text_features, list_concat(text_features, field_features));

-- The labels that a row is counted under. Where tags compete, "no tag" is the label -1.
CREATE OR REPLACE MACRO _maxent_own_labels(label_ids, compete) AS
_maxent_if(compete AND label_ids = [], [-1], label_ids);

-- Takes rows with `label_ids`. Gives each once for each `label_id` that it is counted under. A row
-- with several labels counts under each, so their totals are counted apart, as label 0.
CREATE OR REPLACE MACRO _maxent_label_rows(row_table, settings_table, with_totals) AS TABLE
SELECT * EXCLUDE (multi_label, compete), unnest(list_concat(
    _maxent_own_labels(label_ids, compete), CASE WHEN multi_label OR with_totals THEN [0] END
)) AS label_id
FROM query_table(row_table)
CROSS JOIN (SELECT multi_label, compete FROM query_table(settings_table))
WHERE label_ids IS NOT null;

-- Takes rows with `label_ids`, `features` and `row_weight`, and gives their pairs: f_ik of equation
-- 1 as `documents`, and the multinomial form's M_ik as `mass`.
CREATE OR REPLACE MACRO _maxent_text_pairs(row_table, settings_table, with_totals) AS TABLE
SELECT * EXCLUDE (mass), count(*) AS documents, sum(mass)::BIGINT AS mass
FROM (
    SELECT
        COLUMNS('^(fold|label_id)$'), unnest(features) AS feature,
        (_maxent_mass(features) * row_weight)::BIGINT AS mass
    FROM _maxent_label_rows(row_table, settings_table, with_totals)
)
GROUP BY ALL;

-- Takes rows with `label_ids`, `fields`, `vector` and `row_weight`, and gives the pairs of those. A
-- vector's features are its dimensions, of which 0 is the mean square.
CREATE OR REPLACE MACRO _maxent_extra_pairs(row_table, settings_table, with_totals) AS TABLE
WITH _maxent_with_extras AS NOT MATERIALIZED (
    SELECT COLUMNS('^(fold|label_id)$'), fields, vector::DOUBLE[] AS vector, row_weight
    FROM _maxent_label_rows(row_table, settings_table, with_totals)
    WHERE fields IS NOT null OR vector IS NOT null
),

_maxent_amounts AS (
    SELECT * EXCLUDE (fields, vector, row_weight), unnest(fields) AS feature, row_weight AS amount
    FROM _maxent_with_extras
    UNION ALL BY NAME
    SELECT
        * EXCLUDE (fields, vector, row_weight), unnest(range(len(vector) + 1)) AS dimension,
        unnest(list_prepend(list_dot_product(vector, vector) / len(vector), vector)) AS amount
    FROM _maxent_with_extras
    WHERE vector IS NOT null
)

SELECT * EXCLUDE (dimension) REPLACE (
    coalesce(feature, _maxent_feature_key('vector', dimension)) AS feature
)
FROM (
    SELECT
        * EXCLUDE (amount), count(*) AS documents,
        sum((_maxent_mass_unit() * amount)::BIGINT)::BIGINT AS mass
    FROM _maxent_amounts
    GROUP BY ALL
);

-- Takes training's rows, and gives their pairs.
CREATE OR REPLACE MACRO _maxent_count_pairs(row_table, label_table, settings_table) AS TABLE
WITH _maxent_regrouped AS (FROM _maxent_label_by_label(row_table) WHERE label_keys IS NOT null),

_maxent_texts AS (
    SELECT content, row_weight, label_ids
    FROM _maxent_with_label_ids('_maxent_regrouped', label_table)
),

_maxent_featured AS (FROM _maxent_with_distinct_features('_maxent_texts', settings_table)),

_maxent_others AS NOT MATERIALIZED (FROM _maxent_with_label_ids(row_table, label_table))

SELECT feature, label_id, documents, mass
FROM (
    FROM _maxent_text_pairs('_maxent_featured', settings_table, false)
    UNION ALL BY NAME
    FROM _maxent_extra_pairs('_maxent_others', settings_table, false)
);

-- Takes pairs, and gives each once.
CREATE OR REPLACE MACRO _maxent_added_up(pair_table) AS TABLE
SELECT
    COLUMNS('^(fold|feature|label_id)$'), sum(documents)::BIGINT AS documents,
    sum(mass)::BIGINT AS mass
FROM query_table(pair_table)
GROUP BY ALL;

-- A form that the call fixes takes words and phrases as one kind.
CREATE OR REPLACE MACRO _maxent_evidence_in(feature_key, is_blend) AS
_maxent_if(is_blend OR NOT _maxent_is_text(feature_key), _maxent_evidence_of(feature_key), 'text');

-- Takes and gives any rows, with a NULL `fold` if they have none.
CREATE OR REPLACE MACRO _maxent_with_fold(row_table) AS TABLE
FROM query_table(row_table)
UNION ALL BY NAME
SELECT 0 AS fold WHERE false;

-- Takes pairs. Gives the `label_mass` of each `fold`, kind of `evidence` and `label_id`.
CREATE OR REPLACE MACRO _maxent_label_masses(pair_table, settings_table) AS TABLE
SELECT
    coalesce(fold, 0) AS fold, _maxent_evidence_in(feature, is_blend) AS evidence, label_id,
    sum(mass) AS label_mass
FROM _maxent_with_fold(pair_table)
CROSS JOIN (SELECT is_blend FROM query_table(settings_table))
GROUP BY ALL;

-- Takes pairs, and gives a vector's by their `dimension`.
CREATE OR REPLACE MACRO _maxent_vector_counts(pair_table) AS TABLE
SELECT
    COLUMNS('^(fold|label_id)$'), _maxent_spelling(feature)::INTEGER AS dimension, documents, mass
FROM query_table(pair_table)
WHERE prefix(feature, chr(31) || 'vector');
