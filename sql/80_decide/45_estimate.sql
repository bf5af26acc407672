-- Each label's share with an interval, by prediction-powered inference: the model's probabilities,
-- plus their mean error on a labelled random sample. A poor model only makes the interval wider.

-- Takes a keyed table with `_maxent_keys`, and the `accuracy` on its labelled rows. Gives each
-- `_maxent_id` that has a label, but is no part of the random sample because the model learnt it.
--
-- A random sample has about as many of the training rows as the other rows have, and those do no
-- harm. Nor do the rows that self-training adopted, whose true labels it never saw.
CREATE OR REPLACE MACRO _maxent_learnt_answers(
    model, settings_table, input_table, accuracy
) AS TABLE
WITH _maxent_hashed_rows AS MATERIALIZED (
    SELECT _maxent_id, _maxent_row_key, _maxent_content, _maxent_keys IS NOT null AS has_label
    FROM _maxent_with_row_keys(input_table, settings_table)
    WHERE _maxent_row_key::VARCHAR NOT IN (
        SELECT value FROM _maxent_model_rows(model) WHERE kind = 'document' AND setting = 'adopted'
    )
),

_maxent_answered AS MATERIALIZED (FROM _maxent_hashed_rows WHERE has_label),

_maxent_others AS MATERIALIZED (FROM _maxent_hashed_rows WHERE NOT has_label),

_maxent_usual AS (
    SELECT seen / greatest(given, 1) AS usual_share FROM _maxent_seen_count(model, '_maxent_others')
),

_maxent_doubt AS MATERIALIZED (
    SELECT is_exact
    FROM _maxent_familiarity(model, '_maxent_answered', accuracy)
    CROSS JOIN _maxent_usual
    CROSS JOIN (SELECT count(*) AS answered FROM _maxent_answered)
    CROSS JOIN (SELECT labelled_documents FROM query_table(settings_table))
    WHERE labelled_documents > 0 AND (is_suspect OR (
        (is_exact OR is_large)
        AND _maxent_binomial_tail(seen, answered, _maxent_clip(usual_share, 1e-9, 1 - 1e-9)) < 1e-4
    ))
)

-- A model that cannot tell which rows it has seen leaves none to be trusted.
SELECT _maxent_id
FROM _maxent_answered
CROSS JOIN _maxent_doubt
WHERE NOT is_exact OR _maxent_id IN (FROM _maxent_listed_rows(model, '_maxent_answered'));

-- Takes a row for each `segment_key` and `label_key`, with the segment's `sampled` and `unlabelled`
-- rows, and `expected`, the sum of the probabilities of the latter. Takes the sample's cells with
-- `truth` (0 or 1) and `probability`; a cell that is absent has 0 for both. Adds the `rate` of the
-- label among the unlabelled rows by the segment's own sample, the `borrowed_rate` that leans on
-- the other segments too, and the errors' central `squares` and `cubes`.
CREATE OR REPLACE MACRO _maxent_corrected_rates(grid_table, cell_table) AS TABLE
WITH _maxent_sample_size AS MATERIALIZED (
    SELECT sum(sampled) / count(DISTINCT label_key) AS in_sample FROM query_table(grid_table)
),

_maxent_moments AS (
    SELECT
        _maxent_exact_sum(truth * probability)
        - sum(truth) * _maxent_exact_sum(probability) / any_value(in_sample) AS covariance,
        _maxent_exact_sum(probability ** 2)
        - _maxent_exact_sum(probability) ** 2 / any_value(in_sample) AS spread
    FROM query_table(cell_table)
    CROSS JOIN _maxent_sample_size
    GROUP BY label_key
),

-- The probabilities count as far as they follow the sample's labels, so useless ones add no noise.
_maxent_trust AS MATERIALIZED (
    SELECT _maxent_clip(
        coalesce((_maxent_exact_sum(covariance) + 1) / (_maxent_exact_sum(spread) + 1), 1), 0, 1
    ) AS trust
    FROM _maxent_moments
),

_maxent_errors AS (
    SELECT
        segment_key, label_key, _maxent_exact_sum(miss) AS misses,
        _maxent_exact_sum(miss ** 2) AS misses_2, _maxent_exact_sum(miss ** 3) AS misses_3
    FROM (
        SELECT *, truth - trust * probability AS miss
        FROM query_table(cell_table)
        CROSS JOIN _maxent_trust
    )
    GROUP BY segment_key, label_key
),

