-- Keywords from a label's name, such as card_arrival, CardArrival or Sci/Tech.

-- A name with a space before each capital that starts a word.
CREATE OR REPLACE MACRO _maxent_parted(name) AS
regexp_replace(
    regexp_replace(name, '(\p{Ll})(\p{Lu})', '\1 \2', 'g'), '(\p{Lu})(\p{Lu}\p{Ll}{2})', '\1 \2',
    'g'
);

-- A script without spaces is cut where it changes.
CREATE OR REPLACE MACRO _maxent_name_words(name) AS
regexp_extract_all(
    lower(name), '\p{Han}+|[\p{Katakana}ー]+|[^\pZ\pP\pS\pC\p{Han}\p{Katakana}ー]+(?:\+\+|#)?'
);

-- A name says "arrival" where people write "arrived", so a word may end otherwise in its last three
-- letters. Most words in Han have two characters.
CREATE OR REPLACE MACRO _maxent_name_stems(name) AS
list_distinct(flatten(list_transform(_maxent_name_words(name), lambda _maxent_word: CASE
    WHEN regexp_full_match(_maxent_word, '\p{Han}{3,}')
        THEN list_transform(
            range(1, length(_maxent_word)), lambda _maxent_at: substr(_maxent_word, _maxent_at, 2)
        )
    WHEN regexp_full_match(_maxent_word, '[\pL\pM]{4,}') AND NOT _maxent_is_unspaced(_maxent_word)
        THEN [left(_maxent_word, greatest(4, length(_maxent_word) - 3)) || '*']
    ELSE [_maxent_word]
END)));

-- PayPal may be one word or two, so it gives both.
CREATE OR REPLACE MACRO _maxent_name_keywords(name) AS
_maxent_name_stems(concat(name, ' ', _maxent_parted(name)));

-- Takes each `name` with each `keyword` of it that some row holds. Gives the names that the rows
-- match only by another name's words: card_swallowed, if they say "card" but never "swallowed".
CREATE OR REPLACE MACRO _maxent_borrowed_names(held_table) AS TABLE
WITH _maxent_incomplete AS (
    SELECT name, keyword, count(*) OVER (PARTITION BY name) AS held
    FROM query_table(held_table)
    QUALIFY held < len(_maxent_name_stems(_maxent_parted(name)))
)

SELECT name
FROM _maxent_incomplete
INNER JOIN (SELECT name AS other, keyword FROM query_table(held_table)) USING (keyword)
WHERE name != other
GROUP BY name, other, held
HAVING count(*) = held;
