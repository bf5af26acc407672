-- Labels, as users have them.

-- Labels are compared as text, letter for letter, whatever the column's collation.
CREATE OR REPLACE MACRO _maxent_key(label_value) AS _maxent_binary(label_value::VARCHAR);

-- One missing value makes pandas turn a column's 2 into 2.0.
CREATE OR REPLACE MACRO _maxent_whole(spelt) AS regexp_replace(spelt, '^(-?\d+)\.0+$', '\1');

-- A true label and a predicted one are compared without that, and a boolean as text is a boolean.
CREATE OR REPLACE MACRO _maxent_plain_key(spelt) AS
_maxent_if(spelt IN ('True', 'TRUE', 'False', 'FALSE'), lower(spelt), _maxent_whole(spelt));

CREATE OR REPLACE MACRO _maxent_plain_keys(label_keys) AS
list_sort(
    list_transform(label_keys, lambda _maxent_spelt: _maxent_plain_key(_maxent_spelt)), 'ASC'
);

-- The one rule for labels that are nearly alike: they have the same likeness. It takes a label's
-- key after _maxent_fold, and drops what cannot be seen, spaces, a final stop or comma, and the
-- zeros and plus that a spreadsheet takes off a number. Other signs count, as in c++, A- and -1.
CREATE OR REPLACE MACRO _maxent_likeness(folded) AS
regexp_replace(regexp_replace(regexp_replace(regexp_replace(
    replace(folded, '−', '-'),
    '(\d[\s\pZ])[\s\pZ]*(\d)|[\pZ\p{Cc}\p{Cf}]', '\1\2', 'g'),
    '([^.。,;])[.。,;]+$', '\1'),
    '^(?:\+|(-))?0*(\d+(?:\.\d+)?)$', '\1\2'),
    '^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$', '\1\2'
);

-- pandas writes a missing number as NaN.
CREATE OR REPLACE MACRO _maxent_is_label(label_key, label_type) AS
label_key IS NOT null
AND NOT (regexp_matches(label_type, '^(DOUBLE|FLOAT)') AND suffix(label_key, 'nan'));

CREATE OR REPLACE MACRO _maxent_spelt_labels(labelling) AS
CASE
    WHEN _maxent_is_list(labelling) THEN try_cast(labelling AS VARCHAR[])
    WHEN labelling IS NOT null THEN [labelling::VARCHAR]
END;

-- The labels of a column of this type as a list of keys. NULL stands for no label.
CREATE OR REPLACE MACRO _maxent_keys_of(spelt, label_type) AS
CASE
    WHEN suffix(label_type, ']')
        THEN list_sort(list_distinct(list_transform(spelt, lambda _maxent_one: CASE
            WHEN _maxent_is_label(_maxent_one, label_type) THEN _maxent_key(_maxent_one)
        END)), 'ASC')
    WHEN _maxent_is_label(spelt[1], label_type) THEN [_maxent_key(spelt[1])]
END;

CREATE OR REPLACE MACRO _maxent_label_keys(labelling) AS
_maxent_keys_of(_maxent_spelt_labels(labelling), typeof(labelling));

-- Whether the label column holds lists. It must be there, and hold nothing more nested.
CREATE OR REPLACE MACRO _maxent_has_label_lists(table_schema, name, to_check := 'label_column') AS
CASE
    WHEN _maxent_is_nested(_maxent_column_type(table_schema, name, to_check))
        THEN _maxent_fail(concat(
            'the column "', name, '" holds nested values; ',
            'select the part that is the label into a column of its own.'
        ))
    ELSE suffix(table_schema.types[_maxent_find_column(table_schema, name)], ']')
END;

-- Gives the user's rows with their label as `_maxent_label`, and its keys as `_maxent_keys`.
CREATE OR REPLACE MACRO _maxent_labelled(docs, label_column) AS TABLE
SELECT * RENAME (_maxent_value AS _maxent_label), _maxent_label_keys(_maxent_value) AS _maxent_keys
FROM _maxent_with_value(docs, [lower(label_column::VARCHAR)]);
