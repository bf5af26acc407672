-- Text to tokens, in any language. A stored model depends on every detail here, so a change
-- needs a new model format.

-- Each match is dear, so one takes a whole run of the usual Han, kana or Hangul. The numbers are
-- the code points of the pattern's ranges.
CREATE OR REPLACE MACRO _maxent_any_tokens(original) AS
flatten(list_transform(
    regexp_extract_all(
        _maxent_fold(original),
        '[\x{4E00}-\x{9FA5}ぁ-んァ-ヶー가-힣]+|' || _maxent_cluster_pattern() || _maxent_word_pattern()
    ),
    lambda _maxent_run: CASE
        WHEN
            unicode(_maxent_run) BETWEEN 19968 AND 40869
            OR unicode(_maxent_run) BETWEEN 12353 AND 12435
            OR unicode(_maxent_run) BETWEEN 12449 AND 12534 OR unicode(_maxent_run) = 12540
            OR unicode(_maxent_run) BETWEEN 44032 AND 55203
            THEN string_split(_maxent_run, '')
        ELSE [_maxent_run]
    END
));

-- In ASCII, only the gaps that are not one space already need a match.
CREATE OR REPLACE MACRO _maxent_single_spaced(lowered) AS
regexp_replace(
    concat(' ', replace(replace(replace(lowered, '?', ' ? '), '!', ' ! '), '$', ' $ '), ' '),
    '[^a-zA-Z0-9?!$]{2,}|[^a-zA-Z0-9?!$ ]', ' ', 'g'
);

-- The signs of C# and C++ pass through as capitals, of which a lowered text has no others.
CREATE OR REPLACE MACRO _maxent_ascii_spaced(original, tokeniser) AS
CASE
    WHEN tokeniser > 1 AND (contains(original, '#') OR contains(original, '++'))
        THEN replace(replace(_maxent_single_spaced(regexp_replace(
            regexp_replace(replace(lower(original), '_', ' '), '\b([a-z])#', '\1S#', 'g'),
            '\b([a-z])\+\+', '\1P+', 'g'
        )), 'S', '#'), 'P', '++')
    ELSE _maxent_single_spaced(lower(original))
END;

CREATE OR REPLACE MACRO _maxent_ascii_tokens(original, tokeniser) AS
string_split(_maxent_ascii_spaced(original, tokeniser), ' ')[2:-2];

CREATE OR REPLACE MACRO _maxent_tokens_by(original, tokeniser) AS
CASE
    WHEN strlen(original) = length(original) THEN _maxent_ascii_tokens(original, tokeniser)
    WHEN tokeniser = 1 THEN _maxent_format_1_tokens(original)
    ELSE _maxent_any_tokens(original)
END;

CREATE OR REPLACE MACRO maxent_tokens(text) AS
list_transform(
    [CASE WHEN _maxent_usual_settings() THEN _maxent_as_text(text) END],
    lambda _maxent_text: _maxent_tokens_by(_maxent_text, 2)
)[1];
