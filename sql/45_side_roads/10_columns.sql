-- Training on other columns, which the plan's word 'fields' lets in.

-- Gives the columns of `docs` whose names occur in `names`, which is a struct or a list.
CREATE OR REPLACE MACRO _maxent_named_columns(docs, names) AS TABLE
SELECT COLUMNS(lambda _maxent_name: _maxent_name = '_maxent_spare' OR contains(
    lower(replace(concat(names), '\', '')), lower(replace(_maxent_name, '\', ''))
))
FROM (SELECT *, 0 AS _maxent_spare FROM _maxent_table(docs));

-- One name, or a list of them as text.
CREATE OR REPLACE MACRO _maxent_listed_names(names) AS
_maxent_lowered(coalesce(try_cast(names AS VARCHAR[]), [names]));

-- Gives _maxent_number_columns of those among these columns whose type is text.
CREATE OR REPLACE MACRO _maxent_text_numbers(docs, names) AS TABLE
WITH _maxent_text_cells AS (
    SELECT
        unnest([unpack(_maxent_column_name(COLUMNS(*)))]) AS name,
        unnest([unpack(CASE
            WHEN typeof(COLUMNS(*)) = 'VARCHAR' THEN trim(_maxent_binary(COLUMNS(*)::VARCHAR))
        END)]) AS cell
    FROM _maxent_named_columns(docs, names)
)

FROM _maxent_number_columns('_maxent_text_cells')
-- _maxent_named_columns also lets through a name that is part of another.
WHERE list_contains(_maxent_listed_names(names), name);

CREATE OR REPLACE MACRO _maxent_settled_mark(name, examples, usual) AS
coalesce(_maxent_decimal_mark(examples, usual, null), _maxent_fail(concat(
    'the column "', name, '" has ''', _maxent_doubtful_number(examples), ''', which may mean ',
    'thousands or decimals; remove the separators of thousands, or make the column numbers.'
)));

-- Gives one row: `amounts`, the kind of each of these columns that holds numbers though its type
-- is text. It has the decimal mark, if people typed the cells and they show one. Then
-- `decimal_marks` lists those in the order of `names`.
CREATE OR REPLACE MACRO _maxent_amount_columns(docs, names) AS TABLE
WITH _maxent_marked AS (
    SELECT name, CASE
        WHEN fault IS NOT null THEN _maxent_fail(concat('the column "', name, '" ', fault))
        WHEN _maxent_settled_mark(name, examples, null) IS null THEN null
        WHEN has_typed THEN _maxent_shown_mark(examples)
    END AS mark
    FROM _maxent_text_numbers(docs, names)
    WHERE are_amounts
),

_maxent_gathered AS (
    SELECT
        map_from_entries(list((name, concat_ws(' ', 'number', mark)))) AS amounts,
        count(mark) AS marks
    FROM _maxent_marked
)

SELECT amounts, CASE WHEN marks > 0 THEN list_transform(
    _maxent_listed_names(names), lambda _maxent_name: nullif(substr(amounts[_maxent_name], 8), '')
) END AS decimal_marks
FROM _maxent_gathered;

-- Takes _maxent_reading. Gives it with the marks that these number columns of `docs` show, which
-- go before those that the model remembers. This costs a pass over those columns.
CREATE OR REPLACE MACRO _maxent_with_shown_marks(settings_table, docs, names) AS TABLE
SELECT * EXCLUDE (_maxent_examples) REPLACE (struct_update(features, column_kinds := list_transform(
    list_zip(features.column_kinds, _maxent_lowered(features.feature_columns)),
    lambda _maxent_field: _maxent_if(
        _maxent_examples[_maxent_field[2]] IS null, _maxent_field[1],
        'number ' || _maxent_settled_mark(
            _maxent_field[2], _maxent_examples[_maxent_field[2]],
            nullif(substr(_maxent_field[1], 8), '')
        )
    )
)) AS features)
FROM query_table(settings_table)
CROSS JOIN (
    SELECT map_from_entries(list((name, examples))) AS _maxent_examples
    FROM _maxent_text_numbers(docs, names)
);

CREATE OR REPLACE MACRO _maxent_with_folded_fields(input_table, settings_table) AS TABLE
SELECT * EXCLUDE (_maxent_field_names) REPLACE (
    _maxent_folded_fields(_maxent_fields, _maxent_field_names) AS _maxent_fields
)
FROM query_table(input_table)
CROSS JOIN (
    SELECT features.feature_columns AS _maxent_field_names FROM query_table(settings_table)
);

-- Takes and gives training's rows. One with no copy key becomes an example of its own.
CREATE OR REPLACE MACRO _maxent_with_own_keys(row_table) AS TABLE
FROM query_table(row_table) WHERE copy_key IS NOT null
UNION ALL
SELECT * EXCLUDE (own_key) REPLACE (own_key AS row_key, own_key AS copy_key)
FROM (
    SELECT *, md5_number_lower(concat(row_key, '/', row_number() OVER (
        PARTITION BY row_key, label_keys, group_key, origin ORDER BY id ASC
    ))) AS own_key
    FROM query_table(row_table)
    WHERE copy_key IS null
);

-- Takes rows with `feature` and `documents`. Gives one row: the `cuts` of each feature column, at
-- the quantiles of a number: 16 bins for 1,000 rows, and from 4 to 32. A number with no more values
-- than that has a bin for each. A value that would fill several bins, as 0 often does, takes one,
-- and the rest are spread over the other values.
CREATE OR REPLACE MACRO _maxent_cuts(total_table, settings_table) AS TABLE
WITH _maxent_numbers AS (
    SELECT
        _maxent_column_place(feature) AS place,
        _maxent_spelling(feature)::DOUBLE AS number,
        sum(documents) AS documents
    FROM query_table(total_table)
    WHERE _maxent_is_number(feature)
    GROUP BY ALL
),

-- A value is crowded if it outweighs two of the bins that the commoner ones leave.
_maxent_sized AS (
    SELECT
        *,
        _maxent_clip(round(sqrt(sum(documents) OVER whole) / 2), 4, 32) AS bins,
        count(*) OVER whole <= bins AS has_few_values,
        row_number() OVER commonest AS commonness,
        commonness < bins AND documents * (bins - commonness + 1)
        > 2 * (sum(documents) OVER whole - sum(documents) OVER commonest + documents) AS is_crowded
    FROM _maxent_numbers
    WINDOW
        whole AS (PARTITION BY place),
        commonest AS (PARTITION BY place ORDER BY documents DESC, number ASC)
),

_maxent_ranked AS (
    SELECT
        place, number,
        _maxent_if(is_crowded, 0, documents) AS spread,
        CASE
            WHEN has_few_values THEN row_number() OVER upwards
            ELSE floor(
                (sum(spread) OVER upwards - spread / 2)
                * (bins - count(*) FILTER (is_crowded) OVER whole) / sum(spread) OVER whole
            ) + 2 * count(*) FILTER (is_crowded) OVER upwards - is_crowded::INTEGER
        END AS bin
    FROM _maxent_sized
    WINDOW whole AS (PARTITION BY place), upwards AS (PARTITION BY place ORDER BY number ASC)
),

_maxent_gaps AS (
    SELECT place, lag(max(number)) OVER upwards AS below, min(number) AS above
    FROM _maxent_ranked
    GROUP BY place, bin
    WINDOW upwards AS (PARTITION BY place ORDER BY bin ASC)
),

-- A cut is the number with the fewest digits in the middle of the gap between two bins.
_maxent_lowest AS (
    SELECT place, coalesce(list_filter(
        list_transform(
            range(1, 16),
            lambda _maxent_digits: printf(
                '%.' || _maxent_digits || 'g', below / 2 + above / 2
            )::DOUBLE
        ),
        lambda _maxent_cut: _maxent_cut > below AND _maxent_cut <= above
    )[1], above) AS cut
    FROM _maxent_gaps
    WHERE below IS NOT null
),

_maxent_by_column AS (
    SELECT place, coalesce(list(cut ORDER BY cut ASC) FILTER (cut IS NOT null), []) AS cuts
    FROM (
        SELECT unnest(range(len(features.feature_columns))) + 1 AS place
        FROM query_table(settings_table)
    )
    LEFT JOIN _maxent_lowest USING (place)
    GROUP BY place
)

SELECT list(cuts ORDER BY place ASC) AS cuts FROM _maxent_by_column;

-- Takes one row of settings, and gives it with the `cuts`.
CREATE OR REPLACE MACRO _maxent_with_cuts(settings_table, total_table) AS TABLE
SELECT _maxent_setting.* REPLACE (_maxent_found.cuts AS cuts)
FROM query_table(settings_table) AS _maxent_setting
CROSS JOIN _maxent_cuts(total_table, settings_table) AS _maxent_found;

-- Takes counts. Gives one row of `warnings` about columns that look like the label, or like an id.
CREATE OR REPLACE MACRO _maxent_column_warnings(count_table, label_table, settings_table) AS TABLE
WITH _maxent_cell_values AS (
    SELECT
        _maxent_column_place(feature) AS place,
        CASE WHEN _maxent_is_number(feature) THEN _maxent_spelling(feature)::DOUBLE END AS number,
        coalesce(max(documents) FILTER (label_id = 0), sum(documents)) AS holders,
        max(documents) FILTER (label_id > 0) AS agreeing
    FROM query_table(count_table)
    WHERE fold = 0 AND (_maxent_is_number(feature) OR CASE WHEN _maxent_is_category(feature) THEN (
        SELECT features.column_kinds FROM query_table(settings_table)
    )[_maxent_column_place(feature)] NOT LIKE 'number%' END)
    GROUP BY feature
),

_maxent_by_column AS (
    SELECT
        place,
        count(*) AS different,
        sum(holders) AS filled,
        sum(agreeing) / filled AS purity,
        coalesce(
            bool_and(number % 1 = 0) AND max(number) - min(number) < 2 * filled, true
        ) AS is_key
    FROM _maxent_cell_values
    GROUP BY place
)

SELECT list(warning ORDER BY place ASC) FILTER (warning IS NOT null) AS warnings
FROM (
    SELECT
        place,
        'The column "' || features.feature_columns[place] || '" ' || CASE
            WHEN filled IS null THEN 'is NULL in every row, and says nothing.'
            WHEN is_key AND filled >= 20 AND different >= 0.9 * filled
                THEN 'looks like an id: nearly every row has its own value. Leave it out'
                || _maxent_if(
                    features.column_kinds[place] LIKE 'number%', '.', ', or make it a number.'
                )
            WHEN purity >= 0.99 AND different BETWEEN 2 AND filled / 3 AND filled >= 0.9 * in_all
                THEN 'gives the label away. Leave it out, unless it is known before the label is.'
        END AS warning
    FROM (
        SELECT features, unnest(range(1, len(features.feature_columns) + 1)) AS place
        FROM query_table(settings_table)
    )
    LEFT JOIN _maxent_by_column USING (place)
    CROSS JOIN (SELECT max(documents) AS in_all FROM query_table(label_table))
);
