-- Add counts to a model or take them away, and make the weights again.

-- A model's settings as training has them, if it has all its counts and we know its form.
CREATE OR REPLACE MACRO _maxent_counted_settings(settings_table, model_name) AS TABLE
SELECT
    * EXCLUDE (subwords, cuts),
    MAP {'subwords': subwords::VARCHAR, 'max_features': stored['max_features']} AS given,
    coalesce(stored['form'] = 'blend', false) AS is_blend
FROM query_table(settings_table)
WHERE CASE
    WHEN method NOT IN ('analytic', 'multinomial')
        THEN _maxent_fail(concat(
            model_name, ' was fitted by the method ''', method,
            ''', which keeps no counts; train it again on all the rows.'
        ))
    WHEN stored['compact'] IS NOT null
        THEN _maxent_fail(concat(
            model_name, ' is compact, and keeps no counts; use the model that it was made from.'
        ))
    WHEN lost_rows > 0
        THEN _maxent_fail(concat(
            model_name, ' has lost some of its counts; use the whole model, or train again.'
        ))
    ELSE _maxent_require(
        _maxent_if(
            method = 'analytic',
            stored['form'] IS null
            AND try_cast(stored['delta'] AS DOUBLE) BETWEEN 1e-12 AND 1
            AND try_cast(stored['epsilon'] AS DOUBLE) BETWEEN 1e-12 AND 1,
            stored['form'] = 'blend' AND format_version > 1
            OR stored['form'] IN ('own', 'complement', 'ratio')
            AND try_cast(stored['alpha'] AS DOUBLE) BETWEEN 1e-12 AND 1e12
        ),
        concat(model_name, ' has a form or smoothing that these macros do not know; train again.')
    )
END;

-- A model's labels and pairs as _maxent_count_labels and _maxent_count_pairs gave them.
CREATE OR REPLACE MACRO _maxent_stored_labels(model_table, settings_table) AS TABLE
SELECT label, label_id, documents, 0::BIGINT AS skipped
FROM _maxent_model_labels(model_table, settings_table)
UNION ALL
SELECT null, 0, documents, skipped_documents FROM query_table(settings_table);

CREATE OR REPLACE MACRO _maxent_stored_pairs(model_table, settings_table) AS TABLE
SELECT _maxent_stored_key(setting, feature) AS feature, label_id, documents, mass
FROM query_table(model_table)
WHERE
    kind IN ('feature', 'pair', 'rare', 'column', 'vector')
    AND (label_id > 0 OR (SELECT multi_label FROM query_table(settings_table)))
    -- Bins are derived again, as subwords are.
    AND NOT coalesce(prefix(setting, 'column') AND (
        SELECT features.column_kinds FROM query_table(settings_table)
    )[try_cast(setting[8:] AS INTEGER)] = 'number', false);

-- Types whose labels may be mixed without changing their spelling.
CREATE OR REPLACE MACRO _maxent_type_family(type_name) AS
CASE
    WHEN prefix(type_name, 'ENUM') THEN 'VARCHAR'
    WHEN contains(type_name, 'INT') THEN 'INTEGER'
    ELSE type_name
END;

CREATE OR REPLACE MACRO _maxent_feature_name(feature_key) AS
CASE
    WHEN _maxent_evidence_of(feature_key) = 'vector' THEN 'their vectors'
    WHEN _maxent_is_number(feature_key) THEN 'the number ' || _maxent_spelling(feature_key)
    ELSE concat('the feature ''', _maxent_spelling(feature_key), '''')
END;

-- The model with the other labels and pairs added (`sign` 1) or taken away (-1).
CREATE OR REPLACE MACRO _maxent_recount(
    model_table, settings_table, other_label_table, other_pair_table, sign
) AS TABLE
WITH _maxent_own_labels AS MATERIALIZED (FROM _maxent_stored_labels(model_table, settings_table)),

_maxent_types AS (
    SELECT
        (SELECT typeof(any_value(label)) FROM _maxent_own_labels) AS own_type,
        (SELECT typeof(any_value(label)) FROM query_table(other_label_table)) AS other_type
),

_maxent_both_labels AS MATERIALIZED (
    SELECT 1 AS side, * FROM _maxent_own_labels
    UNION ALL
    SELECT 2, label, label_id, sign * documents, sign * skipped
    FROM query_table(other_label_table)
    WHERE (
        SELECT _maxent_require(
            _maxent_type_family(own_type) = _maxent_type_family(other_type),
            concat('the model''s labels are ', own_type, ' but the new ones are ', other_type,
            '; cast them to the same type.')
        )
        FROM _maxent_types
    )
),

_maxent_new_labels AS MATERIALIZED (
    SELECT
        label,
        (row_number() OVER (ORDER BY label ASC NULLS FIRST, _maxent_key(label) ASC) - 1)::INTEGER
            AS label_id,
        sum(documents)::BIGINT AS documents,
        greatest(sum(skipped), 0)::BIGINT AS skipped
    FROM _maxent_both_labels
    GROUP BY label, _maxent_key(label)
    HAVING label IS null OR sum(documents) != 0
),

_maxent_renumbering AS MATERIALIZED (
    SELECT
        side,
        _maxent_old.label_id,
        -- A label that is gone keeps a number, so that counts left under it are noticed.
        coalesce(
            _maxent_new.label_id, -dense_rank() OVER (ORDER BY _maxent_key(_maxent_old.label) ASC)
        )::INTEGER AS new_id
    FROM _maxent_both_labels AS _maxent_old
    LEFT JOIN _maxent_new_labels AS _maxent_new
        ON _maxent_key(_maxent_old.label) IS NOT DISTINCT FROM _maxent_key(_maxent_new.label)
),

_maxent_both_pairs AS (
    SELECT 1 AS side, * FROM _maxent_stored_pairs(model_table, settings_table)
    UNION ALL
    SELECT 2, feature, label_id, sign * documents, sign * mass FROM query_table(other_pair_table)
),

_maxent_summed_pairs AS MATERIALIZED (
    SELECT
        feature, new_id AS label_id, sum(documents)::BIGINT AS documents, sum(mass)::BIGINT AS mass
    FROM _maxent_both_pairs
    INNER JOIN _maxent_renumbering USING (side, label_id)
    GROUP BY feature, new_id
    HAVING sum(documents) != 0 OR sum(mass) != 0
),

-- No set of documents could give these counts. A document's mass is above 0 and at most 1.
_maxent_impossible AS (
    SELECT concat('the label ''', label, '''') AS what FROM _maxent_new_labels WHERE documents < 0
    UNION ALL
    SELECT _maxent_feature_name(feature)
    FROM _maxent_summed_pairs AS _maxent_pair
    LEFT JOIN _maxent_new_labels AS _maxent_label USING (label_id)
    WHERE
        _maxent_pair.documents NOT BETWEEN 1 AND coalesce(_maxent_label.documents, 0)
        OR _maxent_evidence_of(feature) != 'vector'
        AND mass NOT BETWEEN 1 AND _maxent_pair.documents * _maxent_mass_unit()
    UNION ALL
    SELECT _maxent_feature_name(feature)
    FROM _maxent_summed_pairs
    WHERE (SELECT multi_label FROM query_table(settings_table))
    GROUP BY feature
    HAVING
        max(documents) > coalesce(max(documents) FILTER (label_id = 0), 0)
        OR _maxent_evidence_of(feature) != 'vector' AND max(mass) > max(mass) FILTER (label_id = 0)
),

_maxent_possible_labels AS MATERIALIZED (
    FROM _maxent_new_labels
    WHERE (
        SELECT _maxent_require(count(*) = 0, concat(
            'the model has not counted these documents (see ', min(what),
            '); forget only rows that it was trained on, with the same text and label.'
        ))
        FROM _maxent_impossible
    )
),

_maxent_labels AS MATERIALIZED (FROM _maxent_enough_labels('_maxent_possible_labels')),

-- The check is read here too, so that it runs before any logarithm meets a negative count.
_maxent_pairs AS MATERIALIZED (
    FROM _maxent_summed_pairs WHERE (SELECT count(*) > 0 FROM _maxent_labels)
),

_maxent_fitting AS MATERIALIZED (
    FROM _maxent_deriving('_maxent_pairs', '_maxent_labels', settings_table)
),

_maxent_counts AS MATERIALIZED (FROM _maxent_all_counts('_maxent_pairs', '_maxent_fitting')),

_maxent_spread AS MATERIALIZED (FROM _maxent_histogram('_maxent_counts')),

_maxent_kept_calibration AS (
    SELECT new_id AS label_id, term.slope, term.bias
    FROM _maxent_model_labels(model_table, settings_table)
    INNER JOIN _maxent_renumbering USING (label_id)
    WHERE side = 1
),

_maxent_calibration AS (
    FROM _maxent_fill_calibration('_maxent_labels', '_maxent_kept_calibration')
),

_maxent_kept_components AS (
    SELECT
        unnest(range(len(blend))) AS component,
        unnest(blend, recursive := true),
        {
            'alpha': coalesce(stored['alpha']::DOUBLE, 0.5),
            'delta': coalesce(stored['delta']::DOUBLE, 0.5),
            'epsilon': coalesce(stored['epsilon']::DOUBLE, 0.5)
        } AS smoothing
    FROM (
        SELECT stored, coalesce(_maxent_stored_blend(stored), [{
            'evidence': 'text', 'form': coalesce(stored['form'], 'analytic'), 'slope': 1,
            'share': null
        }]) AS blend
        FROM query_table(settings_table)
    )
),

_maxent_choice AS MATERIALIZED (
    SELECT
        (SELECT list(_maxent_kept_components) FROM _maxent_kept_components) AS recipe,
        (SELECT list(_maxent_calibration) FROM _maxent_calibration) AS calibration,
        -- It was measured on other counts.
        null::DOUBLE AS held_out_accuracy
)

FROM _maxent_counted_model(
    '_maxent_labels', '_maxent_pairs', '_maxent_counts', '_maxent_spread', '_maxent_choice',
    '_maxent_fitting'
);
