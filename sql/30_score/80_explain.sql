-- Reasons: the log-odds of a prediction, split among the document's features.

-- Takes _maxent_leading_labels with `is_asked`, `is_rival` and `multi_label`. Gives a row for each
-- label that is asked about (`id`, `question`) and each `label_id` that weighs in its log-odds,
-- with the `factor` of that label's raw score. With several labels to a row, a label is weighed
-- against its absence, and so against each likely tag as far as that competes with it.
CREATE OR REPLACE MACRO _maxent_sides(ranked_table, label_table, settings_table) AS TABLE
WITH _maxent_questions AS (
    SELECT id, label_id AS question FROM query_table(ranked_table) WHERE is_asked
),

_maxent_rivals AS (
    SELECT id, label_id, -slope AS factor
    FROM query_table(ranked_table)
    INNER JOIN query_table(label_table) USING (label_id)
    WHERE is_rival
    UNION ALL
    SELECT
        id, label_id,
        -competition * share / _maxent_if(untagged > 0, 1, sum(share) OVER (PARTITION BY id))
    FROM query_table(ranked_table)
    CROSS JOIN (
        SELECT competition, untagged FROM query_table(settings_table) WHERE competition != 0
    )
)

SELECT id, question, label_id, slope AS factor
FROM _maxent_questions
INNER JOIN query_table(label_table) ON question = label_id
UNION ALL
SELECT id, question, label_id, factor FROM _maxent_questions INNER JOIN _maxent_rivals USING (id);

-- Takes a keyed table, and its _maxent_sides. Gives `id`, `question`, `feature`, and what the
-- feature adds to the log-odds before the text's length divides it, if it `is_text`. A word's
-- subwords are shown as that word, and a vector as one line.
CREATE OR REPLACE MACRO _maxent_contributions(
    model_table, label_table, input_table, side_table, settings_table
) AS TABLE
WITH _maxent_featured AS MATERIALIZED (FROM _maxent_scoring_features(input_table, settings_table)),

_maxent_categories AS (FROM _maxent_model_categories(model_table)),

_maxent_found AS MATERIALIZED (
    SELECT id, feature, _maxent_frequency(feature_values, coalesce(repeats, 1)) AS frequency
    FROM (
        SELECT id, feature_values, unnest(features) AS feature, unnest(repeats) AS repeats
        FROM _maxent_featured
    )
    UNION ALL
    FROM _maxent_extra_values('_maxent_featured', '_maxent_categories', settings_table)
),

_maxent_pieces AS MATERIALIZED (
    SELECT
        feature AS id, 1 AS frequency, unnest(_maxent_with_subwords(feature, subwords)) AS feature
    FROM (SELECT DISTINCT feature FROM _maxent_found)
    CROSS JOIN (SELECT subwords FROM query_table(settings_table))
),

_maxent_wanted AS (
    FROM query_table(model_table)
    WHERE feature IN (SELECT _maxent_spelling(feature) FROM _maxent_pieces)
),

_maxent_matches AS (
    FROM _maxent_pieces INNER JOIN _maxent_model_weights('_maxent_wanted') USING (feature)
),

-- A word's subwords are added up once, however many texts have it.
_maxent_weights AS MATERIALIZED (
    SELECT
        id AS feature, label_id, scale, weight, _maxent_is_text(id) AS is_text,
        _maxent_if(_maxent_evidence_of(id) = 'vector', vector_column, _maxent_spelling(id)) AS shown
    FROM _maxent_sums('_maxent_matches')
    CROSS JOIN (SELECT features.vector_column FROM query_table(settings_table))
),

-- Label 0 weighs in as all the labels together do.
_maxent_factors AS MATERIALIZED (
    SELECT
        id, question, coalesce(label_id, 0) AS label_id, sum(factor) AS factor,
        sum(factor * unseen) AS unseen
    FROM query_table(side_table)
    INNER JOIN query_table(label_table) USING (label_id)
    GROUP BY GROUPING SETS ((id, question, label_id), (id, question))
),

-- Each feature asks for the few labels that weigh in, and not for all that it has a weight for.
_maxent_values AS (FROM _maxent_found INNER JOIN _maxent_factors USING (id))

SELECT
    id, question, shown AS feature, is_text,
    _maxent_grid_sum(frequency * (factor * weight + unseen * scale)) AS amount
