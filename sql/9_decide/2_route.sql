-- Which rows may go to their label, and why the others go to a person.

-- The share of a new row's words and phrases that the model should know, if the row is like the
-- training rows. Leave one of those out, with its copies, and the rarest features are lost.
-- No row for a model with no text, and NULL for one that cannot tell.
CREATE OR REPLACE MACRO _maxent_usual_known_share(model) AS TABLE
WITH _maxent_by_count AS MATERIALIZED (
    SELECT kind, documents, sum(documents) AS mentions
    FROM _maxent_model_rows(model)
    WHERE kind IN ('feature', 'rare') AND label_id = 0 AND setting IS null
    GROUP BY kind, documents
),

_maxent_cut AS (
    SELECT
        min(documents) AS fewest,
        try_cast(_maxent_setting_of(model, 'min_count') AS BIGINT) AS min_count
    FROM _maxent_by_count
    WHERE kind = 'feature'
),

_maxent_mentions AS (
    SELECT
        min_count,
        sum(mentions) AS counted,
        coalesce(sum(mentions) FILTER (kind = 'feature' AND documents > fewest), 0) AS known,
        sum(mentions) FILTER (documents = fewest) AS at_the_cut,
        bool_or(kind = 'rare') AS has_rare
    FROM _maxent_by_count
    CROSS JOIN _maxent_cut
    GROUP BY min_count
),

-- A closed form with max_features keeps the features that it left out in its rare rows alone.
_maxent_loss AS (
    SELECT
        _maxent_setting_of(model, 'max_features') IS NOT null
        AND _maxent_setting_of(model, 'method') IN ('analytic', 'multinomial')
        AND (
            _maxent_setting_of(model, 'compact') IS NOT null
            OR try_cast(_maxent_setting_of(model, 'count_rows') AS BIGINT) > body_rows
        ) AS has_lost_features,
        try_cast(_maxent_setting_of(model, 'known_share') AS DOUBLE) AS stored_share
    FROM (
        SELECT count(*) AS body_rows
        FROM _maxent_model_rows(model)
        WHERE kind NOT IN ('header', 'setting', 'label')
    )
)

SELECT CASE
    WHEN stored_share IS NOT null THEN stored_share
    WHEN has_lost_features THEN null
    WHEN has_rare OR min_count = 1 THEN known / counted
    -- The features of count r are taken to hold mentions in proportion to 1 / r², which fits
    -- text roughly. The last factor is the sum of 1 / r² up to min_count - 1.
    ELSE known / (counted + at_the_cut * min_count ** 2 * (pi() ** 2 / 6 - 1 / (min_count - 0.5)))
END AS usual_share
FROM _maxent_mentions
CROSS JOIN _maxent_loss;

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
