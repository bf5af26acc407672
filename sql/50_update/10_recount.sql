-- Add counts to a model or take them away, and make the weights again.

CREATE OR REPLACE MACRO _maxent_thresholds_dropped() AS
'The thresholds were dropped, because they were proved for the model as it was. Find them again.';

-- The settings without what was measured on a model that is about to change.
CREATE OR REPLACE MACRO _maxent_unproved(stored) AS
map_concat(stored, _maxent_as_map({'thresholds': null, 'held_out_accuracy': null}));

-- Takes a model's settings, and gives them as training has them, if it has all its counts and we
-- know its form.
CREATE OR REPLACE MACRO _maxent_counted_settings(settings_table, model_name) AS TABLE
SELECT
    * EXCLUDE (subwords, cuts, competition, cut)
    REPLACE (map_concat(_maxent_unproved(stored), _maxent_as_map({'note_seen': null})) AS stored),
    MAP {'subwords': subwords::VARCHAR, 'max_features': stored['max_features']} AS given,
    coalesce(stored['form'] = 'blend', false) AS is_blend,
    competition IS NOT null AS compete,
    _maxent_is_bounded(stored) AS ours_bounded,
    false AS theirs_bounded,
    CASE WHEN stored['thresholds'] IS NOT null THEN [_maxent_thresholds_dropped()] END AS notices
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
            model_name, ' has lost some of its counts, as a published model has; ',
            'use the model as training wrote it, or train again.'
        ))
    ELSE _maxent_require(
        _maxent_if(
            method = 'analytic',
            stored['form'] IS null
            AND try_cast(stored['delta'] AS DOUBLE) BETWEEN 1e-12 AND 1
            AND try_cast(stored['epsilon'] AS DOUBLE) BETWEEN 1e-12 AND 1,
            stored['form'] = 'blend' AND _maxent_is_sealed(format_version)
            OR stored['form'] IN ('own', 'complement', 'ratio')
            AND try_cast(stored['alpha'] AS DOUBLE) BETWEEN 1e-12 AND 1e12
        ),
        concat(model_name, ' has a form or smoothing that these macros do not know; train again.')
    )
END;

-- Gives a model's labels as _maxent_count_labels gave them.
CREATE OR REPLACE MACRO _maxent_stored_labels(model_table, settings_table) AS TABLE
SELECT label, label_id, documents, 0::BIGINT AS skipped
FROM _maxent_model_labels(model_table, settings_table)
UNION ALL
SELECT null, 0, documents, skipped_documents FROM query_table(settings_table)
UNION ALL
SELECT null, -1, untagged, 0
FROM query_table(settings_table)
WHERE stored['untagged_documents'] != '0';

-- Gives a model's pairs as _maxent_count_pairs gave them.
CREATE OR REPLACE MACRO _maxent_stored_pairs(model_table, settings_table) AS TABLE
SELECT
    _maxent_stored_key(setting, feature) AS feature, label_id, documents, mass,
    unseen::BIGINT AS signatures
FROM query_table(model_table)
WHERE
    kind IN ('feature', 'pair', 'rare', 'column', 'vector')
    AND (label_id != 0 OR (SELECT multi_label FROM query_table(settings_table)))
    -- Bins are derived again, as subwords are.
    AND NOT coalesce(prefix(setting, 'column') AND (
        SELECT features.column_kinds FROM query_table(settings_table)
    )[try_cast(setting[8:] AS INTEGER)] LIKE 'number%', false);

