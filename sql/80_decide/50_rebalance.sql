-- A model for rows with another mix of labels, by Bayes' rule: each label's score moves by the log
-- of the change in its odds. A label row's `scale` records the share that it now expects.

CREATE OR REPLACE MACRO maxent_rebalance(model, shares) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (FROM _maxent_model_settings(model, model)),

_maxent_known_labels AS MATERIALIZED (FROM _maxent_expected_shares(model)),

_maxent_listed AS MATERIALIZED (
    SELECT unnest(entries, recursive := true)
    FROM _maxent_numbers_by_label(shares, 'share', 'maxent_shares', '_maxent_known_labels')
),

_maxent_verdict AS (
    SELECT
        _maxent_exact_sum(number) AS total,
        CASE
            WHEN bool_or(label_id = 0) THEN 'has a row with no label; leave it out.'
            WHEN count(number) < count(*)
                THEN concat(
                    'has no share for the label ',
                    _maxent_quoted(min(label_key) FILTER (number IS null)),
                    '; give each of the model''s labels one, even if it is 0.'
                )
            WHEN abs(total - 1) > 0.001 AND NOT (SELECT multi_label FROM _maxent_settings)
                THEN concat('adds up to ', round(total, 6), ', not 1; divide each by their sum.')
        END AS fault
    FROM _maxent_known_labels
    FULL JOIN _maxent_listed USING (label_id)
),

_maxent_shifts AS (
    SELECT
        label_id,
        _maxent_inside(number / _maxent_if(multi_label, 1, total)) AS share,
        ln(_maxent_odds_factor(expected_share, share, multi_label)) AS shift,
        method IN ('analytic', 'multinomial') AND competition IS null AS in_constant
    FROM _maxent_known_labels
    INNER JOIN _maxent_listed USING (label_id)
    CROSS JOIN _maxent_verdict
    CROSS JOIN _maxent_settings
),

_maxent_new_settings AS MATERIALIZED (
    SELECT
        format_version, map_concat(_maxent_unproved(stored), _maxent_as_map({'warnings': _maxent_if(
        stored['thresholds'] IS null, stored['warnings']::VARCHAR[],
        list_append(stored['warnings']::VARCHAR[], _maxent_thresholds_dropped())
    )})) AS stored
    FROM _maxent_settings
    CROSS JOIN _maxent_verdict
    WHERE CASE WHEN stored IS NOT null
        THEN _maxent_require(fault IS null, concat(shares, ' ', fault)) END
),

-- An update makes the constant again, and then shifts it to these shares. The constant of a tag
-- that competes is inside the logsumexp, so its shift goes in the bias.
_maxent_labels AS (
    SELECT _maxent_model.* REPLACE (
        share AS scale,
        weight + _maxent_if(in_constant, shift / slope, 0) AS weight,
        bias + _maxent_if(in_constant, 0, shift) AS bias
    )
    FROM _maxent_model
    INNER JOIN _maxent_shifts USING (label_id)
    WHERE kind = 'label'
)

FROM _maxent_with_new_head('_maxent_model', '_maxent_new_settings', '_maxent_labels');
