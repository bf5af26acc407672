-- The paper's join: match documents' features with the weights, and sum (equations 3 and 25).
-- Tables, scalars and explanations all end in _maxent_sums.

-- Takes matches: `id`, `frequency`, and a feature's `label_id`, `known`, `scale` and columns named
-- weight…, all on the grid. Gives their sums for each `id` and `label_id`, the number of `matches`,
-- and the `squares` of the values.
CREATE OR REPLACE MACRO _maxent_sums(match_table) AS TABLE
SELECT
    id,
    label_id,
    count(*) AS matches,
    sum(known)::INTEGER AS known,
    _maxent_grid_sum(frequency * scale * frequency * scale) AS squares,
    sum(CASE
        WHEN frequency = 1 THEN COLUMNS('^(scale|weight.*)$')
        ELSE _maxent_on_grid(frequency * COLUMNS('^(scale|weight.*)$'))
    END) AS "\1"
FROM query_table(match_table)
GROUP BY id, label_id;

-- A word stands for itself and, if the model has them, for its subwords.
CREATE OR REPLACE MACRO _maxent_with_subwords(feature_key, subwords) AS
list_prepend(feature_key, CASE
    WHEN subwords AND _maxent_is_word(feature_key) THEN _maxent_subwords(feature_key)
END);

-- What the formula takes as `document`. `sums` and `extras` are label 0's for the text and the
-- rest. Words that are known only by their subwords count as one known feature.
CREATE OR REPLACE MACRO _maxent_document(feature_values, sums, extras, total, occurrences) AS {
    'amount': coalesce(sums['scale'], 0),
    'shared': coalesce(sums['weight'], 0),
    'extra': coalesce(extras['weight'], 0),
    'known_features': greatest(
        coalesce(sums['known'], 0) + coalesce(extras['known'], 0), sign(sums['matches'])
    )::BIGINT,
    'length': _maxent_length(feature_values, total, occurrences, sums['squares'])
};

-- Takes a keyed table. Gives `id`, `fields`, `vector`, the text's `features` and `repeats`, and the
-- `rules` that it matches.
CREATE OR REPLACE MACRO _maxent_scoring_features(input_table, settings_table) AS TABLE
WITH _maxent_documents AS (
    SELECT
        _maxent_id AS id, _maxent_content AS content, _maxent_fields AS fields,
        _maxent_vector AS vector, feature_values,
        _maxent_counts_repeats(feature_values) AS counts_repeats
    FROM query_table(input_table)
    CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
)

SELECT * EXCLUDE (tokens) REPLACE (_maxent_matched_rules(tokens, rules) AS rules)
FROM _maxent_with_counted_features('_maxent_documents', settings_table, is_normalised := false)
CROSS JOIN (SELECT _maxent_stored_rules(stored['rules']) AS rules FROM query_table(settings_table));
