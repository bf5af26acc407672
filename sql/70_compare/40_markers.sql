-- The features that mark each collection. Each is a table of four counts of documents: with the
-- feature or without, in the label or outside it. Of `in_all` documents, `in_label` have the label,
-- `holders` have the feature, and `hits` have both.

CREATE OR REPLACE MACRO _maxent_deviance_term(observed, expected) AS
CASE WHEN observed > 0 THEN observed * ln(observed / expected) ELSE 0 END;

-- Dunning's log-likelihood ratio G^2.
CREATE OR REPLACE MACRO _maxent_g_squared(hits, holders, in_label, in_all) AS
2 * greatest(
    _maxent_deviance_term(hits, holders / in_all * in_label)
    + _maxent_deviance_term(holders - hits, holders / in_all * (in_all - in_label))
    + _maxent_deviance_term(in_label - hits, (in_all - holders) / in_all * in_label)
    + _maxent_deviance_term(
        in_all - holders - in_label + hits, (in_all - holders) / in_all * (in_all - in_label)
    ),
    0
);

CREATE OR REPLACE MACRO _maxent_log_choose(whole, part) AS
lgamma(whole + 1) - lgamma(part + 1) - lgamma(whole - part + 1);

-- Fisher's exact test, one-sided. Most features are rare, and there a normal tail is far too thin.
-- The terms that are left out lie over ten standard deviations further on.
CREATE OR REPLACE MACRO _maxent_fisher(hits, others, misses, other_misses) AS
least(1, list_sum(list_transform(
    range(least(others, misses, 30 + (10 * sqrt(hits))::BIGINT) + 1),
    lambda _maxent_more: exp(
        _maxent_log_choose(hits + misses, hits + _maxent_more)
        + _maxent_log_choose(others + other_misses, others - _maxent_more)
        - _maxent_log_choose(hits + misses + others + other_misses, hits + others)
    )
)));

-- Takes documents with `unit`, `label_ids` and `features`, and the four counts. Gives each
-- `feature` and `label_id` its `design_effect`: the variance of its surplus with groups, over that
-- without. Between groups, each group is one observation; within one, labels are as good as
-- shuffled. Both parts are expanded, so that groups without the feature need no row.
CREATE OR REPLACE MACRO _maxent_design_effects(evidence_table, surplus_table) AS TABLE
WITH _maxent_unit_sizes AS MATERIALIZED (
    SELECT unit, count(*)::DOUBLE AS size FROM query_table(evidence_table) GROUP BY unit
),

_maxent_label_shares AS (
    SELECT DISTINCT label_id, in_label / in_all AS share FROM query_table(surplus_table)
),

-- A group's lean to a label is (members - share * size)^2; `lean` is what its members add to that.
_maxent_mixes AS MATERIALIZED (
    SELECT
        unit,
        label_id,
        count(*) * (count(*) - 2 * share * size) AS lean,
        count(*) * (size - count(*)) / greatest(size - 1, 1) AS mixing
    FROM (SELECT unit, unnest(label_ids) AS label_id FROM query_table(evidence_table))
    INNER JOIN _maxent_unit_sizes USING (unit)
    INNER JOIN _maxent_label_shares USING (label_id)
    GROUP BY unit, label_id, share, size
),

_maxent_usage AS MATERIALIZED (
    SELECT feature, unit, size, count(*) / size AS used
    FROM (SELECT unit, unnest(features) AS feature FROM query_table(evidence_table))
    INNER JOIN _maxent_unit_sizes USING (unit)
    GROUP BY feature, unit, size
),

_maxent_by_feature AS (
    SELECT
        feature,
        sum(round(size * used) ** 2) AS squares,
        sum(round(size * used) * size) AS products
    FROM _maxent_usage
    GROUP BY feature
),

_maxent_by_label AS (
    SELECT label_id, _maxent_exact_sum(lean) AS all_lean FROM _maxent_mixes GROUP BY label_id
),

