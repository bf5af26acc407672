-- Text to tokens, in any language. A stored model depends on every detail here, so a change
-- needs a new model format.

-- Characters that NFC leaves alone in any company: Latin, Cyrillic, punctuation, symbols, kana,
-- Han, Hangul syllables, full-width forms and emoji, without their combining marks.
CREATE OR REPLACE MACRO _maxent_composed_characters() AS
'\x00-\x{02FF}\x{0400}-\x{0482}\x{1E00}-\x{1EFF}\x{2002}-\x{20CF}\x{2100}-\x{2125}\x{2130}-\x{2328}'
|| '\x{232B}-\x{27FF}\x{3000}-\x{3029}\x{3030}-\x{3096}\x{309B}-\x{9FFF}\x{AC00}-\x{D7A3}'
|| '\x{FE0F}\x{FF01}-\x{FF9D}\x{FFE0}-\x{FFFD}\x{1F000}-\x{1FAFF}';

-- NFC takes longer than finding the tokens, so most texts go round it.
-- nfc_normalize would cut a text off at a NUL.
CREATE OR REPLACE MACRO _maxent_composed(lowered) AS
CASE
    WHEN regexp_matches(lowered, '[^' || _maxent_composed_characters() || ']')
        THEN nfc_normalize(replace(lowered, chr(0), ' '))
    ELSE lowered
END;

-- A dot that lower() leaves on i; a Cyrillic stress mark; Thai and Lao AM typed in two parts.
CREATE OR REPLACE MACRO _maxent_joined(folded) AS
CASE
    WHEN regexp_matches(folded, '[\x{301}\x{307}\x{E4D}\x{ECD}]')
        THEN regexp_replace(regexp_replace(regexp_replace(
            folded, '(i)\x{307}|([аеёиоуыэюяіїє])\x{301}', '\1\2', 'g'),
            '\x{E4D}([\x{E48}-\x{E4B}]?)า', '\1ำ', 'g'), '\x{ECD}([\x{EC8}-\x{ECB}]?)າ', '\1ຳ', 'g'
        )
    ELSE folded
END;

-- Unicode's caseless and compatibility matching. DuckDB has neither, so each kind of character
-- that needs it is looked up in the table. A lambda names a value, which is then worked out once.
CREATE OR REPLACE MACRO _maxent_fold(original) AS
list_transform(list_transform(
    list_transform(
        [lower(original)],
        lambda _maxent_lowered: _maxent_replace_each(
            _maxent_lowered,
            list_distinct(regexp_extract_all(_maxent_lowered, _maxent_foldable())),
            _maxent_folding()
        )
    ),
    lambda _maxent_folded: _maxent_joined(_maxent_folded)
), lambda _maxent_whole: _maxent_composed(_maxent_whole))[1];

-- Characters that are a token each: scripts written without spaces (phrases then find their
-- words), emoji but for their skin tones, other pictographs, and currency signs.
CREATE OR REPLACE MACRO _maxent_solo_characters() AS
'\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}'
|| '\p{So}\p{Sc}\x{1F000}-\x{1F3FA}\x{1F400}-\x{1FAFF}';

-- A word is a run of letters, digits and combining marks. RE2 cannot subtract classes, so it is
-- spelt as all the rest. Variation selectors and the keycap are marks, but belong to no word.
CREATE OR REPLACE MACRO _maxent_word_pattern() AS
'[?!' || _maxent_solo_characters() || ']|[^\pZ\pP\pS\pC\x{20E3}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}'
|| _maxent_solo_characters() || ']+';

-- C++ and C# are not C, and a letter of Thai, Lao, Khmer or Myanmar keeps its marks.
CREATE OR REPLACE MACRO _maxent_cluster_pattern() AS
'[a-zA-Z](?:\+\+|#)|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}][\pMำຳ]*|';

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

-- The tokens of model format 1, which folded only case and width.
CREATE OR REPLACE MACRO _maxent_format_1_tokens(original) AS
regexp_extract_all(
    nfc_normalize(replace(replace(translate(
        replace(lower(original), chr(0), ' '),
        'ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ０１２３４５６７８９＄￠￡￥￦'
        || 'ｦｧｨｩｪｫｬｭｮｯｰｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜﾝﾞﾟ' || chr(173),
        'abcdefghijklmnopqrstuvwxyz0123456789$¢£¥₩'
        || 'ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン'
        || chr(12441) || chr(12442)
    ), '！', '!'), '？', '?')),
    _maxent_word_pattern()
);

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
