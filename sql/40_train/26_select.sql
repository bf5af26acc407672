-- Which features get a weight. The others stay as counts, so that an update can choose again.

-- A number waits for its bin. What only one row has is that row's secret, and tells little, so a
-- code gets no weight, nor in a large corpus does a word or a phrase. But a row that comes ten
-- times is a standing text, such as a line on a bank statement, and keeps its words and its
-- categories.
CREATE OR REPLACE MACRO _maxent_may_have_weight(feature_key, documents, signatures, rule) AS
CASE
    WHEN prefix(feature_key, chr(31) || 'vector') THEN true
    WHEN prefix(feature_key, chr(31) || 'rounded') THEN false
    WHEN _maxent_is_number(feature_key) OR documents < rule.min_count THEN false
    WHEN NOT (rule.hides_codes AND _maxent_is_one_row(documents, signatures)) THEN true
    WHEN NOT _maxent_is_text(feature_key)
        THEN NOT _maxent_is_code(feature_key)
        OR documents >= 10 AND (_maxent_is_category(feature_key) OR signatures IS null)
    WHEN rule.hides_words AND (documents < 10 OR contains(feature_key, ' ')) THEN false
    ELSE NOT _maxent_is_code(feature_key)
END;

-- Takes _maxent_deriving, and gives one row: the `rule` that decides it.
CREATE OR REPLACE MACRO _maxent_selection_rule(settings_table) AS TABLE
SELECT {
    'min_count': features.min_count, 'hides_codes': _maxent_hides_codes(stored),
    'hides_words': hides_words
} AS rule
FROM query_table(settings_table);