_maxent_by_pair AS (
    SELECT
        feature,
        label_id,
        _maxent_exact_sum(lean * used * used) AS lean_squares,
        _maxent_exact_sum(lean * used) AS lean_products,
        _maxent_exact_sum(mixing * used * (1 - used)) AS within_groups
    FROM _maxent_usage
    INNER JOIN _maxent_mixes USING (unit)
    SEMI JOIN query_table(surplus_table) USING (feature, label_id)
    GROUP BY feature, label_id
),

_maxent_variances AS (
    SELECT
        feature,
        label_id,
        in_label / in_all AS share,
        holders / in_all AS rate,
        share ** 2 * (squares - 2 * rate * products + rate ** 2 * size_squares)
        + lean_squares - 2 * rate * lean_products + rate ** 2 * all_lean + within_groups AS grouped,
        (1 - share) ** 2 * (hits * (1 - rate) ** 2 + (in_label - hits) * rate ** 2)
        + share ** 2 * (
            (holders - hits) * (1 - rate) ** 2 + (in_all - in_label - holders + hits) * rate ** 2
        ) AS ungrouped
    FROM query_table(surplus_table)
    INNER JOIN _maxent_by_pair USING (feature, label_id)
    INNER JOIN _maxent_by_feature USING (feature)
    INNER JOIN _maxent_by_label USING (label_id)
    CROSS JOIN (SELECT sum(size * size) AS size_squares FROM _maxent_unit_sizes)
)

SELECT feature, label_id, greatest(round(grouped / ungrouped, 6), 1) AS design_effect
FROM _maxent_variances;

-- Takes rows with the four counts and a `design_effect`. Gives each distinct set of those its `z`
-- and `q_value`: there are few, and features share them.
CREATE OR REPLACE MACRO _maxent_marker_tests(surplus_table, all_tests) AS TABLE
WITH _maxent_tables AS (
    SELECT hits, holders, in_label, in_all, design_effect, count(*) AS tests
    FROM query_table(surplus_table)
    GROUP BY ALL
),

_maxent_effective AS (
    SELECT
        *,
        round(hits / design_effect)::BIGINT AS net_hits,
        round((holders - hits) / design_effect)::BIGINT AS net_others,
        round((in_label - hits) / design_effect)::BIGINT AS net_misses,
        round((in_all - in_label - holders + hits) / design_effect)::BIGINT AS net_other_misses
    FROM _maxent_tables
),

_maxent_tested AS MATERIALIZED (
    SELECT
        hits, holders, in_label, design_effect, tests,
        round(sqrt(_maxent_g_squared(hits, holders, in_label, in_all) / design_effect), 10) AS z,
        _maxent_fisher(net_hits, net_others, net_misses, net_other_misses) AS p_value
    FROM _maxent_effective
)

SELECT hits, holders, in_label, design_effect, z, q_value
FROM _maxent_tested
INNER JOIN _maxent_q_values('_maxent_tested', all_tests) USING (p_value);

-- Takes the user's table, and gives the rows of maxent_markers.
CREATE OR REPLACE MACRO _maxent_markers(docs, top, options) AS TABLE
WITH _maxent_settings AS MATERIALIZED (
    FROM _maxent_training_settings(docs, options)
    WHERE _maxent_is_top(top)
),

_maxent_rows AS MATERIALIZED (FROM _maxent_training_rows(docs, options, '_maxent_settings')),

_maxent_labels AS MATERIALIZED (FROM _maxent_collection_labels('_maxent_rows', most := 10000)),

_maxent_documents AS MATERIALIZED (
    FROM _maxent_collection_rows('_maxent_rows', '_maxent_labels', '_maxent_settings')
),

_maxent_units AS MATERIALIZED (FROM _maxent_collection_units('_maxent_documents')),

-- Copies with the same labels are one piece of evidence, and the first stands for them.
_maxent_originals AS MATERIALIZED (
    SELECT arg_min(id, unit) AS id, min(unit) AS unit, label_ids, count(*) AS copies
    FROM _maxent_units
    GROUP BY copy_key, label_ids
),

_maxent_evidence AS NOT MATERIALIZED (
    SELECT unit, label_ids, copies, features
    FROM (SELECT id, features FROM _maxent_documents)
    INNER JOIN _maxent_originals USING (id)
),

