-- The counts that weights are made from.

-- Takes pairs. Gives the `label_mass` and the `documents` of each `fold`, kind of `evidence` and
-- `label_id`. Those of the evidence 'prior' are the blank feature's, and so count the rows.
CREATE OR REPLACE MACRO _maxent_label_masses(pair_table, settings_table) AS TABLE
SELECT
    fold, _maxent_evidence_in(feature, is_blend) AS evidence, label_id, sum(mass) AS label_mass,
    sum(documents)::BIGINT AS documents
FROM query_table(pair_table)
CROSS JOIN (SELECT is_blend FROM query_table(settings_table))
GROUP BY ALL;

-- Takes those. Gives each `fold`, `evidence` and `label_id` of the blend the `evening` that scales
-- its mass as if all `labels` were of one size, so that a pair that was never seen needs no weight.
-- The evening prior keeps a label with a few rows from being magnified.
CREATE OR REPLACE MACRO _maxent_evenings(mass_table, settings_table) AS TABLE
SELECT
    fold, evidence, label_id,
    count(DISTINCT nullif(label_id, 0)) OVER (PARTITION BY fold) AS labels,
    (
        sum(_maxent_if((label_id = 0) = against_all, label_mass, 0))
        OVER (PARTITION BY fold, evidence) / labels + prior_mass
    ) / (label_mass + prior_mass) / _maxent_mass_unit() AS evening
FROM query_table(mass_table)
CROSS JOIN (
    SELECT
        _maxent_against_all(multi_label, compete) AS against_all,
        coalesce(stored['evening_prior']::DOUBLE, 0) * _maxent_mass_unit() AS prior_mass
    FROM query_table(settings_table)
)
WHERE NOT list_contains(['text', 'vector', 'prior'], evidence) AND label_mass > 0;

-- 1 less the entropy of a feature's even masses, as a share of the most that it can be. `masses` is
-- their sum, and `spreads` that of mass * ln(mass).
CREATE OR REPLACE MACRO _maxent_selectivity(masses, spreads, labels) AS
CASE
    WHEN masses > 0
        THEN _maxent_clip(1 - (ln(masses) - spreads / masses) / ln(greatest(labels, 2)), 0, 1)
    ELSE 0
END;

-- Takes pairs and _maxent_evenings. Gives the pairs with their `evidence` and `even_mass`, and
-- their feature's `total_mass`, `even_total` and `selectivity`, and whether it is `known`, which
-- means that it gets a weight.
--
-- Each feature also has a row for its total, as label 0. Most features have only one label. In a
-- blend such a pair `is_alone`, and stands for its total too.
CREATE OR REPLACE MACRO _maxent_with_totals(
    pair_table, evening_table, selected_table, settings_table, plan
) AS TABLE
WITH _maxent_evened AS NOT MATERIALIZED (
    SELECT * EXCLUDE (evening), coalesce(mass * evening, 0) AS even_mass
    FROM (
        SELECT
            _maxent_pair.*, _maxent_evidence_in(feature, is_blend) AS evidence,
            _maxent_adds_to_whole(label_id, multi_label) AS is_whole,
            _maxent_stands_for_total(label_id, multi_label, compete) AS is_kept
        FROM query_table(pair_table) AS _maxent_pair
        CROSS JOIN (SELECT is_blend, multi_label, compete FROM query_table(settings_table))
        WHERE feature != _maxent_blank()
    )
    LEFT JOIN _maxent_hashed(evening_table) USING (fold, evidence, label_id)
),

_maxent_summed AS (
    SELECT
        fold, feature,
        sum(documents * is_whole::INTEGER)::BIGINT AS documents,
        sum(mass * is_whole::INTEGER)::BIGINT AS total_mass,
        _maxent_signature_sum(signatures * is_whole::INTEGER) AS signatures,
        _maxent_if(count(*) = 1, max(label_id), 0) AS sole_id,
        max(even_mass * is_kept::INTEGER) AS kept_mass,
        _maxent_exact_sum(even_mass * (label_id != 0)::INTEGER) AS even_total,
        _maxent_exact_sum(spread) AS spreads,
        max(labels) AS labels
    FROM (
        SELECT
            *,
            _maxent_if(label_id != 0 AND even_mass > 0, even_mass * ln(even_mass), 0) AS spread
        FROM _maxent_evened
    )
    GROUP BY fold, feature
),

_maxent_judged_totals AS NOT MATERIALIZED (
    SELECT
        fold, feature, documents, total_mass, signatures, sole_id,
        _maxent_if(sole_id = 0, even_total, kept_mass) AS even_total,
        _maxent_evidence_in(feature, is_blend) AS evidence,
        _maxent_if(sole_id = 0, _maxent_selectivity(even_total, spreads, labels), 1) AS selectivity,
        _maxent_may_have_weight(feature, documents, signatures, rule) AS known,
        omits_totals AND sole_id != 0 AND _maxent_is_text(feature) AS is_alone,
        _maxent_if(is_alone OR multi_label, kept_mass, 0) AS even_mass
    FROM _maxent_summed
    CROSS JOIN _maxent_selection_rule(settings_table)
    CROSS JOIN (
        SELECT
            is_blend, multi_label,
            is_blend AND NOT _maxent_is_before_format_3(stored) AS omits_totals
        FROM query_table(settings_table)
    )
),

_maxent_totals AS MATERIALIZED (
    FROM query(_maxent_changed_for(
        plan, 'selects', '_maxent_with_selection',
        ['_maxent_judged_totals', selected_table, settings_table]
    ))
)

SELECT
    fold, feature, _maxent_if(is_alone, sole_id, 0) AS label_id, evidence, documents,
    total_mass AS mass, signatures, even_mass, total_mass,
    even_total, selectivity, known, is_alone
FROM _maxent_totals
UNION ALL
SELECT
    fold, feature, label_id, evidence, documents, mass, signatures, even_mass, total_mass,
    even_total, selectivity, known, false
FROM _maxent_evened
INNER JOIN (
    SELECT fold, feature, total_mass, even_total, selectivity, known
    FROM _maxent_totals
    WHERE NOT is_alone
) USING (fold, feature)
WHERE label_id != 0;
