-- Models for scoring alone.

-- To 12 binary digits, which compress well and move no sum of weights by more than 1 in 4,000.
CREATE OR REPLACE MACRO _maxent_rounded(number) AS
number * (2 ** 41 + 1) - (number * (2 ** 41 + 1) - number);

CREATE OR REPLACE MACRO maxent_compact(model) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_stored AS MATERIALIZED (FROM _maxent_model_settings(model, model)),

-- Format 1 has no compact form, so its tokeniser is named in format 2.
_maxent_settings AS MATERIALIZED (
    SELECT
        greatest(format_version, 2) AS format_version,
        map_concat(stored, _maxent_as_map(features)) AS stored
    FROM _maxent_stored
),

_maxent_terms AS MATERIALIZED (
    SELECT label_id, weight AS constant, unseen, slope, bias, mass, scale
    FROM _maxent_model
    WHERE kind = 'label'
),

_maxent_labels AS MATERIALIZED (FROM _maxent_stored_labels('_maxent_model', '_maxent_stored')),

-- Where a text's length grows with its features, one step suits all weights. A deployed model can
-- then add two labels' weights at once. Routing would work its share out from counts about to go.
_maxent_result AS MATERIALIZED (
    SELECT
        true AS compact, (FROM _maxent_usual_known_share(model)) AS known_share,
        coalesce((FROM _maxent_sketch_of(model)), stored['note_seen']) AS note_seen,
        CASE
            WHEN feature_values = 'unit' AND NOT is_delicate
                THEN 2 ** floor(-9 - log2(greatest(steepest / 2, 1)))
        END AS weight_step
    FROM _maxent_stored
    CROSS JOIN (
        SELECT max(slope) AS steepest, bool_or(unseen != 0) AS is_delicate FROM _maxent_terms
    )
),

-- Weights that nearly cancel are left whole: a vector's, and those that go with an `unseen` one.
_maxent_body AS MATERIALIZED (
    SELECT
        kind, setting, feature, label_id, documents, null::BIGINT AS mass, scale,
        CASE
            WHEN kind = 'vector' OR (SELECT bool_or(unseen != 0) FROM _maxent_terms) THEN weight
            ELSE coalesce(round(weight / weight_step) * weight_step, _maxent_rounded(weight))
        END AS weight
    FROM _maxent_model
    CROSS JOIN _maxent_result
    WHERE weight IS NOT null AND kind != 'label'
    ORDER BY kind ASC, feature ASC, label_id ASC
),

_maxent_no_documents AS (SELECT kind, value, documents, mass FROM _maxent_model WHERE false)

FROM _maxent_with_head(
    '_maxent_settings', '_maxent_labels', '_maxent_result', '_maxent_terms', '_maxent_body',
    '_maxent_no_documents'
);

-- Gives the rows that publishing serves: those that scoring needs, with the same fingerprint. What
-- routing and judging need of the others goes into notes.
CREATE OR REPLACE MACRO _maxent_served_rows(model) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model))

FROM _maxent_model WHERE kind NOT IN ('rare', 'document') OR kind IS null
UNION ALL BY NAME
SELECT 'setting' AS kind, 'note_known_share' AS setting, usual_share::VARCHAR AS value
FROM _maxent_usual_known_share(model)
WHERE
    usual_share IS NOT null AND EXISTS (FROM _maxent_model WHERE kind = 'rare')
    AND _maxent_setting_of(model, 'note_known_share') IS null
UNION ALL BY NAME
SELECT 'setting' AS kind, 'note_seen' AS setting, sketch AS value
FROM _maxent_sketch_of(model)
WHERE sketch IS NOT null;
