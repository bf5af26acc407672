-- Training from end to end.

-- From counted pairs to a model. `row_table` need only hold the rows that tuning samples,
-- so the pairs may be the sum of what many machines counted.
CREATE OR REPLACE MACRO _maxent_fit(row_table, label_table, pair_table, settings_table) AS TABLE
WITH _maxent_fitting AS MATERIALIZED (
    FROM _maxent_deriving(pair_table, label_table, settings_table)
),

_maxent_counts AS MATERIALIZED (FROM _maxent_all_counts(pair_table, '_maxent_fitting')),

_maxent_spread AS MATERIALIZED (FROM _maxent_histogram('_maxent_counts')),

_maxent_choice AS MATERIALIZED (
    FROM _maxent_tune(row_table, label_table, '_maxent_counts', '_maxent_spread', '_maxent_fitting')
)

FROM _maxent_counted_model(
    label_table, pair_table, '_maxent_counts', '_maxent_spread', '_maxent_choice', '_maxent_fitting'
);

CREATE OR REPLACE MACRO _maxent_train(docs, options) AS TABLE
WITH _maxent_settings AS MATERIALIZED (FROM _maxent_training_settings(docs, options)),

_maxent_rows AS MATERIALIZED (FROM _maxent_training_rows(docs, options, '_maxent_settings')),

_maxent_labels AS MATERIALIZED (FROM _maxent_label_dictionary('_maxent_rows')),

_maxent_pairs AS MATERIALIZED (
    FROM _maxent_count_pairs('_maxent_rows', '_maxent_labels', '_maxent_settings')
)

FROM _maxent_fit('_maxent_rows', '_maxent_labels', '_maxent_pairs', '_maxent_settings');

CREATE OR REPLACE MACRO maxent_train(
    docs, text_column := 'text', label_column := 'label', group_column := null,
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1,
    method := 'auto', form := null, alpha := null, delta := null, epsilon := null,
    calibrate := true, subwords := null, feature_columns := [], vector_column := null,
    max_features := null
) AS TABLE
FROM _maxent_train(docs, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count, 'method': method, 'form': form, 'alpha': alpha, 'delta': delta,
    'epsilon': epsilon, 'calibrate': calibrate, 'subwords': subwords,
    'feature_columns': feature_columns, 'vector_column': vector_column,
    'max_features': max_features
});
