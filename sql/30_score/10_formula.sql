-- The scoring formula (docs/model-format.md):
--     score = bias + slope * (constant + sum of value * (unseen + shared weight + pair weight))
-- For the analytic form the bracket is the log of the numerator of equation 25. A value is
-- frequency * scale / length. What a row's columns and vector add stays outside the length.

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

-- Takes _maxent_model_labels. Gives one row of its terms as lists, in the order of the labels, and
-- the settings that the formula needs. A label's contender, the score that goes into the logsumexp,
-- is its offset plus its gain times the sum. `doubts` are the least odds against each label.
CREATE OR REPLACE MACRO _maxent_terms(label_table, settings_table) AS TABLE
WITH _maxent_multiplied AS (
    SELECT
        label_id, slope, prior, bias, unseen, multi_label, competition, untagged,
        _maxent_if(competition IS null, bias + slope * constant, constant) AS "offset",
        _maxent_if(competition IS null, slope, 1) AS gain,
        coalesce(1 / (examples + 1), 0) AS doubt
    FROM query_table(label_table)
    CROSS JOIN query_table(settings_table)
)

SELECT
    multi_label, competition, untagged, count(*) - 1 AS others,
    list(bias ORDER BY label_id ASC) AS biases,
    list(COLUMNS('^(offset|gain|unseen|slope|prior|doubt)$') ORDER BY label_id ASC) AS "\1s"
FROM _maxent_multiplied
GROUP BY multi_label, competition, untagged;

-- The contenders of consecutive labels from `first_id`. `sums` and `extras` are those labels' own
-- sums for the text and for the rest. With nothing known in the `document`, they are the priors.
CREATE OR REPLACE MACRO _maxent_contenders(
    sums, extras, first_id, document, offsets, gains, unseens, priors
) AS
CASE
    WHEN document.known_features = 0 THEN priors[first_id:first_id + len(sums) - 1]
    ELSE list_transform(
        range(first_id, least(first_id + len(sums), len(gains) + 1)),
        lambda _maxent_id: offsets[_maxent_id] + gains[_maxent_id] * (
            (
                unseens[_maxent_id] * document.amount + document.shared
                + sums[_maxent_id - first_id + 1]
            )
            / document.length + document.extra + coalesce(extras[_maxent_id - first_id + 1], 0)
        )
    )
END;

-- Tags compete: each one's score is lowered by a share of the logsumexp of all their raw scores.
-- If some training rows had no tag, "no tag" is among those, with the score 0.
CREATE OR REPLACE MACRO _maxent_logsumexp(best, total, untagged) AS
CASE
    WHEN untagged = 0 THEN best + ln(total)
    ELSE greatest(best, 0) + ln(total * exp(least(best, 0)) + exp(-greatest(best, 0)))
END;

-- What a label with few examples adds to the odds against it, so that they never fall under its
-- `doubt`. Nothing is added at even odds, so the best label stays the best.
CREATE OR REPLACE MACRO _maxent_added_odds(against, doubt) AS doubt * greatest(1 - against, 0);

-- The log of a label's probability, by logsumexp: `total` is the sum of exp(score - best). The odds
-- that are `added` against the best label are shared among the `others`.
CREATE OR REPLACE MACRO _maxent_log_probability(score, is_best, best, total, added, others) AS
_maxent_if(is_best OR added = 0, score - best, ln(exp(score - best) + added / others))
- ln(total + added);

-- A tag's log-odds, or else the log of the label's probability. `contest` has a document's `best`
-- contender, its `best_id`, `total`, `logsumexp` and `known_features`; `terms` is _maxent_terms.
CREATE OR REPLACE MACRO _maxent_final_score(contender, label_id, contest, terms) AS
CASE
    WHEN NOT terms.multi_label
        THEN _maxent_log_probability(
            contender, label_id = contest.best_id, contest.best, contest.total,
            sign(contest.known_features)
            * _maxent_added_odds(contest.total - 1, terms.doubts[contest.best_id]),
            terms.others
        )
    ELSE _maxent_final_tag_score(contender, label_id, contest, terms)
END;

CREATE OR REPLACE MACRO _maxent_probability(final_score, multi_label) AS
_maxent_if(multi_label, _maxent_sigmoid(final_score), exp(final_score));

CREATE OR REPLACE MACRO _maxent_is_sure_enough(probability, known_features, min_probability) AS
CASE
    WHEN min_probability IS null THEN true
    WHEN _maxent_is_probability(min_probability, 'min_probability')
        THEN known_features > 0 AND probability >= try_cast(min_probability AS DOUBLE)
END;
