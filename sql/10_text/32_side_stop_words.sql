-- Stop words. They join the path as _maxent_without_stop_words.

-- Each token between two spaces of its own, so that replace finds whole tokens, even neighbours.
CREATE OR REPLACE MACRO _maxent_spaced(token_list) AS
concat(' ', list_aggregate(token_list, 'string_agg', '  '), ' ');

-- Stop words are tokenised like the text, so one may be several tokens (don't, です).
-- The longest go first.
CREATE OR REPLACE MACRO _maxent_stop_phrases(words, tokeniser) AS
list_transform(
    list_sort(list_transform(
        words, lambda _maxent_word: {
            'size': length(_maxent_word),
            'phrase': _maxent_spaced(_maxent_tokens_by(_maxent_word, tokeniser))
        }
    ), 'DESC'),
    lambda _maxent_stop: _maxent_stop.phrase
);

CREATE OR REPLACE MACRO _maxent_without_phrases(token_list, phrases) AS
regexp_extract_all(
    _maxent_remove_each(
        _maxent_spaced(token_list),
        list_filter(phrases, lambda _maxent_phrase: _maxent_phrase != '  ')
    ),
    '[^ ]+'
);

CREATE OR REPLACE MACRO _maxent_without_stop_words(token_list, options) AS
CASE
    WHEN len(options.stop_words) = 0 THEN token_list
    WHEN options.own_tokens
        THEN list_filter(
            token_list, lambda _maxent_token: NOT list_contains(options.stop_words, _maxent_token)
        )
    ELSE _maxent_without_phrases(token_list, options.stop_phrases)
END;
