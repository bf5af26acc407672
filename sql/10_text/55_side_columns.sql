-- A row's other columns as features: categories, tags, booleans and numbers. They join the path as
-- _maxent_row_fields.

-- What a column of this type is to a model.
CREATE OR REPLACE MACRO _maxent_column_kind(type_name, name) AS
CASE
    WHEN
        _maxent_is_nested(type_name)
        OR regexp_matches(type_name, '^(DATE|TIME|INTERVAL)|^(FLOAT|DOUBLE|DECIMAL).*\]$')
        THEN _maxent_fail(concat(
            'the feature column "', name, '" is of type ', left(type_name, 60), '; make it a ',
            'category or a number, such as dayname(day), or give a vector as vector_column.'
        ))
    WHEN suffix(type_name, ']') THEN 'tags'
    WHEN type_name = 'BOOLEAN' THEN 'boolean'
    WHEN regexp_matches(type_name, '^(U?[A-Z]*INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*)$') THEN 'number'
    ELSE 'category'
END;

CREATE OR REPLACE MACRO _maxent_unreadable(cell, name, expected) AS
_maxent_fail(concat(
    'the column "', name, '" held ', expected, ' in training, but has ''', left(cell, 40),
    '''; correct it, or make it NULL.'
));

CREATE OR REPLACE MACRO _maxent_spelt_number(number) AS printf('%.15g', number);

-- A number's `kind` may end in its column's decimal mark, as in 'number comma'.
CREATE OR REPLACE MACRO _maxent_cell_number(cell, name, kind) AS
coalesce(CASE WHEN kind != 'number comma' THEN try_cast(cell AS DOUBLE) END, list_transform(
    [_maxent_number_readings(cell)],
    lambda _maxent_readings: CASE
        WHEN kind = 'number' AND _maxent_readings[1] != _maxent_readings[2]
            THEN _maxent_fail(concat(
                'the column "', name, '" has ''', cell, ''', which may mean ',
                _maxent_readings[1], ' or ', _maxent_readings[2],
                '; remove the separators of thousands, and write decimals with a point.'
            ))
        ELSE _maxent_chosen_reading(_maxent_readings, substr(kind, 8))
    END
)[1], _maxent_unreadable(cell, name, 'numbers'));

-- A cell, as text, as a list of features. A number is counted as it is, and binned later: then the
-- counts of any two models add up, whatever their bins.
CREATE OR REPLACE MACRO _maxent_cell_features(cell, name, kind, place) AS
CASE
    WHEN cell IS null OR kind != 'category' AND lower(trim(cell)) IN ('', 'nan', '-nan') THEN []
    WHEN prefix(kind, 'number')
        THEN _maxent_if(_maxent_is_no_number(cell), [], [_maxent_feature_key(
            'number ' || place,
            _maxent_spelt_number(_maxent_unsigned_zero(_maxent_cell_number(cell, name, kind)))
        )])
    ELSE list_distinct(list_transform(
        CASE kind
            WHEN 'category' THEN [cell]
            WHEN 'tags' THEN coalesce(try_cast(cell AS VARCHAR[]), [cell])
            WHEN 'boolean'
                THEN [coalesce(
                    try_cast(_maxent_whole(trim(cell)) AS BOOLEAN)::VARCHAR,
                    _maxent_unreadable(cell, name, 'booleans')
                )]
            ELSE [_maxent_unreadable(cell, name, 'categories of another type')]
        END,
        lambda _maxent_one: _maxent_feature_key(
            'column ' || place, name || '=' || _maxent_whole(trim(_maxent_one))
        )
    ))
END;

-- The features of a row's `cells`, by a _maxent_reader_of. NULL if it names no other column.
CREATE OR REPLACE MACRO _maxent_row_fields(cells, reader) AS
CASE WHEN reader.fields != [] THEN flatten(list_transform(
    list_transform(range(1, len(reader.fields) + 1), lambda _maxent_at: {
        'cell': cells[len(reader.texts) + _maxent_at], 'place': _maxent_at,
        'name': reader.fields[_maxent_at], 'kind': reader.kinds[_maxent_at]
    }),
    lambda _maxent_f: _maxent_cell_features(
        _maxent_f['cell'], _maxent_f['name'], _maxent_f['kind'], _maxent_f['place']
    )
)) END;

-- The kinds to read the model's columns as, when they come in these `types`. Numbers, booleans or
-- lists can match no category of a column that had only names, so that is a 'mismatch'. `coded`
-- lists the columns that had a number or a boolean among their categories. Numbers that come as
-- text are read by the decimal mark that the model has `stored`.
CREATE OR REPLACE MACRO _maxent_kinds_to_read(kinds, types, coded, stored) AS
list_transform(range(1, len(kinds) + 1), lambda _maxent_at: _maxent_if(
    kinds[_maxent_at] = 'category' AND (
        suffix(types[_maxent_at], ']') OR NOT list_contains(coded, 'column ' || _maxent_at)
        AND regexp_matches(
            types[_maxent_at], '^(BOOLEAN|U?[A-Z]*INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*)$'
        )
    ),
    'mismatch',
    concat_ws(' ', kinds[_maxent_at], CASE
        WHEN regexp_matches(types[_maxent_at], '^(VARCHAR|ENUM|BLOB)')
            THEN (stored['decimal_marks']::VARCHAR[])[_maxent_at]
    END)
));

CREATE OR REPLACE MACRO _maxent_is_number(feature_key) AS prefix(feature_key, chr(31) || 'number');

CREATE OR REPLACE MACRO _maxent_is_category(feature_key) AS
prefix(feature_key, chr(31) || 'column');

CREATE OR REPLACE MACRO _maxent_column_place(feature_key) AS
split_part(split_part(feature_key, chr(31), 2), ' ', 2)::INTEGER;

-- What follows `name=` in a category's feature. `names` are the model's feature columns.
CREATE OR REPLACE MACRO _maxent_category_of(feature_key, names) AS
substr(_maxent_spelling(feature_key), length(names[_maxent_column_place(feature_key)]) + 2);

-- Categories fold as text does.
CREATE OR REPLACE MACRO _maxent_folded_category(category) AS
_maxent_whole(trim(regexp_replace(_maxent_fold(category), '[\s\pZ]+', ' ', 'g')));

-- A row's features as training counts them. A blank category says nothing.
CREATE OR REPLACE MACRO _maxent_folded_fields(field_features, names) AS
list_sort(list_distinct(list_transform(field_features, lambda _maxent_field: CASE
    WHEN _maxent_is_number(_maxent_field) THEN _maxent_field
    ELSE _maxent_feature_key(
        _maxent_evidence_of(_maxent_field),
        names[_maxent_column_place(_maxent_field)] || '='
        || nullif(_maxent_folded_category(_maxent_category_of(_maxent_field, names)), '')
    )
END)), 'ASC');

-- A number's feature as its bin's; any other as it is. `cuts` has each column's, in order.
CREATE OR REPLACE MACRO _maxent_binned(feature_key, names, cuts) AS
CASE
    WHEN NOT _maxent_is_number(feature_key) THEN feature_key
    ELSE list_transform(
        [{
            'place': _maxent_column_place(feature_key),
            'number': split_part(feature_key, chr(31), 3)::DOUBLE,
            'cuts': cuts[_maxent_column_place(feature_key)]
        }],
        lambda _maxent_cell: list_transform(
            [{
                'low': _maxent_spelt_number(list_max(list_filter(
                    _maxent_cell['cuts'], lambda _maxent_cut: _maxent_cut <= _maxent_cell['number']
                ))),
                'high': _maxent_spelt_number(list_min(list_filter(
                    _maxent_cell['cuts'], lambda _maxent_cut: _maxent_cut > _maxent_cell['number']
                )))
            }],
            lambda _maxent_bin: _maxent_feature_key(
                'column ' || _maxent_cell['place'],
                names[_maxent_cell['place']] || '=' || coalesce(
                    _maxent_bin['low'] || ' to ' || _maxent_bin['high'],
                    'under ' || _maxent_bin['high'], _maxent_bin['low'] || ' or more', 'any'
                )
            )
        )[1]
    )[1]
END;

-- The kind of each feature column. They must be there, and so must the vector column.
CREATE OR REPLACE MACRO _maxent_column_kinds(table_schema, names, vector_name) AS
CASE
    WHEN _maxent_has_named_column(table_schema, vector_name, 'vector_column')
        THEN list_transform(
            list_transform(names, lambda _maxent_field: {
                'name': _maxent_field,
                'type': _maxent_column_type(table_schema, _maxent_field, 'feature_columns')
            }),
            lambda _maxent_field: _maxent_column_kind(_maxent_field['type'], _maxent_field['name'])
        )
END;
