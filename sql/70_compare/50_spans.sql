-- Where each token stands in the text as it was written.

-- The tokeniser's pattern for text that is not folded yet. What folding would join stays whole:
-- kana and their voicing marks, Hangul jamo, and words with invisible characters in them.
CREATE OR REPLACE MACRO _maxent_unfolded_letter() AS
'[^\pZ\pP\pS\pC\x{20E3}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}ｰ' || _maxent_solo_characters() || ']';

CREATE OR REPLACE MACRO _maxent_unfolded_pattern() AS
'[\p{Hiragana}\p{Katakana}][\x{3099}\x{309A}ﾞﾟ]'
|| '|[\x{1100}-\x{1112}][\x{1161}-\x{1175}][\x{11A8}-\x{11C2}]?'
|| '|[๐-๙໐-໙០-៩၀-၉]+|' || _maxent_cluster_pattern()
|| '[?!？！ｰ' || _maxent_solo_characters() || ']'
|| '|' || _maxent_unfolded_letter() || '+(?:\p{Cf}+' || _maxent_unfolded_letter() || '+)*';

-- A document as people read it: a list of tokens is joined by spaces.
CREATE OR REPLACE MACRO _maxent_readable(document, own_tokens) AS
_maxent_if(own_tokens, list_aggregate(document::VARCHAR[], 'string_agg', ' '), document);

-- Takes rows with `id` and `content`. Gives each `id`, `token`, its `place`, and the characters of
-- the readable text that it came from: `span_start` up to but not including `span_end`.
CREATE OR REPLACE MACRO _maxent_token_spans(row_table, settings_table) AS TABLE
WITH _maxent_cut AS (
    SELECT
        id,
        own_tokens,
        tokeniser,
        CASE
            WHEN own_tokens THEN _maxent_own_tokens(content)
            ELSE regexp_extract_all(content, _maxent_unfolded_pattern())
        END AS words,
        CASE
            WHEN own_tokens THEN ['']
            ELSE regexp_split_to_array(content, _maxent_unfolded_pattern())
        END AS gaps
    FROM query_table(row_table)
    CROSS JOIN (SELECT own_tokens, features.tokeniser FROM query_table(settings_table))
),

_maxent_words AS (
    SELECT
        id, own_tokens, tokeniser,
        unnest(range(len(words))) AS word_place,
        unnest(words) AS word,
        coalesce(length(unnest(gaps)), 1) AS gap
    FROM _maxent_cut
),

_maxent_measured AS (
    SELECT
        id, word_place,
        _maxent_if(own_tokens, [word], _maxent_tokens_by(word, tokeniser)) AS tokens,
        length(word) AS size,
        1 + (sum(gap + length(word)) OVER (PARTITION BY id ORDER BY word_place ASC))::BIGINT
            AS span_end
    FROM _maxent_words
    WHERE word IS NOT null
),

-- A word is nearly always one token. If not, its tokens share its span.
_maxent_split AS (
    SELECT
        id, word_place, span_end - size AS span_start, span_end,
        unnest(tokens) AS token, unnest(range(len(tokens))) AS token_place
    FROM _maxent_measured
)

SELECT
    id, token, span_start, span_end,
    row_number() OVER (PARTITION BY id ORDER BY word_place ASC, token_place ASC) AS place
FROM _maxent_split;
