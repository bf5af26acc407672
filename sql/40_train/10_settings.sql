-- Training's options, checked.

CREATE OR REPLACE MACRO _maxent_unless_between(given, name, low, high, allowed) AS
CASE
    WHEN
        given[name] IS NOT null
        AND NOT coalesce(try_cast(given[name] AS DOUBLE) BETWEEN low AND high, false)
        THEN concat(name, ' must be ', allowed, ', not ', given[name], '.')
END;

CREATE OR REPLACE MACRO _maxent_unless_flag(given, name) AS
CASE
    WHEN given[name] IS NOT null AND try_cast(given[name] AS BOOLEAN) IS null
        THEN name || ' must be true or false.'
END;

-- Gives _maxent_text_settings with the `method`, `multi_label`, whether it `is_blend`, whether tags
-- `compete`, and what every model has `stored` about its training. `is_iterative` lets the solver's
-- methods through.
CREATE OR REPLACE MACRO _maxent_training_settings(docs, options, is_iterative := false) AS TABLE
WITH _maxent_asked AS (
    SELECT
        *,
        -- In this order, so that the first column that is wrong is the one named.
        CASE
            WHEN features IS null THEN null
            WHEN given['weight_column'] IS NOT null AND _maxent_column_type(
                _maxent_schema, given['weight_column'], 'weight_column'
            ) IS null THEN null
            WHEN
                given['keywords'] IS NOT null AND given['label_column'] = 'label'
                AND _maxent_find_column(_maxent_schema, 'label') IS null THEN false
            WHEN _maxent_has_label_lists(_maxent_schema, given['label_column']) IS null THEN null
            WHEN given['group_column'] IS null OR _maxent_column_type(
                _maxent_schema, given['group_column'], 'group_column'
            ) IS NOT null THEN suffix(
                _maxent_schema.types[_maxent_find_column(_maxent_schema, given['label_column'])],
                ']'
            )
        END AS multi_label,
        coalesce(given['method'], 'auto') AS asked,
        coalesce(given['delta'], given['epsilon']) IS NOT null AS for_analytic,
        coalesce(given['alpha'], nullif(given['form'], 'blend')) IS NOT null AS for_multinomial,
        _maxent_lowered(features.feature_columns) AS field_names
    FROM _maxent_text_settings(docs, options)
    WHERE EXISTS (FROM _maxent_checked_folders(docs::VARCHAR))
),

