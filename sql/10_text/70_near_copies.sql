-- Near copies: texts that are the same but for a name, a number or a word or two.
--
-- No two texts are compared. Each gives its cores, which are its set of words less any one, or less
-- its rarest few. A family is the texts that settle on one core, so families cannot chain.

-- Exact copies have the same tokens, but for ! and ?.
CREATE OR REPLACE MACRO _maxent_copy_key_of(normalised) AS
md5_number_lower(replace(replace(normalised, '! ', ''), '? ', ''));

-- A long text is known by one word in so many. A text that is nearly long enough for the next
-- stride is read both ways, since its copies may be.
CREATE OR REPLACE MACRO _maxent_strides(bytes) AS
list_distinct(list_transform(
    [190, 210],
    lambda _maxent_step: 1 << least(floor(log2(greatest(bytes / _maxent_step, 1))), 5)::INTEGER
));

-- Takes rows with `copy_key` and `content`. Gives `copy_key`, `stride` and each chosen `word`.
-- Where a token is a character, a word is two. MD5 is too dear to choose the words by.
CREATE OR REPLACE MACRO _maxent_telling_words(row_table) AS TABLE
WITH _maxent_split AS (
    SELECT
        copy_key, content, string_split(content, ' ') AS tokens,
        unnest(_maxent_strides(strlen(content))) AS stride
    FROM query_table(row_table)
),

_maxent_words AS (
    SELECT copy_key, stride, unnest(_maxent_if(
        strlen(content) > 1.5 * length(content) AND length(content) < 4 * len(tokens),
        _maxent_bigrams(tokens), tokens
    )) AS word
    FROM _maxent_split
)

SELECT DISTINCT copy_key, stride, word
FROM _maxent_words
WHERE CASE
    WHEN (unicode(word) * 37 + strlen(word) * 11) & (stride - 1) = 0 THEN word NOT IN ('', '!', '?')
END;

-- A word as a number: how many texts hold it, and then 40 bits of its hash. The rarest sort first.
CREATE OR REPLACE MACRO _maxent_word_number(word, holders) AS
(least(holders, 8000000) << 40) + (md5_number_lower(word) >> 24)::BIGINT;

CREATE OR REPLACE MACRO _maxent_holders(word_number) AS word_number >> 40;

-- Takes rows with `copy_key` and `words`, a sorted list of word numbers. Gives each `core` that
-- another text may have, how many words are `kept` and `dropped`, and the `rarest` one kept.
-- A `turn` above 0 drops that word, and any other drops that many of the rarest.
CREATE OR REPLACE MACRO _maxent_cores(word_table) AS TABLE
WITH _maxent_turns AS (
    SELECT
        copy_key, words, list_bit_xor(words) AS whole,
        unnest(list_concat(
            range(-least(len(words) // 3, 16), 1),
            CASE WHEN _maxent_holders(words[1]) > 1 THEN range(2, len(words) + 1) END
        )) AS turn
    FROM query_table(word_table)
)

SELECT
    copy_key, words[greatest(1 - turn, 1)] AS rarest,
    _maxent_if(turn > 0, 1, -turn) AS dropped, len(words) - dropped AS kept,
    xor(whole, CASE
        WHEN turn > 0 THEN words[turn] WHEN turn < 0 THEN list_bit_xor(words[:-turn]) ELSE 0
    END) AS core
FROM _maxent_turns
WHERE _maxent_holders(rarest) > 1;

-- Takes rows with `copy_key` and a normalised `content`. Gives each `copy_key` that is not NULL,
-- and its `family`: the least key among its near copies.
CREATE OR REPLACE MACRO _maxent_families(row_table) AS TABLE
WITH _maxent_distinct_texts AS MATERIALIZED (
    SELECT copy_key, min(content) AS content
    FROM query_table(row_table)
    WHERE copy_key IS NOT null
    GROUP BY copy_key
),

_maxent_by_word AS (
    SELECT
        list({'copy_key': copy_key, 'stride': stride}) AS texts,
        _maxent_word_number(word, count(*)) AS number
    FROM _maxent_telling_words('_maxent_distinct_texts')
    GROUP BY word
),

_maxent_by_text AS (
    SELECT copy_key, list_sort(list(number), 'ASC') AS words
    FROM (SELECT number, unnest(texts, max_depth := 2) FROM _maxent_by_word)
    GROUP BY copy_key, stride
),

_maxent_shared_cores AS (
    SELECT *, count(*) OVER (PARTITION BY core) AS members FROM _maxent_cores('_maxent_by_text')
),

-- Texts that drop no more than 3 words for 14 kept share 70% of their words. They may drop more if
-- they are a good part of all that hold the core's rarest word: "who was Galileo" makes a family,
-- and "who was" does not. The best core has many members, and few others hold its rarest word.
_maxent_settled AS (
    SELECT
        copy_key,
        arg_max(core, (members * sqrt(members) / _maxent_holders(rarest), kept, core)) AS core
    FROM _maxent_shared_cores
    WHERE
        members > 1
        AND (14 * dropped <= 3 * kept OR 4 * members >= _maxent_holders(rarest) AND kept > 1)
    GROUP BY copy_key
)

SELECT copy_key, min(copy_key) OVER (PARTITION BY coalesce(core::UBIGINT, copy_key)) AS family
FROM _maxent_distinct_texts
LEFT JOIN _maxent_settled USING (copy_key);
