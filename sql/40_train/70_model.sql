-- Training, stage 13: the closed form's model. Updating, forgetting and merging end here too.
-- The components' slopes fold into the weights, so that scoring stays a join and a sum.

CREATE OR REPLACE MACRO _maxent_closed_weights(
    label_table, count_table, histogram_table, recipe_table, settings_table
) AS TABLE
WITH _maxent_known AS NOT MATERIALIZED (
    SELECT 0 AS fold, * FROM query_table(count_table) WHERE known
),

_maxent_text_pairs AS (
    SELECT *, _maxent_pair(label_id, documents, mass, total_mass, in_label, multi_label) AS pair
    FROM (FROM _maxent_known WHERE evidence = 'text')
    INNER JOIN (
        SELECT label_id, documents AS in_label FROM query_table(label_table)
    ) USING (label_id)
    INNER JOIN query_table(recipe_table) USING (evidence)
),

_maxent_masses AS (FROM _maxent_label_masses(histogram_table)),

_maxent_slopes AS (
    SELECT
        evidence,
        max(slope) FILTER (form = 'own') AS own_slope,
        max(slope) FILTER (form = 'complement') AS complement_slope,
        max(slope) FILTER (form = 'selective') AS selective_slope
    FROM query_table(recipe_table)
    GROUP BY evidence
),

_maxent_dimensions AS MATERIALIZED (SELECT 0 AS fold, * FROM _maxent_vector_counts(count_table)),

_maxent_weighed_dimensions AS (
    SELECT
        label_id, unnest(range(len(weights) + 1)) AS dimension,
        slope * unnest(list_prepend(constant, weights)) AS weight
    FROM _maxent_mean_vectors('_maxent_dimensions', count_table)
    CROSS JOIN (SELECT slope FROM query_table(recipe_table) WHERE evidence = 'vector')
),

_maxent_weighed AS (
    SELECT feature, label_id, documents, mass, slope * _maxent_by_form(
        form,
        _maxent_analytic_part(pair, smoothing),
        _maxent_own_part(pair, smoothing),
        _maxent_complement_part(pair, smoothing)
    ) AS weight
    FROM _maxent_text_pairs
    UNION ALL
    SELECT
        feature, label_id, documents, mass,
        own_slope * own + complement_slope * complement + selective_slope * selective
    FROM _maxent_with_forms('_maxent_known', '_maxent_masses', settings_table)
    INNER JOIN _maxent_slopes USING (evidence)
    UNION ALL
    SELECT _maxent_feature_key('vector', dimension), label_id, documents, mass, weight
    FROM _maxent_dimensions
    INNER JOIN _maxent_weighed_dimensions USING (label_id, dimension)
)

SELECT *, 1e0 AS scale FROM _maxent_weighed
UNION ALL BY NAME
SELECT feature, label_id, documents, mass
FROM query_table(count_table)
WHERE NOT known AND evidence != 'subwords';

-- The length of the vectors, which must all have one; NULL if there are none.
CREATE OR REPLACE MACRO _maxent_vector_size(count_table, settings_table) AS TABLE
SELECT CASE
    WHEN count(DISTINCT documents) > 1
        THEN _maxent_fail(concat(
            'the vectors differ in length, from ', arg_max(dimension, (documents, dimension)),
            ' to ', max(dimension), ' numbers; give lists of one length from one encoder.'
        ))
    WHEN
        count(*) = 0
        AND (SELECT features.vector_column FROM query_table(settings_table)) IS NOT null
        THEN _maxent_fail('every vector is NULL; fill vector_column, or leave it out.')
    ELSE max(dimension)
END AS vector_size
FROM _maxent_vector_counts(count_table)
WHERE label_id = 0;

-- The model's rows for these counts, which may be those of a part of the features.
-- `choice_table` is what _maxent_tune gives.
CREATE OR REPLACE MACRO _maxent_counted_body(
    label_table, count_table, histogram_table, choice_table, settings_table
) AS TABLE
WITH _maxent_chosen AS MATERIALIZED (FROM _maxent_recipe(choice_table, settings_table)),

