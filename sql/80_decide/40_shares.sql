-- The mix of labels among unlabelled rows. Expectation maximisation: correct every row's
-- probabilities for the shares so far, and take their means as the next shares.
--
-- That magnifies any fault in the probabilities, and a model of a few rows has many. Under 60
-- labelled rows a label, the estimate moves only part of the way from the counted shares.

-- Gives the next state. A row of `row_table` has `label_ids` and their `probabilities`, and stands
-- for `copies` rows. `state_table` is one row of lists, in the order of the labels. One made-up row
-- with the training shares keeps every share above 0.
CREATE OR REPLACE MACRO _maxent_next_shares(row_table, state_table, label_table) AS TABLE
WITH _maxent_corrected AS (
    SELECT
        label_ids, probabilities, copies, multi_label,
        list_select(factors, label_ids) AS factors,
        list_dot_product(probabilities, list_select(factors, label_ids)) AS total
    FROM query_table(row_table)
    CROSS JOIN (SELECT factors, multi_label FROM query_table(state_table))
),

_maxent_cells AS (
    SELECT
        copies, multi_label, total, unnest(label_ids) AS label_id,
        unnest(probabilities) AS probability, unnest(factors) AS factor
    FROM _maxent_corrected
),

_maxent_expected_rows AS (
    SELECT label_id, _maxent_exact_sum(
        copies * probability * factor
        / _maxent_if(multi_label, probability * factor + (1 - probability), total)
    ) AS in_label
    FROM _maxent_cells
    GROUP BY label_id
),

_maxent_stepped AS (
    SELECT
        label_id, step, documents, multi_label, expected_share,
        (coalesce(in_label, 0) + trained_share) / (documents + 1) AS share,
        shares[label_id] AS last_share
    FROM query_table(label_table)
    LEFT JOIN _maxent_expected_rows USING (label_id)
    CROSS JOIN query_table(state_table)
)

SELECT
    step + 1 AS step, documents, multi_label,
    list(share ORDER BY label_id ASC) AS shares,
    list(_maxent_odds_factor(expected_share, share, multi_label) ORDER BY label_id ASC) AS factors,
    max(abs(share - last_share)) AS change
FROM _maxent_stepped
GROUP BY step, documents, multi_label;

CREATE OR REPLACE MACRO maxent_shares(model, docs, text_column := null) AS TABLE
WITH RECURSIVE _maxent_known_labels AS MATERIALIZED (FROM _maxent_expected_shares(model)),

_maxent_facts AS MATERIALIZED (
    SELECT
        list(label_key ORDER BY label_id ASC) AS every_key,
        list(trained_share ORDER BY label_id ASC) AS shares,
        list(_maxent_odds_factor(expected_share, trained_share, multi_label) ORDER BY label_id ASC)
            AS factors,
        bool_or(multi_label) AS multi_label, max(cut) AS cut, max(untagged) AS untagged,
        least(1, max(labelled_documents) / count(*) / 60) AS trust
    FROM _maxent_known_labels
    CROSS JOIN _maxent_model_settings(model, model, with_rare := false)
),

-- Most probabilities are too small to matter under any likely mix, and leaving them out is quick.
_maxent_likely AS MATERIALIZED (
    SELECT
        list_transform(
            predicted_labels, lambda _maxent_one: list_position(every_key, _maxent_key(_maxent_one))
        ) AS label_ids,
        probabilities
    FROM (
        SELECT predicted_labels, probabilities
        FROM maxent_predict_labels(
            model, docs, text_column := text_column, min_labels := 1, min_probability := (
                SELECT least(1e-4, min(expected_share) / 100) FROM _maxent_known_labels
            )
        )
    )
    CROSS JOIN (SELECT every_key FROM _maxent_facts)
),

-- From the training shares, since one that was rebalanced to 0 would hardly move.
_maxent_start AS MATERIALIZED (
    SELECT 0 AS step, documents, multi_label, shares, factors, 1e0 AS change
    FROM (SELECT count(*) AS documents FROM _maxent_likely)
    CROSS JOIN _maxent_facts
    WHERE
        _maxent_require(documents > 0, 'there are no rows to estimate shares from.')
        AND _maxent_require(
            trust > 0,
            'a model that began from keywords alone cannot correct its own counts; label a random '
            || 'sample of the rows, and use maxent_estimate.'
        )
        AND _maxent_require(
            _maxent_setting_of(model, 'calibrate') IS DISTINCT FROM 'false',
            'shares are estimated from probabilities that can be trusted; '
            || 'train the model without calibrate := false.'
        )
),

_maxent_every_row AS (SELECT *, 1e0 AS copies FROM _maxent_likely),

-- The steps see about 10,000 rows. Each stands for a run of rows that are most like it.
_maxent_placed AS (
    SELECT
        label_ids, probabilities, stride,
        row_number() OVER (
            PARTITION BY label_ids[1] ORDER BY probabilities ASC, label_ids ASC
        ) - 1 AS place,
        least(stride, count(*) OVER (PARTITION BY label_ids[1]) - place // stride * stride)
            AS copies
    FROM _maxent_likely
    CROSS JOIN (SELECT documents // 10000 + 1 AS stride FROM _maxent_start)
),

_maxent_typical_rows AS MATERIALIZED (
    SELECT label_ids, probabilities, copies::DOUBLE AS copies
    FROM _maxent_placed
    WHERE place % stride = copies // 2
),

_maxent_steps AS (
    FROM _maxent_start
    UNION ALL
    (
        WITH _maxent_unsettled AS MATERIALIZED (
            FROM _maxent_steps WHERE change > 1e-5 AND step < 1000
        )

        FROM _maxent_next_shares(
            '_maxent_typical_rows', '_maxent_unsettled', '_maxent_known_labels'
        )
    )
),

_maxent_settled AS MATERIALIZED (SELECT * FROM _maxent_steps ORDER BY step DESC LIMIT 1),

_maxent_predicted AS (
    SELECT label_id, count(*) AS predictions
    FROM (
        SELECT unnest(list_slice(label_ids, 1, greatest((untagged = 0)::INTEGER, len(list_filter(
            probabilities, lambda _maxent_chance: multi_label AND _maxent_chance >= cut
        ))))) AS label_id
        FROM _maxent_likely
        CROSS JOIN (SELECT multi_label, cut, untagged FROM _maxent_facts)
    )
    GROUP BY label_id
)

SELECT
    label, coalesce(predictions, 0) / documents AS counted_share,
    trust * shares[label_id] + (1 - trust) * counted_share AS share
FROM _maxent_next_shares('_maxent_every_row', '_maxent_settled', '_maxent_known_labels')
CROSS JOIN _maxent_known_labels
CROSS JOIN (SELECT trust FROM _maxent_facts)
LEFT JOIN _maxent_predicted USING (label_id)
UNION ALL BY NAME
SELECT null AS share FROM _maxent_start WHERE _maxent_only_runs_checks(documents < 0)
ORDER BY label ASC;