CREATE OR REPLACE MACRO _maxent_feature_name(feature_key) AS
CASE
    WHEN _maxent_evidence_of(feature_key) = 'vector' THEN 'their vectors'
    WHEN prefix(feature_key, chr(31) || 'rounded') THEN 'their weights'
    WHEN _maxent_is_number(feature_key) THEN 'the number ' || _maxent_spelling(feature_key)
    ELSE concat('the feature ''', _maxent_spelling(feature_key), '''')
END;

-- Takes a model's labels and another table of them. Gives both, the other's `sign` applied, with
-- the `side` that each came from and the `new_id` of its label. A label that is gone gets one below
-- -1, so that counts left under it are noticed.
CREATE OR REPLACE MACRO _maxent_matched_labels(own_table, other_table, sign) AS TABLE
WITH _maxent_both AS (
    SELECT 1 AS side, * FROM query_table(own_table)
    UNION ALL
    SELECT 2, label, label_id, sign * documents, sign * skipped FROM query_table(other_table)
),

_maxent_summed AS (
    SELECT *, sum(documents) OVER same_label != 0 AS remains
    FROM _maxent_both
    WINDOW same_label AS (PARTITION BY least(label_id, 1), _maxent_key(label))
)

SELECT * EXCLUDE (remains), (CASE
    WHEN label_id <= 0 THEN label_id
    WHEN remains THEN dense_rank() OVER in_order
    ELSE -1 - dense_rank() OVER in_order
END)::INTEGER AS new_id
FROM _maxent_summed
WINDOW in_order AS (PARTITION BY label_id > 0, remains ORDER BY label ASC, _maxent_key(label) ASC);

-- Takes summed labels, pairs and `document` rows. Gives `what` no set of documents could have
-- given. A document's mass is above 0 and at most 1.
CREATE OR REPLACE MACRO _maxent_impossible(
    label_table, pair_table, document_table, settings_table
) AS TABLE
SELECT concat('see the label ''', label, '''') AS what FROM query_table(label_table)
WHERE documents < 0
UNION ALL
SELECT 'some have no text or no label' FROM query_table(label_table) WHERE skipped < 0
UNION ALL
SELECT 'some differ from every row that it counted'
FROM query_table(document_table)
WHERE documents <= 0 OR mass < 0
UNION ALL
SELECT 'see ' || _maxent_feature_name(feature)
FROM query_table(pair_table) AS _maxent_pair
LEFT JOIN query_table(label_table) AS _maxent_label USING (label_id)
WHERE
    _maxent_pair.documents < 1 OR _maxent_label.documents IS null
    OR _maxent_pair.documents > _maxent_label.documents AND NOT (
        contains(feature, ' ') AND (SELECT features.phrase_repeats FROM query_table(settings_table))
    )
    OR _maxent_evidence_of(feature) != 'vector'
    AND mass NOT BETWEEN 1 AND _maxent_pair.documents * _maxent_mass_unit()
UNION ALL
SELECT 'see ' || _maxent_feature_name(feature)
FROM query_table(pair_table)
WHERE (SELECT multi_label FROM query_table(settings_table))
GROUP BY feature
HAVING
    max(documents) > coalesce(max(documents) FILTER (label_id = 0), 0)
    OR _maxent_evidence_of(feature) != 'vector' AND max(mass) > max(mass) FILTER (label_id = 0);

-- Takes a model, _maxent_matched_labels and the new labels. Gives its _maxent_calibration. A
-- rebalanced model keeps its shares; a new label takes its share of the rows from theirs.
CREATE OR REPLACE MACRO _maxent_kept_choice(
    model_table, matched_table, label_table, settings_table
) AS TABLE
WITH _maxent_before AS (
    SELECT
        new_id AS label_id, slope, scale AS old_share, _maxent_label.documents,
        bias - _maxent_if(compete, coalesce(ln(_maxent_odds_factor(
            _maxent_label.documents / _maxent_setting.documents, scale, true
        )), 0), 0) AS bias,
        _maxent_label.documents - mass AS copies
    FROM (FROM query_table(model_table) WHERE kind = 'label') AS _maxent_label
    INNER JOIN (SELECT label_id, new_id FROM query_table(matched_table) WHERE side = 1)
        USING (label_id)
    CROSS JOIN query_table(settings_table) AS _maxent_setting
),

-- Labels that are merged take the mean of their biases.
_maxent_old AS MATERIALIZED (
    SELECT
        label_id, max(slope) AS slope, sum(copies)::BIGINT AS copies,
        _maxent_if(count(*) = 1, max(old_share), _maxent_grid_sum(old_share)) AS old_share,
        _maxent_if(count(*) = 1, max(bias), _maxent_exact_sum(bias * documents) / sum(documents))
            AS bias
    FROM _maxent_before
    GROUP BY label_id
),

_maxent_listed AS (
    SELECT
        label_id, slope, bias, old_share, multi_label,
        _maxent_ceiling_examples(documents, copies, stored) AS examples,
        documents / (SELECT max(documents) FROM query_table(label_table)) AS trained_share
    FROM _maxent_fill_calibration(label_table, '_maxent_old')
    CROSS JOIN (SELECT multi_label, stored FROM query_table(settings_table))
),

_maxent_calibration AS (
    SELECT
        label_id, slope, bias, examples,
        CASE
            WHEN count(old_share) OVER whole = 0 THEN null
            WHEN old_share IS null OR multi_label THEN coalesce(old_share, trained_share)
            ELSE old_share / sum(_maxent_on_grid(old_share)) OVER whole
            * (1 - sum(_maxent_if(old_share IS null, _maxent_on_grid(trained_share), 0)) OVER whole)
        END AS share
    FROM _maxent_listed
    WINDOW whole AS (PARTITION BY true)
)

SELECT
    (SELECT list(_maxent_calibration) FROM _maxent_calibration) AS calibration,
    stored['competition'] AS competition, stored['cut'] AS cut, null::DOUBLE AS held_out_accuracy
FROM query_table(settings_table);

-- Gives a model's components as _maxent_fitted_recipe gave them.
CREATE OR REPLACE MACRO _maxent_kept_recipe(settings_table) AS TABLE
SELECT
    *, dense_rank() OVER (ORDER BY evidence DESC)::INTEGER AS part, _maxent_slot_of(form) AS slot
FROM (
    SELECT
        unnest(range(len(blend))) AS component, unnest(blend, recursive := true), multi_label,
        {
            'alpha': coalesce(stored['alpha']::DOUBLE, 0.5),
            'delta': coalesce(stored['delta']::DOUBLE, 0.5),
            'epsilon': coalesce(stored['epsilon']::DOUBLE, 0.5)
        } AS smoothing
    FROM (
        SELECT stored, multi_label, coalesce(_maxent_stored_blend(stored), [{
            'evidence': 'text', 'form': coalesce(stored['form'], 'analytic'), 'slope': 1,
            'share': null
        }]) AS blend
        FROM query_table(settings_table)
    )
);

-- Takes two tables of pairs, and gives the first. If the second is a bounded model's, the first
-- loses the phrases that the second lacks: each phrase must be counted in every row, or in none.
CREATE OR REPLACE MACRO _maxent_within(pair_table, other_table, is_bounded) AS TABLE
FROM query_table(pair_table)
WHERE _maxent_is_counted(feature, NOT is_bounded OR feature IN (
    SELECT feature FROM query_table(other_table) WHERE is_bounded
));

-- Gives the model with the other labels, pairs and `document` rows added (`sign` 1) or taken away
-- (-1). It lists its documents only if both sides do. Its settings must be `_maxent_settings`, with
-- whether its own counts and the others' are bounded, as `ours_bounded` and `theirs_bounded`.
CREATE OR REPLACE MACRO _maxent_recount(
    model_table, settings_table, other_label_table, other_pair_table, other_document_table, sign
) AS TABLE
WITH _maxent_own_labels AS (FROM _maxent_stored_labels(model_table, settings_table)),

_maxent_matched AS MATERIALIZED (
    FROM _maxent_matched_labels('_maxent_own_labels', other_label_table, sign)
),

_maxent_new_labels AS MATERIALIZED (
    SELECT
        any_value(label) AS label, new_id AS label_id, sum(documents)::BIGINT AS documents,
        sum(skipped)::BIGINT AS skipped
    FROM _maxent_matched
    GROUP BY new_id
    HAVING new_id = 0 OR sum(documents) != 0 AND (
        new_id > 0 OR (SELECT _maxent_counts_untagged(stored) FROM query_table(settings_table))
    )
),

_maxent_own_pairs AS NOT MATERIALIZED (FROM _maxent_stored_pairs(model_table, settings_table)),

_maxent_other_pairs AS MATERIALIZED (
    FROM query_table(other_pair_table) WHERE feature != _maxent_blank()
),

_maxent_categories AS (
    SELECT feature, sum(documents)::BIGINT AS documents
    FROM _maxent_own_pairs
    WHERE _maxent_is_category(feature)
    GROUP BY feature
),

_maxent_both_pairs AS (
    SELECT 1 AS side, *
    FROM _maxent_within(
        '_maxent_own_pairs', '_maxent_other_pairs',
        (SELECT theirs_bounded FROM query_table(settings_table))
    )
    UNION ALL
    SELECT
        2, coalesce(category, feature), label_id, sign * documents, sign * mass, sign * signatures
    FROM _maxent_within(
        '_maxent_other_pairs', '_maxent_own_pairs',
        (SELECT ours_bounded FROM query_table(settings_table))
    )
    LEFT JOIN _maxent_category_matches('_maxent_other_pairs', '_maxent_categories', settings_table)
        USING (feature)
    WHERE label_id >= 0 OR (SELECT compete FROM query_table(settings_table))
),

_maxent_summed_pairs AS MATERIALIZED (
    SELECT
        0 AS fold, feature, new_id AS label_id, sum(documents)::BIGINT AS documents,
        sum(mass)::BIGINT AS mass,
        CASE
            WHEN (SELECT _maxent_keeps_signatures(stored) FROM query_table(settings_table))
                THEN _maxent_signature_sum(signatures)
        END AS signatures
    FROM _maxent_both_pairs
    INNER JOIN (SELECT side, label_id, new_id FROM _maxent_matched) USING (side, label_id)
    GROUP BY feature, new_id
    HAVING sum(documents) != 0 OR sum(mass) != 0
),

-- A bounded model lists only some of its rows, so it may forget one that it does not list.
_maxent_documents AS MATERIALIZED (
    SELECT
        kind, setting, value, sum(documents)::BIGINT AS documents,
        CASE WHEN count(mass) = count(*) THEN sum(mass)::BIGINT END AS mass
    FROM (
        SELECT kind, setting, value, documents, mass
        FROM query_table(model_table)
        WHERE kind = 'document'
        UNION ALL
        SELECT kind, setting, value, sign * documents, sign * mass
        FROM query_table(other_document_table)
    )
    CROSS JOIN (SELECT ours_bounded FROM query_table(settings_table) WHERE lists_documents)
    GROUP BY kind, setting, value, ours_bounded
    HAVING
        (sum(documents) != 0 OR sum(mass) != 0 AND count(mass) = count(*))
        AND NOT (ours_bounded AND sum(documents) < 0)
),

_maxent_possible_labels AS MATERIALIZED (
    FROM _maxent_new_labels
    WHERE (
        SELECT _maxent_require(count(*) = 0, concat(
            'the model has not counted these documents (', min(what),
            '); forget only rows that it was trained on, with the same text, label and weight.'
        ))
        FROM _maxent_impossible(
            '_maxent_new_labels', '_maxent_summed_pairs', '_maxent_documents', settings_table
        )
    )
),

_maxent_labels AS MATERIALIZED (FROM _maxent_enough_labels('_maxent_possible_labels')),

-- The check is read here too, so that it runs before any logarithm meets a negative count.
_maxent_pairs AS MATERIALIZED (
    FROM _maxent_summed_pairs WHERE (SELECT count(*) > 0 FROM _maxent_labels)
),

_maxent_recipe AS MATERIALIZED (FROM _maxent_kept_recipe(settings_table)),

_maxent_choice AS MATERIALIZED (
    FROM _maxent_kept_choice(model_table, '_maxent_matched', '_maxent_labels', settings_table)
)

FROM query(_maxent_staged(
    list_concat(_maxent_totalling_stages(), _maxent_writing_stages()),
    'updates fixed fields vector extras selects'
));
