-- The default model, the blend (docs/methods.md), as one plain query to train and one to score.
-- Run it from the top of a clone:  duckdb -f examples/blend.sql
-- maxent_train gives these probabilities with calibrate := false, once it has fitted the slopes
-- that stand here at their usual values. The macros add the checks, tuning and other evidence.

CREATE TEMP TABLE IF NOT EXISTS docs AS
SELECT id, team AS label, id % 10 > 0 AS is_training, regexp_extract_all(lower(body), '\pL+') AS tokens
FROM 'data/tickets.parquet';

CREATE TEMP TABLE IF NOT EXISTS slopes (evidence, own, complement, selective, frequent, exclusive) AS
VALUES
    ('words', 0.6e0, 0.5e0, 0.7e0, 1.5e0, 0.8e0),
    ('phrases', 0.5, 0.4, 0.4, 0.7, 0.6),
    ('subwords', 0.1, 0.15, 0.3, 0.4, 0.2),
    ('prior', 1, 0, 0, 0, 0);

-- Each word counts once, and each phrase as often as it comes. They share a length of 1.
CREATE TEMP VIEW occurrences AS
WITH featured AS (
    SELECT
        id, label, is_training, md5_number_lower(tokens::VARCHAR) AS text_key,
        list_concat(
            list_distinct(tokens),
            CASE WHEN tokens != [] THEN ['[start] ' || tokens[1], tokens[-1] || ' [end]'] END,
            list_transform(range(1, len(tokens)), lambda i: tokens[i] || ' ' || tokens[i + 1])
        ) AS features
    FROM docs
)

SELECT id, label, is_training, text_key, unnest(features) AS feature, 1 / sqrt(len(features)) AS value
FROM featured;

CREATE TEMP MACRO evidence_of(feature) AS
CASE WHEN contains(feature, ' ') THEN 'phrases' ELSE 'words' END;

-- The runs of four characters in <word>.
CREATE TEMP MACRO subwords_of(word) AS
list_distinct(list_transform(
    range(1, least(length(word), 64)), lambda i: substr('<' || word || '>', i, 4)
));

-- Training is one GROUP BY over the texts. All that follows reads only its counts.
CREATE TEMP TABLE weights AS
WITH counted AS MATERIALIZED (
    SELECT
        evidence_of(feature) AS evidence, feature, label, sum(value) AS mass,
        min(text_key) AS first_text, max(text_key) AS last_text
    FROM occurrences
    WHERE is_training
    GROUP BY feature, label
),

-- A subword's counts are the sums of its words'.
pairs AS MATERIALIZED (
    FROM counted
    UNION ALL BY NAME
    SELECT 'subwords' AS evidence, subword AS feature, label, sum(mass) AS mass
    FROM (SELECT *, unnest(subwords_of(feature)) AS subword FROM counted WHERE evidence = 'words')
    GROUP BY subword, label
),

-- Masses are scaled as if all labels were of one size, so a pair that was never seen needs no row.
evenings AS (
    SELECT
        evidence, label, count(*) OVER kind AS labels,
        (avg(sum(mass)) OVER kind + 300) / (sum(mass) + 300) AS evening
    FROM pairs
    GROUP BY evidence, label
    WINDOW kind AS (PARTITION BY evidence)
),

evened AS MATERIALIZED (
    SELECT *, mass * evening AS b FROM pairs INNER JOIN evenings USING (evidence, label)
),

-- A feature's selectivity s is 1 if one label has it, and 0 if all have it alike. A word or phrase
-- that only one text has gets no weight.
totals AS (
    SELECT
        evidence, feature, sum(b) AS total,
        1 - (ln(total) - sum(b * ln(b)) / total) / ln(max(labels)) AS s
    FROM evened
    GROUP BY evidence, feature
    HAVING evidence = 'subwords' OR min(first_text) < max(last_text)
)

-- Five closed forms, each times its slope.
SELECT
    evidence, feature, label,
    own * ln(1 + b / 0.2)
    + complement * ln((total + 0.1) / (total - b + 0.1))
    + selective * ln(1 + b / 0.02) * s
    + frequent * ln(1 + b / 0.3) * s ** 2
    + exclusive * ln(1 + b / 0.1) * s ** 4 AS weight
FROM evened
INNER JOIN totals USING (evidence, feature)
INNER JOIN slopes USING (evidence);

CREATE TEMP TABLE constants AS
SELECT label, own * ln(count(*) / sum(count(*)) OVER (PARTITION BY own)) AS constant
FROM docs
CROSS JOIN slopes
WHERE is_training AND evidence = 'prior'
GROUP BY label, own;

-- Scoring is one join and one GROUP BY, and then a logsumexp.
CREATE TEMP TABLE probabilities AS
WITH found AS (
    SELECT id, evidence_of(feature) AS evidence, feature, value FROM occurrences WHERE NOT is_training
    UNION ALL
    SELECT id, 'subwords', unnest(subwords_of(feature)), value
    FROM occurrences
    WHERE NOT is_training AND evidence_of(feature) = 'words'
),

sums AS (
    SELECT id, label, sum(value * weight) AS summed
    FROM found
    INNER JOIN weights USING (evidence, feature)
    GROUP BY id, label
),

scores AS (
    SELECT
        id, label, constant + coalesce(summed, 0) AS score, max(score) OVER (PARTITION BY id) AS best
    FROM (SELECT DISTINCT id FROM sums)
    CROSS JOIN constants
    LEFT JOIN sums USING (id, label)
)

SELECT id, label, exp(score - best - ln(sum(exp(score - best)) OVER (PARTITION BY id))) AS probability
FROM scores;

FROM probabilities ORDER BY id, label LIMIT 8;