_maxent_checked AS (
    SELECT
        * EXCLUDE (_maxent_schema, asked, for_analytic, for_multinomial, field_names),
        -- Under 'auto', giving an option of one method rules out the other.
        CASE
            WHEN asked != 'auto' OR for_analytic = for_multinomial THEN asked
            ELSE _maxent_if(for_analytic, 'analytic', 'multinomial')
        END AS method,
        _maxent_if(
            is_iterative,
            coalesce(given['guided']::BOOLEAN, asked = 'inequality'),
            NOT _maxent_fixes_form(given)
        ) AS is_blend,
        coalesce(try_cast(given['calibrate'] AS BOOLEAN), true) AS calibrate,
        coalesce(
            CASE
                WHEN NOT _maxent_is_closed_form(asked) AND NOT is_iterative
                    THEN concat(
                        'method must be ''auto'', ''analytic'' or ''multinomial'', not ''', asked,
                        '''; ''inequality'', ''gaussian'' and ''standard'' are trained from ',
                        'Python or the command.'
                    )
                WHEN given['form'] NOT IN ('blend', 'own', 'ratio', 'complement')
                    THEN concat(
                        'form must be ''blend'', ''own'', ''ratio'' or ''complement'', not ''',
                        given['form'], '''.'
                    )
                WHEN
                    asked = 'analytic' AND for_multinomial OR asked = 'multinomial' AND for_analytic
                    OR given['form'] = 'blend' AND NOT is_blend
                    THEN 'delta and epsilon belong to method ''analytic'', alpha and form to '
                    || '''multinomial'', and the blend has no smoothing; leave out the others.'
                WHEN _maxent_self_trains(given) AND (is_iterative OR NOT is_blend)
                    THEN 'self_training and keywords need the default method; leave out the '
                    || 'method and its settings.'
                WHEN _maxent_self_trains(given) AND multi_label
                    THEN 'self_training and keywords adopt one label for a row, so they cannot '
                    || 'learn lists of labels; train on the labelled rows alone.'
                WHEN given['keywords'] IS NOT null AND text_columns = []
                    THEN 'keywords are looked for in a text; name a text_column.'
                WHEN text_columns || field_names = [] AND features.vector_column IS null
                    THEN 'there is nothing to learn from; name a text_column, feature_columns or '
                    || 'a vector_column.'
                WHEN
                    list_contains(field_names, lower(given['label_column']))
                    OR list_contains(_maxent_lowered(text_columns), lower(given['label_column']))
                    AND len(text_columns) > 1
                    THEN 'the label cannot be one of the columns to learn from; leave it out.'
                WHEN len(list_distinct(field_names)) < len(field_names)
                    THEN 'feature_columns names a column twice; name each once.'
                WHEN len(field_names) > 50
                    THEN 'feature_columns is over the limit of 50; put the rest in a list of tags.'
            END,
            _maxent_unless_between(given, 'alpha', 1e-12, 1e12, 'a number above 0'),
            _maxent_unless_between(given, 'delta', 1e-12, 1 - 1e-12, 'above 0 and below 1'),
            _maxent_unless_between(given, 'epsilon', 1e-12, 1 - 1e-12, 'above 0 and below 1'),
            _maxent_unless_whole(given, 'max_features', 1, 1e12, ' from 1 to 10^12') || '.',
            _maxent_unless_flag(given, 'calibrate'),
            _maxent_unless_flag(given, 'subwords'),
            _maxent_unless_flag(given, 'self_training')
        ) AS fault
    FROM _maxent_asked
),

_maxent_completed AS (
    SELECT * EXCLUDE (fault, amounts) REPLACE (struct_update(
        features,
        edges := is_blend,
        -- min_count needs to know how many documents have a phrase.
        phrase_repeats := is_blend AND NOT is_iterative AND features.min_count = 1,
        column_kinds := list_transform(
            list_zip(features.column_kinds, features.feature_columns),
            lambda _maxent_field: coalesce(amounts[lower(_maxent_field[2])], _maxent_field[1])
        )
    ) AS features)
    FROM _maxent_checked
    CROSS JOIN query(_maxent_if(
        coalesce(_maxent_as_map(options)['feature_columns'], '[]') != '[]',
        _maxent_call('_maxent_amount_columns', [docs, _maxent_as_map(options)['feature_columns']]),
        'SELECT null::MAP(VARCHAR, VARCHAR) AS amounts, null::VARCHAR[] AS decimal_marks'
    ))
    WHERE _maxent_require(multi_label IS NOT null AND fault IS null, fault)
)

SELECT
    * EXCLUDE (decimal_marks),
    4 AS format_version,
    null::VARCHAR[] AS notices,
    multi_label AND is_blend AND calibrate AND NOT is_iterative AS compete,
    map_concat(_maxent_as_map(features), _maxent_as_map({
        'needs': map_keys(_maxent_as_map(features)),
        'column_kinds': regexp_replace(features.column_kinds::VARCHAR, ' comma| point', '', 'g'),
        'decimal_marks': decimal_marks,
        'multi_label': multi_label, 'calibrate': calibrate, 'text_columns': text_columns,
        'label_column': given['label_column'], 'group_column': given['group_column'],
        'hides_codes': nullif(is_blend, false), 'ceilings': nullif(is_blend AND calibrate, false),
        'hides_words_from': CASE WHEN is_blend THEN 1000 END,
        'untagged_documents': CASE WHEN multi_label THEN 0 END,
        'evening_prior': CASE WHEN NOT is_iterative THEN 300 END
    })) AS stored
FROM _maxent_completed
-- This tells the planner that there is one row.
LIMIT 1;
