-- Reasons: the log-odds of a prediction, split among the document's features.

-- Each document's features by their spelling, and a blank one that carries its sizes.
CREATE OR REPLACE MACRO _maxent_frequencies(text_table, settings_table) AS TABLE
WITH _maxent_counted AS MATERIALIZED (
    SELECT id, feature, count(*) AS repeats
    FROM (
        SELECT id, unnest(list_append(features, _maxent_blank())) AS feature
        FROM _maxent_with_features(text_table, settings_table)
    )
    GROUP BY id, feature
)

SELECT id, feature, _maxent_frequency(feature_values, repeats) AS frequency
FROM _maxent_counted
CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
WHERE feature != _maxent_blank()
UNION ALL BY NAME
SELECT
    id, _maxent_blank() AS feature, 1 AS frequency,
    count(*) - 1 AS total_features, sum(repeats)::BIGINT - 1 AS occurrences
FROM _maxent_counted
GROUP BY id;

CREATE OR REPLACE MACRO maxent_explain(model, docs, top := 10, text_column := null) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column) WHERE _maxent_is_top(top)
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_labels AS MATERIALIZED (FROM _maxent_model_labels('_maxent_model', '_maxent_settings')),

_maxent_ranked AS MATERIALIZED (
    SELECT _maxent_id AS id, label_id, rank, multi_label
    FROM _maxent_leading_labels(
        '_maxent_model', '_maxent_labels', '_maxent_input', '_maxent_settings', 2, 0.5
    )
    CROSS JOIN (SELECT multi_label FROM _maxent_settings)
    WHERE _maxent_if(multi_label, rank = 1 OR probability >= 0.5, rank <= 2)
),

-- A question is a predicted label. Its score counts for it, and the runner-up's against.
-- With several labels to a document, each is weighed against its own absence.
_maxent_sides AS MATERIALIZED (
    SELECT
        id,
        _maxent_if(multi_label, rank, 1) AS question,
        _maxent_if(multi_label OR rank = 1, 1, -1) AS sign,
        label_id,
        label,
        term
    FROM _maxent_ranked
    INNER JOIN _maxent_labels USING (label_id)
),

_maxent_rows AS NOT MATERIALIZED (
    SELECT
        _maxent_id AS id, _maxent_content AS content, _maxent_fields AS fields,
        _maxent_vector AS vector
    FROM _maxent_input
),

_maxent_found AS MATERIALIZED (
    SELECT *, row_number() OVER () AS place
    FROM (
        FROM _maxent_frequencies('_maxent_rows', '_maxent_settings')
        UNION ALL BY NAME
        FROM _maxent_field_values('_maxent_rows', '_maxent_settings')
    )
),

_maxent_words AS (
    FROM _maxent_found WHERE feature != _maxent_blank() AND (SELECT subwords FROM _maxent_settings)
),

-- A word's subwords are shown as that word.
_maxent_weights AS MATERIALIZED (
    SELECT feature, label_id, max(scale) AS scale, sum(weight) AS weight, true AS is_known
    FROM (
        FROM _maxent_model_weights('_maxent_model', ['feature', 'pair', 'column'])
        SEMI JOIN _maxent_found USING (feature)
        UNION ALL
        FROM _maxent_subword_weights('_maxent_model', '_maxent_words')
        UNION ALL
        SELECT _maxent_blank(), 0, 0, 0, null, 0
    )
    GROUP BY feature, label_id
),

_maxent_whole_documents AS (SELECT *, 0 AS label_id FROM _maxent_found),

_maxent_lengths AS (
    SELECT id, _maxent_length(feature_values, total_features, occurrences, squares) AS length
    FROM _maxent_weighted_sums('_maxent_whole_documents', '_maxent_weights', true)
    INNER JOIN (
        SELECT id, total_features, occurrences FROM _maxent_found WHERE feature = _maxent_blank()
    ) USING (id)
    CROSS JOIN (SELECT feature_values FROM _maxent_settings)
),

-- Each feature is summed as a document of its own, for label 0 and the labels in question.
_maxent_lone_features AS (
    SELECT * REPLACE (place AS id)
    FROM _maxent_found
    INNER JOIN (
        SELECT id, label_id FROM _maxent_sides
        UNION ALL
        SELECT id, 0 FROM _maxent_rows
    ) USING (id)
    WHERE feature != _maxent_blank()
),

_maxent_means AS (FROM _maxent_vector_weights('_maxent_model')),

-- A vector is one line, in the place of its row's id below 0.
_maxent_sums AS MATERIALIZED (
    SELECT id AS place, label_id, scale, weight
    FROM _maxent_weighted_sums('_maxent_lone_features', '_maxent_weights', true)
    UNION ALL
    SELECT -id, label_id, 0, weight FROM _maxent_vector_sums('_maxent_rows', '_maxent_means')
),

_maxent_known AS MATERIALIZED (
    SELECT
        id, place, _maxent_spelling(feature) AS feature, scale, weight AS shared,
        _maxent_if(_maxent_is_text(feature), length, 1) AS length
    FROM (
        SELECT id, place, feature FROM _maxent_found
        UNION ALL
        SELECT id, -id, _maxent_feature_key('vector', features.vector_column)
        FROM _maxent_rows
        CROSS JOIN _maxent_settings
    )
    INNER JOIN _maxent_sums USING (place)
    INNER JOIN _maxent_lengths USING (id)
    WHERE label_id = 0
),

_maxent_by_feature AS (
    SELECT
        id, question, feature,
        sum(sign * term.slope * _maxent_evidence(term.unseen, scale, shared, weight, length))
            AS contribution
    FROM _maxent_sides
    INNER JOIN _maxent_known USING (id)
    LEFT JOIN (SELECT place, label_id, weight FROM _maxent_sums) USING (place, label_id)
    GROUP BY id, question, place, feature
    QUALIFY
        top IS null
        OR row_number() OVER (
            PARTITION BY id, question ORDER BY abs(contribution) DESC, feature ASC
        ) <= top
),

_maxent_questions AS MATERIALIZED (
    SELECT
        id,
        question,
        any_value(label) FILTER (sign = 1) AS predicted_label,
        any_value(label) FILTER (sign = -1) AS runner_up,
        bool_or(length IS NOT null) AS has_evidence,
        sum(sign * _maxent_if(length IS null, term.prior, term.bias + term.slope * term.constant))
            AS baseline
    FROM _maxent_sides
    LEFT JOIN (SELECT id, max(length) AS length FROM _maxent_known GROUP BY id) USING (id)
    GROUP BY id, question
),

-- A document with no known feature keeps its baseline, so that no row goes missing.
_maxent_answers AS (
    SELECT id AS _maxent_id, predicted_label, runner_up, feature, contribution
    FROM _maxent_by_feature
    INNER JOIN _maxent_questions USING (id, question)
    UNION ALL
    SELECT id, predicted_label, runner_up, null, baseline
    FROM _maxent_questions
    WHERE top IS null OR NOT has_evidence
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', ['predicted_label', 'runner_up', 'feature', 'contribution'])
INNER JOIN _maxent_answers USING (_maxent_id);
