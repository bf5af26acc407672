-- Training from end to end. This is the one list of its stages, which run as CTEs, or from Python
-- as tables (00_basics/80_stages.sql).

-- The stages start from the tables `_maxent_settings` and `_maxent_source`. This is the query for
-- the second: _maxent_any_input if the plan streams, and otherwise training's rows.
CREATE OR REPLACE MACRO _maxent_source_query(docs, options, settings_table, plan) AS
list_transform([plan], lambda _maxent_plan: printf(
    _maxent_if(_maxent_asks(_maxent_plan, 'streams'), '%s', 'WITH _maxent_input_rows AS (%s) %s'),
    -- DuckDB crashes if a recursion reads parquet_metadata, so the settings check the folders.
    CASE
        WHEN _maxent_may_have_folders(docs::VARCHAR)
            THEN concat(
                'FROM (WITH _maxent_files AS NOT MATERIALIZED (FROM ',
                _maxent_quoted(docs::VARCHAR), ') ',
                _maxent_input_query('_maxent_files', options, settings_table, _maxent_plan), ')'
            )
        ELSE _maxent_input_query(docs, options, settings_table, _maxent_plan)
    END,
    _maxent_call('_maxent_stored_rows', [
        '_maxent_input_rows', _maxent_as_map(options)['keywords'], settings_table, _maxent_plan
    ])
))[1];

-- Which rows to keep, and which of them to judge by.
CREATE OR REPLACE MACRO _maxent_reading_stages() AS [
    _maxent_stage('head', '_maxent_head_of', ['source'], only_for := 'streams'),
    _maxent_stage('survey', '_maxent_survey', ['source', 'head'], only_for := 'streams'),
    _maxent_stage(
        'rows', '_maxent_sampled_rows', ['source', 'head', 'survey', 'settings', 'plan'],
        only_for := 'streams'
    ),
    _maxent_stage('rows', 'query_table', ['source'], not_for := 'streams'),
    _maxent_stage('labels', '_maxent_surveyed_labels', ['rows', 'survey'], only_for := 'streams'),
    _maxent_stage('labels', '_maxent_label_dictionary', ['rows'], not_for := 'streams'),
    _maxent_stage('families', '_maxent_near_copies', ['rows', 'plan'], only_for := 'tunes'),
    _maxent_stage('families', '_maxent_no_near_copies', ['rows'], not_for := 'tunes'),
    _maxent_stage('units', '_maxent_with_units', ['rows', 'families', 'plan'], kind := 'view'),
    _maxent_stage(
        'judged', '_maxent_tuning_rows', ['units', 'labels', 'plan'], only_for := 'tunes',
        not_for := 'validates'
    ),
    _maxent_stage(
        'judged', '_maxent_validated_rows', ['units', 'labels', 'all_folds', 'plan'],
        only_for := 'validates'
    ),
    _maxent_stage(
        'vocabulary', '_maxent_vocabulary_of', ['rows', 'survey', 'judged', 'settings'],
        only_for := 'streams'
    ),
    _maxent_stage('vocabulary', '_maxent_no_vocabulary', ['settings'], not_for := 'streams'),
    _maxent_stage(
        'unsampled', '_maxent_unsampled', ['source', 'survey'], only_for := 'streams',
        kind := 'view'
    )
];

-- One pass over the rows. Dask runs this on pieces of `units` and `unsampled`.
CREATE OR REPLACE MACRO _maxent_counting_stages() AS [
    _maxent_stage(
        'pairs', '_maxent_corpus_pairs',
        ['units', 'unsampled', 'judged', 'vocabulary', 'labels', 'settings', 'plan'],
        not_for := 'streams', kind := 'large'
    ),
    _maxent_stage(
        'pairs', '_maxent_pairs_in_turns',
        ['units', 'unsampled', 'judged', 'vocabulary', 'labels', 'settings', 'plan'],
        only_for := 'streams', kind := 'large'
    )
];

