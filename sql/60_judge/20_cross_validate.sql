-- Every row predicted by a model that never saw it, nor its copies, nor its group.

-- Takes _maxent_with_units and _maxent_folds. Gives _maxent_tuning_rows, and after those every row
-- in its own fold. One of weight 0 holds no copy out.
CREATE OR REPLACE MACRO _maxent_validated_rows(unit_table, label_table, fold_table, plan) AS TABLE
FROM _maxent_tuning_rows(unit_table, label_table, plan)
UNION ALL BY NAME
SELECT
    id, unit, CASE WHEN copies > 0 THEN copy_key END AS copy_key,
    _maxent_last_tuning_fold() + fold AS fold, false AS stands_in
FROM query_table(unit_table)
INNER JOIN query_table(fold_table) USING (id);

-- Takes _maxent_held_out_scores, and gives those later folds' rows of _maxent_chosen_labels.
CREATE OR REPLACE MACRO _maxent_validated_answers(
    score_table, fact_table, size_table, label_table, choice_table, settings_table
) AS TABLE
WITH _maxent_summed AS (
    SELECT
        row_id AS id, fold, label_id AS own_id, score - coalesce(no_tag, 0) AS score, prior,
        known_features, total_features
    FROM query_table(score_table)
    LEFT JOIN (SELECT id, score AS no_tag FROM query_table(score_table) WHERE label_id = -1)
        USING (id)
    INNER JOIN query_table(fact_table) USING (id)
    INNER JOIN query_table(size_table) USING (fold, label_id)
    WHERE fold > _maxent_last_tuning_fold()
),

-- Each fold has its own copy of the labels, with fewer examples. The scores hold the constants
-- already.
_maxent_calibrated AS MATERIALIZED (
    SELECT
        fold, label_id AS own_id, label, slope, bias, 0 AS constant, 0 AS unseen, 0 AS prior,
        row_number() OVER (ORDER BY fold ASC, label_id ASC) AS label_id,
        _maxent_ceiling_examples(in_label, documents - examples, stored) AS examples
    FROM (SELECT fold, label_id, in_label FROM query_table(size_table))
    INNER JOIN _maxent_chosen_calibration(choice_table) USING (label_id)
    INNER JOIN query_table(label_table) USING (label_id)
    CROSS JOIN (SELECT stored FROM query_table(settings_table))
),

_maxent_rule AS MATERIALIZED (
    SELECT
        multi_label, competition, coalesce(cut, 0.5) AS likely, (untagged = 0)::BIGINT AS how_many,
        untagged
    FROM query_table(choice_table)
    CROSS JOIN (SELECT multi_label FROM query_table(settings_table))
    CROSS JOIN (SELECT count(*) AS untagged FROM query_table(label_table) WHERE label_id = -1)
),

_maxent_label_terms AS MATERIALIZED (
    SELECT * REPLACE ((SELECT max(label_id) - 1 FROM query_table(label_table)) AS others)
    FROM _maxent_terms('_maxent_calibrated', '_maxent_rule')
),

_maxent_contenders AS (
    SELECT id, label_id AS first_id, known_features, total_features, false AS is_ruled, [_maxent_if(
        known_features > 0, offsets[label_id] + gains[label_id] * score, "prior"
    )] AS scores
    FROM _maxent_summed
    INNER JOIN (SELECT fold, own_id, label_id FROM _maxent_calibrated) USING (fold, own_id)
    CROSS JOIN _maxent_label_terms
)

SELECT
    id, label, probability, rank, known_features, total_features,
    probability >= likely OR rank <= how_many AS is_chosen
FROM _maxent_ranked(
    '_maxent_contenders', '_maxent_label_terms', 1,
    (SELECT CASE WHEN multi_label THEN likely END FROM _maxent_rule)
)
INNER JOIN (SELECT label_id, label FROM _maxent_calibrated) USING (label_id)
CROSS JOIN _maxent_rule;

-- Gives the rows of _maxent_chosen_labels for `_maxent_all_rows` and `_maxent_all_folds`. The texts
-- are counted once, and each fold's counts are a subtraction. The slopes and calibration are
-- shared.
CREATE OR REPLACE MACRO _maxent_subtracted_folds(settings_table, plan) AS TABLE
WITH _maxent_settings AS NOT MATERIALIZED (FROM query_table(settings_table)),

