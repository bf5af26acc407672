-- The closed form's model. Updating, forgetting and merging end here too.
-- The components' slopes fold into the weights, so that scoring stays a join and a sum.

-- Takes _maxent_with_totals and the _maxent_recipe. Gives each row its `weight` and `scale`, or
-- none if it is only counted. What "no tag" weighs is taken off the part that all labels share.
CREATE OR REPLACE MACRO _maxent_closed_weights(
    label_table, count_table, mass_table, recipe_table, settings_table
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

_maxent_slopes AS MATERIALIZED (FROM _maxent_part_slopes(recipe_table) WHERE evidence != 'text'),

_maxent_dimensions AS MATERIALIZED (SELECT 0 AS fold, * FROM _maxent_vector_counts(count_table)),

_maxent_weighed_dimensions AS (
    SELECT
        label_id, unnest(range(len(weights) + 1)) AS dimension,
        slope_1 * unnest(list_prepend(constant, weights)) AS weight
    FROM _maxent_mean_vectors('_maxent_dimensions', count_table)
    CROSS JOIN (FROM _maxent_slopes WHERE evidence = 'vector')
    WHERE label_id != 0
),

_maxent_blended AS MATERIALIZED (
    SELECT
        feature, label_id, documents, mass, is_alone,
        _maxent_blended_weight(_maxent_form, _maxent_slope) AS weight
    FROM _maxent_with_forms('_maxent_known', mass_table, settings_table) AS _maxent_form
    INNER JOIN _maxent_slopes AS _maxent_slope USING (evidence)
    UNION ALL
    SELECT _maxent_feature_key('vector', dimension), label_id, documents, mass, false, weight
    FROM _maxent_dimensions
    INNER JOIN _maxent_weighed_dimensions USING (label_id, dimension)
),

_maxent_weighed AS (
    SELECT feature, label_id, documents, mass, false AS is_alone, slope * _maxent_by_form(
        form,
        _maxent_analytic_part(pair, smoothing),
        _maxent_own_part(pair, smoothing),
        _maxent_complement_part(pair, smoothing)
    ) AS weight
    FROM _maxent_text_pairs
    UNION ALL
    FROM _maxent_blended WHERE label_id >= 0
    UNION ALL
    SELECT feature, label_id, documents, mass, false, 0 - coalesce(no_tag, 0)
    FROM _maxent_known
    SEMI JOIN _maxent_slopes USING (evidence)
    LEFT JOIN (SELECT feature, weight AS no_tag FROM _maxent_blended WHERE label_id = -1)
        USING (feature)
    WHERE
        label_id = 0
        AND (
            evidence = 'vector'
                OR (SELECT compete OR NOT multi_label FROM query_table(settings_table))
        )
)

SELECT *, 1e0 AS scale FROM _maxent_weighed
UNION ALL BY NAME
SELECT feature, label_id, documents, mass
FROM query_table(count_table)
WHERE (NOT known OR label_id = -1) AND evidence != 'subwords';

-- Takes _maxent_with_totals. Gives one row: the `vector_size`, which is NULL if there are none.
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

-- Gives the model's rows for these counts, which may be those of a part of the features.
-- `choice_table` is what _maxent_tune gives.
CREATE OR REPLACE MACRO _maxent_counted_body(
    label_table, count_table, mass_table, choice_table, settings_table
) AS TABLE
WITH _maxent_chosen AS MATERIALIZED (FROM _maxent_recipe(choice_table, settings_table)),

_maxent_weights AS (
    FROM _maxent_closed_weights(
        label_table, count_table, mass_table, '_maxent_chosen', settings_table
    )
)

FROM _maxent_body_rows('_maxent_weights');

-- Takes the labels, the histogram and _maxent_tune. Gives each `label_id` its `constant`, `unseen`,
-- `slope`, `bias`, few examples as `mass`, and as `scale` the share that it was rebalanced to.
CREATE OR REPLACE MACRO _maxent_counted_terms(
    label_table, histogram_table, choice_table, settings_table
) AS TABLE
WITH _maxent_chosen AS MATERIALIZED (FROM _maxent_recipe(choice_table, settings_table)),

_maxent_sizes AS MATERIALIZED (
    SELECT 0 AS fold, label_id, documents AS in_label FROM query_table(label_table)
),

_maxent_fixed AS (
    SELECT label_id, slope * constant AS constant, slope * unseen AS unseen
    FROM _maxent_label_terms(histogram_table, '_maxent_sizes', '_maxent_chosen')
    INNER JOIN _maxent_chosen USING (component)
),

_maxent_shared AS (
    SELECT
        max(in_label) FILTER (label_id = 0) AS in_all,
        max(in_label) FILTER (label_id = -1) AS untagged,
        (SELECT coalesce(max(slope), 0) FROM _maxent_chosen WHERE evidence = 'prior') AS prior_slope
    FROM _maxent_sizes
)

SELECT
    label_id, slope, examples AS mass, share AS scale, coalesce(unseen, 0) AS unseen,
    coalesce(ln(_maxent_odds_factor(in_label / in_all, share, multi_label)), 0) AS shift,
    bias + _maxent_if(compete, shift, 0) AS bias,
    coalesce(constant, 0) + _maxent_if(compete, 0, shift / slope) + prior_slope * _maxent_if(
        compete, ln(in_label / coalesce(untagged, in_all)),
        _maxent_prior_score(in_label, in_all, multi_label)
    ) AS constant
FROM _maxent_chosen_calibration(choice_table)
INNER JOIN _maxent_sizes USING (label_id)
LEFT JOIN _maxent_fixed USING (label_id)
CROSS JOIN _maxent_shared
CROSS JOIN (SELECT multi_label, compete FROM query_table(settings_table));

-- Gives the whole model, from its body and its `document` rows. The settings bring their own
-- `notices` for the warnings.
CREATE OR REPLACE MACRO _maxent_with_counted_head(
    label_table, count_table, histogram_table, choice_table, settings_table, body_table,
    document_table
) AS TABLE
WITH _maxent_chosen AS MATERIALIZED (FROM _maxent_recipe(choice_table, settings_table)),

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
        nullif(list_concat(warnings, notices), []) AS warnings,
        blend, cuts, vector_size, competition, cut, held_out_accuracy
    FROM _maxent_made_of
    CROSS JOIN (SELECT competition, cut, held_out_accuracy FROM query_table(choice_table))
    CROSS JOIN (SELECT cuts, features, given, notices FROM query_table(settings_table))
    CROSS JOIN _maxent_vector_size(count_table, settings_table)
    CROSS JOIN _maxent_warnings(count_table, label_table, settings_table)
    WHERE CASE
        WHEN EXISTS (FROM query_table(count_table) WHERE known) THEN true
        WHEN features.min_count > 1 AND EXISTS (FROM query_table(count_table))
            THEN _maxent_fail(concat(
                'no feature is in ', features.min_count, ' documents; lower min_count.'
            ))
        ELSE _maxent_fail('every text is empty, or has no word to learn from.')
    END
),

_maxent_terms AS (
    FROM _maxent_counted_terms(label_table, histogram_table, choice_table, settings_table)
)

FROM _maxent_with_head(
    settings_table, label_table, '_maxent_results', '_maxent_terms', body_table, document_table
);
