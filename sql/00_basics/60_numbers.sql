-- Numbers as people type them: €45.00, 195,25, 1 200, (30.50) or 12%.

-- In ASCII, with any minus in front. An apostrophe there only keeps a spreadsheet from computing.
CREATE OR REPLACE MACRO _maxent_signed_number(spelt) AS
regexp_replace(
    ltrim(trim(translate(spelt, '０１２３４５６７８９．，％－−–', '0123456789.,%---')), ''''),
    '^\((.*)\)$|^(.+)-$', '-\1\2'
);

-- The sign, digits and marks alone, with a space for any separator of thousands that is no mark.
CREATE OR REPLACE MACRO _maxent_bare_number(spelt) AS
regexp_replace(regexp_replace(regexp_replace(
    _maxent_signed_number(spelt),
    '[\s\pZ]*([A-Z]{0,2}\p{Sc}|\b(EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|kr)\b|[%円元]$)'
    || '[\s\pZ]*',
    ''
), '^\+', ''), '[\pZ''’]', ' ', 'g');

-- India groups digits in twos above the first three.
CREATE OR REPLACE MACRO _maxent_number_pattern(decimal_mark, group_mark) AS
concat(
    '(?i)-?(inf(inity)?|([1-9]\d{0,2}([ ', group_mark, ']\d{2,3})*[ ', group_mark, ']\d{3}|\d*)([',
    decimal_mark, ']\d*)?(e[-+]?\d+)?)'
);

-- The number if the decimal mark is this one, '.' or ','. NULL if it cannot be read so.
CREATE OR REPLACE MACRO _maxent_number_with(spelt, decimal_mark) AS
CASE
    -- Most cells are plain, and cleaning one takes ten times as long as reading it.
    WHEN regexp_full_match(spelt, '-?\d+([' || decimal_mark || ']\d+)?')
        THEN try_cast(replace(spelt, ',', '.') AS DOUBLE)
    WHEN regexp_full_match(spelt, '-?\d+[.,](\d\d?|\d{4,})') THEN null
    ELSE list_transform([_maxent_bare_number(spelt)], lambda _maxent_bare: CASE
        WHEN regexp_full_match(_maxent_bare, _maxent_number_pattern(
            decimal_mark, _maxent_if(decimal_mark = '.', ',', '.')
        ))
            THEN try_cast(
                translate(_maxent_bare, _maxent_if(decimal_mark = '.', '., ', ',. '), '.') AS DOUBLE
            ) / _maxent_if(regexp_matches(spelt, '[%％]'), 100, 1)
    END)[1]
END;

-- The numbers that a text may stand for: none, one, or two as for 1,200.
CREATE OR REPLACE MACRO _maxent_number_readings(spelt) AS
CASE
    WHEN try_cast(spelt AS DOUBLE) IS NOT null THEN [try_cast(spelt AS DOUBLE)]
    ELSE list_distinct([_maxent_number_with(spelt, '.'), _maxent_number_with(spelt, ',')])
END;
