-- The rows most worth a person's time: those that the model is least sure of, without near copies.

-- Takes rows with `id`, `words` and a `place` in order. Gives the `id` of each that shares 70% of
-- its words with an earlier one. Such rows also share one of their rarest few, which finds them
-- quickly.
CREATE OR REPLACE MACRO _maxent_near_copies(row_table) AS TABLE
WITH _maxent_rarest AS MATERIALIZED (
    SELECT id, place, word
    FROM (
        SELECT *, count(*) OVER (PARTITION BY word) AS holders
        FROM (
            SELECT id, place, len(words) AS size, unnest(words) AS word FROM query_table(row_table)
        )
    )
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY holders ASC, word ASC) <= 0.3 * size + 1
),

_maxent_suspects AS (
    SELECT DISTINCT _maxent_later.id, _maxent_earlier.id AS earlier_id
    FROM _maxent_rarest AS _maxent_later
    INNER JOIN _maxent_rarest AS _maxent_earlier USING (word)
    WHERE _maxent_earlier.place < _maxent_later.place
)

SELECT DISTINCT id
FROM _maxent_suspects
INNER JOIN (SELECT id, words FROM query_table(row_table)) USING (id)
INNER JOIN (SELECT id AS earlier_id, words AS earlier FROM query_table(row_table))
    USING (earlier_id)
WHERE len(list_intersect(words, earlier)) * 1.7 >= 0.7 * (len(words) + len(earlier));

CREATE OR REPLACE MACRO maxent_suggest(model, docs, top := 20, text_column := null) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column)
    WHERE _maxent_require(
        _maxent_is_whole(top, 1, 10000),
        concat('top must be a whole number from 1 to 10,000, not ', top, '.')
    )
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed(docs, '_maxent_settings')),

-- A label's margin is over the runner-up, and a tag's is from the cut.
_maxent_margins AS (
    SELECT
        id, arg_min(label, rank) AS predicted_label, arg_max(label, rank) AS runner_up,
        max(probability) AS probability,
        _maxent_if(
            multi_label, min(abs(probability - cut)), max(probability) - min(probability)
        ) AS margin
    FROM _maxent_leading_labels('_maxent_model', '_maxent_settings', '_maxent_input', 2, null)
    CROSS JOIN (SELECT multi_label, cut FROM _maxent_settings)
    WHERE total_features > 0
    GROUP BY id, multi_label
),

_maxent_unlabelled AS (
    SELECT
        _maxent_id AS id, _maxent_content AS content, _maxent_row_key AS row_key,
        _maxent_copy_key AS copy_key
    FROM _maxent_with_row_keys('_maxent_input', '_maxent_settings')
    WHERE _maxent_row_key::VARCHAR NOT IN (
        SELECT value FROM _maxent_model WHERE kind = 'document' AND setting IS null
    )
),

-- Rows that differ only in their codes, as those of one template do, are one candidate.
_maxent_worded AS (
    SELECT id, row_key, copy_key, list_sort(list_filter(
        _maxent_distinct(_maxent_if(_maxent_unspaced IS null, tokens, _maxent_bigrams(tokens))),
        lambda _maxent_word: NOT _maxent_is_code(_maxent_word)
    ), 'ASC') AS words
    FROM _maxent_with_tokens('_maxent_unlabelled', '_maxent_settings', true)
),

_maxent_candidates AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY margin ASC, row_key ASC) AS place
    FROM (
        FROM _maxent_margins
        INNER JOIN _maxent_worded USING (id)
        QUALIFY row_number() OVER (
            PARTITION BY md5_number(_maxent_if(
                len(words) > 0, words::VARCHAR, coalesce(copy_key, row_key)::VARCHAR
            ))
            ORDER BY margin ASC, row_key ASC, id ASC
        ) = 1
    )
    QUALIFY place <= 3 * top + 1000
),

_maxent_chosen AS (
    SELECT
        id AS _maxent_id, predicted_label, runner_up, probability,
        row_number() OVER (ORDER BY place ASC) AS rank
    FROM _maxent_candidates
    ANTI JOIN _maxent_near_copies('_maxent_candidates') USING (id)
    QUALIFY rank <= top
)

SELECT * EXCLUDE (_maxent_id)
FROM _maxent_carried('_maxent_input', ['predicted_label', 'runner_up', 'probability', 'rank'])
INNER JOIN _maxent_chosen USING (_maxent_id)
ORDER BY rank ASC;