_maxent_means AS (
    SELECT
        *,
        trust * expected / greatest(unlabelled, 1) AS modelled,
        coalesce(misses / sampled, 0) AS own_miss,
        coalesce(sum(_maxent_on_grid(misses)) OVER (PARTITION BY label_key) / in_sample, 0)
            AS overall_miss
    FROM query_table(grid_table)
    LEFT JOIN _maxent_errors USING (segment_key, label_key)
    CROSS JOIN _maxent_trust
    CROSS JOIN _maxent_sample_size
)

SELECT
    *,
    modelled + own_miss AS rate,
    -- The whole sample's error counts as four more rows of each segment's.
    _maxent_clip(modelled + (sampled * own_miss + 4 * overall_miss) / (sampled + 4), 0, 1)
        AS borrowed_rate,
    coalesce(misses_2 - misses * own_miss, 0) AS squares,
    coalesce(misses_3 - 3 * misses_2 * own_miss + 2 * misses * own_miss ** 2, 0) AS cubes
FROM _maxent_means;

-- Takes that, and adds the `fewest` and the `most` unlabelled rows that may have the label.
--
-- A good model's errors are rare and large, so a sample often shows too few of them. The variance
-- therefore has `made_up` errors too: so many that a sample with none gives the rule of three.
-- The interval `leans` to the side of the errors' longer tail, as Wilson's does.
CREATE OR REPLACE MACRO _maxent_rate_bounds(rate_table, risk_table) AS TABLE
WITH _maxent_normal AS MATERIALIZED (
    SELECT _maxent_normal_quantile(1 - risk / 2) AS z, (ln(risk) / z) ** 2 AS made_up
    FROM query_table(risk_table)
),

_maxent_margins AS (
    SELECT
        *,
        z * z / 2 * cubes / (squares + made_up) / (sampled + made_up) AS leans,
        z * sqrt(
            (squares + made_up) / (sampled + made_up)
            * (1 / nullif(sampled, 0) + 1 / nullif(unlabelled, 0))
        ) AS margin
    FROM query_table(rate_table)
    CROSS JOIN _maxent_normal
)

SELECT
    *,
    floor(unlabelled * _maxent_clip(coalesce(rate + leans - margin, 0), 0, 1)) AS fewest,
    ceil(unlabelled * _maxent_clip(coalesce(rate + leans + margin, 1), 0, 1)) AS most
FROM _maxent_margins;

CREATE OR REPLACE MACRO maxent_estimate(
    model, docs, segment_column := null, confidence := 0.95, text_column := null,
    label_column := null
) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_judging_settings(model, docs, text_column, label_column)
),

_maxent_in_segments AS (FROM _maxent_segmented(docs, segment_column)),

_maxent_with_truths AS (FROM _maxent_with_own_labels('_maxent_in_segments', '_maxent_settings')),

_maxent_input AS MATERIALIZED (
    SELECT
        _maxent_id, _maxent_content, _maxent_fields, _maxent_vector, _maxent_keys, _maxent_segment,
        _maxent_segment_key
    FROM _maxent_keyed('_maxent_with_truths', '_maxent_settings')
),

-- A smaller probability counts as 0, and the sample corrects that like any other error.
_maxent_decided AS MATERIALIZED (
    FROM _maxent_decisions('_maxent_model', '_maxent_settings', '_maxent_input', false, 1e-3)
),

_maxent_rights AS MATERIALIZED (
    SELECT avg(is_right::INTEGER) AS accuracy
    FROM (
        SELECT bool_and(is_true = is_chosen) AS is_right
        FROM _maxent_decided
        WHERE id IN (SELECT _maxent_id FROM _maxent_input WHERE _maxent_keys IS NOT null)
        GROUP BY id
    )
),

_maxent_rows AS MATERIALIZED (
    SELECT
        _maxent_id AS id, _maxent_segment AS segment, _maxent_segment_key AS segment_key,
        _maxent_keys IS null AS is_unlabelled,
        NOT is_unlabelled AND _maxent_id NOT IN (FROM _maxent_learnt_answers(
            '_maxent_model', '_maxent_settings', '_maxent_input', (FROM _maxent_rights)
        )) AS is_sampled
    FROM _maxent_input
),

