-- Dates as people type them: 2026-01-31, 31.01.2026, 1/31/26, 31/Jan/26 9:05 PM or Jan 2026.
-- A cell such as 05/03/26 has three readings, and the rest of its column says which is meant.

CREATE OR REPLACE MACRO _maxent_date_parts(spelt) AS
regexp_extract(
    spelt,
    concat(
        '(?i)^\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?',
        '(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 年]+(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?',
        '(?:[-/., 月]+(\d{1,4}))?[.月日]?',
        '(?:(?:T|,? +(?:at )?|:)(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)[ \pZ]*(?:([ap])\.?m\.?)?',
        ' *(?:(?:GMT|UTC|Z)?([-+]\d\d(?::?\d\d)?)?|([a-z][\w/]+)))?\s*$'
    ),
    ['one', 'two', 'three', 'hour', 'minutes', 'half', 'shift', 'zone']
);

-- The year, month and day. `usual` is their order, such as 'dmy', where the parts leave it open.
CREATE OR REPLACE MACRO _maxent_in_date_order(one, two, three, usual) AS
CASE
    WHEN length(one) = 4 AND one < 'A' THEN [one, two, coalesce(nullif(three, ''), '1')]
    WHEN three = '' THEN CASE WHEN length(two) = 4 THEN [two, one, '1'] END
    WHEN one >= 'A' THEN [three, one, two]
    WHEN two >= 'A' OR usual = 'dmy' THEN [three, two, one]
    WHEN usual = 'mdy' THEN [three, one, two]
    WHEN length(three) < 3 THEN [one, two, three]
END;

-- As ISO 8601 has it. Two digits of a year are read as strptime reads them.
CREATE OR REPLACE MACRO _maxent_iso_day(year_part, month_part, day_part) AS
CASE length(year_part)
    WHEN 4 THEN year_part
    WHEN 2 THEN _maxent_if(year_part < '69', '20', '19') || year_part
END || '-' || coalesce(try_cast(month_part AS INTEGER), month(try_strptime(
    regexp_replace(month_part, '(?i)^sept$', 'Sep'), ['%b', '%B']
))) || '-' || day_part;

-- A time that names no zone is in UTC, whatever the connection's.
CREATE OR REPLACE MACRO _maxent_iso_time(parts) AS
concat(
    _maxent_if(
        parts['half'] = '', coalesce(try_cast(parts['hour'] AS INTEGER), 0),
        try_cast(parts['hour'] AS INTEGER) % 12 + _maxent_if(lower(parts['half']) = 'p', 12, 0)
    ),
    parts['minutes'], substr(':00:00', length(parts['minutes']) + 1),
    coalesce(nullif(parts['shift'], ''), ' ' || nullif(parts['zone'], ''), '+00')
);

-- Takes cells as `spelt`. Gives each different one with its `moment` in UTC by each `reading`.
CREATE OR REPLACE MACRO _maxent_date_readings(cell_table, date_format) AS TABLE
WITH _maxent_split AS (
    SELECT spelt, _maxent_date_parts(spelt) AS parts
    FROM (SELECT DISTINCT spelt FROM query_table(cell_table) WHERE trim(spelt) != '')
),

_maxent_ordered AS (
    SELECT
        spelt, reading, _maxent_iso_time(parts) AS clock,
        _maxent_in_date_order(parts['one'], parts['two'], parts['three'], reading) AS ymd
    FROM (SELECT *, unnest(['dmy', 'mdy', 'ymd']) AS reading FROM _maxent_split)
)

SELECT spelt, reading, make_timestamp(_maxent_if(
    date_format IS null,
    epoch_us(try_cast(_maxent_iso_day(ymd[1], ymd[2], ymd[3]) || ' ' || clock AS TIMESTAMPTZ)),
    epoch_us(try_strptime(trim(spelt), coalesce(date_format::VARCHAR, '%Y')))
)) AS moment
FROM _maxent_ordered;

-- Takes cells as `spelt`, of the column `name`. Gives each different one its `moment`, by the
-- reading that fits all of them. If none does, `misfit` says so. If several give other moments,
-- `doubt` says so, and `is_in_order` whether they at least sort the cells alike.
CREATE OR REPLACE MACRO _maxent_dates(cell_table, name, date_format) AS TABLE
WITH _maxent_every_reading AS MATERIALIZED (FROM _maxent_date_readings(cell_table, date_format)),

_maxent_ranked_dates AS (
    SELECT
        *,
        rank() OVER (PARTITION BY reading ORDER BY moment ASC) AS place,
        count(*) FILTER (moment IS null) OVER (PARTITION BY reading) AS misses
    FROM _maxent_every_reading
),

_maxent_best_dates AS MATERIALIZED (
    SELECT
        spelt, arg_min_null(moment, reading) AS moment, min(moment) AS earliest,
        max(moment) AS latest, min(place) = max(place) AS has_one_place
    FROM (FROM _maxent_ranked_dates QUALIFY misses = min(misses) OVER (PARTITION BY true))
    GROUP BY spelt
),

_maxent_date_verdict AS (
    SELECT
        'the column "' || name || '" has ''' || left(min(spelt) FILTER (moment IS null), 40)
        || ''', which ' || coalesce(
            'does not fit date_format ''' || date_format || '''; correct one of them.',
            'is no date such as 2026-01-31, or is not written as the others are; correct it, '
            || 'or give a date_format (--date-format) such as ''%d/%m/%Y''.'
        ) AS misfit,
        'the column "' || name || '" ' || min(
            'has ''' || spelt || ''', which may mean ' || earliest::DATE || ' or ' || latest::DATE
        ) FILTER (earliest < latest)
        || '; say which with a date_format (--date-format) such as ''%d/%m/%y''.' AS doubt,
        bool_and(has_one_place) AS is_in_order
    FROM _maxent_best_dates
)

SELECT spelt, moment, misfit, doubt, is_in_order
FROM _maxent_best_dates
CROSS JOIN _maxent_date_verdict;

-- The same, but gives a number that sorts as the times do, as `moment`, any `misfit`, and whether
-- the cell `is_date`. Plain numbers, such as weeks, sort by value. An order in doubt is an error.
CREATE OR REPLACE MACRO _maxent_time_order(cell_table, name, date_format) AS TABLE
WITH _maxent_as_dates AS (
    SELECT
        *,
        misfit IS NOT null AND date_format IS null
        AND bool_and(try_cast(spelt AS DOUBLE) IS NOT null) OVER (PARTITION BY true) AS are_numbers
    FROM _maxent_dates(cell_table, name, date_format)
)

SELECT
    spelt,
    CASE
        WHEN are_numbers THEN try_cast(spelt AS DOUBLE)
        WHEN misfit IS null THEN _maxent_if(is_in_order, epoch(moment), _maxent_fail(doubt))
    END AS moment,
    CASE WHEN NOT are_numbers THEN misfit END AS misfit,
    _maxent_as_dates.moment IS NOT null AS is_date
FROM _maxent_as_dates;
