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

CREATE OR REPLACE MACRO _maxent_unreadable(cell, name, kind) AS
_maxent_fail(concat(
    'the column "', name, '" held ', kind, 's in training, but has ''', left(cell, 40),
    '''; correct it, or make it NULL.'
));

CREATE OR REPLACE MACRO _maxent_spelt_number(number) AS printf('%.15g', number);

-- A cell, as text, as a list of features. A number is counted as it is, and binned
-- later: then the counts of any two models add up, whatever their bins.
CREATE OR REPLACE MACRO _maxent_cell_features(cell, name, kind, place) AS
CASE
    WHEN cell IS null OR kind IN ('number', 'boolean') AND trim(cell) = '' THEN []
    WHEN kind = 'number'
        THEN CASE isnan(try_cast(cell AS DOUBLE))
            WHEN true THEN []
            WHEN false
                THEN [
                    _maxent_feature_key('number ' || place, _maxent_spelt_number(cell::DOUBLE + 0))
                ]
            ELSE [_maxent_unreadable(cell, name, kind)]
        END
    ELSE list_distinct(list_transform(
        CASE kind
            WHEN 'tags' THEN coalesce(try_cast(cell AS VARCHAR[]), [cell])
            WHEN 'boolean'
                THEN [coalesce(
                    try_cast(_maxent_whole(cell) AS BOOLEAN)::VARCHAR,
                    _maxent_unreadable(cell, name, kind)
                )]
            ELSE [cell]
        END,
        lambda _maxent_one: _maxent_feature_key(
            'column ' || place, name || '=' || _maxent_whole(trim(_maxent_one))
        )
    ))
END;

CREATE OR REPLACE MACRO _maxent_is_number(feature_key) AS prefix(feature_key, chr(31) || 'number');

CREATE OR REPLACE MACRO _maxent_column_place(feature_key) AS
split_part(split_part(feature_key, chr(31), 2), ' ', 2)::INTEGER;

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

-- `size` is NULL in training, which compares the rows with each other.
CREATE OR REPLACE MACRO _maxent_checked_vector(numbers, name, size) AS
CASE
    WHEN numbers IS null THEN null
    WHEN len(numbers) != coalesce(size, _maxent_clip(len(numbers), 1, 16384))
        THEN _maxent_fail(concat(
            'a vector in "', name, '" has ', len(numbers), ' numbers, not ',
            coalesce(size::VARCHAR, '1 to 16,384'), '; give lists of one length from one encoder.'
        ))
    WHEN
        list_count(numbers) = len(numbers) AND list_max(numbers) <= 1e4
        AND list_min(numbers) >= -1e4
        THEN numbers
    ELSE _maxent_fail(concat(
        'a vector in "', name, '" holds NaN, NULL or a number beyond 10,000; ',
        'correct or scale it, or make the whole vector NULL.'
    ))
END;
