-- The closed forms that a call may fix. Equation numbers are those of Kakeya's paper
-- (docs/methods.md). `smoothing` holds delta, epsilon and alpha.
--
-- A weight is kept in three parts, so that only pairs that were seen need a row:
-- the label's `unseen`, the feature's shared part (label 0) and the pair's own.

-- The paper's section 4: a feature in all of a label's documents counts as f_i - delta,
-- and one in none as epsilon.
CREATE OR REPLACE MACRO _maxent_clamped(with_feature, in_label, smoothing) AS
CASE with_feature
    WHEN 0 THEN smoothing.epsilon
    WHEN in_label THEN in_label - smoothing.delta
    ELSE with_feature
END;

-- f_i - f_ik after the same clamps, without subtracting two numbers that nearly cancel.
CREATE OR REPLACE MACRO _maxent_clamped_without(with_feature, in_label, smoothing) AS
CASE with_feature
    WHEN 0 THEN in_label - smoothing.epsilon
    WHEN in_label THEN smoothing.delta
    ELSE in_label - with_feature
END;

-- Equation 16: Y_ik = q_ik / (q_i - q_ik), with q_ik = f_ik / m (1) and q_i = f_i / m (4).
-- m cancels, so counts stand in for q.
CREATE OR REPLACE MACRO _maxent_log_y(with_feature, in_label, smoothing) AS
ln(
    _maxent_clamped(with_feature, in_label, smoothing)
    / _maxent_clamped_without(with_feature, in_label, smoothing)
);

-- Equation 14, which is 18 factorised: C_i = q_i / product of (1 + Y_ik). This is the log of one
-- feature's factor, 1 / (1 + Y_ik) = (q_i - q_ik) / q_i.
CREATE OR REPLACE MACRO _maxent_log_c_factor(with_feature, in_label, smoothing) AS
ln(_maxent_clamped_without(with_feature, in_label, smoothing) / in_label);

-- log Y_ik beyond an unseen pair's. With several labels to a document, each label's rival is the
-- whole collection, whose log Y is taken off as the shared part.
CREATE OR REPLACE MACRO _maxent_analytic_part(pair, smoothing) AS
CASE
    WHEN pair.label_id > 0
        THEN
            _maxent_log_y(pair.documents, pair.in_label, smoothing)
            - ln(smoothing.epsilon / (pair.in_label - smoothing.epsilon))
    WHEN pair.multi_label THEN -_maxent_log_y(pair.documents, pair.in_label, smoothing)
    ELSE 0
END;

-- The multinomial forms: theta(M)_ik = (M_ik + alpha) / sum over k of (M_ik + alpha).
-- 'own' is ln theta(M); 'complement' is -ln theta(R), where R is the mass outside the label.
CREATE OR REPLACE MACRO _maxent_own_part(pair, smoothing) AS
_maxent_if(pair.label_id = 0, 0, ln(1 + pair.mass / smoothing.alpha));

CREATE OR REPLACE MACRO _maxent_complement_part(pair, smoothing) AS
ln(_maxent_if(
    pair.label_id = 0,
    1 / (pair.total_mass + smoothing.alpha),
    (pair.total_mass + smoothing.alpha) / (pair.total_mass - pair.mass + smoothing.alpha)
));

-- What the macros for a part take as `pair`.
CREATE OR REPLACE MACRO _maxent_pair(
    label_id, documents, mass, total_mass, in_label, multi_label
) AS
struct_pack(
    label_id := label_id,
    documents := documents::DOUBLE,
    mass := mass / _maxent_mass_unit(),
    total_mass := total_mass / _maxent_mass_unit(),
    in_label := in_label::DOUBLE,
    multi_label := multi_label
);

CREATE OR REPLACE MACRO _maxent_by_form(form, analytic, own, complement) AS
CASE form
    WHEN 'analytic' THEN analytic
    WHEN 'own' THEN own
    WHEN 'complement' THEN complement
    ELSE own + complement
END;

-- Takes _maxent_histogram, each fold's `in_label`, and _maxent_components. Gives each label's
-- `constant` (log C_i) and `unseen` weight, for each `fold` and `component` of the text.
CREATE OR REPLACE MACRO _maxent_label_terms(histogram_table, size_table, component_table) AS TABLE
WITH _maxent_sums AS MATERIALIZED (
    SELECT
        fold, label_id, component, form, smoothing, multi_label, in_label,
        coalesce(sum(features), 0) AS seen,
        coalesce(sum(mass), 0) AS mass,
        coalesce(_maxent_exact_sum(
            features * _maxent_log_c_factor(documents, in_label, smoothing)
        ), 0) AS seen_factors
    FROM query_table(size_table)
    CROSS JOIN (FROM query_table(component_table) WHERE evidence = 'text')
    LEFT JOIN query_table(histogram_table) USING (fold, label_id)
    GROUP BY fold, label_id, component, form, smoothing, multi_label, in_label
),

_maxent_whole AS (
    SELECT
        fold, component,
        in_label AS in_all, seen AS vocabulary, mass AS all_mass, seen_factors AS all_factors
    FROM _maxent_sums
    WHERE label_id = 0
),

