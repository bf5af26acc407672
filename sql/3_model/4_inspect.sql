-- What a model holds.

-- Of everything that decides a score or an update. Numbers enter as whole multiples of 2^-30,
-- which every DuckDB version prints alike.
CREATE OR REPLACE MACRO _maxent_fingerprint(model_table) AS TABLE
SELECT left(md5(sum(md5_number_lower(concat(
    kind, '|', setting, '|', value, '|', label, '|', label_id, '|', feature, '|', documents, '|',
    mass, '|', (weight * 1073741824)::BIGINT, '|', (scale * 1073741824)::BIGINT, '|',
    (unseen * 1073741824)::BIGINT, '|', (slope * 1073741824)::BIGINT, '|',
    (bias * 1073741824)::BIGINT
)))::VARCHAR), 16) AS fingerprint
FROM query_table(model_table)
WHERE coalesce(setting, '') NOT IN (
    'text_columns', 'label_column', 'group_column', 'skipped_documents', 'held_out_accuracy'
);

CREATE OR REPLACE MACRO maxent_info(model) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_sizes AS (
    SELECT
        count(*) FILTER (kind = 'label') AS labels,
        count(*) FILTER (kind = 'feature') AS features,
        count(*) FILTER (kind = 'pair' AND weight != 0) AS weights
    FROM _maxent_model
)

SELECT
    format_version,
    method,
    stored['form'] AS form,
    stored['alpha']::DOUBLE AS alpha,
    stored['delta']::DOUBLE AS delta,
    stored['epsilon']::DOUBLE AS epsilon,
    stored['calibrate']::BOOLEAN AS calibrate,
    options.ngrams,
    options.cooccurrence,
    options.stop_words,
    options.min_count,
    own_tokens,
    multi_label,
    feature_values AS "values",
    stored['width']::DOUBLE AS width,
    stored['widths'] AS widths,
    stored['l2']::DOUBLE AS l2,
    stored['guided']::BOOLEAN AS guided,
    stored['selection'] AS selection,
    stored['max_features']::BIGINT AS max_features,
    stored['companions']::INTEGER AS companions,
    stored['chi_weight']::DOUBLE AS chi_weight,
    stored['mi_weight']::DOUBLE AS mi_weight,
    stored['converged']::BOOLEAN AS converged,
    stored['iterations']::BIGINT AS iterations,
    stored['text_columns']::VARCHAR[] AS text_columns,
    stored['label_column'] AS label_column,
    stored['group_column'] AS group_column,
    documents,
    skipped_documents,
    labels,
    features,
    weights,
    stored['held_out_accuracy']::DOUBLE AS held_out_accuracy,
    fingerprint
FROM (SELECT * RENAME (features AS options) FROM _maxent_model_settings(model, model))
CROSS JOIN _maxent_sizes
CROSS JOIN _maxent_fingerprint('_maxent_model')
WHERE stored IS NOT null;

COMMENT ON MACRO TABLE maxent_info IS
'One row about a model: its options, sizes, held-out accuracy and fingerprint.';

CREATE OR REPLACE MACRO maxent_weights(model, top := null) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_model_settings(model, model) WHERE _maxent_is_top(top)
),

_maxent_labels AS MATERIALIZED (
    SELECT label, label_id, term.constant, term.unseen
    FROM _maxent_model_labels('_maxent_model', '_maxent_settings')
),

_maxent_shared AS NOT MATERIALIZED (
    SELECT feature, weight AS shared FROM _maxent_model WHERE kind = 'feature'
),

_maxent_pairs AS NOT MATERIALIZED (
    SELECT feature, label_id, documents, weight FROM _maxent_model WHERE kind = 'pair'
),

_maxent_every_pair AS (
    SELECT label, feature, unseen + shared + coalesce(weight, 0) AS weight
    FROM _maxent_shared
    CROSS JOIN _maxent_labels
    LEFT JOIN _maxent_pairs USING (feature, label_id)
    WHERE top IS null
),

_maxent_mean_weights AS (
    SELECT
        feature,
        (_maxent_exact_sum(weight) + (SELECT _maxent_exact_sum(unseen) FROM _maxent_labels))
        / (SELECT count(*) FROM _maxent_labels) AS mean_weight
    FROM _maxent_pairs
    GROUP BY feature
),

-- A telling feature weighs more here than under the average label. Counted weights are largest
-- for features seen once, so their lead is multiplied by the log of their support.
_maxent_telling AS (
    SELECT
        label,
        label_id,
        feature,
        unseen + shared + weight AS weight,
        (unseen + _maxent_pairs.weight + _maxent_if(multi_label, shared, -mean_weight))
        * _maxent_if(method IN ('analytic', 'multinomial'), ln(1 + _maxent_pairs.documents), 1)
            AS telling
    FROM _maxent_pairs
    INNER JOIN _maxent_shared USING (feature)
    INNER JOIN _maxent_mean_weights USING (feature)
    INNER JOIN _maxent_labels USING (label_id)
    CROSS JOIN _maxent_settings
    WHERE top IS NOT null
),

_maxent_most_telling AS (
    SELECT label, feature, weight
    FROM _maxent_telling
    WHERE telling > 0
    QUALIFY row_number() OVER (PARTITION BY label_id ORDER BY telling DESC, feature ASC) <= top
    ORDER BY label_id ASC, telling DESC, feature ASC
)

SELECT label, null::VARCHAR AS feature, constant AS weight FROM _maxent_labels WHERE top IS null
UNION ALL
FROM _maxent_every_pair
UNION ALL
FROM _maxent_most_telling
UNION ALL
-- No row: with `top`, this is the only arm that the wrong table does not leave empty.
SELECT null, null, null FROM _maxent_settings WHERE stored IS null;

COMMENT ON MACRO TABLE maxent_weights IS
'A model''s weight for each label and feature, or each label''s most telling features.';
