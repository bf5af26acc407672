-- Learning from rows without labels (docs/methods.md): which rows the rounds read, and whether the
-- labels that they give are adopted.

-- Takes the judged rows' `id` and `truth`, and _maxent_rounds. Gives one row: whether self-training
-- `helps`. It must clearly beat the labelled rows alone, or else do no harm and show that the texts
-- cluster by the label: by an accuracy far above chance, or by adopted rows that agree with the
-- real labels. Keywords are of little use alone, so then it need only do no clear harm.
CREATE OR REPLACE MACRO _maxent_guard(judged_table, round_table, has_keywords) AS TABLE
WITH _maxent_outcomes AS (
    SELECT
        truth,
        count(*) FILTER (label_id = truth AND round = 1) AS at_first,
        count(*) FILTER (label_id = truth AND round = _maxent_last_round() AND fold > 0) AS at_last,
        count(*) FILTER (label_id = truth AND fold = 0) AS by_adopted
    FROM (SELECT id, truth FROM query_table(judged_table))
    LEFT JOIN query_table(round_table) USING (id)
    GROUP BY id, truth
),

_maxent_tallied AS (
    SELECT
        count(*) AS judged, 1 / count(DISTINCT truth) AS chance,
        (avg(at_last) - chance) / (1 - chance) AS kappa,
        (avg(by_adopted) - chance) / (1 - chance) AS adopted_kappa,
        sum(at_last - at_first) / sqrt(greatest(sum(abs(at_last - at_first)), 1)) AS mcnemar_z
    FROM _maxent_outcomes
)

SELECT CASE
    WHEN has_keywords OR judged < 10 THEN coalesce(mcnemar_z > -1.65, true)
    ELSE mcnemar_z >= 1.96 OR mcnemar_z >= -1 AND (kappa >= 0.65 OR adopted_kappa >= 0.85)
END AS helps
FROM _maxent_tallied;

-- Takes training's rows and _maxent_keyword_rows. Gives _maxent_with_keyword_rows, with a label for
-- each row that was adopted.
CREATE OR REPLACE MACRO _maxent_self_trained_rows(row_table, keyword_table, settings_table) AS TABLE
WITH _maxent_rows AS MATERIALIZED (FROM _maxent_with_keyword_rows(row_table, keyword_table)),

_maxent_labels AS MATERIALIZED (FROM _maxent_label_dictionary('_maxent_rows')),

_maxent_units AS MATERIALIZED (
    SELECT
        * EXCLUDE (content, fields, vector),
        _maxent_row_hash('', fields, _maxent_vector_sketch(vector)) AS others_key
    FROM _maxent_units_of('_maxent_rows')
),

_maxent_labelled AS MATERIALIZED (FROM _maxent_distinct_rows('_maxent_units')),

_maxent_judged AS MATERIALIZED (
    SELECT id, fold, unit, copy_key, label_id AS truth
    FROM _maxent_judged_sample('_maxent_labelled', '_maxent_labels', _maxent_chains())
    INNER JOIN _maxent_labels ON label_keys[1] = _maxent_key(label)
),

-- One row stands for its near copies, or a template would outweigh all that people wrote.
_maxent_unlabelled AS (
    SELECT
        row_key, row_key AS unit, id, bytes,
        id NOT IN (SELECT unnest(holders) FROM query_table(keyword_table)) AS priority
    FROM _maxent_units
    WHERE label_keys IS null AND id IN (
        SELECT id FROM _maxent_rows
        WHERE origin = 'given' AND given_keys IS null
    ) AND copy_key NOT IN (SELECT copy_key FROM _maxent_labelled)
    QUALIFY row_number() OVER (
        PARTITION BY family, others_key ORDER BY priority ASC, row_key ASC, id ASC
    ) = 1
),

_maxent_pool_budget AS (
    SELECT 4e6 / max(label_id) AS most_rows, 30e6 AS most_bytes FROM _maxent_labels
),

_maxent_seed_budget AS (SELECT 50000 AS most_rows, 30e6 AS most_bytes),

_maxent_pool AS MATERIALIZED (
    SELECT id, row_key FROM _maxent_first_rows('_maxent_unlabelled', '_maxent_pool_budget')
),

_maxent_seed_ids AS MATERIALIZED (
    SELECT id FROM _maxent_first_rows('_maxent_labelled', '_maxent_seed_budget')
    UNION ALL
    SELECT id FROM _maxent_rows WHERE origin = 'keyword'
),

_maxent_sampled AS (
    SELECT id, origin, content, fields, vector, false AS counts_repeats
    FROM _maxent_rows
    WHERE id IN (FROM _maxent_seed_ids) OR id IN (SELECT id FROM _maxent_pool)
),

-- The rounds scale all labels to one size, or the largest would take every row.
_maxent_even_settings AS MATERIALIZED (
    SELECT * REPLACE (map_concat(stored, map {'evening_prior': '0'}) AS stored), false AS subwords
    FROM query_table(settings_table)
),

_maxent_featured AS MATERIALIZED (
    FROM _maxent_with_counted_features('_maxent_sampled', '_maxent_even_settings')
),

_maxent_values AS MATERIALIZED (
    FROM _maxent_round_values('_maxent_featured', '_maxent_even_settings')
),