-- From `pairs` to the counts of the model, and of each fold's. An update starts here.
CREATE OR REPLACE MACRO _maxent_totalling_stages() AS [
    _maxent_stage(
        'adopting', '_maxent_with_adoptions', ['rows', 'settings'], only_for := 'self_trains'
    ),
    _maxent_stage(
        'adopting', 'query_table', ['settings'], not_for := 'self_trains', kind := 'view'
    ),
    _maxent_stage(
        'fitting', '_maxent_deriving', ['pairs', 'labels', 'adopting', 'plan'], kind := 'row'
    ),
    _maxent_stage(
        'trial', '_maxent_trial_rows', ['units', 'judged', 'labels', 'settings'],
        only_for := 'tunes'
    ),
    _maxent_stage('values', '_maxent_trial_values', ['trial', 'settings'], only_for := 'tunes'),
    _maxent_stage('origins', '_maxent_origins_of', ['pairs', 'values', 'fitting', 'plan']),
    _maxent_stage('derived', '_maxent_derived_pairs', ['pairs', 'origins']),
    _maxent_stage('every_pair', '_maxent_union', ['pairs', 'derived'], kind := 'view'),
    _maxent_stage('masses', '_maxent_label_masses', ['every_pair', 'fitting'], not_for := 'tunes'),
    _maxent_stage(
        'tallies', '_maxent_label_masses', ['every_pair', 'fitting'], only_for := 'tunes'
    ),
    _maxent_stage('masses', '_maxent_remaining_masses', ['tallies', 'judged'], only_for := 'tunes'),
    _maxent_stage('pieces', '_maxent_trial_pieces', ['values', 'origins'], only_for := 'tunes'),
    _maxent_stage(
        'wanted', '_maxent_wanted_features', ['pieces', 'every_pair', 'plan'], only_for := 'tunes'
    ),
    _maxent_stage(
        'remaining', '_maxent_remaining_pairs', ['every_pair', 'wanted'], only_for := 'tunes'
    ),
    _maxent_stage(
        'by_fold', '_maxent_fold_pairs', ['every_pair', 'remaining', 'plan'], kind := 'view'
    ),
    _maxent_stage(
        'selected', '_maxent_best_features', ['by_fold', 'masses', 'fitting'],
        only_for := 'selects'
    ),
    _maxent_stage('evenings', '_maxent_evenings', ['masses', 'fitting'], not_for := 'updates'),
    _maxent_stage(
        'evenings', '_maxent_kept_evenings', ['by_fold', 'masses', 'selected', 'fitting'],
        only_for := 'updates'
    ),
    _maxent_stage(
        'counts', '_maxent_with_totals', ['by_fold', 'evenings', 'selected', 'fitting', 'plan']
    )
];

