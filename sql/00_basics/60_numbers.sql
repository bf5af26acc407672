-- Numbers as people type them: €45.00, 195,25 zł, 1 200, $(30.50), 812.50 DR or 12%.
-- A cell such as 1,200 has two readings, and the rest of its column says which is meant.

-- Any three capitals would also take in codes such as SKU 123, so these are listed.
CREATE OR REPLACE MACRO _maxent_currency_words() AS
'(?:AED|ARS|AUD|BDT|BGN|BHD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|GHS|HKD|HRK|HUF|IDR|ILS|INR|ISK|JOD|JPY|KES|KRW|KWD|KZT|LKR|MAD|MXN|MYR|NGN|NOK|NZD|OMR|PEN|PHP|PKR|PLN|QAR|RMB|RON|RSD|RUB|SAR|SEK|SGD|THB|TND|TRY|TWD|UAH|USD|VND|XAF|XOF|ZAR|RM|TL|Rp|Rs|S?Fr|Ft|Ksh|S/|(?i:kr|zł|zl|kč|lei|din|euros?|лв|руб|грн|р|đ))\.?'; -- noqa: LT05

-- In ASCII, and without its unit. An apostrophe in front only keeps a spreadsheet from computing.
-- Letters that touch a whole number, as in RM101, make a code.
CREATE OR REPLACE MACRO _maxent_without_unit(spelt) AS
regexp_replace(
    ltrim(trim(translate(
        spelt, concat('０１２３４５６７８９．，％（）－−–’', chr(160), chr(8239), chr(8201), chr(8199), chr(12288)),
        '0123456789.,%()---''     '
    )), ''''),
    replace(
        '^([-+( ]*)(?:[A-Z]{0,2}\p{Sc} *|(?:@|R) +|@([-(]?\d+[.,]))| *(?:[A-Z]{0,2}\p{Sc}|@|[%円元원])([-) ]*(?i:[DC]R\.?)?)$', -- noqa: LT05
        '@', _maxent_currency_words()
    ),
    '\1\2\3', 'g'
);

-- The sign, digits and marks alone. A debit is negative, and 812,- is a whole amount.
CREATE OR REPLACE MACRO _maxent_bare_number(spelt) AS
replace(regexp_replace(
    regexp_replace(_maxent_without_unit(spelt), '(?i)^\+ *|[.,]--?$| *CR\.?$', '', 'g'),
    '(?i)^(?:\( *(.*?) *\)|(.+?) *(?:-|DR\.?)|- +(.*))$', '-\1\2\3'
), '''', ' ');

-- India groups digits in twos above the first three.
CREATE OR REPLACE MACRO _maxent_number_pattern(decimal_mark, group_mark) AS
concat(
    '(?i)-?(inf(inity)?|[1-9]\d{0,2}([ ', group_mark, ']\d{2,3})*[ ', group_mark, ']\d{3}([',
    decimal_mark, ']\d*)?|\d*([', decimal_mark, ']\d*)?(e[-+]?\d+)?)'
);

CREATE OR REPLACE MACRO _maxent_read_bare(bare, decimal_mark, group_mark) AS
CASE
    WHEN regexp_full_match(bare, _maxent_number_pattern(decimal_mark, group_mark))
        THEN try_cast(translate(bare, concat(decimal_mark, group_mark, ' '), '.') AS DOUBLE)
END;

-- The number if decimals follow a point, and if they follow a comma. NULL where it cannot be so.
CREATE OR REPLACE MACRO _maxent_number_readings(spelt) AS
CASE
    -- Most cells are plain, and cleaning one takes ten times as long as reading it.
    WHEN regexp_full_match(spelt, '-?\d+([.,](\d\d?|\d{4,}))?')
        THEN [try_cast(spelt AS DOUBLE), try_cast(translate(spelt, ',.', '.x') AS DOUBLE)]
    ELSE list_transform(
        list_transform([_maxent_bare_number(spelt)], lambda _maxent_bare: [
            _maxent_read_bare(_maxent_bare, '.', ','), _maxent_read_bare(_maxent_bare, ',', '.')
        ])[1],
        lambda _maxent_read: _maxent_read / _maxent_if(regexp_matches(spelt, '[%％]'), 100, 1)
    )
END;

-- The reading with this `mark`, 'point' or 'comma', or else the only one.
CREATE OR REPLACE MACRO _maxent_chosen_reading(readings, mark) AS
coalesce(CASE WHEN mark = 'comma' THEN readings[2] END, readings[1], readings[2]);

CREATE OR REPLACE MACRO _maxent_number_with(spelt, mark) AS
list_transform(
    [_maxent_number_readings(spelt)],
    lambda _maxent_both: _maxent_chosen_reading(_maxent_both, mark)
)[1];

-- What people type where they have no number.
CREATE OR REPLACE MACRO _maxent_is_no_number(spelt) AS
regexp_full_match(
    spelt, '(?i)\s*([#<-]?n[/.]?an?[.>]?|null|none|nil|unknown|missing|\\N|[-–—?.]*)\s*'
);

-- Takes each `cell` with its column's `name`. Gives each column the `counts` and `examples` of each
-- sort of cell, how many are `different`, and what they show: whether it `has_typed` numbers, as no
-- program would print them, any `fault`, and whether they `are_amounts` even where their type says
-- text. Plain digits may be a code, so those count only if they have decimals and mostly differ.
CREATE OR REPLACE MACRO _maxent_number_columns(cell_table) AS TABLE
WITH _maxent_spellings AS (
    SELECT
        name, cell, count(*) AS holders, _maxent_number_readings(cell) AS readings,
        try_cast(cell AS DOUBLE) AS plain, regexp_matches(cell, '(?i)CR\.?\s*$') AS is_credit
    FROM query_table(cell_table)
    WHERE trim(cell) != ''
    GROUP BY name, cell
),

_maxent_sorts AS (
    SELECT
        name,
        CASE
            WHEN _maxent_is_no_number(cell) THEN 'unknown'
            WHEN regexp_full_match(cell, '0\d+') THEN 'code'
            WHEN regexp_full_match(cell, '[+-]?\d{1,18}') THEN 'whole'
            WHEN list_count(readings) = 0 THEN 'other'
            WHEN readings[1] = readings[2] THEN 'same either way'
            WHEN readings[2] IS null THEN 'point'
            WHEN readings[1] IS null THEN 'comma'
            WHEN plain IS null THEN 'ambiguous'
            WHEN suffix(cell, '0') THEN 'like 1.200'
            ELSE 'like 1.234'
        END AS sort,
        sort NOT IN ('unknown', 'other') AS is_number,
        sum(holders)::BIGINT AS cells,
        count(*) AS spellings,
        min(cell) AS example,
        bool_or(plain IS null) AS is_typed,
        bool_or(plain % 1 > 0) AS has_decimals,
        min(cell) FILTER (is_credit) AS credit,
        bool_or(list_max(readings) > 0 AND NOT is_credit) AS has_unsigned,
        bool_or(list_max(readings) < 0) AS has_negative
    FROM _maxent_spellings
    GROUP BY name, sort
)

SELECT
    name,
    map_from_entries(list((sort, cells))) AS counts,
    map_from_entries(list((sort, example))) AS examples,
    sum(spellings) AS different,
    coalesce(bool_or(is_typed) FILTER (is_number), false) AS has_typed,
    coalesce(
        sum(cells) FILTER (is_number) >= 0.9 * sum(cells) FILTER (sort != 'unknown')
        AND (has_typed OR bool_or(has_decimals AND is_number) AND 2 * different >= greatest(
            sum(cells) FILTER (sort != 'unknown'), 20
        )),
        false
    ) AS are_amounts,
    -- On a card's statement only refunds are marked, and they must not be taken for purchases.
    CASE WHEN bool_or(has_unsigned) AND NOT bool_or(has_negative) THEN
        'holds ''' || min(credit) FILTER (is_number) || ''' beside amounts with no sign, and no '
        || 'debit; write DR after the debits, or a minus before them.'
    END AS fault
FROM _maxent_sorts
GROUP BY name;

-- The mark that a column's cells prove, if they prove one.
CREATE OR REPLACE MACRO _maxent_shown_mark(examples) AS
CASE
    WHEN examples['comma'] IS null AND examples['point'] IS NOT null THEN 'point'
    WHEN examples['point'] IS null AND examples['comma'] IS NOT null THEN 'comma'
END;

CREATE OR REPLACE MACRO _maxent_doubtful_number(examples) AS
coalesce(examples['ambiguous'], examples['like 1.234'], examples['like 1.200']);

-- The mark to read a column by, or NULL if it is in doubt. `usual` is the mark that a model
-- remembers. `origin` is 'semicolons' for such a CSV file, or 'mixed' beside stored numbers.
CREATE OR REPLACE MACRO _maxent_decimal_mark(examples, usual, origin) AS
CASE
    WHEN _maxent_doubtful_number(examples) IS null THEN 'point'
    WHEN _maxent_shown_mark(examples) = 'point' THEN 'point'
    -- Beside typed cells, 1.234 may be a number that the file stores as one.
    WHEN origin = 'mixed' AND examples['like 1.234'] IS NOT null
        THEN CASE WHEN coalesce(examples['comma'], examples['ambiguous']) IS null THEN 'point' END
    WHEN _maxent_shown_mark(examples) = 'comma' THEN 'comma'
    WHEN usual IS NOT null THEN usual
    WHEN coalesce(examples['comma'], examples['ambiguous']) IS NOT null THEN null
    WHEN origin = 'semicolons' THEN null
    -- A program that pads 1.2 to 1.200 would have padded 950 too.
    WHEN examples['like 1.200'] IS null OR examples['whole'] IS null THEN 'point'
END;