_maxent_source AS NOT MATERIALIZED (FROM query_table('_maxent_all_rows'))

FROM query(_maxent_staged(list_concat(
    _maxent_reading_stages(), _maxent_counting_stages(), _maxent_totalling_stages(),
    _maxent_tuning_stages(), [_maxent_stage(
        'answers', '_maxent_validated_answers',
        ['scores', 'facts', 'sizes', 'labels', 'choice', 'fitting']
    )]
), plan || ' validates tunes others'));

-- Takes training's rows, and gives their model.
CREATE OR REPLACE MACRO _maxent_model_of(row_table, keywords, settings_table, plan) AS TABLE
WITH _maxent_settings AS NOT MATERIALIZED (FROM query_table(settings_table)),

_maxent_source AS NOT MATERIALIZED (
    FROM query(_maxent_changed_for(
        plan, 'self_trains', '_maxent_with_self_training', [row_table, keywords, settings_table]
    ))
)

FROM query(_maxent_staged(_maxent_training_stages(), plan));

-- Takes a keyed table, its training rows and _maxent_folds. Gives _maxent_chosen_labels for the
-- fold whose `number` is in `turn_table`, by a model that is trained on the rows that the fold may
-- see.
CREATE OR REPLACE MACRO _maxent_refitted_fold(
    input_table, row_table, fold_table, turn_table, keywords, settings_table, plan
) AS TABLE
WITH _maxent_seen AS (
    FROM query_table(row_table)
    WHERE copies > 0 AND id IN (
        SELECT id
        FROM query_table(fold_table)
        CROSS JOIN query_table(turn_table)
        WHERE NOT list_contains(left_out_of, coalesce(number, 1))
    )
),

_maxent_fold_model AS MATERIALIZED (
    FROM _maxent_model_of('_maxent_seen', keywords, settings_table, plan)
),

_maxent_reading AS MATERIALIZED (
    FROM _maxent_model_settings('_maxent_fold_model', 'a fold''s model', with_rare := false)
),

_maxent_rule AS MATERIALIZED (FROM _maxent_label_rule('_maxent_reading', null, null)),

_maxent_unseen AS MATERIALIZED (
    FROM query_table(input_table)
    WHERE _maxent_id IN (
        SELECT id FROM query_table(fold_table) INNER JOIN query_table(turn_table) ON fold = number
    )
)

SELECT id, label, probability, rank, known_features, total_features, is_chosen
FROM _maxent_chosen_labels(
    '_maxent_fold_model', '_maxent_reading', '_maxent_unseen', '_maxent_rule'
);

-- The same for every fold in turn. The loop is planned once, where a union would take minutes. It
-- ends with a turn that gives no row, which trains as the first did and scores nothing.
CREATE OR REPLACE MACRO _maxent_refitted_folds(
    input_table, row_table, fold_table, keywords, settings_table, plan
) AS TABLE
WITH RECURSIVE _maxent_turns AS (
    SELECT
        0 AS turn, null::BIGINT AS id, any_value(label) AS label, null::DOUBLE AS probability,
        null::BIGINT AS rank, null::BIGINT AS known_features, null::BIGINT AS total_features,
        null::BOOLEAN AS is_chosen
    FROM _maxent_count_labels(row_table)
    WHERE label_id = 0
    UNION ALL
    (
        WITH _maxent_turn AS MATERIALIZED (
            SELECT min(fold) AS number
            FROM query_table(fold_table)
            WHERE fold > (SELECT max(turn) FROM _maxent_turns)
        )

        SELECT number, * EXCLUDE (number)
        FROM _maxent_refitted_fold(
            input_table, row_table, fold_table, '_maxent_turn', keywords, settings_table, plan
        )
        CROSS JOIN _maxent_turn
    )
)

SELECT * EXCLUDE (turn) FROM _maxent_turns WHERE turn > 0;

-- Every row gets an answer, so all are stored, and all their phrases are counted.
CREATE OR REPLACE MACRO _maxent_whole_plan_for(options) AS
replace(_maxent_plan_for(options), 'streams', '');

