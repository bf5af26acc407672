-- From a call's options to its plan, whose words let the side roads in.

CREATE OR REPLACE MACRO _maxent_self_trains(given) AS
coalesce(try_cast(given['self_training'] AS BOOLEAN), false) OR given['keywords'] IS NOT null;

-- Whether a call's options fix one closed form in place of the blend.
CREATE OR REPLACE MACRO _maxent_fixes_form(given) AS
coalesce(
    given['delta'], given['epsilon'], given['alpha'], nullif(given['form'], 'blend')
) IS NOT null OR given['method'] IS NOT DISTINCT FROM 'analytic';

-- What a call's options ask for. `is_settled` says that a fixed form has no smoothing left open.
CREATE OR REPLACE MACRO _maxent_asked_for(given) AS {
    'fixed': _maxent_fixes_form(given),
    'fields': coalesce(given['feature_columns'], '[]') != '[]',
    'vector': given['vector_column'] IS NOT null,
    'selects': given['max_features'] IS NOT null,
    'weighs': given['weight_column'] IS NOT null,
    'self_trains': _maxent_self_trains(given),
    'has_text': given['text_column'] IS DISTINCT FROM '[]',
    'has_more': coalesce(given['feature_columns'], '[]') != '[]'
    OR given['vector_column'] IS NOT null OR try_cast(given['subwords'] AS BOOLEAN) IS true,
    'calibrates': try_cast(given['calibrate'] AS BOOLEAN) IS NOT false,
    'is_settled': coalesce(given['delta'] || given['epsilon'], given['alpha'] || given['form'])
    IS NOT null
};

-- Takes that, and gives a plan (00_basics/80_stages.sql). The default is 'streams blends tunes'.
CREATE OR REPLACE MACRO _maxent_plan_of(asked) AS
concat_ws(
    ' ',
    CASE WHEN asked['fixed'] THEN 'fixed' END,
    CASE WHEN asked['fields'] THEN 'fields extras' END,
    CASE WHEN asked['vector'] THEN 'vector extras' END,
    CASE WHEN asked['selects'] THEN 'selects' END,
    CASE WHEN asked['weighs'] THEN 'weighs' END,
    CASE
        WHEN asked['self_trains'] THEN 'self_trains'
        WHEN asked['has_text'] AND NOT asked['fixed'] THEN 'streams'
    END,
    CASE
        WHEN NOT asked['fixed'] AND NOT asked['vector'] AND asked['calibrates'] THEN 'blends tunes'
        WHEN NOT asked['fixed'] OR asked['has_more'] AND asked['calibrates']
            THEN 'blends tunes others'
        WHEN NOT asked['has_more'] AND NOT asked['is_settled'] THEN 'picks tunes others'
        WHEN asked['calibrates'] THEN 'settled tunes others'
        ELSE 'settled'
    END
);

CREATE OR REPLACE MACRO _maxent_plan_for(options) AS
list_transform(
    list_transform(
        [_maxent_as_map(options)], lambda _maxent_given: _maxent_asked_for(_maxent_given)
    ),
    lambda _maxent_asked: _maxent_plan_of(_maxent_asked)
)[1];
