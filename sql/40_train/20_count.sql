-- Counting. Everything later is a function of the counts, and they add up. A table of pairs has
-- `fold`, `feature`, `label_id`, `documents`, `mass` and the rows' `signatures`. Fold 0 counts
-- every row, and any other the rows that it leaves out.

-- Masses are integers, in units of 2^-30, so that they add and subtract exactly.
CREATE OR REPLACE MACRO _maxent_mass_unit() AS 1073741824e0;

-- A text's features share a length of 1. Each feature of a column weighs 1 by itself.
CREATE OR REPLACE MACRO _maxent_mass(text_features) AS
(_maxent_mass_unit() / sqrt(greatest(len(text_features), 1)))::BIGINT;

-- Takes rows with `label_keys`. Gives each once for each `label_id` that it is counted under.
CREATE OR REPLACE MACRO _maxent_label_rows(row_table, label_table, settings_table) AS TABLE
WITH _maxent_ids AS (
    SELECT label_id, coalesce(_maxent_key(label), chr(31) || label_id) AS label_key
    FROM query_table(label_table)
)

FROM (
    SELECT *, unnest(_maxent_counted_keys(label_keys, multi_label, compete)) AS label_key
    FROM query_table(row_table)
    CROSS JOIN (SELECT multi_label, compete FROM query_table(settings_table))
)
INNER JOIN _maxent_hashed('_maxent_ids') USING (label_key);

-- Takes training's rows with the `folds` to count each in. Gives the pairs of their texts: f_ik of
-- equation 1 as `documents`, and the multinomial form's M_ik as `mass`. If the vocabulary has any
-- row, only its phrases are counted.
CREATE OR REPLACE MACRO _maxent_text_pairs(
    row_table, vocabulary_table, label_table, settings_table
) AS TABLE
WITH _maxent_texts AS (
    SELECT content, label_keys, folds, copies, row_weight, signature, false AS counts_repeats
    FROM query_table(row_table)
    WHERE label_keys IS NOT null
),

_maxent_featured AS (FROM _maxent_with_counted_features('_maxent_texts', settings_table)),

_maxent_in_folds AS (
    SELECT
        unnest(folds) AS fold, label_id, counts_all, copies, copies * signature AS signatures,
        copies * (_maxent_mass(features) * row_weight)::BIGINT AS mass,
        list_append(features, _maxent_blank()) AS features
    FROM _maxent_label_rows('_maxent_featured', label_table, settings_table)
    CROSS JOIN (SELECT count(*) = 0 AS counts_all FROM query_table(vocabulary_table))
)

SELECT
    fold, feature, label_id, sum(copies)::BIGINT AS documents, sum(mass)::BIGINT AS mass,
    _maxent_signature_sum(signatures) AS signatures
FROM (SELECT *, unnest(features) AS feature FROM _maxent_in_folds)
WHERE _maxent_is_counted(feature, counts_all OR feature IN (FROM query_table(vocabulary_table)))
GROUP BY fold, feature, label_id;

-- Takes training's rows with their `folds`, and gives their pairs.
CREATE OR REPLACE MACRO _maxent_count_pairs(
    row_table, vocabulary_table, label_table, settings_table, plan
) AS TABLE
WITH _maxent_of_texts AS (
    FROM _maxent_text_pairs(row_table, vocabulary_table, label_table, settings_table)
)

FROM query(_maxent_added_to('_maxent_of_texts', [
    _maxent_call_for(
        plan, 'extras', '_maxent_extra_pairs', [row_table, label_table, settings_table]
    ),
    _maxent_call_for(
        plan, 'weighs', '_maxent_rounded_pairs', [row_table, label_table, settings_table]
    )
]));

-- Takes pairs, and gives each once.
CREATE OR REPLACE MACRO _maxent_added_up(pair_table) AS TABLE
SELECT
    fold, feature, label_id, sum(documents)::BIGINT AS documents, sum(mass)::BIGINT AS mass,
    _maxent_signature_sum(signatures) AS signatures
FROM query_table(pair_table)
GROUP BY fold, feature, label_id;

-- A form that the call fixes takes words and phrases as one kind.
CREATE OR REPLACE MACRO _maxent_evidence_in(feature_key, is_blend) AS
_maxent_if(is_blend OR NOT _maxent_is_text(feature_key), _maxent_evidence_of(feature_key), 'text');

-- Takes _maxent_with_units and _maxent_tuning_rows. Gives the rows with the `folds` to count each
-- in. A fold of tuning keeps only the adopted rows of its own chain, which never saw its labels.
CREATE OR REPLACE MACRO _maxent_in_folds(unit_table, judged_table) AS TABLE
SELECT * EXCLUDE (folds, left_out_of), CASE
    WHEN chain IS null THEN list_prepend(0, left_out_of)
    ELSE list_distinct(list_concat(left_out_of, list_filter(
        range(_maxent_chains() + 1)::INTEGER[], lambda _maxent_fold: _maxent_fold != chain
    )))
END AS folds
FROM _maxent_with_exclusions(unit_table, judged_table);

-- Gives the pairs of all the rows, in the sample and outside it, and of those that each fold leaves
-- out.
CREATE OR REPLACE MACRO _maxent_corpus_pairs(
    unit_table, unsampled_table, judged_table, vocabulary_table, label_table, settings_table, plan
) AS TABLE
WITH _maxent_whole_corpus AS (
    SELECT
        content, fields, vector, label_keys, copies, row_weight, signature, unit, copy_key, chain,
        [0] AS folds
    FROM query(_maxent_added_to(unit_table, [_maxent_call_for(
        plan, 'streams', '_maxent_passing_rows', [unsampled_table, settings_table, plan]
    )]))
),

_maxent_to_count AS (
    FROM query(_maxent_changed_for(
        plan, 'tunes', '_maxent_in_folds', ['_maxent_whole_corpus', judged_table]
    ))
)

FROM _maxent_count_pairs('_maxent_to_count', vocabulary_table, label_table, settings_table, plan);