_maxent_whole AS MATERIALIZED (
    SELECT count(*) AS in_all, sum(copies) AS all_documents FROM _maxent_originals
),

_maxent_grouped_units AS (FROM _maxent_units WHERE options['group_column'] IS NOT null),

_maxent_sizes AS MATERIALIZED (
    SELECT label_id, count(*) AS in_label, sum(copies) AS label_documents
    FROM (SELECT copies, unnest(label_ids) AS label_id FROM _maxent_originals)
    -- Read for its check alone.
    WHERE (
        SELECT count(*) >= 0
        FROM _maxent_units_by_label('_maxent_grouped_units', '_maxent_labels', true)
    )
    GROUP BY label_id
),

_maxent_by_labelling AS MATERIALIZED (
    SELECT feature, labelling, count(*) AS hits, sum(copies)::BIGINT AS documents
    FROM (SELECT label_ids AS labelling, copies, unnest(features) AS feature FROM _maxent_evidence)
    GROUP BY feature, labelling
),

_maxent_vocabulary AS MATERIALIZED (
    SELECT feature, sum(hits)::BIGINT AS holders, sum(documents)::BIGINT AS feature_documents
    FROM _maxent_by_labelling
    GROUP BY feature
    HAVING sum(documents) >= (SELECT features.min_count FROM _maxent_settings)
),

_maxent_pairs AS (
    SELECT feature, label_id, sum(hits)::BIGINT AS hits, sum(documents)::BIGINT AS documents
    FROM (SELECT feature, hits, documents, unnest(labelling) AS label_id FROM _maxent_by_labelling)
    GROUP BY feature, label_id
),

_maxent_surpluses AS MATERIALIZED (
    SELECT feature, label_id, hits, holders, in_label, in_all, documents, feature_documents
    FROM _maxent_pairs
    INNER JOIN _maxent_vocabulary USING (feature)
    INNER JOIN _maxent_sizes USING (label_id)
    CROSS JOIN _maxent_whole
    WHERE hits * in_all > holders * in_label
),

_maxent_grouped_evidence AS NOT MATERIALIZED (
    FROM _maxent_evidence WHERE options['group_column'] IS NOT null
),

_maxent_adjusted AS MATERIALIZED (
    SELECT * REPLACE (coalesce(design_effect, 1) AS design_effect)
    FROM _maxent_surpluses
    LEFT JOIN _maxent_design_effects('_maxent_grouped_evidence', '_maxent_surpluses')
        USING (feature, label_id)
),

_maxent_family AS (
    SELECT count(*) * (SELECT count(*) FROM _maxent_labels) AS all_tests
    FROM _maxent_vocabulary
    HAVING _maxent_enough_features(count(*), (SELECT features.min_count FROM _maxent_settings))
),

_maxent_ranked AS (
    SELECT
        label_id, feature, documents, feature_documents - documents AS other_documents, z, q_value,
        row_number() OVER (PARTITION BY label_id ORDER BY z DESC, feature ASC) AS rank
    FROM _maxent_adjusted
    INNER JOIN _maxent_marker_tests('_maxent_adjusted', (SELECT all_tests FROM _maxent_family))
        USING (hits, holders, in_label, design_effect)
    QUALIFY top IS null OR rank <= try_cast(top AS BIGINT)
)

SELECT
    label, feature, rank, documents, other_documents,
    -- Half a document in each cell keeps the ratio finite.
    ln((documents + 0.5e0) / (label_documents - documents + 0.5e0))
    - ln((other_documents + 0.5e0) / (all_documents - label_documents - other_documents + 0.5e0))
        AS log_odds_ratio,
    z, q_value
FROM _maxent_ranked
INNER JOIN (SELECT label_id, label FROM _maxent_labels) USING (label_id)
INNER JOIN _maxent_sizes USING (label_id)
CROSS JOIN _maxent_whole
ORDER BY label_id ASC, rank ASC;

CREATE OR REPLACE MACRO maxent_markers(
    docs, top := 20, group_column := null, text_column := 'text', label_column := 'label',
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1
) AS TABLE
FROM _maxent_markers(docs, top, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count,
    -- A fixed form has the features of maxent_features.
    'form': 'own'
});
