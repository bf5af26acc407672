-- What a model holds.

-- As people read it: a piece of a word has dots where the word goes on, and < or > at its end.
CREATE OR REPLACE MACRO _maxent_shown(kind, spelling, vector_column) AS
CASE kind
    WHEN 'subword' THEN replace(replace('…' || spelling || '…', '…<', '<'), '>…', '>')
    WHEN 'vector' THEN vector_column || coalesce('[' || nullif(spelling, '0') || ']', '')
    ELSE spelling
END;

-- Gives the row of maxent_info. Adding up the digest takes most of the time, and a model that was
-- just written needs none.
CREATE OR REPLACE MACRO _maxent_model_info(model, settings_table, with_digest, shown_as) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS (SELECT * RENAME (features AS options) FROM query_table(settings_table)),

_maxent_weighed AS NOT MATERIALIZED (FROM _maxent_model WHERE weight IS NOT null AND label IS null),

_maxent_sizes AS (
    SELECT
        count(*) FILTER (label_id = 0 OR kind = 'feature') AS features,
        count(*) FILTER (label_id > 0 AND weight != 0) AS weights,
        sum(CASE WHEN with_digest THEN _maxent_row_digest(
            _maxent_stored_key(setting, feature), label_id,
            _maxent_row_checksum(label_id, documents, mass, weight, scale)
        ) END)::VARCHAR AS digest
    FROM _maxent_weighed
),

_maxent_format_1_rows AS (
    SELECT _maxent_model.*
    FROM _maxent_model
    CROSS JOIN (SELECT 1 FROM _maxent_settings WHERE NOT _maxent_is_sealed(format_version))
),

_maxent_contributions AS (
    SELECT map_from_entries(list({'key': name, 'value': share} ORDER BY share DESC, name ASC))
        AS contributions
    FROM (
        SELECT DISTINCT one.share, CASE
            WHEN one.evidence = 'vector' THEN 'vector ' || options.vector_column
            WHEN prefix(one.evidence, 'column')
                THEN 'column ' || options.feature_columns[one.evidence[8:]::INTEGER]
            ELSE one.evidence
        END AS name
        FROM (SELECT options, unnest(_maxent_stored_blend(stored)) AS one FROM _maxent_settings)
        WHERE one.share IS NOT null
    )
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
    labelled_documents + adopted_documents AS documents,
    skipped_documents,
    label_count AS labels,
    features,
    weights,
    stored['held_out_accuracy']::DOUBLE AS held_out_accuracy,
    coalesce(stored['seal'], fingerprint) AS fingerprint,
    subwords,
    options.feature_columns,
    options.vector_column,
    contributions,
    coalesce(stored['warnings']::VARCHAR[], []) AS warnings,
    adopted_documents,
    labelled_documents,
    CASE WHEN multi_label THEN cut END AS cut,
    CASE WHEN stored['thresholds'] IS NOT null THEN map(
        (SELECT list(label::VARCHAR ORDER BY label_id ASC) FROM _maxent_model WHERE kind = 'label'),
        stored['thresholds']::DOUBLE[]
    ) END AS thresholds,
    stored['compact'] IS NOT null AS compact,
    coalesce(_maxent_stored_rules(stored['rules']), [])
    ::STRUCT(keyword VARCHAR, label VARCHAR, action VARCHAR)[] AS rules
FROM _maxent_settings
CROSS JOIN _maxent_sizes
CROSS JOIN _maxent_fingerprint('_maxent_format_1_rows')
CROSS JOIN _maxent_contributions
WHERE _maxent_require(
    NOT (with_digest AND _maxent_is_sealed(format_version)) OR digest = stored['digest'],
    concat(
        shown_as, ' is not a whole model that can be read: some of its features were changed; ',
        'use the table as training wrote it, or train again.'
    )
);

CREATE OR REPLACE MACRO maxent_info(model) AS TABLE
WITH _maxent_checked AS MATERIALIZED (FROM _maxent_model_settings(model, model))

FROM _maxent_model_info(model, '_maxent_checked', true, model);

CREATE OR REPLACE MACRO maxent_weights(model, top := null) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_model_settings(model, model) WHERE _maxent_is_top(top)
),

_maxent_labels AS MATERIALIZED (
    SELECT label, label_id, constant, unseen
    FROM _maxent_model_labels('_maxent_model', '_maxent_settings')
),

_maxent_keyed_rows AS NOT MATERIALIZED (
    SELECT * REPLACE (_maxent_stored_key(setting, feature) AS feature), feature AS spelling
    FROM _maxent_weighed_rows(model)
    WHERE kind IN ('feature', 'pair', 'column') OR top IS null
),

_maxent_shared AS NOT MATERIALIZED (
    SELECT
        feature, weight AS shared, setting IS null AS is_text,
        _maxent_shown(
            kind, spelling, (SELECT features.vector_column FROM _maxent_settings)
        ) AS shown
    FROM _maxent_keyed_rows
    WHERE label_id = 0
),

_maxent_pairs AS NOT MATERIALIZED (
    SELECT feature, label_id, documents, weight FROM _maxent_keyed_rows WHERE label_id > 0
),

_maxent_every_pair AS (
    SELECT label, shown, _maxent_if(is_text, unseen, 0) + shared + coalesce(weight, 0) AS weight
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
        shown AS feature,
        _maxent_if(is_text, unseen, 0) + shared + weight AS weight,
        (unseen + _maxent_pairs.weight + CASE
            WHEN multi_label AND competition IS null THEN shared
            WHEN multi_label AND untagged > 0 THEN least(shared, -mean_weight)
            ELSE -mean_weight
        END)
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
-- With `top`, this is the only arm that the wrong table does not leave empty.
SELECT null, null, null FROM _maxent_settings WHERE _maxent_only_runs_checks(stored IS null);
