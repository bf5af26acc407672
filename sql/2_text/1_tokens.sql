-- Text to tokens, in any language.

-- Full-width letters, digits and currency signs, and half-width kana, as their usual forms.
-- The two kana voicing marks become combining ones for NFC to attach. Soft hyphens vanish.
CREATE OR REPLACE MACRO _maxent_fold_width(lowered) AS
translate(
    lowered,
    'ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ０１２３４５６７８９＄￠￡￥￦'
    || 'ｦｧｨｩｪｫｬｭｮｯｰｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜﾝﾞﾟ' || chr(173),
    'abcdefghijklmnopqrstuvwxyz0123456789$¢£¥₩'
    || 'ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン'
    || chr(12441) || chr(12442)
);

-- DuckDB has no NFKC. translate is slow, so it sees only the texts that need it.
-- nfc_normalize would cut a text off at a NUL.
CREATE OR REPLACE MACRO _maxent_fold_case_and_width(original) AS
replace(replace(
    CASE
        WHEN regexp_matches(original, '[０-９Ａ-Ｚａ-ｚ＄￠-￦ｦ-ﾟ\xAD\x00]')
            THEN _maxent_fold_width(replace(lower(original), chr(0), ' '))
        ELSE lower(original)
    END,
    '！', '!'
), '？', '?');

-- Characters that NFC leaves alone in any company: Latin, Cyrillic, punctuation, symbols, kana,
-- Han, Hangul syllables, full-width forms and emoji, without their combining marks.
CREATE OR REPLACE MACRO _maxent_composed_characters() AS
'\x00-\x{02FF}\x{0400}-\x{0482}\x{1E00}-\x{1EFF}\x{2002}-\x{20CF}\x{2100}-\x{2125}\x{2130}-\x{2328}'
|| '\x{232B}-\x{27FF}\x{3000}-\x{3029}\x{3030}-\x{3096}\x{309B}-\x{9FFF}\x{AC00}-\x{D7A3}'
|| '\x{FE0F}\x{FF01}-\x{FF9D}\x{FFE0}-\x{FFFD}\x{1F000}-\x{1FAFF}';

-- NFC takes longer than finding the tokens, so most texts go round it.
CREATE OR REPLACE MACRO _maxent_fold(original) AS
CASE
    WHEN regexp_matches(original, '[^' || _maxent_composed_characters() || ']')
        THEN nfc_normalize(_maxent_fold_case_and_width(original))
    ELSE _maxent_fold_case_and_width(original)
END;

-- Characters that are a token each: scripts written without spaces (phrases then find their
-- words), emoji but for their skin tones, other pictographs, and currency signs.
CREATE OR REPLACE MACRO _maxent_solo_characters() AS
'\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}'
|| '\p{So}\p{Sc}\x{1F000}-\x{1F3FA}\x{1F400}-\x{1FAFF}';

-- A word is a run of letters, digits and combining marks. RE2 cannot subtract classes, so it is
-- spelt as all the rest. Variation selectors and the keycap are marks, but belong to no word.
CREATE OR REPLACE MACRO _maxent_token_pattern() AS
'[?!' || _maxent_solo_characters() || ']|[^\pZ\pP\pS\pC\x{20E3}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}'
|| _maxent_solo_characters() || ']+';

CREATE OR REPLACE MACRO _maxent_any_tokens(original) AS
regexp_extract_all(_maxent_fold(original), _maxent_token_pattern());

-- Each match is dear, so the next two find the same tokens with fewer. Here one match takes a
-- whole run of the usual Han, kana, Hangul or Thai.
CREATE OR REPLACE MACRO _maxent_run_pattern() AS
'[\x{4E00}-\x{9FA5}ぁ-んァ-ヶー가-힣\x{0E01}-\x{0E3A}\x{0E40}-\x{0E4E}]+';

CREATE OR REPLACE MACRO _maxent_unspaced_tokens(original) AS
flatten(list_transform(
    regexp_extract_all(
        _maxent_fold(original), _maxent_run_pattern() || '|' || _maxent_token_pattern()
    ),
    lambda _maxent_run: _maxent_if(
        regexp_full_match(_maxent_run, _maxent_run_pattern()),
        string_split(_maxent_run, ''),
        [_maxent_run]
    )
));

-- In ASCII, only the gaps that are not one space already need a match.
CREATE OR REPLACE MACRO _maxent_ascii_tokens(lowered) AS
string_split(
    regexp_replace(
        concat(' ', replace(replace(replace(lowered, '?', ' ? '), '!', ' ! '), '$', ' $ '), ' '),
        '[^a-z0-9?!$]{2,}|[^a-z0-9?!$ ]', ' ', 'g'
    ),
    ' '
)[2:-2];

CREATE OR REPLACE MACRO _maxent_tokens(original) AS
CASE
    WHEN strlen(original) = length(original) THEN _maxent_ascii_tokens(lower(original))
    WHEN strlen(original) > 2 * length(original) THEN _maxent_unspaced_tokens(original)
    ELSE _maxent_any_tokens(original)
END;

CREATE OR REPLACE MACRO maxent_tokens(text) AS
list_transform([_maxent_as_text(text)], lambda _maxent_text: _maxent_tokens(_maxent_text))[1];

COMMENT ON MACRO maxent_tokens IS 'A text as the list of its tokens, in any language.';