_maxent_vectors AS MATERIALIZED (SELECT id, vector FROM _maxent_featured WHERE vector IS NOT null),

_maxent_folds AS MATERIALIZED (
    SELECT unnest(range(1, chains + 1))::INTEGER AS fold, chains
    FROM (SELECT _maxent_if(count(*) > 0, _maxent_chains(), 1) AS chains FROM _maxent_judged)
),

_maxent_seeds AS MATERIALIZED (
    SELECT fold, id, label_id, least(copies * row_weight, 1) AS row_weight
    FROM (FROM _maxent_rows SEMI JOIN _maxent_seed_ids USING (id))
    INNER JOIN (SELECT label_id, _maxent_key(label) AS label_key FROM _maxent_labels)
        ON label_keys[1] = label_key
    CROSS JOIN _maxent_folds
    ANTI JOIN (
        SELECT id, unnest(left_out_of) AS fold
        FROM _maxent_with_exclusions('_maxent_units', '_maxent_judged')
    ) USING (id, fold)
),

_maxent_start AS MATERIALIZED (
    SELECT * FROM _maxent_keyword_start('_maxent_rows', '_maxent_labels') LIMIT 1
),

_maxent_guessed AS MATERIALIZED (
    FROM _maxent_guesses(
        '_maxent_rows', '_maxent_labels', '_maxent_pool', '_maxent_start', settings_table
    )
),

_maxent_scores AS MATERIALIZED (
    FROM _maxent_rounds(
        '_maxent_seeds', '_maxent_pool', '_maxent_judged', '_maxent_guessed', '_maxent_start',
        '_maxent_values', '_maxent_vectors', '_maxent_even_settings'
    )
),

_maxent_last AS (FROM _maxent_scores WHERE round = _maxent_last_round()),

_maxent_new_labels AS (
    SELECT id, fold AS new_chain, row_weight AS new_weight, label AS new_label
    FROM _maxent_adopted('_maxent_last', '_maxent_pool', '_maxent_start')
    INNER JOIN _maxent_labels USING (label_id)
    WHERE (
        FROM _maxent_guard(
            '_maxent_judged', '_maxent_scores', EXISTS (FROM query_table(keyword_table))
        )
    )
)

SELECT * EXCLUDE (new_chain, new_weight, new_label) REPLACE (
    coalesce(cast_to_type(new_label, label), label) AS label,
    _maxent_if(new_chain IS null, label_keys, [_maxent_key(new_label)]) AS label_keys,
    _maxent_if(new_chain IS null, origin, 'adopted') AS origin,
    _maxent_if(new_chain IS null, copies, 1) AS copies,
    coalesce(new_weight * least(copies * row_weight, 1), row_weight) AS row_weight,
    new_chain AS chain
)
FROM _maxent_streamed('_maxent_rows')
LEFT JOIN _maxent_new_labels USING (id);

-- Takes training's rows. Gives the settings with what self-training did, in `stored` and as
-- `notices`.
CREATE OR REPLACE MACRO _maxent_with_adoptions(row_table, settings_table) AS TABLE
WITH _maxent_origins AS (
    SELECT
        nullif(count(*) FILTER (origin = 'adopted'), 0) AS adopted,
        nullif(count(*) FILTER (origin IN ('keyword', 'rest', 'unmatched')), 0) AS keywords,
        count(*) FILTER (origin = 'given' AND given_keys IS null) AS unlabelled,
        list_sort(list(DISTINCT concat(
            'The label "', typed_label, '" was learnt as "', label::VARCHAR,
            '", which is nearly alike.'
        )) FILTER (typed_label IS NOT null), 'ASC')[:10] AS respelt
    FROM query_table(row_table)
)

SELECT
    _maxent_setting.* EXCLUDE (notices) REPLACE (map_concat(stored, _maxent_as_map({
        'adopted_documents': adopted, 'keywords': keywords,
        'evening_prior': _maxent_if(adopted > 0, '0', stored['evening_prior'])
    })) AS stored),
    list_concat(
        respelt,
        keyword_notices,
        CASE
            WHEN adopted > 0 OR NOT _maxent_self_trains(given) THEN []
            WHEN unlabelled = 0 THEN ['Self-training had no row without a label to learn from.']
            ELSE [concat(
                'Self-training did not help on labelled rows that it had not seen, so the model ',
                'learnt from the labelled rows alone. Label more rows, and train again.'
            )]
        END
    ) AS notices
FROM query_table(settings_table) AS _maxent_setting
CROSS JOIN _maxent_origins
CROSS JOIN _maxent_keyword_notices(row_table);

-- Takes training's rows and the name of the user's keywords, or NULL. Gives the rows to count.
CREATE OR REPLACE MACRO _maxent_with_self_training(row_table, keywords, settings_table) AS TABLE
WITH _maxent_given_rows AS MATERIALIZED (FROM query_table(row_table)),

_maxent_keywords AS MATERIALIZED (
    FROM query(_maxent_if(
        keywords IS null, _maxent_call('_maxent_no_keyword_rows', ['_maxent_given_rows']),
        _maxent_call('_maxent_keyword_rows', [keywords, '_maxent_given_rows', settings_table])
    ))
)

FROM _maxent_self_trained_rows('_maxent_given_rows', '_maxent_keywords', settings_table);
