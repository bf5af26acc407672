-- How well each pair of collections can be told apart, and how sure that is.

-- A sum without an order, for squared weights, which are too small for _maxent_exact_sum as they
-- are.
CREATE OR REPLACE MACRO _maxent_fine_sum(number) AS _maxent_exact_sum(number * 2 ** 34) / 2 ** 34;

CREATE OR REPLACE MACRO _maxent_chi_squared_at_95() AS 3.841458820694124e0;

-- The variance of a pair's balanced accuracy, were `truth` its true value: the binomial part, and
-- the covariances of documents in one cluster, if they add to it. Each document also trains the
-- models that judge the others, which near chance can double the variance: hence the 2.
CREATE OR REPLACE MACRO _maxent_accuracy_variance(spread, truth) AS
2 * (
    truth * (1 - truth) * spread.weights
    + greatest(spread.both_right - 2 * truth * spread.one_right + truth * truth * spread.couples, 0)
);

-- The 95% interval ends at the first accuracy, in steps of 0.001, that the score test rejects.
CREATE OR REPLACE MACRO _maxent_first_rejected(estimate, spread, thousandths) AS
list_filter(
    thousandths,
    lambda _maxent_step: (estimate - _maxent_step / 1000) * (estimate - _maxent_step / 1000)
    > _maxent_chi_squared_at_95() * _maxent_accuracy_variance(spread, _maxent_step / 1000) + 1e-15
)[1] / 1000;

-- Takes _maxent_credits. Gives each pair (`id_a`, `id_b`) its balanced `accuracy`, in which a
-- document weighs 1 / (2 * its label's documents), and its `spread`: the sums of the squared
-- weights, and of products over couples of documents in one cluster.
CREATE OR REPLACE MACRO _maxent_pair_accuracies(credit_table, label_table) AS TABLE
WITH _maxent_sides AS (
    SELECT
        label_id, rival, cluster,
        count(*) AS members, sum(credit) AS credits, sum(credit * credit) AS squares
    FROM query_table(credit_table)
    GROUP BY label_id, rival, cluster
),

-- Two sides at most are added up, so their order cannot matter.
_maxent_clusters AS (
    SELECT
        least(label_id, rival) AS id_a,
        greatest(label_id, rival) AS id_b,
        sum(members / (2 * documents)) AS share,
        sum(credits / (2 * documents)) AS earned,
        sum(members / (2 * documents) ** 2) AS own_weights,
        sum(credits / (2 * documents) ** 2) AS own_credits,
        sum(squares / (2 * documents) ** 2) AS own_squares
    FROM _maxent_sides
    INNER JOIN query_table(label_table) USING (label_id)
    GROUP BY id_a, id_b, cluster
)

SELECT
    id_a,
    id_b,
    round(_maxent_fine_sum(earned), 12) AS accuracy,
    {
        'weights': _maxent_fine_sum(own_weights),
        'couples': _maxent_fine_sum(share * share - own_weights),
        'one_right': _maxent_fine_sum(earned * share - own_credits),
        'both_right': _maxent_fine_sum(earned * earned - own_squares)
    } AS spread
FROM _maxent_clusters
GROUP BY id_a, id_b;

-- Takes the user's table, and gives the rows of maxent_compare.
CREATE OR REPLACE MACRO _maxent_compare(docs, options) AS TABLE
WITH _maxent_settings AS MATERIALIZED (FROM _maxent_training_settings(docs, options)),

_maxent_rows AS MATERIALIZED (FROM _maxent_training_rows(docs, options, '_maxent_settings')),

_maxent_labels AS MATERIALIZED (FROM _maxent_collection_labels('_maxent_rows', most := 500)),

_maxent_documents AS MATERIALIZED (
    FROM _maxent_collection_rows('_maxent_rows', '_maxent_labels', '_maxent_settings')
),

_maxent_units AS MATERIALIZED (FROM _maxent_collection_units('_maxent_documents')),

_maxent_dealt AS MATERIALIZED (
    FROM _maxent_members('_maxent_units', '_maxent_labels', options['group_column'] IS NOT null)
),

_maxent_scored AS MATERIALIZED (
    FROM _maxent_margins('_maxent_documents', '_maxent_dealt', '_maxent_settings')
),

_maxent_credited AS (FROM _maxent_credits('_maxent_scored', '_maxent_dealt', '_maxent_labels')),

_maxent_standardised AS (
    SELECT *, (accuracy - 0.5) / sqrt(_maxent_accuracy_variance(spread, 0.5e0)) AS z
    FROM _maxent_pair_accuracies('_maxent_credited', '_maxent_labels')
),

-- Twice the upper tail, so that p < 0.05 where the interval lies above 50%.
_maxent_tested AS MATERIALIZED (
    SELECT *, 1 AS tests, _maxent_if(z > 0, 2 * _maxent_normal_tail(z), 1) AS p_value
    FROM _maxent_standardised
)

SELECT
    _maxent_a.label AS label_a,
    _maxent_b.label AS label_b,
    _maxent_a.documents AS documents_a,
    _maxent_b.documents AS documents_b,
    accuracy AS balanced_accuracy,
    coalesce(
        _maxent_first_rejected(accuracy, spread, range(floor(1000 * accuracy)::BIGINT, -1, -1)), 0
    ) AS accuracy_low,
    coalesce(
        _maxent_first_rejected(accuracy, spread, range(ceil(1000 * accuracy)::BIGINT, 1001)), 1
    ) AS accuracy_high,
    q_value
FROM _maxent_tested
INNER JOIN _maxent_q_values(
    '_maxent_tested', (SELECT count(*) FROM _maxent_tested AS _maxent_every_pair)
) USING (p_value)
INNER JOIN _maxent_labels AS _maxent_a ON id_a = _maxent_a.label_id
INNER JOIN _maxent_labels AS _maxent_b ON id_b = _maxent_b.label_id
ORDER BY id_a ASC, id_b ASC;

CREATE OR REPLACE MACRO maxent_compare(
    docs, group_column := null, text_column := 'text', label_column := 'label',
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1
) AS TABLE
FROM _maxent_compare(docs, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count,
    -- A fixed form has the features of maxent_features.
    'form': 'own'
});
