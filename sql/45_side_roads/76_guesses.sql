-- What the keywords alone say about the unlabelled rows. The rounds start from that if the keywords
-- are names, and go by it throughout if a label takes the rest.

-- The lead of the best of some scores over the runner-up. A label without a score has 0.
CREATE OR REPLACE MACRO _maxent_margin(score) AS max(score) - coalesce(max(score, 2)[2], 0);

-- Takes each row's `id` with a `pattern` that it holds, each `pattern` with its `label_id`, and the
-- unlabelled rows. Gives a row's best `label_id` and its `margin`, which is 0 for a tie. A keyword
-- counts for less the more rows hold it, the more labels share it, and the more its label has.
CREATE OR REPLACE MACRO _maxent_keyword_votes(match_table, pattern_table, pool_table) AS TABLE
WITH _maxent_rarities AS (
    SELECT pattern, ln(((SELECT count(*) FROM query_table(pool_table)) + 1) / count(*)) AS rarity
    FROM query_table(match_table)
    GROUP BY pattern
),

_maxent_strengths AS (
    SELECT pattern, label_id, rarity / sqrt(count(*) OVER (PARTITION BY pattern)) AS strength
    FROM query_table(pattern_table)
    INNER JOIN _maxent_rarities USING (pattern)
),

_maxent_votes AS (
    SELECT pattern, label_id, strength / sqrt(
        sum(_maxent_on_grid(strength * strength)) OVER (PARTITION BY label_id) + 1e-9
    ) AS vote
    FROM _maxent_strengths
),

_maxent_scores AS (
    SELECT id, label_id, _maxent_grid_sum(vote) AS score
    FROM query_table(match_table)
    INNER JOIN _maxent_votes USING (pattern)
    GROUP BY id, label_id
)

SELECT id, arg_max(label_id, score) AS label_id, _maxent_margin(score) AS margin
FROM _maxent_scores
GROUP BY id;

-- Takes _maxent_with_keyword_rows and their labels. Gives one row: the `rest_id`, if a label takes
-- the rest, and whether the rounds start from `guesses`. Three labelled rows a label are a better
-- start than the names.
CREATE OR REPLACE MACRO _maxent_keyword_start(row_table, label_table) AS TABLE
SELECT
    max(label_id) FILTER (origin = 'rest') AS rest_id,
    rest_id IS NOT null OR coalesce(bool_or(is_name), false)
    AND count(*) FILTER (origin = 'given') < 3 * max(label_id) AS guesses
FROM query_table(row_table)
INNER JOIN (SELECT label_id, _maxent_key(label) AS label_key FROM query_table(label_table))
    ON label_keys[1] = label_key;

-- Takes the same rows and labels, the unlabelled rows' `id`, and _maxent_keyword_start. Gives each
-- of those a `label_id` and a `margin`, if the rounds start so. A row with no keyword is the rest.
CREATE OR REPLACE MACRO _maxent_guesses(
    row_table, label_table, pool_table, start_table, settings_table
) AS TABLE
WITH _maxent_patterns AS MATERIALIZED (
    SELECT DISTINCT pattern, label_id
    FROM query_table(row_table)
    INNER JOIN (SELECT label_id, _maxent_key(label) AS label_key FROM query_table(label_table))
        ON label_keys[1] = label_key
    WHERE origin = 'keyword' AND (SELECT guesses FROM query_table(start_table))
),

_maxent_to_search AS (
    FROM query_table(row_table) WHERE id IN (SELECT id FROM query_table(pool_table))
),

_maxent_matches AS MATERIALIZED (
    SELECT id, pattern
    FROM _maxent_keyword_matches('_maxent_to_search', '_maxent_patterns', settings_table)
)

SELECT id, coalesce(label_id, rest_id) AS label_id, coalesce(margin, 1e-9) AS margin
FROM query_table(pool_table)
LEFT JOIN _maxent_keyword_votes('_maxent_matches', '_maxent_patterns', pool_table) USING (id)
CROSS JOIN query_table(start_table)
WHERE coalesce(margin > 0, rest_id IS NOT null);

-- Takes a _maxent_round, _maxent_guesses and _maxent_keyword_start. Gives the round with each topic
-- cut back to where its keywords thin out, and the other rows as the rest. Left alone, a small
-- topic grows until it is as large as the rest.
--
-- The rows that hold a keyword are a sample of the topic. The cut makes the cube of their number,
-- over that of all the topic's rows, largest. So it falls where keywords are a third as common as
-- above it.
CREATE OR REPLACE MACRO _maxent_cut_back(round_table, guess_table, start_table) AS TABLE
WITH _maxent_running AS (
    SELECT
        fold, label_id, over_rest,
        count(*) FILTER (label_id = guess) OVER surest_first AS holders,
        count(*) OVER surest_first AS taken
    FROM query_table(round_table)
    INNER JOIN (SELECT id, label_id AS guess FROM query_table(guess_table)) USING (id)
    WHERE label_id != (SELECT rest_id FROM query_table(start_table))
    WINDOW surest_first AS (PARTITION BY fold, label_id ORDER BY over_rest DESC)
),

_maxent_cuts AS (
    SELECT fold, label_id, arg_max(over_rest, (holders ** 3 / taken, -over_rest)) AS cut
    FROM _maxent_running
    GROUP BY fold, label_id
)

SELECT
    fold, id, _maxent_if(over_rest < cut, rest_id, label_id) AS label_id,
    _maxent_if(over_rest < cut, cut - over_rest, least(margin, over_rest - cut)) AS margin
FROM query_table(round_table)
LEFT JOIN _maxent_cuts USING (fold, label_id)
CROSS JOIN query_table(start_table);
