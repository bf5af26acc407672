-- Features found again in the text as it was written.

-- Takes rows with `feature`. Gives each `feature` the lists of `tokens` to search for, with a
-- `side` of 1 or 2 for the halves of a co-occurrence, else 0. A user's own tokens may hold spaces,
-- so there a space may or may not part two.
CREATE OR REPLACE MACRO _maxent_search_terms(feature_table, settings_table) AS TABLE
WITH _maxent_parted AS MATERIALIZED (
    SELECT
        feature, own_tokens,
        regexp_replace(feature, '^\[start\] | \[end\]$', '', 'g') AS bare,
        string_split(bare, ' ') AS words,
        list_transform(
            string_split(bare, ' & '),
            lambda _maxent_side: _maxent_if(
                own_tokens, [_maxent_side], _maxent_tokens_by(_maxent_side, features.tokeniser)
            )
        ) AS sides,
        len(sides) = 2 AND len(sides[1]) > 0 AND len(sides[2]) > 0 AND sides[1] != sides[2]
            AS is_pair
    FROM (SELECT DISTINCT feature FROM query_table(feature_table))
    CROSS JOIN query_table(settings_table)
),

_maxent_ways AS (
    SELECT feature, unnest([1, 2]) AS side, unnest(sides) AS tokens
    FROM _maxent_parted
    WHERE is_pair
    UNION DISTINCT
    SELECT feature, 0, flatten(sides) FROM _maxent_parted WHERE NOT is_pair AND NOT own_tokens
    UNION DISTINCT
    SELECT
        feature,
        0,
        unnest([[bare], words] || list_transform(
            range(1, len(words)),
            lambda _maxent_at: [
                array_to_string(list_slice(words, 1, _maxent_at), ' '),
                array_to_string(list_slice(words, _maxent_at + 1, len(words)), ' ')
            ]
        ))
    FROM _maxent_parted
    WHERE own_tokens
)

FROM _maxent_ways
WHERE len(tokens) > 0;

-- Takes _maxent_token_spans and _maxent_search_terms. Gives each match's `id`, `feature`, `side`,
-- `first_place`, `last_place`, `token_starts`, `span_start` and `span_end`.
CREATE OR REPLACE MACRO _maxent_phrase_matches(span_table, term_table) AS TABLE
WITH _maxent_numbered_terms AS (
    SELECT *, dense_rank() OVER (ORDER BY feature ASC, side ASC, tokens ASC) AS term
    FROM query_table(term_table)
),

_maxent_wanted AS (
    SELECT
        feature, side, term, len(tokens) AS size,
        unnest(tokens) AS token, unnest(range(len(tokens))) AS shift
    FROM _maxent_numbered_terms
)

SELECT
    id, feature, side, min(place) AS first_place, max(place) AS last_place,
    list(span_start) AS token_starts, min(span_start) AS span_start, max(span_end) AS span_end
FROM query_table(span_table)
INNER JOIN _maxent_wanted USING (token)
GROUP BY id, feature, side, term, size, place - shift
HAVING count(*) = size;

-- Takes _maxent_phrase_matches. Gives the columns of _maxent_occurrences, wherever one side of a
-- co-occurrence follows the other within reach, with neither between.
CREATE OR REPLACE MACRO _maxent_pair_matches(match_table, settings_table) AS TABLE
SELECT
    id, feature,
    token_starts || lead(token_starts) OVER onwards AS token_starts,
    span_start,
    lead(span_end) OVER onwards AS span_end
FROM query_table(match_table)
WHERE side > 0
WINDOW onwards AS (PARTITION BY id, feature ORDER BY first_place ASC, side ASC)
QUALIFY
    side != lead(side) OVER onwards
    AND lead(first_place) OVER onwards - last_place
    BETWEEN 1 AND (SELECT features.cooccurrence FROM query_table(settings_table));

-- Takes _maxent_token_spans and _maxent_search_terms. Gives each occurrence's `id`, `feature`,
-- `token_starts`, `span_start` and `span_end`. As in training, it may reach over stop words.
CREATE OR REPLACE MACRO _maxent_occurrences(span_table, term_table, settings_table) AS TABLE
WITH _maxent_stop_terms AS (
    SELECT
        feature, 0 AS side,
        _maxent_if(own_tokens, [feature], _maxent_tokens_by(feature, features.tokeniser)) AS tokens
    FROM (SELECT *, unnest(features.stop_words) AS feature FROM query_table(settings_table))
),

_maxent_stopped_spans AS (
    SELECT id, unnest(token_starts) AS span_start
    FROM _maxent_phrase_matches(span_table, '_maxent_stop_terms')
),

_maxent_kept AS MATERIALIZED (
    SELECT * REPLACE (row_number() OVER (PARTITION BY id ORDER BY place ASC) AS place)
    FROM query_table(span_table)
    ANTI JOIN _maxent_stopped_spans USING (id, span_start)
),

_maxent_matches AS MATERIALIZED (FROM _maxent_phrase_matches('_maxent_kept', term_table))

SELECT id, feature, token_starts, span_start, span_end
FROM _maxent_matches
INNER JOIN (SELECT id, max(place) AS final_place FROM _maxent_kept GROUP BY id) USING (id)
WHERE
    side = 0
    AND (first_place = 1 OR NOT prefix(feature, '[start] '))
    AND (last_place = final_place OR NOT suffix(feature, ' [end]'))
UNION ALL
FROM _maxent_pair_matches('_maxent_matches', settings_table);

-- Slicing a whole text for each match would take time by the square of its length, so it is cut
-- into blocks of this many characters first.
CREATE OR REPLACE MACRO _maxent_passage_block() AS 100;