-- Gives the rows of maxent_predict, or with `as_lists` of maxent_predict_labels, with their `fold`.
CREATE OR REPLACE MACRO _maxent_cross_validate(docs, folds, as_lists, options) AS TABLE
WITH _maxent_validating AS MATERIALIZED (
    FROM _maxent_validating_settings(docs, folds, options, false)
),

_maxent_as_typed AS (FROM _maxent_keyed(docs, '_maxent_validating')),

_maxent_all_input AS MATERIALIZED (
    FROM query(_maxent_changed_for(
        _maxent_plan_for(options), 'self_trains', '_maxent_with_usual_labels',
        ['_maxent_as_typed', options['label_column']::VARCHAR, options['keywords']::VARCHAR]
    ))
),

_maxent_all_rows AS MATERIALIZED (
    FROM _maxent_rows_of('_maxent_all_input', options, '_maxent_validating')
),

_maxent_all_folds AS MATERIALIZED (
    FROM _maxent_folds(
        '_maxent_all_input', '_maxent_all_rows', folds, options['time_column'],
        options['date_format']
    )
),

_maxent_held_out AS MATERIALIZED (
    FROM query(_maxent_if(
        _maxent_refits(_maxent_as_map(options)),
        _maxent_call('_maxent_refitted_folds', [
            '_maxent_all_input', '_maxent_all_rows', '_maxent_all_folds',
            options['keywords']::VARCHAR, '_maxent_validating', _maxent_whole_plan_for(options)
        ]),
        _maxent_call(
            '_maxent_subtracted_folds', ['_maxent_validating', _maxent_whole_plan_for(options)]
        )
    ))
),

_maxent_folded AS (
    FROM _maxent_carried('_maxent_all_input', ['fold'])
    INNER JOIN (SELECT id AS _maxent_id, fold AS _maxent_fold FROM _maxent_all_folds)
        USING (_maxent_id)
)

SELECT * EXCLUDE (_maxent_fold), _maxent_fold AS fold
FROM query(_maxent_if(
    as_lists, 'FROM _maxent_as_label_lists(''_maxent_folded'', ''_maxent_held_out'')',
    'FROM _maxent_as_predictions(''_maxent_folded'', ''_maxent_held_out'', null)'
));

CREATE OR REPLACE MACRO maxent_cross_validate(
    docs, folds := 5, group_column := null, text_column := 'text', label_column := 'label',
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1,
    method := 'auto', form := null, alpha := null, delta := null, epsilon := null,
    calibrate := true, subwords := null, feature_columns := [], vector_column := null,
    max_features := null, self_training := false, keywords := null, time_column := null,
    date_format := null, weight_column := null
) AS TABLE
FROM _maxent_cross_validate(docs, folds, false, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count, 'method': method, 'form': form, 'alpha': alpha, 'delta': delta,
    'epsilon': epsilon, 'calibrate': calibrate, 'subwords': subwords,
    'feature_columns': feature_columns, 'vector_column': vector_column,
    'max_features': max_features, 'self_training': self_training, 'keywords': keywords,
    'time_column': time_column, 'date_format': date_format, 'weight_column': weight_column
});

CREATE OR REPLACE MACRO maxent_cross_validate_labels(
    docs, folds := 5, group_column := null, text_column := 'text', label_column := 'label',
    ngrams := null, cooccurrence := 0, stop_words := [], min_count := 1,
    method := 'auto', form := null, alpha := null, delta := null, epsilon := null,
    calibrate := true, subwords := null, feature_columns := [], vector_column := null,
    max_features := null, self_training := false, keywords := null, time_column := null,
    date_format := null, weight_column := null
) AS TABLE
FROM _maxent_cross_validate(docs, folds, true, {
    'text_column': text_column, 'label_column': label_column, 'group_column': group_column,
    'ngrams': ngrams, 'cooccurrence': cooccurrence, 'stop_words': stop_words,
    'min_count': min_count, 'method': method, 'form': form, 'alpha': alpha, 'delta': delta,
    'epsilon': epsilon, 'calibrate': calibrate, 'subwords': subwords,
    'feature_columns': feature_columns, 'vector_column': vector_column,
    'max_features': max_features, 'self_training': self_training, 'keywords': keywords,
    'time_column': time_column, 'date_format': date_format, 'weight_column': weight_column
});
