-- The closed form's model. Updating, forgetting and merging end here too.
-- The components' slopes fold into the weights, so that scoring stays a join and a sum.

-- Takes _maxent_with_totals and the recipe, and gives the model's rows for those counts. One that
-- is only counted has no weight. Subwords follow from their words, so they are not kept for that.
CREATE OR REPLACE MACRO _maxent_counted_body(
    count_table, label_table, recipe_table, settings_table, plan
) AS TABLE
WITH _maxent_whole AS (FROM query_table(count_table) WHERE fold = 0),

_maxent_slopes AS (FROM _maxent_part_slopes(recipe_table)),

_maxent_weighed AS (
    SELECT
        feature, label_id, documents, mass, is_alone,
        CASE WHEN keeps_signatures AND evidence != 'subwords' THEN signatures END AS signatures,
        CASE WHEN known AND label_id >= 0 THEN
            _maxent_unsigned_zero(_maxent_blended_weight(_maxent_form, _maxent_slope))
        END AS weight
    FROM _maxent_with_forms('_maxent_whole', settings_table) AS _maxent_form
    LEFT JOIN _maxent_hashed('_maxent_slopes') AS _maxent_slope USING (evidence)
    CROSS JOIN (
        SELECT _maxent_keeps_signatures(stored) AS keeps_signatures
        FROM query_table(settings_table)
    )
    WHERE _maxent_if(
        weight IS null, evidence != 'subwords', evidence != 'text' AND evidence != 'vector'
    )
),

_maxent_scaled AS (
    SELECT *, CASE WHEN weight IS NOT null THEN 1e0 END AS scale
    FROM query(_maxent_added_to('_maxent_weighed', [
        _maxent_call_for(
            plan, 'fixed', '_maxent_fixed_weights', [count_table, label_table, recipe_table]
        ),
        _maxent_call_for(plan, 'vector', '_maxent_vector_weights', [count_table, recipe_table])
    ]))
)

FROM _maxent_body_rows('_maxent_scaled');

-- Gives each `label_id` its `constant`, `unseen`, `slope`, `bias`, few examples as `mass`, and as
-- `scale` the share that it was rebalanced to.
CREATE OR REPLACE MACRO _maxent_counted_terms(
    count_table, label_table, recipe_table, choice_table, settings_table, plan
) AS TABLE
WITH _maxent_amounts AS MATERIALIZED (
    SELECT label_id, documents, documents - coalesce(excess, 0) AS amount
    FROM query_table(label_table)
    LEFT JOIN (
        SELECT label_id, _maxent_excess(documents, mass) AS excess
        FROM query_table(count_table)
        WHERE fold = 0 AND feature = _maxent_rounded_rows()
    ) USING (label_id)
),

_maxent_blend_terms AS (
    SELECT
        label_id, slope, examples AS mass, share AS scale, 0e0 AS unseen,
        coalesce(ln(_maxent_odds_factor(documents / in_all, share, multi_label)), 0) AS shift,
        bias + _maxent_if(compete, shift, 0) AS bias,
        _maxent_if(compete, 0, shift / slope) + prior_slope * _maxent_if(
            compete, ln(amount / coalesce(untagged, all_amount)),
            _maxent_prior_score(amount, all_amount, multi_label)
        ) AS constant
    FROM _maxent_chosen_calibration(choice_table)
    INNER JOIN _maxent_amounts USING (label_id)
    CROSS JOIN (
        SELECT
            max(documents) AS in_all, max(amount) FILTER (label_id = 0) AS all_amount,
            max(amount) FILTER (label_id = -1) AS untagged
        FROM _maxent_amounts
    )
    CROSS JOIN (
        SELECT sum(_maxent_if(evidence = 'prior', slope, 0)) AS prior_slope
        FROM query_table(recipe_table)
    )
    CROSS JOIN (SELECT multi_label, compete FROM query_table(settings_table))
)

FROM query(_maxent_changed_for(plan, 'fixed', '_maxent_with_fixed_terms', [
    '_maxent_blend_terms', count_table, label_table, recipe_table
]));

-- Gives the whole model, from its body and its `document` rows. The settings bring their own
-- `notices` for the warnings.
CREATE OR REPLACE MACRO _maxent_with_counted_head(
    body_table, document_table, count_table, label_table, recipe_table, choice_table,
    settings_table, plan
) AS TABLE
WITH _maxent_made_of AS (
    SELECT
        coalesce(any_value(form) FILTER (evidence = 'text'), 'blend') AS form,
        any_value(smoothing) FILTER (evidence = 'text') AS smoothing,
        bool_or(evidence = 'subwords') AS subwords,
        CASE WHEN bool_or(evidence != 'text') THEN list(
            {'evidence': evidence, 'form': form, 'slope': slope, 'share': share}
            ORDER BY component ASC
        ) END AS blend
    FROM query_table(recipe_table)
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
    CROSS JOIN query_table(choice_table)
    CROSS JOIN (SELECT cuts, features, given, notices FROM query_table(settings_table))
    CROSS JOIN _maxent_findings(count_table, label_table, settings_table, plan)
    CROSS JOIN (SELECT bool_or(known) AS has_weights FROM query_table(count_table) WHERE fold = 0)
    WHERE CASE
        WHEN has_weights THEN true
        WHEN NOT has_weights AND features.min_count > 1
            THEN _maxent_fail(concat(
                'no feature is in ', features.min_count, ' documents; lower min_count.'
            ))
        WHEN NOT has_weights
            THEN _maxent_fail('no two texts share a word to learn from; check text_column.')
        ELSE _maxent_fail('every text is empty, or has no word to learn from.')
    END
),

_maxent_terms AS (
    FROM _maxent_counted_terms(
        count_table, label_table, recipe_table, choice_table, settings_table, plan
    )
)

FROM _maxent_with_head(
    settings_table, label_table, '_maxent_results', '_maxent_terms', body_table, document_table
);
