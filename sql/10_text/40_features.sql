-- Tokens to features: words, phrases and co-occurrences.

-- A document's tokens. The user's own come spelt as a list, and are taken as they are, but for the
-- character that marks the keys of other evidence.
CREATE OR REPLACE MACRO _maxent_own_tokens(document) AS
list_filter(
    replace(document, chr(31), '␟')::VARCHAR[], lambda _maxent_token: _maxent_token IS NOT null
);

CREATE OR REPLACE MACRO _maxent_is_within_limit(document) AS
_maxent_require(
    strlen(document) <= 20e6 OR document IS null,
    'a document is over the limit of 20 MB; split it into parts.'
);

CREATE OR REPLACE MACRO _maxent_document_tokens(document, options) AS
CASE
    WHEN NOT _maxent_is_within_limit(document) THEN null
    WHEN options.own_tokens THEN _maxent_own_tokens(document)
    ELSE _maxent_tokens_by(document, options.tokeniser)
END;

-- A document's tokens in one text, with a space around each. Copies are the texts that share it.
CREATE OR REPLACE MACRO _maxent_normalised(document, options) AS
CASE
    WHEN NOT _maxent_is_within_limit(document) THEN null
    WHEN NOT options.own_tokens AND options.stop_words = [] AND strlen(document) = length(document)
        THEN _maxent_ascii_spaced(document, options.tokeniser)
    WHEN document IS NOT null THEN list_transform(
        [_maxent_document_tokens(document, options)],
        lambda _maxent_all: concat(' ', list_aggregate(
            _maxent_without_stop_words(_maxent_all, options), 'string_agg', ' '
        ) || ' ')
    )[1]
END;

-- The same without a model, and so with no option.
CREATE OR REPLACE MACRO _maxent_plainly_normalised(document) AS
_maxent_normalised(document, {
    'own_tokens': false, 'tokeniser': 2, 'stop_words': []::VARCHAR[], 'stop_phrases': []::VARCHAR[]
});

-- Two tokens are the usual phrase, and concat is much faster than slicing.
CREATE OR REPLACE MACRO _maxent_bigrams(token_list) AS
list_transform(
    range(1, len(token_list)),
    lambda _maxent_at: concat(token_list[_maxent_at], ' ', token_list[_maxent_at + 1])
);

-- By the code points of kana and Han, Thai and Lao, Hangul, Myanmar, and Khmer.
CREATE OR REPLACE MACRO _maxent_is_unspaced(token) AS
unicode(token) BETWEEN 12352 AND 40959 OR unicode(token) BETWEEN 3584 AND 3839
OR unicode(token) BETWEEN 44032 AND 55203 OR unicode(token) BETWEEN 4096 AND 4255
OR unicode(token) BETWEEN 6016 AND 6143;

CREATE OR REPLACE MACRO _maxent_unspaced_marks(token_list) AS
list_transform(token_list, lambda _maxent_token: _maxent_is_unspaced(_maxent_token));

-- Many words of a script without spaces have three characters.
CREATE OR REPLACE MACRO _maxent_triples(token_list, unspaced) AS
list_transform(
    list_filter(
        range(1, len(unspaced) - 1),
        lambda _maxent_at: unspaced[_maxent_at] AND unspaced[_maxent_at + 1]
        AND unspaced[_maxent_at + 2]
    ),
    lambda _maxent_at: concat(
        token_list[_maxent_at], ' ', token_list[_maxent_at + 1], ' ', token_list[_maxent_at + 2]
    )
);

CREATE OR REPLACE MACRO _maxent_edges(token_list) AS
CASE WHEN len(token_list) > 0 THEN ['[start] ' || token_list[1], token_list[-1] || ' [end]'] END;

-- The features that are made of several tokens. With `edges` come the triples too.
CREATE OR REPLACE MACRO _maxent_compounds(token_list, unspaced, options) AS
list_concat(
    CASE WHEN options.edges AND options.ngrams > 1 THEN _maxent_edges(token_list) END,
    CASE WHEN unspaced IS NOT null THEN _maxent_triples(token_list, unspaced) END,
    _maxent_if(options.ngrams > 1, _maxent_bigrams(token_list), []),
    _maxent_if(options.ngrams > 2, _maxent_longer_phrases(token_list, options.ngrams), []),
    _maxent_if(
        options.cooccurrence > 0, _maxent_cooccurrences(token_list, options.cooccurrence), []
    )
);

-- The memory that one token's features take, as measured.
CREATE OR REPLACE MACRO _maxent_token_bytes(longest, reach) AS
50 * longest * (longest + 1) + 400 * reach;

-- DuckDB neither counts nor spills one document's features, so we keep them within its limit.
CREATE OR REPLACE MACRO _maxent_fits_in_memory(token_list, options) AS
CASE
    WHEN len(token_list) * options.token_bytes > _maxent_memory_limit()
        THEN _maxent_fail(concat(
            'a document has ', len(token_list), ' tokens, over the limit of ',
            floor(_maxent_memory_limit() / options.token_bytes)::BIGINT,
            ' for this memory_limit with ngrams ', options.ngrams, ' and cooccurrence ',
            options.cooccurrence, '; split it into parts, or raise the memory limit.'
        ))
    ELSE true
END;

