-- The kinds of evidence in a row: words, phrases, subwords, each other column, and a vector.
--
-- All are counted and weighed as features. Those that are no word or phrase have a key that starts
-- with their kind, between two characters that no token holds, so that none is taken for another.

CREATE OR REPLACE MACRO _maxent_feature_key(evidence, spelling) AS
chr(31) || evidence || chr(31) || spelling;

CREATE OR REPLACE MACRO _maxent_is_text(feature_key) AS NOT prefix(feature_key, chr(31));

CREATE OR REPLACE MACRO _maxent_evidence_of(feature_key) AS
CASE
    WHEN prefix(feature_key, chr(31)) THEN split_part(feature_key, chr(31), 2)
    WHEN contains(feature_key, ' ') THEN 'phrases'
    ELSE 'words'
END;

CREATE OR REPLACE MACRO _maxent_spelling(feature_key) AS
CASE
    WHEN _maxent_is_text(feature_key) THEN feature_key
    ELSE substr(feature_key, instr(substr(feature_key, 2), chr(31)) + 2)
END;

CREATE OR REPLACE MACRO _maxent_is_word(feature_key) AS
_maxent_is_text(feature_key) AND NOT contains(feature_key, ' ');

-- The runs of four characters in <word>, up to its 64th, so that an unknown word says something.
CREATE OR REPLACE MACRO _maxent_subwords(word) AS
_maxent_distinct(list_transform(
    range(1, least(length(word), 64)),
    lambda _maxent_start: _maxent_feature_key(
        'subwords', substr('<' || word || '>', _maxent_start, 4)
    )
));

-- Whether a feature may be a card number, a telephone number or a voucher, or a piece of one: it
-- has four digits in one token or in neighbouring numbers, letters between digits, two digits
-- between letters, or three beside a few letters. Two digits make a subword one.
CREATE OR REPLACE MACRO _maxent_is_code(feature_key) AS
CASE
    WHEN NOT regexp_matches(feature_key, '\d.*\d') THEN false
    WHEN _maxent_evidence_of(feature_key) = 'subwords' THEN true
    ELSE regexp_matches(
        regexp_replace(feature_key, '^\x1F[^=]*=', ''),
        '\d(\S*\d){3}|\d\pL+\d|(^| )(\d ?){4}|\pL\d\d+\pL'
        || '|(^| )(\pL{2,4}\d{3}|\d{3}\pL{2,4})($| )'
    )
END;

-- A feature that every row has, so that none goes missing, and its count is that of the rows.
CREATE OR REPLACE MACRO _maxent_blank() AS chr(31) || 'prior' || chr(31);
