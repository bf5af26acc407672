-- Counting. Everything later is a function of the counts, and they add up. A table of pairs has
-- `fold`, `feature`, `label_id`, `documents`, `mass` and the rows' `signatures`. Fold 0 counts
-- every row, and any other the rows that it leaves out.

-- Masses are integers, in units of 2^-30, so that they add and subtract exactly.
CREATE OR REPLACE MACRO _maxent_mass_unit() AS 1073741824e0;

-- A text's features share a length of 1. Each feature of a column weighs 1 by itself.
CREATE OR REPLACE MACRO _maxent_mass(text_features) AS
(_maxent_mass_unit() / sqrt(greatest(len(text_features), 1)))::BIGINT;

CREATE OR REPLACE MACRO _maxent_all_features(text_features, field_features) AS
_maxent_if(field_features IS null, text_features, list_concat(text_features, field_features));

-- The labels that a row is counted under. Where tags compete, "no tag" is the label -1.
CREATE OR REPLACE MACRO _maxent_own_labels(label_ids, compete) AS
_maxent_if(compete AND label_ids = [], [-1], label_ids);

-- Takes rows with `label_keys`. Gives each once for each `label_id` that it is counted under. A row
-- with several labels counts under each, so their totals are counted apart, as label 0.
CREATE OR REPLACE MACRO _maxent_label_rows(row_table, label_table, settings_table) AS TABLE
WITH _maxent_ids AS (
    SELECT label_id, coalesce(_maxent_key(label), chr(31) || label_id) AS label_key
    FROM query_table(label_table)
)

FROM (
    SELECT *, unnest(CASE
        WHEN NOT multi_label THEN label_keys
        WHEN compete AND label_keys = [] THEN [chr(31) || '-1', chr(31) || '0']
        WHEN label_keys IS NOT null THEN list_append(label_keys, chr(31) || '0')
    END) AS label_key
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
    SELECT content, label_keys, folds, copies, row_weight, signature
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

-- Takes rows with `fold`, `label_id`, `fields`, `vector`, `copies`, `row_weight`, `vector_weight`
-- and `signature`, and gives the pairs of those. A vector's features are its dimensions, of which 0
-- is the mean square.
CREATE OR REPLACE MACRO _maxent_extra_sums(row_table) AS TABLE
WITH _maxent_with_extras AS (
    SELECT *, vector::DOUBLE[] AS numbers
    FROM query_table(row_table)
    WHERE fields IS NOT null OR vector IS NOT null
),

_maxent_amounts AS (
    SELECT
        fold, label_id, copies, signature,
        unnest(list_concat(
            list_resize([]::VARCHAR[], coalesce(len(numbers) + 1, 0)), fields
        )) AS feature,
        unnest(range(len(numbers) + 1)) AS dimension,
        coalesce(unnest(CASE
            WHEN numbers IS NOT null
                THEN list_prepend(list_dot_product(numbers, numbers) / len(numbers), numbers)
        END) * vector_weight, row_weight) AS amount
    FROM _maxent_with_extras
)

SELECT
    fold, coalesce(feature, _maxent_feature_key('vector', dimension)) AS feature, label_id,
    sum(copies)::BIGINT AS documents,
    sum(copies * (_maxent_mass_unit() * amount)::BIGINT)::BIGINT AS mass,
    _maxent_signature_sum(copies * signature) AS signatures
FROM _maxent_amounts
GROUP BY fold, _maxent_amounts.feature, dimension, label_id;

-- The same for training's rows with their `folds`. An adopted row's vector counts in full.
CREATE OR REPLACE MACRO _maxent_extra_pairs(row_table, label_table, settings_table) AS TABLE
WITH _maxent_in_folds AS (
    SELECT
        unnest(folds) AS fold, label_id, fields, vector, copies, row_weight, signature,
        _maxent_if(chain IS null, row_weight, 1) AS vector_weight
    FROM _maxent_label_rows(row_table, label_table, settings_table)
)

FROM _maxent_extra_sums('_maxent_in_folds');

-- The same for _maxent_rounded_rows and _maxent_rounded_vectors. They get no weight, but as pairs
-- they are held out, stored, updated and merged as any other.
CREATE OR REPLACE MACRO _maxent_rounded_pairs(row_table, label_table, settings_table) AS TABLE
WITH _maxent_rounded AS (
    SELECT * REPLACE (
        [_maxent_rounded_rows(), _maxent_rounded_vectors()][:1 + (vector IS NOT null)::INTEGER]
            AS fields,
        null::FLOAT[] AS vector
    )
    FROM query_table(row_table)
    WHERE row_weight < 1 AND chain IS null
)

FROM _maxent_extra_pairs('_maxent_rounded', label_table, settings_table);

-- By how much the rows of such a pair were rounded up.
CREATE OR REPLACE MACRO _maxent_excess(documents, mass) AS documents - mass / _maxent_mass_unit();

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

-- Takes pairs, and gives a vector's by their `dimension`. `amount` is the sum of the rows' weights.
CREATE OR REPLACE MACRO _maxent_vector_counts(pair_table) AS TABLE
SELECT
    fold, label_id, _maxent_spelling(feature)::INTEGER AS dimension, documents, mass,
    documents - coalesce(excess, 0) AS amount
FROM query_table(pair_table)
LEFT JOIN (
    SELECT fold, label_id, _maxent_excess(documents, mass) AS excess
    FROM query_table(pair_table)
    WHERE feature = _maxent_rounded_vectors()
) USING (fold, label_id)
WHERE prefix(feature, chr(31) || 'vector');
