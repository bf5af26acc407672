-- A model for scoring alone.

-- To 12 binary digits, which compress well and move no sum of weights by more than 1 in 4,000.
CREATE OR REPLACE MACRO _maxent_rounded(number) AS
number * 2199023255553e0 - (number * 2199023255553e0 - number);

CREATE OR REPLACE MACRO maxent_compact(model) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_stored AS MATERIALIZED (FROM _maxent_model_settings(model, model)),

-- Format 1 has no compact form, so its tokeniser is named in format 2.
_maxent_settings AS MATERIALIZED (
    SELECT 2 AS format_version, map_concat(stored, _maxent_as_map(features)) AS stored
    FROM _maxent_stored
),

_maxent_labels AS MATERIALIZED (
    SELECT label, label_id, documents, 0 AS skipped, weight AS constant, unseen, slope, bias, scale
    FROM _maxent_model
    WHERE kind = 'label'
    UNION ALL BY NAME
    SELECT 0 AS label_id, documents, skipped_documents AS skipped FROM _maxent_stored
),

_maxent_terms AS (
    SELECT label_id, constant, unseen, slope, bias, scale FROM _maxent_labels WHERE label_id > 0
),

_maxent_sizes AS (SELECT label, label_id, documents, skipped FROM _maxent_labels),

-- Routing would work this out from counts that are about to go.
_maxent_result AS (SELECT true AS compact, (FROM _maxent_usual_known_share(model)) AS known_share),

-- Weights that nearly cancel are left whole: a vector's, and those that go with an `unseen` one.
_maxent_weights AS (
    SELECT
        _maxent_stored_key(setting, feature) AS feature, label_id, documents, null::BIGINT AS mass,
        _maxent_if(kind = 'vector' OR is_delicate, weight, _maxent_rounded(weight)) AS weight, scale
    FROM _maxent_model
    CROSS JOIN (SELECT bool_or(unseen != 0) AS is_delicate FROM _maxent_terms)
    WHERE weight IS NOT null AND kind != 'label'
    ORDER BY kind ASC, feature ASC, label_id ASC
)

FROM _maxent_model_table(
    '_maxent_settings', '_maxent_sizes', '_maxent_result', '_maxent_terms', '_maxent_weights'
);