-- Gives one row, `_maxent_options`: the settings' feature options, and what follows from them.
CREATE OR REPLACE MACRO _maxent_text_options(settings_table) AS TABLE
SELECT struct_insert(
    features, stop_phrases := _maxent_stop_phrases(features.stop_words, features.tokeniser)
) AS _maxent_options
FROM query_table(settings_table);

-- Each takes rows with `content`, `_maxent_options` and the settings, and gives them with `tokens`
-- too. Each step is a projection, because a macro works out its argument again at every mention.
CREATE OR REPLACE MACRO _maxent_tokens_of_texts(row_table, settings_table) AS TABLE
SELECT * EXCLUDE (_maxent_stops) REPLACE (
    _maxent_without_stop_words(tokens, _maxent_stops) AS tokens
)
FROM (
    SELECT *, _maxent_document_tokens(content, _maxent_options) AS tokens
    FROM query_table(row_table)
    CROSS JOIN _maxent_text_options(settings_table) AS _maxent_full (_maxent_stops)
);

-- A normalised text need only be split, which is far quicker to plan.
CREATE OR REPLACE MACRO _maxent_tokens_of_normalised(row_table, settings_table) AS TABLE
SELECT *, CASE
    WHEN _maxent_options.own_tokens
        THEN list_filter(
            _maxent_own_tokens(content),
            lambda _maxent_token: NOT list_contains(_maxent_options.stop_words, _maxent_token)
        )
    ELSE string_split(content, ' ')[2:-2]
END AS tokens
FROM query_table(row_table);

-- Takes rows with `content`, and gives them with `tokens` in its place, `_maxent_options` and
-- `_maxent_unspaced`.
CREATE OR REPLACE MACRO _maxent_with_tokens(row_table, settings_table, is_normalised) AS TABLE
WITH _maxent_sized AS (
    SELECT *, coalesce(strlen(content), 0) * _maxent_options.token_bytes AS feature_bytes
    FROM query_table(row_table)
    CROSS JOIN (
        SELECT struct_insert(
            features, token_bytes := _maxent_token_bytes(features.ngrams, features.cooccurrence)
        ) AS _maxent_options
        FROM query_table(settings_table)
    )
),

_maxent_batched AS (FROM _maxent_in_small_batches('_maxent_sized'))

SELECT
    * EXCLUDE (content),
    CASE
        WHEN NOT _maxent_fits_in_memory(tokens, _maxent_options) THEN null
        WHEN
            _maxent_options.edges AND _maxent_options.ngrams = 2 AND NOT _maxent_options.own_tokens
            AND strlen(content) > length(content)
            THEN _maxent_unspaced_marks(tokens)
    END AS _maxent_unspaced
FROM query(concat(
    'FROM ', _maxent_if(is_normalised, '_maxent_tokens_of_normalised(', '_maxent_tokens_of_texts('),
    '''_maxent_batched'', ', _maxent_quoted(settings_table), ')'
));

-- Takes rows with `content`, and gives them with `features` in its place: a list with repeats.
CREATE OR REPLACE MACRO _maxent_with_features(
    row_table, settings_table, is_normalised := true
) AS TABLE
SELECT
    * EXCLUDE (tokens, _maxent_unspaced, _maxent_options),
    list_concat(tokens, _maxent_compounds(tokens, _maxent_unspaced, _maxent_options)) AS features
FROM _maxent_with_tokens(row_table, settings_table, is_normalised);

-- The default model takes each word once, and its phrases as they come. Other models take each
-- feature once, and repeats are dear to look for. A phrase can come twice only if two tokens are
-- repeats, and only the user's own tokens can be spelt like a phrase.
CREATE OR REPLACE MACRO _maxent_counted_features(token_list, words, compounds, options) AS
CASE
    WHEN options.phrase_repeats THEN list_concat(words, compounds)
    WHEN len(compounds) = 0 THEN words
    WHEN options.own_tokens THEN list_distinct(list_concat(words, compounds))
    WHEN len(token_list) - len(words) < 2 AND options.cooccurrence = 0
        THEN list_concat(words, compounds)
    ELSE list_concat(words, _maxent_distinct(compounds))
END;

-- Takes rows with `content` and `counts_repeats`, and gives them with the `features` that count. If
-- a row counts repeats, each is there once and `repeats` says how often it occurs. A text that is
-- not normalised is one to score, and keeps its `tokens` for the rules.
CREATE OR REPLACE MACRO _maxent_with_counted_features(
    row_table, settings_table, is_normalised := true
) AS TABLE
WITH _maxent_two_kinds AS (
    SELECT
        *,
        CASE WHEN NOT counts_repeats THEN _maxent_distinct(tokens) END AS words,
        _maxent_compounds(tokens, _maxent_unspaced, _maxent_options) AS compounds
    FROM _maxent_with_tokens(row_table, settings_table, is_normalised)
),

_maxent_tallied AS (
    SELECT *, CASE
        WHEN counts_repeats THEN list_aggregate(list_concat(tokens, compounds), 'histogram')
    END AS tally
    FROM _maxent_two_kinds
)

SELECT
    * EXCLUDE (words, compounds, tally, counts_repeats, _maxent_unspaced, _maxent_options)
    REPLACE (CASE WHEN NOT is_normalised THEN tokens END AS tokens),
    _maxent_if(
        counts_repeats, map_keys(tally),
        _maxent_counted_features(tokens, words, compounds, _maxent_options)
    ) AS features,
    map_values(tally) AS repeats
FROM _maxent_tallied;