_maxent_parts AS (
    SELECT
        *,
        -- log C_i, equation 14.
        ln(in_label / in_all) + seen_factors
        + (vocabulary - seen) * _maxent_log_c_factor(0, in_label, smoothing) AS log_c,
        smoothing.alpha * greatest(vocabulary, 1) AS added_mass
    FROM _maxent_sums
    INNER JOIN _maxent_whole USING (fold, component)
    WHERE label_id > 0
)

SELECT
    fold,
    component,
    label_id,
    CASE
        WHEN form = 'analytic' THEN log_c - _maxent_if(multi_label, all_factors, 0)
        -- Complement weights differ so little that the label's share would drown them.
        WHEN form = 'complement' THEN 0
        ELSE _maxent_prior_score(in_label, in_all, multi_label)
    END AS constant,
    _maxent_by_form(
        form,
        _maxent_log_y(0, in_label, smoothing),
        ln(smoothing.alpha / (mass / _maxent_mass_unit() + added_mass)),
        ln((all_mass - mass) / _maxent_mass_unit() + added_mass)
    ) AS unseen
FROM _maxent_parts;

-- Takes _maxent_with_totals. Gives how many known `features` each `label_id` has in so many
-- `documents`, and their `mass`. Sums over the whole vocabulary are taken from this.
CREATE OR REPLACE MACRO _maxent_histogram(count_table) AS TABLE
SELECT fold, label_id, documents, count(*) AS features, sum(mass) AS mass
FROM query_table(count_table)
WHERE fold = 0 AND known AND evidence = 'text'
GROUP BY ALL;

-- Takes _maxent_with_totals and the recipe, and gives the text's known counts with their `weight`.
CREATE OR REPLACE MACRO _maxent_fixed_weights(count_table, label_table, recipe_table) AS TABLE
SELECT feature, label_id, documents, mass, slope * _maxent_by_form(
    form,
    _maxent_analytic_part(pair, smoothing),
    _maxent_own_part(pair, smoothing),
    _maxent_complement_part(pair, smoothing)
) AS weight
FROM (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM (FROM query_table(count_table) WHERE fold = 0 AND known AND evidence = 'text')
    INNER JOIN (
        SELECT label_id, documents AS in_label FROM query_table(label_table)
    ) USING (label_id)
    INNER JOIN query_table(recipe_table) USING (evidence)
);

-- Takes rows with `label_id`, `constant` and `unseen`, and gives them with the form's added.
CREATE OR REPLACE MACRO _maxent_with_fixed_terms(
    term_table, count_table, label_table, recipe_table
) AS TABLE
WITH _maxent_spread AS (FROM _maxent_histogram(count_table)),

_maxent_in_labels AS (
    SELECT 0 AS fold, label_id, documents AS in_label FROM query_table(label_table)
)

SELECT _maxent_term.* REPLACE (
    coalesce(own_constant, 0) + constant AS constant, coalesce(own_unseen, 0) AS unseen
)
FROM query_table(term_table) AS _maxent_term
LEFT JOIN (
    SELECT label_id, slope * constant AS own_constant, slope * unseen AS own_unseen
    FROM _maxent_label_terms('_maxent_spread', '_maxent_in_labels', recipe_table)
    INNER JOIN query_table(recipe_table) USING (component)
) USING (label_id);

-- Gives the components of a call that fixes a form. They have the whole 'text' as one kind, with a
-- row for each form and `level` of smoothing that the call leaves open: one of those wins.
CREATE OR REPLACE MACRO _maxent_open_forms(settings_table) AS TABLE
-- Heavier smoothing would drown a small label's words, which held-out rows cannot show.
WITH _maxent_levels (level, usual_alpha, usual_clamp) AS (
    VALUES (1, 0.02e0, 0.03e0), (2, 0.1e0, 0.15e0), (3, 0.5e0, 0.5e0), (4, 0.003e0, 0.002e0)
)

SELECT
    'text' AS evidence, form, level, place, 1 AS slope, 2 AS prior_precision, multi_label,
    {
        'alpha': coalesce(given['alpha']::DOUBLE, usual_alpha),
        'delta': coalesce(given['delta']::DOUBLE, usual_clamp),
        'epsilon': coalesce(given['epsilon']::DOUBLE, usual_clamp)
    } AS smoothing
FROM query_table(settings_table)
CROSS JOIN _maxent_levels
CROSS JOIN (VALUES (1, 'own'), (2, 'ratio'), (3, 'complement'), (4, 'analytic'))
    AS _maxent_forms (place, form)
WHERE CASE form
    WHEN 'analytic'
        THEN (method = 'analytic' OR method = 'auto' AND NOT multi_label)
        AND (level = 1 OR given['delta'] IS null OR given['epsilon'] IS null)
    ELSE method != 'analytic' AND (level = 1 OR given['alpha'] IS null)
    AND form = coalesce(given['form'], _maxent_if(multi_label, 'ratio', form))
END
-- Beside other evidence, the first is taken.
QUALIFY
    row_number() OVER (ORDER BY place ASC, level ASC) = 1
    OR NOT subwords AND features.feature_columns = [] AND features.vector_column IS null;