-- Takes _maxent_occurrences, and rows with `id` and `content`. Gives `id`, `feature`, `position`,
-- and the `keyword` between `width` characters of `left_context` and `right_context`.
CREATE OR REPLACE MACRO _maxent_in_context(match_table, row_table, settings_table, width) AS TABLE
WITH _maxent_blocked AS MATERIALIZED (
    SELECT id, regexp_extract_all(
        _maxent_readable(content, own_tokens), '(?s).{1,' || _maxent_passage_block() || '}'
    ) AS blocks
    FROM query_table(row_table)
    CROSS JOIN (SELECT own_tokens FROM query_table(settings_table))
),

_maxent_blocks AS (
    SELECT id, unnest(range(len(blocks))) AS block, unnest(blocks) AS characters
    FROM _maxent_blocked
),

_maxent_needed AS (
    SELECT
        id, feature, span_start, span_end,
        unnest(range(
            greatest(span_start - width - 2, 0) // _maxent_passage_block(),
            least((span_end + width) // _maxent_passage_block() + 1, block_count)
        )) AS block
    FROM (SELECT DISTINCT id, feature, span_start, span_end FROM query_table(match_table))
    INNER JOIN (SELECT id, len(blocks) AS block_count FROM _maxent_blocked) USING (id)
),

_maxent_passages AS (
    SELECT
        id, feature, span_start,
        string_agg(characters, '' ORDER BY block ASC) AS passage,
        span_start - _maxent_passage_block() * min(block) AS opens,
        span_end - _maxent_passage_block() * min(block) AS closes
    FROM _maxent_needed
    INNER JOIN _maxent_blocks USING (id, block)
    GROUP BY id, feature, span_start, span_end
)

SELECT
    id, feature,
    span_start AS position,
    substr(passage, greatest(opens - width, 1), least(width, opens - 1)) AS left_context,
    substr(passage, opens, closes - opens) AS keyword,
    substr(passage, closes, width) AS right_context
FROM _maxent_passages;

-- Takes the user's table, and gives the rows of maxent_concordance with their `_maxent_id`.
CREATE OR REPLACE MACRO _maxent_search(
    _maxent_docs, _maxent_sought, _maxent_width, _maxent_given_options
) AS TABLE
WITH _maxent_settings AS MATERIALIZED (
    FROM _maxent_text_settings(_maxent_docs, _maxent_given_options)
),

_maxent_asked AS (SELECT _maxent_sought::VARCHAR AS feature),

_maxent_sought_terms AS MATERIALIZED (
    FROM _maxent_search_terms('_maxent_asked', '_maxent_settings')
),

-- Only a text that holds the feature's first and last token, somewhere, is worth cutting up.
_maxent_clues AS MATERIALIZED (
    SELECT
        arg_max(tokens[1], _maxent_if(side = 1, 1e9, len(tokens))) AS first_clue,
        arg_max(tokens[-1], _maxent_if(side = 2, 1e9, len(tokens))) AS last_clue
    FROM _maxent_sought_terms
    HAVING
        _maxent_require(count(*) > 0, concat(
            'the feature ''', _maxent_sought, ''' has no word; give a word, a phrase or ''a & b''.'
        ))
        AND _maxent_require(count(*) >= 0 AND _maxent_is_whole(_maxent_width, 0, 1e9), concat(
            'width must be a whole number of characters, 0 or more, not ', _maxent_width, '.'
        ))
),

_maxent_searchable AS (
    SELECT
        *,
        CASE
            WHEN (SELECT own_tokens FROM _maxent_settings)
                THEN _maxent_readable(_maxent_content, true)
            WHEN strlen(_maxent_content) = length(_maxent_content)
                THEN lower(_maxent_content)
            ELSE _maxent_fold(_maxent_content)
        END AS _maxent_folded
    FROM _maxent_keyed(_maxent_docs, '_maxent_settings')
),

_maxent_input AS MATERIALIZED (
    SELECT * EXCLUDE (_maxent_folded)
    FROM _maxent_searchable
    WHERE
        contains(_maxent_folded, (SELECT _maxent_clues.first_clue FROM _maxent_clues))
        AND contains(_maxent_folded, (SELECT _maxent_clues.last_clue FROM _maxent_clues))
),

_maxent_texts AS NOT MATERIALIZED (
    SELECT _maxent_id AS id, _maxent_content AS content FROM _maxent_input
),

_maxent_spans AS MATERIALIZED (FROM _maxent_token_spans('_maxent_texts', '_maxent_settings')),

_maxent_found AS (
    FROM _maxent_occurrences('_maxent_spans', '_maxent_sought_terms', '_maxent_settings')
),

_maxent_answers AS (
    SELECT id AS _maxent_id, position, left_context, keyword, right_context
    FROM _maxent_in_context(
        '_maxent_found', '_maxent_texts', '_maxent_settings', try_cast(_maxent_width AS BIGINT)
    )
    UNION ALL BY NAME
    SELECT 0 AS position FROM _maxent_clues WHERE _maxent_only_runs_checks(length(first_clue) < 0)
)

FROM _maxent_carried('_maxent_input', ['position', 'left_context', 'keyword', 'right_context'])
INNER JOIN _maxent_answers USING (_maxent_id);

-- The work is one macro further in, where the parameter `feature` cannot hide that column.
-- The sort is out here: beside a MATERIALIZED step, DuckDB 1.4 would copy the whole text into it
-- for each match, even if nobody reads that column.
CREATE OR REPLACE MACRO maxent_concordance(
    docs, feature, width := 30, text_column := 'text', cooccurrence := 10, stop_words := []
) AS TABLE
SELECT * EXCLUDE (_maxent_id)
FROM _maxent_search(docs, feature, width, {
    'text_column': text_column, 'cooccurrence': cooccurrence, 'stop_words': stop_words
})
ORDER BY _maxent_id ASC, position ASC;