-- The `recipe` of components with their slopes, and the `choice` of calibration.
CREATE OR REPLACE MACRO _maxent_tuning_stages() AS [
    _maxent_stage('entrants', '_maxent_components', ['fitting', 'plan']),
    _maxent_stage('sizes', '_maxent_fold_sizes', ['masses', 'fitting'], only_for := 'tunes'),
    _maxent_stage(
        'weights', '_maxent_trial_weights', ['counts', 'pieces', 'sizes', 'entrants', 'fitting'],
        only_for := 'tunes'
    ),
    _maxent_stage(
        'known', '_maxent_known_values', ['values', 'pieces', 'weights'], only_for := 'tunes'
    ),
    _maxent_stage(
        'facts', '_maxent_trial_facts', ['trial', 'known', 'fitting'], only_for := 'tunes'
    ),
    _maxent_stage(
        'others', '_maxent_other_parts',
        ['trial', 'values', 'known', 'weights', 'counts', 'wanted', 'sizes', 'entrants', 'plan'],
        only_for := 'others'
    ),
    _maxent_stage(
        'tuning_values', '_maxent_tuning_values', ['known', 'facts', 'plan'], only_for := 'blends',
        kind := 'view'
    ),
    _maxent_stage(
        'usual_scores', '_maxent_held_out_scores',
        ['tuning_values', 'weights', 'others', 'entrants', 'plan'], only_for := 'blends',
        kind := 'view'
    ),
    _maxent_stage(
        'contestants', '_maxent_contestants', ['usual_scores', 'facts'], only_for := 'blends'
    ),
    _maxent_stage(
        'contests', '_maxent_contests_of',
        ['contestants', 'facts', 'known', 'weights', 'others', 'entrants', 'plan'],
        only_for := 'blends'
    ),
    _maxent_stage(
        'recipe', '_maxent_fitted_recipe', ['contests', 'entrants', 'fitting'], only_for := 'blends'
    ),
    _maxent_stage(
        'recipe', '_maxent_best_component', ['others', 'facts', 'entrants'], only_for := 'picks'
    ),
    _maxent_stage('recipe', '_maxent_usual_recipe', ['entrants'], only_for := 'settled'),
    _maxent_stage(
        'scores', '_maxent_held_out_scores', ['known', 'weights', 'others', 'recipe', 'plan'],
        only_for := 'tunes', not_for := 'validates', kind := 'view'
    ),
    _maxent_stage(
        'scores', '_maxent_held_out_scores', ['known', 'weights', 'others', 'recipe', 'plan'],
        only_for := 'validates'
    ),
    _maxent_stage(
        'cells', '_maxent_scored_cells', ['scores', 'facts', 'sizes'], only_for := 'tunes'
    ),
    _maxent_stage('examples', '_maxent_examples', ['units', 'labels'], only_for := 'tunes'),
    _maxent_stage(
        'choice', '_maxent_calibration', ['cells', 'examples', 'labels', 'fitting'],
        only_for := 'tunes'
    ),
    _maxent_stage('choice', '_maxent_no_calibration', ['labels'], not_for := 'tunes')
];

CREATE OR REPLACE MACRO _maxent_writing_stages() AS [
    _maxent_stage('documents', '_maxent_document_rows', ['rows'], not_for := 'updates'),
    _maxent_stage(
        'noted', '_maxent_with_bound', ['fitting', 'vocabulary', 'masses', 'labels', 'facts'],
        only_for := 'streams'
    ),
    _maxent_stage('noted', 'query_table', ['fitting'], not_for := 'streams', kind := 'view'),
    _maxent_stage(
        'body', '_maxent_counted_body', ['counts', 'labels', 'recipe', 'fitting', 'plan']
    ),
    _maxent_stage('model', '_maxent_with_counted_head', [
        'body', 'documents', 'counts', 'labels', 'recipe', 'choice', 'noted', 'plan'
    ])
];

CREATE OR REPLACE MACRO _maxent_fitting_stages() AS
list_concat(_maxent_totalling_stages(), _maxent_tuning_stages(), _maxent_writing_stages());

CREATE OR REPLACE MACRO _maxent_training_stages() AS
list_concat(_maxent_reading_stages(), _maxent_counting_stages(), _maxent_fitting_stages());

-- Gives the model of `docs`, by a struct of the options of maxent_train.
CREATE OR REPLACE MACRO _maxent_train(docs, options) AS TABLE
WITH _maxent_settings AS MATERIALIZED (FROM _maxent_training_settings(docs, options)),

_maxent_source AS NOT MATERIALIZED (
    FROM query(_maxent_source_query(docs, options, '_maxent_settings', _maxent_plan_for(options)))
)

FROM query(_maxent_staged(_maxent_training_stages(), _maxent_plan_for(options)));

CREATE OR REPLACE MACRO maxent_train(
    docs, text_column := 'text', label_column := 'label', group_column := null,
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1,
    method := 'auto', form := null, alpha := null, delta := null, epsilon := null,
    calibrate := true, subwords := null, feature_columns := [], vector_column := null,
    max_features := null, self_training := false, keywords := null, weight_column := null
) AS TABLE
FROM _maxent_train(docs, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count, 'method': method, 'form': form, 'alpha': alpha, 'delta': delta,
    'epsilon': epsilon, 'calibrate': calibrate, 'subwords': subwords,
    'feature_columns': feature_columns, 'vector_column': vector_column,
    'max_features': max_features, 'self_training': self_training, 'keywords': keywords,
    'weight_column': weight_column
});
