-- Showing users the features of their rows.

CREATE OR REPLACE MACRO maxent_features(
    docs, text_column := 'text',
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1
) AS TABLE
WITH _maxent_settings AS MATERIALIZED (
    FROM _maxent_text_settings(docs, {
        'text_column': text_column, 'ngrams': ngrams, 'cooccurrence': cooccurrence,
        'stop_words': stop_words, 'min_count': min_count
    })
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_texts AS (SELECT _maxent_id, _maxent_content AS content FROM _maxent_input),

_maxent_counted AS MATERIALIZED (
    SELECT _maxent_id, feature, count(*) AS count
    FROM (
        SELECT _maxent_id, unnest(features) AS feature
        FROM _maxent_with_features('_maxent_texts', '_maxent_settings', is_normalised := false)
    )
    GROUP BY ALL
),

_maxent_rare AS (
    SELECT feature FROM _maxent_counted WHERE min_count > 1 GROUP BY ALL HAVING count(*) < min_count
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried(
    '_maxent_input', _maxent_lowered(_maxent_names(text_column)) || ['feature', 'count']
)
INNER JOIN (FROM _maxent_counted ANTI JOIN _maxent_rare USING (feature)) USING (_maxent_id)
WHERE (SELECT features IS NOT null FROM _maxent_settings);
