-- What a model is made of. A component is one closed form on one kind of
-- evidence, and a model's score is the sum of its components' scores, each times a slope.

-- A part is a kind of evidence at one level of smoothing. Its forms are summed side by side.
CREATE OR REPLACE MACRO _maxent_slot_of(form) AS
CASE
    WHEN form = 'complement' THEN 2
    WHEN form IN ('selective', 'ratio') THEN 3
    WHEN form IN ('frequent', 'analytic') THEN 4
    WHEN form = 'exclusive' THEN 5
    ELSE 1
END;

-- Gives each `component`: its `evidence`, `form` and `smoothing`, its usual `slope`, the
-- `prior_precision` with which that is held, and its `part` and `slot`.
-- The blend has five forms for each kind. A call that fixes a form has the whole 'text' as one
-- kind, with a row for each form and `level` of smoothing that it leaves open: one of those wins.
CREATE OR REPLACE MACRO _maxent_components(settings_table) AS TABLE
WITH _maxent_setting AS (FROM query_table(settings_table)),

_maxent_kinds (evidence, slopes, prior_precision) AS (
    SELECT 'words', [0.6, 0.5, 0.7, 1.5, 0.8], 1 FROM _maxent_setting
    WHERE is_blend AND text_columns != []
    UNION ALL
    SELECT 'phrases', [0.5, 0.4, 0.4, 0.7, 0.6], 1 FROM _maxent_setting
    WHERE is_blend AND text_columns != []
    UNION ALL
    SELECT 'subwords', [0.1, 0.15, 0.3, 0.4, 0.2], 1 FROM _maxent_setting WHERE subwords
    UNION ALL
    SELECT
        'column ' || unnest(range(1, len(features.feature_columns) + 1)), [0.7, 0.3, 0.2, 0.1, 0.1],
        0.5
    FROM _maxent_setting
),

_maxent_blended AS (
    SELECT
        evidence, unnest(['own', 'complement', 'selective', 'frequent', 'exclusive']) AS form,
        unnest(slopes) AS slope, prior_precision
    FROM _maxent_kinds
    UNION ALL
    SELECT 'vector', 'mean', 1, 0.5 FROM _maxent_setting WHERE features.vector_column IS NOT null
    UNION ALL
    SELECT 'prior', 'share', 1, 2 FROM _maxent_setting WHERE is_blend
),

-- Heavier smoothing would drown a small label's words, which held-out rows cannot show.
_maxent_levels (level, usual_alpha, usual_clamp) AS (
    VALUES (1, 0.02e0, 0.03e0), (2, 0.1e0, 0.15e0), (3, 0.5e0, 0.5e0), (4, 0.003e0, 0.002e0)
),

_maxent_open_forms AS (
    SELECT
        'text' AS evidence, form, level, place, 1 AS slope, 2 AS prior_precision,
        {
            'alpha': coalesce(given['alpha']::DOUBLE, usual_alpha),
            'delta': coalesce(given['delta']::DOUBLE, usual_clamp),
            'epsilon': coalesce(given['epsilon']::DOUBLE, usual_clamp)
        } AS smoothing
    FROM _maxent_setting
    CROSS JOIN _maxent_levels
    CROSS JOIN (VALUES (1, 'own'), (2, 'ratio'), (3, 'complement'), (4, 'analytic'))
        AS _maxent_forms (place, form)
    WHERE NOT is_blend AND CASE form
        WHEN 'analytic'
            THEN (method = 'analytic' OR method = 'auto' AND NOT multi_label)
            AND (level = 1 OR given['delta'] IS null OR given['epsilon'] IS null)
        ELSE method != 'analytic' AND (level = 1 OR given['alpha'] IS null)
        AND form = coalesce(given['form'], _maxent_if(multi_label, 'ratio', form))
    END
    -- Beside other evidence, the first is taken.
    QUALIFY
        row_number() OVER (ORDER BY place ASC, level ASC) = 1 OR NOT EXISTS (FROM _maxent_blended)
)

SELECT
    row_number() OVER (ORDER BY evidence DESC, place ASC, level ASC, form ASC) AS component,
    dense_rank() OVER (ORDER BY evidence DESC, level ASC)::INTEGER AS part,
    _maxent_slot_of(form) AS slot, evidence, form, smoothing,
    slope::DOUBLE AS slope, prior_precision::DOUBLE AS prior_precision,
    (SELECT multi_label FROM _maxent_setting) AS multi_label
FROM (
    FROM _maxent_open_forms
    UNION ALL BY NAME
    FROM _maxent_blended
);

-- Takes components with a `slope`. Gives each `part` with its `evidence` and its five slopes.
CREATE OR REPLACE MACRO _maxent_part_slopes(component_table) AS TABLE
SELECT
    part, evidence,
    sum(_maxent_if(slot = 1, slope, 0)) AS slope_1, sum(_maxent_if(slot = 2, slope, 0)) AS slope_2,
    sum(_maxent_if(slot = 3, slope, 0)) AS slope_3, sum(_maxent_if(slot = 4, slope, 0)) AS slope_4,
    sum(_maxent_if(slot = 5, slope, 0)) AS slope_5
FROM query_table(component_table)
GROUP BY part, evidence;
