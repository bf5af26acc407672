-- Training from end to end.

-- Takes training's rows and the name of the user's keywords, or NULL. Gives the rows to count.
CREATE OR REPLACE MACRO _maxent_with_self_training(row_table, keywords, settings_table) AS TABLE
WITH _maxent_given_rows AS MATERIALIZED (FROM query_table(row_table)),

_maxent_own_settings AS (FROM query_table(settings_table)),

_maxent_keywords AS MATERIALIZED (
    FROM query(_maxent_if(
        keywords IS null, 'FROM _maxent_given_rows WHERE false',
        concat(
            'FROM _maxent_keyword_rows(', _maxent_quoted(keywords), ', ''_maxent_own_settings'')'
        )
    ))
)

FROM _maxent_self_trained_rows('_maxent_given_rows', '_maxent_keywords', settings_table);

-- Takes training's rows, and gives those to count. Self-training is planned only if it is asked
-- for.
CREATE OR REPLACE MACRO _maxent_rows_to_count(
    row_table, self_trains, keywords, settings_table
) AS TABLE
FROM query(_maxent_if(
    self_trains,
    concat(
        'FROM _maxent_with_self_training(', _maxent_quoted(row_table), ', ',
        _maxent_literal(keywords), ', ', _maxent_quoted(settings_table), ')'
    ),
    concat('FROM query_table(', _maxent_quoted(row_table), ')')
));

-- The same for the user's table.
CREATE OR REPLACE MACRO _maxent_docs_to_count(docs, options, settings_table) AS TABLE
WITH _maxent_read AS (FROM _maxent_training_rows(docs, options, settings_table))

FROM _maxent_rows_to_count(
    '_maxent_read', _maxent_self_trains(_maxent_as_map(options)),
    _maxent_as_map(options)['keywords'], settings_table
);

-- Takes training's rows, labels and pairs, which many machines may have counted. Gives the model.
-- Python reads this list too (_train/stages.py): it stores each stage as a table, and runs those
-- that are marked "By part" on one part of the vocabulary at a time.
CREATE OR REPLACE MACRO _maxent_fit(row_table, label_table, pair_table, settings_table) AS TABLE
WITH _maxent_adopting AS MATERIALIZED (
    FROM _maxent_with_adoptions(row_table, settings_table)
),

_maxent_fitting AS MATERIALIZED (
    FROM _maxent_deriving(pair_table, label_table, '_maxent_adopting')
),

-- By part.
_maxent_derivatives AS MATERIALIZED (
    FROM _maxent_derived_pairs(pair_table, '_maxent_fitting')
),

-- By part.
_maxent_every_pair AS NOT MATERIALIZED (
    FROM query_table(pair_table)
    UNION ALL BY NAME
    FROM query_table('_maxent_derivatives')
),

_maxent_masses AS MATERIALIZED (
    FROM _maxent_label_masses('_maxent_every_pair', '_maxent_fitting')
),

-- By part.
_maxent_candidates AS MATERIALIZED (
    FROM _maxent_best_candidates('_maxent_every_pair', '_maxent_masses', '_maxent_fitting')
),

_maxent_selected AS MATERIALIZED (
    FROM _maxent_best_features('_maxent_candidates', '_maxent_fitting')
),

-- By part.
_maxent_counts AS MATERIALIZED (
    FROM _maxent_with_totals('_maxent_every_pair', '_maxent_selected', '_maxent_fitting')
),

_maxent_spread AS MATERIALIZED (
    FROM _maxent_histogram('_maxent_counts')
),

_maxent_choice AS MATERIALIZED (
    FROM _maxent_tune(
        row_table, label_table, '_maxent_counts', '_maxent_masses', '_maxent_spread',
        '_maxent_selected', '_maxent_fitting'
    )
),

-- By part.
_maxent_body AS MATERIALIZED (
    FROM _maxent_counted_body(
        label_table, '_maxent_counts', '_maxent_masses', '_maxent_choice', '_maxent_fitting'
    )
),

_maxent_documents AS MATERIALIZED (
    FROM _maxent_document_rows(row_table)
)

FROM _maxent_with_counted_head(
    label_table, '_maxent_counts', '_maxent_spread', '_maxent_choice', '_maxent_fitting',
    '_maxent_body', '_maxent_documents'
);

-- Takes the rows to count, and gives their model.
CREATE OR REPLACE MACRO _maxent_model_of(row_table, settings_table) AS TABLE
WITH _maxent_labels AS MATERIALIZED (FROM _maxent_label_dictionary(row_table)),

_maxent_pairs AS MATERIALIZED (
    FROM _maxent_count_pairs(row_table, '_maxent_labels', settings_table)
)

FROM _maxent_fit(row_table, '_maxent_labels', '_maxent_pairs', settings_table);

-- Gives the model of `docs`, by a struct of the options of maxent_train.
CREATE OR REPLACE MACRO _maxent_train(docs, options) AS TABLE
WITH _maxent_settings AS MATERIALIZED (FROM _maxent_training_settings(docs, options)),

_maxent_rows AS MATERIALIZED (FROM _maxent_docs_to_count(docs, options, '_maxent_settings'))

FROM _maxent_model_of('_maxent_rows', '_maxent_settings');

CREATE OR REPLACE MACRO maxent_train(
    docs, text_column := 'text', label_column := 'label', group_column := null,
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1,
    method := 'auto', form := null, alpha := null, delta := null, epsilon := null,
    calibrate := true, subwords := null, feature_columns := [], vector_column := null,
    max_features := null, self_training := false, keywords := null
) AS TABLE
FROM _maxent_train(docs, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count, 'method': method, 'form': form, 'alpha': alpha, 'delta': delta,
    'epsilon': epsilon, 'calibrate': calibrate, 'subwords': subwords,
    'feature_columns': feature_columns, 'vector_column': vector_column,
    'max_features': max_features, 'self_training': self_training, 'keywords': keywords
});
