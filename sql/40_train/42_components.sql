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

CREATE OR REPLACE MACRO _maxent_kind(evidence, slopes, prior_precision) AS {
    'evidence': evidence, 'slopes': slopes::DOUBLE[], 'prior_precision': prior_precision::DOUBLE
};

-- Gives each `component`: its `evidence`, `form` and `smoothing`, its usual `slope`, the
-- `prior_precision` with which that is held, and its `part` and `slot`. The blend has five forms
-- for each kind of evidence but the vector and the prior.
CREATE OR REPLACE MACRO _maxent_components(settings_table, plan) AS TABLE
WITH _maxent_kinds AS (
    SELECT multi_label, unnest(list_concat(
        CASE WHEN is_blend AND text_columns != [] THEN [
            _maxent_kind('words', [0.6, 0.5, 0.7, 1.5, 0.8], 1),
            _maxent_kind('phrases', [0.5, 0.4, 0.4, 0.7, 0.6], 1)
        ] END,
        CASE WHEN subwords THEN [_maxent_kind('subwords', [0.1, 0.15, 0.3, 0.4, 0.2], 1)] END,
        list_transform(
            range(1, len(features.feature_columns) + 1),
            lambda _maxent_at: _maxent_kind('column ' || _maxent_at, [0.7, 0.3, 0.2, 0.1, 0.1], 0.5)
        ),
        CASE WHEN features.vector_column IS NOT null THEN [_maxent_kind('vector', [1], 0.5)] END,
        CASE WHEN is_blend THEN [_maxent_kind('prior', [1], 2)] END
    )) AS kind
    FROM query_table(settings_table)
),

_maxent_blended AS (
    SELECT
        kind.evidence, unnest(kind.slopes) AS slope, kind.prior_precision, multi_label,
        0 AS place, 0 AS level,
        null::STRUCT(alpha DOUBLE, delta DOUBLE, epsilon DOUBLE) AS smoothing,
        unnest(CASE kind.evidence
            WHEN 'vector' THEN ['mean']
            WHEN 'prior' THEN ['share']
            ELSE ['own', 'complement', 'selective', 'frequent', 'exclusive']
        END) AS form
    FROM _maxent_kinds
)

SELECT
    row_number() OVER (ORDER BY evidence DESC, place ASC, level ASC, form ASC) AS component,
    dense_rank() OVER (ORDER BY evidence DESC, level ASC)::INTEGER AS part,
    _maxent_slot_of(form) AS slot, evidence, form, smoothing, slope, prior_precision, multi_label
FROM query(_maxent_added_to(
    '_maxent_blended', [_maxent_call_for(plan, 'fixed', '_maxent_open_forms', [settings_table])]
));

-- Takes components with a `slope`. Gives each `part` with its `evidence` and its five slopes.
CREATE OR REPLACE MACRO _maxent_part_slopes(component_table) AS TABLE
SELECT
    part, evidence,
    sum(_maxent_if(slot = 1, slope, 0)) AS slope_1, sum(_maxent_if(slot = 2, slope, 0)) AS slope_2,
    sum(_maxent_if(slot = 3, slope, 0)) AS slope_3, sum(_maxent_if(slot = 4, slope, 0)) AS slope_4,
    sum(_maxent_if(slot = 5, slope, 0)) AS slope_5
FROM query_table(component_table)
GROUP BY part, evidence;
