-- The feature options. Training, the stored model, merging and comparing all take them from here.
--
-- `given` maps names to values as text: the struct of a public macro's options, or a model's
-- settings. An option that is not in it has its default, so older models lack newer options.

CREATE OR REPLACE MACRO _maxent_as_map(options) AS options::MAP (VARCHAR, VARCHAR);

CREATE OR REPLACE MACRO _maxent_unless_whole(given, name, low, high, allowed) AS
CASE
    WHEN given[name] IS NOT null AND _maxent_is_whole(given[name], low, high) IS NOT true
        THEN concat(name, ' must be a whole number', allowed, ', not ', given[name])
END;

-- What is wrong with them, or NULL.
CREATE OR REPLACE MACRO _maxent_feature_fault(given) AS
coalesce(
    _maxent_unless_whole(given, 'ngrams', 1, 32, ' from 1 to 32'),
    _maxent_unless_whole(given, 'cooccurrence', 0, 100, ' from 0 to 100'),
    _maxent_unless_whole(given, 'min_count', 1, 1e15, ', 1 or more'),
    CASE
        WHEN try_cast(coalesce(given['stop_words'], '[]') AS VARCHAR[]) IS null
            THEN 'stop_words must be a list of words, such as [''the'', ''of'']'
    END
);

-- Of options that have no fault.
CREATE OR REPLACE MACRO _maxent_parsed_options(given, has_tokens) AS {
    'own_tokens': has_tokens,
    'ngrams': coalesce(given['ngrams']::DOUBLE::INTEGER, _maxent_if(has_tokens, 1, 2)),
    'cooccurrence': coalesce(given['cooccurrence']::DOUBLE::INTEGER, 0),
    'stop_words': list_sort(list_distinct(coalesce(given['stop_words']::VARCHAR[], [])), 'ASC'),
    'min_count': coalesce(given['min_count']::DOUBLE::BIGINT, 1),
    'tokeniser': coalesce(given['tokeniser']::INTEGER, 1),
    'edges': coalesce(given['edges']::BOOLEAN, false),
    'phrase_repeats': coalesce(given['phrase_repeats']::BOOLEAN, false),
    'feature_columns': coalesce(given['feature_columns']::VARCHAR[], []),
    'column_kinds': coalesce(given['column_kinds']::VARCHAR[], []),
    'vector_column': given['vector_column']
};

-- Their names, which a model's setting `needs` is held against. Taking them from the struct above
-- would slow the planning of every statement; a test keeps the two alike.
CREATE OR REPLACE MACRO _maxent_option_names() AS
'own_tokens|ngrams|cooccurrence|stop_words|min_count|tokeniser|edges|phrase_repeats'
|| '|feature_columns|column_kinds|vector_column';

CREATE OR REPLACE MACRO _maxent_feature_options(given, has_tokens) AS
CASE
    WHEN _maxent_feature_fault(given) IS null THEN _maxent_parsed_options(given, has_tokens)
    ELSE _maxent_fail(_maxent_feature_fault(given) || '.')
END;