_maxent_checked AS MATERIALIZED (
    SELECT _maxent_risk(confidence) AS risk, multi_label
    FROM (
        SELECT
            count(*) AS in_all, count(*) FILTER (is_unlabelled) AS unlabelled,
            count(*) FILTER (is_sampled) AS sampled
        FROM _maxent_rows
    )
    CROSS JOIN _maxent_settings
    WHERE CASE
        WHEN label_type IS null THEN null
        WHEN in_all = 0 THEN _maxent_fail('there are no rows to estimate shares from.')
        WHEN unlabelled = in_all
            THEN _maxent_fail('no row has a true label; label a random sample of the rows first.')
        ELSE _maxent_require(
            sampled > 0 OR unlabelled = 0,
            'the model seems to have been trained on the labelled rows, so they cannot show its '
            || 'errors; leave those out, and label a random sample of the other rows.'
        )
    END
),

_maxent_segments AS (
    SELECT
        segment_key, min(segment) AS segment, count(*) AS documents,
        count(*) FILTER (is_sampled) AS sampled, count(*) FILTER (is_unlabelled) AS unlabelled
    FROM _maxent_rows
    GROUP BY segment_key
),

_maxent_sums AS MATERIALIZED (
    SELECT
        segment_key, label_key, count(*) FILTER (is_chosen) AS chosen,
        count(*) FILTER (is_true) AS known,
        _maxent_exact_sum(_maxent_if(is_unlabelled, probability, 0)) AS expected
    FROM _maxent_decided
    INNER JOIN _maxent_rows USING (id)
    GROUP BY segment_key, label_key
),

-- A true label that the model lacks has a share too.
_maxent_every_label AS (
    SELECT label_key, coalesce(label, CASE WHEN _maxent_require(
        _maxent_plain_key(_maxent_key(try(cast_to_type(label_key, label)))) = label_key,
        concat(
            'the true label ', _maxent_quoted(label_key), ' is not of the type of the model''s ',
            'labels, ', typeof(label), '; correct it, or train on labels that are text.'
        )
    ) THEN cast_to_type(label_key, label) END) AS label
    FROM (
        SELECT min(label) AS label, _maxent_plain_key(label_key) AS label_key
        FROM _maxent_expected_shares(model)
        GROUP BY _maxent_plain_key(label_key)
    )
    FULL JOIN (SELECT DISTINCT label_key FROM _maxent_sums) USING (label_key)
),

_maxent_grid AS MATERIALIZED (
    SELECT * REPLACE (
        coalesce(chosen, 0) AS chosen, coalesce(known, 0) AS known,
        coalesce(expected, 0) AS expected
    )
    FROM _maxent_segments
    CROSS JOIN _maxent_every_label
    LEFT JOIN _maxent_sums USING (segment_key, label_key)
),

_maxent_sample AS MATERIALIZED (
    SELECT
        segment_key, label_key, is_true::INTEGER AS truth, coalesce(probability, 0) AS probability
    FROM _maxent_decided
    INNER JOIN _maxent_rows USING (id)
    WHERE is_sampled
),

_maxent_rates AS (FROM _maxent_corrected_rates('_maxent_grid', '_maxent_sample')),

-- Unless they are tags, a segment's shares add up to 1.
_maxent_counts AS (
    SELECT *, unlabelled * borrowed_rate / _maxent_if(
        multi_label OR unlabelled = 0, 1,
        sum(_maxent_on_grid(borrowed_rate)) OVER (PARTITION BY segment_key)
    ) AS likeliest
    FROM _maxent_rate_bounds('_maxent_rates', '_maxent_checked')
    CROSS JOIN (SELECT multi_label FROM _maxent_checked)
)

SELECT
    segment, label, chosen / documents AS counted_share,
    (known + least(likeliest, unlabelled)) / documents AS share,
    least(share, (known + fewest) / documents) AS share_low,
    greatest(share, (known + most) / documents) AS share_high
FROM (
    FROM _maxent_counts
    UNION ALL BY NAME
    FROM _maxent_checked WHERE _maxent_only_runs_checks(risk IS null)
)
ORDER BY
    _maxent_segment_number(segment_key) ASC NULLS LAST, segment ASC NULLS LAST, segment_key ASC,
    label ASC;