_maxent_weights AS (
    FROM _maxent_closed_weights(
        label_table, count_table, histogram_table, '_maxent_chosen', settings_table
    )
)

FROM _maxent_body_rows('_maxent_weights');

-- Of `pair_table`, only the columns' pairs are read.
CREATE OR REPLACE MACRO _maxent_with_counted_head(
    label_table, pair_table, count_table, histogram_table, choice_table, settings_table,
    body_table, sum_table
) AS TABLE
WITH _maxent_chosen AS MATERIALIZED (FROM _maxent_recipe(choice_table, settings_table)),

_maxent_label_sizes AS (
    SELECT 0 AS fold, label_id, documents AS in_label FROM query_table(label_table)
),

_maxent_made_of AS (
    SELECT
        coalesce(any_value(form) FILTER (evidence = 'text'), 'blend') AS form,
        any_value(smoothing) FILTER (evidence = 'text') AS smoothing,
        bool_or(evidence = 'subwords') AS subwords,
        CASE WHEN bool_or(evidence != 'text') THEN list(
            {'evidence': evidence, 'form': form, 'slope': slope, 'share': share}
            ORDER BY component ASC
        ) END AS blend
    FROM _maxent_chosen
),

_maxent_results AS (
    SELECT
        _maxent_if(form = 'analytic', 'analytic', 'multinomial') AS method,
        _maxent_if(form = 'analytic', 'binary', 'unit') AS "values",
        nullif(form, 'analytic') AS form,
        _maxent_if(form = 'analytic', null, smoothing.alpha) AS alpha,
        _maxent_if(form = 'analytic', smoothing.delta, null) AS delta,
        _maxent_if(form = 'analytic', smoothing.epsilon, null) AS epsilon,
        nullif(subwords, false) AS subwords,
        given['max_features']::DOUBLE::BIGINT AS max_features,
        blend, cuts, vector_size, warnings, held_out_accuracy
    FROM _maxent_made_of
    CROSS JOIN (SELECT held_out_accuracy FROM query_table(choice_table))
    CROSS JOIN (SELECT cuts, features, given FROM query_table(settings_table))
    CROSS JOIN _maxent_vector_size(count_table, settings_table)
    CROSS JOIN _maxent_column_warnings(pair_table, label_table, settings_table)
    WHERE CASE
        WHEN EXISTS (FROM query_table(histogram_table)) THEN true
        WHEN EXISTS (FROM query_table(count_table))
            THEN _maxent_fail(concat(
                'no feature is in ', features.min_count, ' documents; lower min_count.'
            ))
        ELSE _maxent_fail('every text is empty, or has no word to learn from.')
    END
),

_maxent_summed_terms AS (
    SELECT label_id, sum(slope * constant) AS constant, sum(slope * unseen) AS unseen
    FROM _maxent_label_terms(histogram_table, '_maxent_label_sizes', '_maxent_chosen')
    INNER JOIN _maxent_chosen USING (component)
    GROUP BY label_id
),

_maxent_terms AS (
    FROM _maxent_summed_terms INNER JOIN _maxent_chosen_calibration(choice_table) USING (label_id)
)

FROM _maxent_with_head(
    settings_table, label_table, '_maxent_results', '_maxent_terms', body_table, sum_table
);

CREATE OR REPLACE MACRO _maxent_counted_model(
    label_table, pair_table, count_table, histogram_table, choice_table, settings_table
) AS TABLE
WITH _maxent_body AS MATERIALIZED (
    FROM _maxent_counted_body(
        label_table, count_table, histogram_table, choice_table, settings_table
    )
),

_maxent_body_totals AS (FROM _maxent_body_sums('_maxent_body'))

FROM _maxent_with_counted_head(
    label_table, pair_table, count_table, histogram_table, choice_table, settings_table,
    '_maxent_body', '_maxent_body_totals'
);
