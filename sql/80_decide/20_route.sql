-- Which rows may go to their label, and why the others go to a person.

-- How far a known share is under the usual one. On the arcsine scale a share's spread does not
-- depend on its mean, and about one left-out training row in a hundred is over 0.3 radians short
-- (benchmarks/deciding.py). That is the unit.
CREATE OR REPLACE MACRO _maxent_strangeness(known_share, usual_share) AS
(asin(sqrt(usual_share)) - asin(sqrt(least(known_share, 1)))) / 0.3;

CREATE OR REPLACE MACRO maxent_route(
    model, docs, thresholds, min_known_share := null, text_column := null
) AS TABLE
WITH _maxent_known_labels AS MATERIALIZED (FROM _maxent_expected_shares(model)),

_maxent_rules AS MATERIALIZED (
    SELECT
        entries,
        (
            SELECT CASE WHEN min_known_share IS null THEN coalesce(usual_share, _maxent_fail(concat(
                model, ' has lost the counts that tell which texts are unlike its training rows; ',
                'use the model as training wrote it, or give min_known_share.'
            ))) END
            FROM _maxent_usual_known_share(model)
        ) AS usual_share,
        CASE
            WHEN min_known_share IS null THEN 0
            WHEN _maxent_is_probability(min_known_share, 'min_known_share')
                THEN try_cast(min_known_share AS DOUBLE)
        END AS least_share
    FROM _maxent_numbers_by_label(
        thresholds, 'threshold', 'maxent_threshold', '_maxent_known_labels'
    )
),

_maxent_listed AS (SELECT unnest(entries, recursive := true) FROM _maxent_rules),

_maxent_overall AS (SELECT max(number) AS overall FROM _maxent_listed WHERE label_id = 0),

-- A label's own row counts even if its threshold is NULL.
_maxent_label_rules AS (
    SELECT
        label_key,
        usual_share,
        least_share,
        _maxent_if(_maxent_listed.label_id IS null, overall, number) AS threshold
    FROM _maxent_known_labels
    LEFT JOIN _maxent_listed USING (label_id)
    CROSS JOIN _maxent_overall
    CROSS JOIN _maxent_rules
),

-- The scorer would replace a column of the user's that is named known_features or total_features.
_maxent_docs AS MATERIALIZED (
    SELECT *, row_number() OVER () AS _maxent_line FROM _maxent_table(docs)
),

_maxent_scored_rows AS (
    SELECT
        _maxent_line, predicted_label, probability, known_features,
        _maxent_known_share(known_features, total_features) AS known_share
    FROM maxent_predict(model, '_maxent_docs', text_column := text_column)
),

-- Far topics show in the known share and near ones in the probability. So the less sure the model
-- is of a row, the less strange the row may be.
_maxent_decided AS (
    SELECT
        _maxent_line, predicted_label, probability,
        _maxent_strangeness(known_share, usual_share) AS strangeness,
        CASE
            WHEN known_features = 0 THEN 'no known feature'
            WHEN strangeness > 1 OR known_share < least_share THEN 'unlike the training rows'
            WHEN threshold IS null THEN 'no threshold'
            WHEN probability < threshold THEN 'below the threshold'
            WHEN strangeness > probability THEN 'unlike the training rows'
        END AS reason
    FROM _maxent_scored_rows
    LEFT JOIN _maxent_label_rules ON _maxent_key(predicted_label) = label_key
),

_maxent_routes AS (
    SELECT
        _maxent_line, predicted_label, probability,
        CASE WHEN reason IS null THEN predicted_label END AS routed_label, reason
    FROM _maxent_decided
)

SELECT * EXCLUDE (_maxent_line)
FROM _maxent_carried('_maxent_docs', ['predicted_label', 'probability', 'routed_label', 'reason'])
INNER JOIN _maxent_routes USING (_maxent_line);
