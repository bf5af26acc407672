-- Which rows may go to their label, and why the others go to a person.

-- How far a known share is under the usual one. On the arcsine scale a share's spread does not
-- depend on its mean, and about one left-out training row in a hundred is over 0.3 radians short
-- (benchmarks/deciding.py). That is the unit.
CREATE OR REPLACE MACRO _maxent_strangeness(known_share, usual_share) AS
(asin(sqrt(usual_share)) - asin(sqrt(least(known_share, 1)))) / 0.3;

-- Why a row goes to a person, or NULL. Far topics show in the known share and near ones in the
-- probability. So the less sure the model is of a row, the less strange the row may be.
CREATE OR REPLACE MACRO _maxent_reason(
    probability, threshold, known_features, total_features, usual_share, least_share, least_features
) AS
list_transform(
    [_maxent_strangeness(_maxent_known_share(known_features, total_features), usual_share)],
    lambda _maxent_strange: CASE
        WHEN known_features = 0 THEN 'no known feature'
        WHEN _maxent_strange > 1 OR total_features < least_features
            OR _maxent_known_share(known_features, total_features) < least_share
            THEN 'unlike the training rows'
        WHEN threshold IS null THEN 'no threshold'
        WHEN probability < threshold THEN 'below the threshold'
        WHEN _maxent_strange > probability THEN 'unlike the training rows'
    END
)[1];

-- Gives one row: the user's `thresholds` as a list in the order of the model's labels. A label's
-- own row counts even if its threshold is NULL; the others take that of the row with no label.
CREATE OR REPLACE MACRO _maxent_listed_thresholds(model, thresholds) AS TABLE
WITH _maxent_known_labels AS MATERIALIZED (FROM _maxent_expected_shares(model)),

_maxent_given AS MATERIALIZED (
    FROM _maxent_numbers_by_label(
        thresholds, 'threshold', 'maxent_threshold', '_maxent_known_labels'
    )
),

_maxent_listed AS (SELECT unnest(entries, recursive := true), true AS is_listed FROM _maxent_given)

SELECT list(_maxent_if(is_listed, number, overall) ORDER BY label_id ASC) AS thresholds
FROM _maxent_known_labels
LEFT JOIN _maxent_listed USING (label_id)
CROSS JOIN (SELECT max(number) AS overall FROM _maxent_listed WHERE label_id = 0)
WHERE (SELECT entries IS NOT null FROM _maxent_given);

-- A text has far less in it than the training rows if it has a few words at most, and under a fifth
-- of their mean number of features, unless one in twenty of them is as short. A row's other columns
-- may say enough, so a model that reads any has no such limit.
CREATE OR REPLACE MACRO _maxent_least_features(model, usual_share) AS (
    SELECT least(
        8, sum(documents) / _maxent_setting_of(model, 'documents')::DOUBLE / usual_share / 5,
        _maxent_setting_of(model, 'few_features')::DOUBLE
    )
    -- These are the mentions that the usual share counts as known.
    FROM _maxent_model_rows(model)
    WHERE kind = 'feature' AND documents > (
        SELECT min(documents) FROM _maxent_model_rows(model) WHERE kind = 'feature'
    )
    HAVING
        coalesce(_maxent_setting_of(model, 'feature_columns'), '[]') = '[]'
        AND _maxent_setting_of(model, 'vector_column') IS null AND count(*) * usual_share > 0
);

-- Gives one row: the `usual_share` and `least_features` that routing goes by, or else the
-- `least_share`.
CREATE OR REPLACE MACRO _maxent_share_rule(model, min_known_share, shown_as) AS TABLE
WITH _maxent_usual AS MATERIALIZED (
    SELECT CASE WHEN min_known_share IS null THEN coalesce(usual_share, _maxent_fail(concat(
        shown_as, ' has lost the counts that tell which texts are unlike its training rows; ',
        'use the model as training wrote it, or give min_known_share.'
    ))) END AS usual_share
    FROM _maxent_usual_known_share(model)
)

SELECT
    (FROM _maxent_usual) AS usual_share,
    CASE
        WHEN min_known_share IS null THEN 0
        WHEN _maxent_is_probability(min_known_share, 'min_known_share')
            THEN try_cast(min_known_share AS DOUBLE)
    END AS least_share,
    _maxent_least_features(model, (FROM _maxent_usual)) AS least_features;

CREATE OR REPLACE MACRO maxent_route(
    model, docs, thresholds := null, min_known_share := null, text_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (FROM _maxent_settings_for(model, docs, text_column)),

_maxent_carried_thresholds AS (
    SELECT coalesce(stored['thresholds']::DOUBLE[], _maxent_fail(concat(
        model, ' carries no thresholds; give a table of them, or store them in it with ',
        'maxent_with_thresholds or train --min-precision.'
    ))) AS _maxent_thresholds
    FROM _maxent_settings
),

_maxent_rule AS MATERIALIZED (
    FROM query(_maxent_if(
        thresholds IS null, 'FROM _maxent_carried_thresholds',
        concat(
            'FROM _maxent_listed_thresholds(''_maxent_model'', ', _maxent_quoted(thresholds), ')'
        )
    )) AS _maxent_listed (_maxent_thresholds)
    CROSS JOIN _maxent_share_rule(model, min_known_share, model)
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_decided AS (
    SELECT id AS _maxent_id, label, probability, _maxent_ruled_reason(rule_routes, _maxent_reason(
        probability, _maxent_thresholds[label_id], known_features, total_features, usual_share,
        least_share, least_features
    )) AS reason
    FROM _maxent_leading_labels('_maxent_model', '_maxent_settings', '_maxent_input', 1, null)
    CROSS JOIN _maxent_rule
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', ['predicted_label', 'probability', 'routed_label', 'reason'])
INNER JOIN (
    SELECT
        _maxent_id, label AS predicted_label, probability,
        CASE WHEN reason IS null THEN label END AS routed_label, reason
    FROM _maxent_decided
) USING (_maxent_id);

-- Older macros would pass over the thresholds, so the result has at least format 3.
CREATE OR REPLACE MACRO maxent_with_thresholds(model, thresholds) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_changed AS MATERIALIZED (
    SELECT *, 3 AS least_format, _maxent_as_map({
        'thresholds': _maxent_thresholds,
        'warnings': nullif(list_filter(
            stored['warnings']::VARCHAR[],
            lambda _maxent_warning: _maxent_warning != _maxent_thresholds_dropped()
        ), [])
    }) AS changes
    FROM _maxent_model_settings(model, model)
    CROSS JOIN _maxent_listed_thresholds(
        '_maxent_model', thresholds
    ) AS _maxent_listed (_maxent_thresholds)
)

FROM _maxent_with_changes('_maxent_model', '_maxent_changed');
