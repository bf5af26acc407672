-- Folding characters, and the patterns of a word. A stored model depends on every detail here, so a
-- change needs a new model format.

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
