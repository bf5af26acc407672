-- The one scoring formula, shared by the table macros, the scalars and the explanations:
--     z = bias + slope * (constant + sum of value * (unseen + shared weight + pair weight))
-- For the analytic form the bracket is the log of the numerator of equation 25.
-- A value is frequency * scale / length, and the length is divided out last. The sums of a row's
-- columns and vector, its `extra`, are added outside the length.

CREATE OR REPLACE MACRO _maxent_counts_repeats(feature_values) AS
feature_values IN ('relative', 'tfidf');

CREATE OR REPLACE MACRO _maxent_frequency(feature_values, occurrences) AS
CASE feature_values
    WHEN 'tfidf' THEN 1 + ln(occurrences)
    WHEN 'relative' THEN occurrences
    ELSE 1
END;

-- A text that is known only by its subwords, or not at all, has the length 1.
CREATE OR REPLACE MACRO _maxent_length(feature_values, distinct_features, occurrences, squares) AS
greatest(1, CASE feature_values
    WHEN 'binary' THEN 1
    WHEN 'unit' THEN sqrt(distinct_features)
    WHEN 'relative' THEN occurrences
    ELSE sqrt(squares)
END);

CREATE OR REPLACE MACRO _maxent_evidence(unseen, amount, shared, paired, text_length) AS
(unseen * amount + shared + coalesce(paired, 0)) / text_length;

-- `term` is a label's row with its `prior`; `document` is as _maxent_document gives it.
CREATE OR REPLACE MACRO _maxent_score(term, document, paired, extra) AS
coalesce(
    term.bias + term.slope * (
        term.constant
        + _maxent_evidence(term.unseen, document.amount, document.shared, paired, document.length)
        + (document.extra + coalesce(extra, 0))
    ),
    term.prior
);

-- Softmax by logsumexp: `total` is the sum of exp(score - best). Several labels: a sigmoid each.
CREATE OR REPLACE MACRO _maxent_probability(score, best, total, multi_label) AS
_maxent_if(multi_label, _maxent_sigmoid(score), exp(score - best) / total);

CREATE OR REPLACE MACRO _maxent_is_sure_enough(probability, known_features, min_probability) AS
CASE
    WHEN min_probability IS null THEN true
    WHEN _maxent_is_probability(min_probability, 'min_probability')
        THEN known_features > 0 AND probability >= try_cast(min_probability AS DOUBLE)
END;