FROM _maxent_streamed('_maxent_values')
INNER JOIN _maxent_weights USING (feature, label_id)
GROUP BY id, question, shown, is_text;

-- Gives the rows of maxent_explain. With a `truth_column`, a wrong label is weighed against the
-- true one, and a model of several labels also explains the true labels that it missed.
CREATE OR REPLACE MACRO _maxent_explain(model, docs, top, text_column, truth_column) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column) WHERE _maxent_is_top(top)
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_labels AS MATERIALIZED (FROM _maxent_model_labels('_maxent_model', '_maxent_settings')),

_maxent_leading AS (
    SELECT
        *,
        coalesce(
            list_contains(_maxent_plain_keys(_maxent_keys), _maxent_plain_key(label::VARCHAR)),
            false
        )
            AS is_true
    FROM _maxent_leading_labels(
        '_maxent_model', '_maxent_settings', '_maxent_input',
        CASE WHEN truth_column IS null THEN 2 END,
        (SELECT _maxent_if(competition IS null, cut, 0.01) FROM _maxent_settings WHERE multi_label)
    )
    INNER JOIN (
        SELECT _maxent_id AS id, _maxent_keys FROM _maxent_labelled('_maxent_input', truth_column)
    ) USING (id)
),

_maxent_ranked AS MATERIALIZED (
    SELECT
        id, label_id, label, score, share, length,
        CASE WHEN rank = 1 AND (multi_label OR rule_routes IS NOT null) THEN rules END AS rules,
        rank = 1 OR multi_label AND (probability >= cut OR is_true) AS is_asked,
        NOT multi_label
        AND rank = coalesce(max(rank) FILTER (is_true AND rank > 1) OVER (PARTITION BY id), 2)
            AS is_rival
    FROM _maxent_leading
    CROSS JOIN (SELECT multi_label, cut FROM _maxent_settings)
    QUALIFY rank <= 2 OR is_asked OR is_rival OR multi_label AND probability >= 0.01
),

_maxent_weighing AS MATERIALIZED (
    FROM _maxent_sides('_maxent_ranked', '_maxent_labels', '_maxent_settings')
),

_maxent_questions AS MATERIALIZED (
    SELECT
        id, label_id AS question, label AS predicted_label, runner_up, length,
        score - coalesce(rival_score, 0) AS log_odds
    FROM _maxent_ranked
    LEFT JOIN (
        SELECT id, label AS runner_up, score AS rival_score FROM _maxent_ranked WHERE is_rival
    ) USING (id)
    WHERE is_asked
),

_maxent_by_feature AS MATERIALIZED (
    SELECT id, question, feature, amount / _maxent_if(is_text, length, 1) AS contribution
    FROM _maxent_contributions(
        '_maxent_model', '_maxent_labels', '_maxent_input', '_maxent_weighing', '_maxent_settings'
    )
    INNER JOIN _maxent_questions USING (id, question)
),

-- The baseline is what no feature accounts for. A document with no known feature has only that.
_maxent_lines AS (
    FROM _maxent_by_feature
    QUALIFY
        top IS null
        OR row_number() OVER (
            PARTITION BY id, question ORDER BY abs(contribution) DESC, feature ASC
        ) <= top
    UNION ALL
    SELECT id, question, null, log_odds - coalesce(_maxent_grid_sum(contribution), 0)
    FROM _maxent_questions
    LEFT JOIN _maxent_by_feature USING (id, question)
    GROUP BY id, question, log_odds
    HAVING top IS null OR count(feature) = 0
    UNION ALL
    -- A rule outweighs every feature. The pages give the truth, and draw the model's own reasons.
    SELECT id, label_id, concat(
        'rule: ', rule.action, ' ', rule.label, ' for "', rule.keyword, '"'
    ), 'inf'::DOUBLE
    FROM (SELECT id, label_id, unnest(rules) AS rule FROM _maxent_ranked WHERE truth_column IS null)
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', ['predicted_label', 'runner_up', 'feature', 'contribution'])
INNER JOIN (
    SELECT id AS _maxent_id, predicted_label, runner_up, feature, contribution
    FROM _maxent_lines
    INNER JOIN _maxent_questions USING (id, question)
) USING (_maxent_id);

CREATE OR REPLACE MACRO maxent_explain(model, docs, top := 10, text_column := null) AS TABLE
FROM _maxent_explain(model, docs, top, text_column, null);
