-- Learning from rows without labels (docs/methods.md): score them, adopt the surest, and count
-- again.
--
-- It runs in three chains. Each leaves out a fold of the labelled rows, which can then judge it.

-- Takes the name of the user's keywords. Gives them as training's rows, under negative ids.
CREATE OR REPLACE MACRO _maxent_keyword_rows(keywords, settings_table) AS TABLE
WITH _maxent_words AS (
    SELECT * RENAME (_maxent_value AS _maxent_keyword)
    FROM _maxent_with_value(keywords, ['keyword'])
),

_maxent_listed AS MATERIALIZED (
    SELECT DISTINCT _maxent_label, _maxent_keys, trim(_maxent_as_text(_maxent_keyword)) AS keyword
    FROM _maxent_labelled('_maxent_words', 'label')
    WHERE _maxent_keys IS NOT null OR _maxent_keyword IS NOT null
),

_maxent_verdict AS (
    SELECT CASE
        WHEN NOT _maxent_has_columns(keywords, ['label', 'keyword'], '(label, keyword)') THEN null
        WHEN count(*) = 0
            THEN _maxent_fail(keywords || ' has no keyword; give a few for each label.')
        WHEN count(*) > 10000
            THEN _maxent_fail(keywords || ' is over the limit of 10,000 keywords; keep the best.')
        ELSE _maxent_require(
            bool_and(coalesce(len(_maxent_keys) = 1 AND keyword != '', false))
            AND NOT bool_or(_maxent_is_list(_maxent_label)),
            keywords || ' needs one label and one keyword in each row; fill or remove the others.'
        )
    END AS is_sound
    FROM _maxent_listed
),

_maxent_as_input AS MATERIALIZED (
    SELECT
        -row_number() OVER (ORDER BY keyword ASC, _maxent_keys ASC) AS _maxent_id,
        _maxent_if(own_tokens, string_split(keyword, ' ')::VARCHAR, keyword) AS _maxent_content,
        null::VARCHAR[] AS _maxent_fields, null::FLOAT[] AS _maxent_vector, _maxent_label,
        _maxent_keys, keyword, null::VARCHAR AS _maxent_group, 1::BIGINT AS _maxent_copies,
        1e0 AS _maxent_row_weight, 'keyword' AS _maxent_origin
    FROM _maxent_listed
    CROSS JOIN (SELECT own_tokens FROM query_table(settings_table))
)

SELECT
    * EXCLUDE (typed) REPLACE (null::VARCHAR[] AS given_keys, typed AS keyword)
FROM _maxent_as_training_rows('_maxent_as_input', settings_table, plan := '')
INNER JOIN (SELECT _maxent_id AS id, keyword AS typed FROM _maxent_as_input) USING (id)
UNION ALL BY NAME
SELECT 0 AS id FROM _maxent_verdict WHERE NOT is_sound;

-- Takes training's rows and _maxent_keyword_rows. Gives the `keyword_id` and `id` of up to 50 rows
-- that hold each keyword.
CREATE OR REPLACE MACRO _maxent_keyword_holders(row_table, keyword_table, settings_table) AS TABLE
WITH _maxent_spelt AS NOT MATERIALIZED (
    SELECT id, origin, row_key, _maxent_if(
        own_tokens,
        concat(' ', list_aggregate(_maxent_own_tokens(content), 'string_agg', ' ') || ' '),
        content
    ) AS tokens
    FROM (
        SELECT id, origin, row_key, content FROM query_table(keyword_table)
        UNION ALL
        SELECT id, origin, row_key, content
        FROM query_table(row_table)
        WHERE EXISTS (FROM query_table(keyword_table))
    )
    CROSS JOIN (SELECT own_tokens FROM query_table(settings_table))
),

_maxent_sought AS (
    SELECT list(id) AS keyword_ids, list(tokens) AS phrases
    FROM _maxent_spelt
    WHERE origin = 'keyword' AND tokens != ' '
),

_maxent_found AS (
    SELECT id, row_key, unnest(list_where(keyword_ids, list_transform(
        phrases, lambda _maxent_phrase: coalesce(contains(tokens, _maxent_phrase), false)
    ))) AS keyword_id
    FROM _maxent_spelt
    CROSS JOIN _maxent_sought
    WHERE origin = 'given'
)

SELECT keyword_id, unnest(arg_min(id, row_key, 50)) AS id FROM _maxent_found GROUP BY keyword_id;

-- Takes rows with `id`, `features`, `fields` and `origin`. Gives the `mass` of each `id` and
-- `feature` that the rounds go by, with its `evidence`: the words and columns that two rows have,
-- and keywords. In scripts without spaces they are the pairs of letters, and a short text's
-- triples. Other phrases are slow, and gain little.
CREATE OR REPLACE MACRO _maxent_round_values(featured_table, settings_table) AS TABLE
WITH _maxent_spelt_out AS MATERIALIZED (
    SELECT unnest(features) AS feature FROM query_table(featured_table) WHERE origin = 'keyword'
),

_maxent_found AS MATERIALIZED (
    SELECT * EXCLUDE (is_short)
    FROM (
        SELECT
            id, _maxent_mass(features) AS mass, unnest(features) AS feature,
            len(features) < 300 AS is_short
        FROM query_table(featured_table)
    )
    WHERE
        _maxent_is_word(feature)
        OR (is_short OR feature NOT LIKE '% % %') AND _maxent_is_unspaced(feature)
        OR feature IN (FROM _maxent_spelt_out)
    UNION ALL
    SELECT id, _maxent_mass_unit()::BIGINT, unnest(fields) FROM query_table(featured_table)
),

_maxent_numbers AS (SELECT feature, 1 AS documents FROM _maxent_found),

_maxent_binned_values AS MATERIALIZED (
    SELECT id, mass, _maxent_binned(feature, names, cuts) AS feature
    FROM _maxent_found
    CROSS JOIN _maxent_cuts('_maxent_numbers', settings_table)
    CROSS JOIN (SELECT features.feature_columns AS names FROM query_table(settings_table))
),

_maxent_shared AS MATERIALIZED (
    SELECT feature, _maxent_evidence_of(feature) AS evidence, row_number() OVER () AS number
    FROM (SELECT feature FROM _maxent_binned_values GROUP BY feature HAVING count(*) > 1)
)

SELECT id, mass, number AS feature, evidence
FROM _maxent_streamed('_maxent_binned_values')
INNER JOIN _maxent_shared USING (feature);

-- One round. Takes the rows to count (`fold`, `id`, `label_id`, `row_weight`), the `fold` and `id`
-- of those to score, _maxent_round_values, and each `id` with its `vector`. Gives each scored row's
-- best `label_id` and its `margin` over the runner-up, by the usual slopes. Features that all
-- labels use alike are left out: they are most of the work.
CREATE OR REPLACE MACRO _maxent_round(
    counted_table, scored_table, value_table, vector_table, settings_table
) AS TABLE
WITH _maxent_round_counts AS MATERIALIZED (
    SELECT
        fold, feature, evidence, label_id, sum((mass * row_weight)::BIGINT)::BIGINT AS mass
    FROM _maxent_streamed(value_table)
    INNER JOIN query_table(counted_table) USING (id)
    GROUP BY fold, feature, evidence, label_id
),

_maxent_round_masses AS (
    SELECT fold, evidence, label_id, sum(mass) AS label_mass FROM _maxent_round_counts GROUP BY ALL
),

_maxent_evened AS MATERIALIZED (
    SELECT *, mass * evening AS even_mass
    FROM _maxent_round_counts
    INNER JOIN _maxent_evenings('_maxent_round_masses', settings_table)
        USING (fold, evidence, label_id)
),

_maxent_telling AS (
    SELECT *, 0 AS total_mass
    FROM _maxent_evened
    INNER JOIN (
        SELECT
            fold, feature, _maxent_exact_sum(even_mass) AS even_total,
            _maxent_selectivity(
                even_total, _maxent_exact_sum(even_mass * ln(even_mass)), max(labels)
            ) AS selectivity
        FROM _maxent_evened
        GROUP BY fold, feature
        HAVING selectivity > 0.05
    ) USING (fold, feature)
),

_maxent_usual AS (FROM _maxent_components(settings_table, '')),

_maxent_weights AS MATERIALIZED (
    SELECT
        fold, feature, label_id,
        _maxent_blended_weight(_maxent_form, _maxent_slope) AS weight
    FROM _maxent_with_forms('_maxent_telling', settings_table) AS _maxent_form
    INNER JOIN _maxent_part_slopes('_maxent_usual') AS _maxent_slope USING (evidence)
),

_maxent_counted_vectors AS NOT MATERIALIZED (
    SELECT
        fold, unnest([label_id, 0]) AS label_id, null::VARCHAR[] AS fields, vector, row_weight,
        1 AS copies, 1 AS vector_weight, 0 AS signature
    FROM query_table(vector_table)
    INNER JOIN query_table(counted_table) USING (id)
),

_maxent_vector_pairs AS MATERIALIZED (
    FROM _maxent_extra_sums('_maxent_counted_vectors')
),

_maxent_by_fold AS (FROM _maxent_vector_counts('_maxent_vector_pairs')),

_maxent_every_pair AS (SELECT * REPLACE (0 AS fold) FROM _maxent_vector_pairs),

_maxent_pooled AS (FROM _maxent_added_up('_maxent_every_pair')),

_maxent_scored_vectors AS (
    FROM query_table(vector_table) INNER JOIN query_table(scored_table) USING (id)
),

_maxent_scored_values AS (
    FROM _maxent_streamed(value_table) INNER JOIN query_table(scored_table) USING (id)
),

_maxent_scores AS (
    SELECT fold, id, label_id, _maxent_grid_sum(score) AS score
    FROM (
        SELECT id, fold, label_id, mass / _maxent_mass_unit() * weight AS score
        FROM _maxent_streamed('_maxent_scored_values')
        INNER JOIN _maxent_weights USING (fold, feature)
        UNION ALL
        FROM _maxent_vector_scores('_maxent_scored_vectors', '_maxent_by_fold', '_maxent_pooled')
    )
    GROUP BY fold, id, label_id
)

SELECT
    fold, id, arg_max(label_id, score) AS label_id,
    max(score) - coalesce(max(score, 2)[2], 0) AS margin
FROM _maxent_scores
GROUP BY fold, id
HAVING margin > 0;

CREATE OR REPLACE MACRO _maxent_last_round() AS 5;

-- Takes a _maxent_round with its number as `round`, and the unlabelled rows' `id` and `row_key`.
-- Gives the surest of each label's as rows to count, more in each round. A real label is worth five
-- of them.
CREATE OR REPLACE MACRO _maxent_adopted(round_table, pool_table) AS TABLE
SELECT fold, id, label_id, 0.2e0 AS row_weight
FROM query_table(round_table)
INNER JOIN query_table(pool_table) USING (id)
QUALIFY
    row_number() OVER (PARTITION BY fold, label_id ORDER BY margin DESC, row_key ASC)
    <= ceil(0.95 * round / _maxent_last_round() * count(*) OVER (PARTITION BY fold, label_id));

-- Takes each fold's labelled rows to count, the unlabelled ones, and the judged ones. Gives every
-- _maxent_round with its number as `round`. In the last, each chain scores its own share of the
-- rows, and fold 0 scores the judged rows by the adopted ones alone.
CREATE OR REPLACE MACRO _maxent_rounds(
    seed_table, pool_table, judged_table, value_table, vector_table, settings_table
) AS TABLE
WITH RECURSIVE _maxent_to_score AS MATERIALIZED (
    SELECT fold, id, row_key % chains::UBIGINT = fold - 1 AS in_last
    FROM query_table(pool_table)
    CROSS JOIN (SELECT DISTINCT fold FROM query_table(seed_table))
    CROSS JOIN (SELECT max(fold) AS chains FROM query_table(seed_table))
    UNION ALL
    SELECT unnest([0, fold]), id, true FROM query_table(judged_table)
),

_maxent_so_far AS (
    SELECT 0 AS round, 0 AS fold, 0::BIGINT AS id, 0 AS label_id, 0e0 AS margin
    UNION ALL
    (
        WITH _maxent_next AS MATERIALIZED (
            SELECT max(round) + 1 AS next_round, next_round = _maxent_last_round() AS is_last
            FROM _maxent_so_far
            HAVING next_round <= _maxent_last_round()
        ),

        _maxent_before AS (FROM _maxent_so_far WHERE round < _maxent_last_round()),

        _maxent_counted AS MATERIALIZED (
            SELECT fold, id, label_id, row_weight
            FROM query_table(seed_table) CROSS JOIN _maxent_next
            UNION ALL
            SELECT unnest(_maxent_if(is_last, [0, fold], [fold])), id, label_id, row_weight
            FROM _maxent_adopted('_maxent_before', pool_table)
            CROSS JOIN _maxent_next
        ),

        _maxent_scored AS MATERIALIZED (
            SELECT fold, id
            FROM _maxent_to_score
            CROSS JOIN _maxent_next
            WHERE in_last OR NOT is_last
        )

        SELECT next_round, fold, id, label_id, margin
        FROM _maxent_round(
            '_maxent_counted', '_maxent_scored', value_table, vector_table, settings_table
        )
        CROSS JOIN _maxent_next
    )
)

FROM _maxent_so_far WHERE round > 0;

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

-- Takes training's rows and _maxent_keyword_rows, and gives both, with a label for each row that
-- was adopted. A keyword that no row holds has the origin 'unused', and no label keys. A label that
-- was respelt is kept as `typed_label`.
CREATE OR REPLACE MACRO _maxent_self_trained_rows(row_table, keyword_table, settings_table) AS TABLE
WITH _maxent_holders AS MATERIALIZED (
    FROM _maxent_keyword_holders(row_table, keyword_table, settings_table)
),

_maxent_both AS MATERIALIZED (
    FROM query_table(row_table)
    UNION ALL BY NAME
    SELECT * EXCLUDE (is_used) REPLACE (
        CASE WHEN is_used THEN label_keys END AS label_keys,
        _maxent_if(is_used, origin, 'unused') AS origin
    )
    FROM (
        SELECT *, id IN (SELECT keyword_id FROM _maxent_holders) AS is_used
        FROM query_table(keyword_table)
    )
),

_maxent_spellings AS (FROM _maxent_usual_spellings('_maxent_both')),

_maxent_respelt AS NOT MATERIALIZED (
    SELECT * EXCLUDE (usual_label) REPLACE (usual_label AS label), CASE
        WHEN _maxent_key(label) != _maxent_key(usual_label) THEN _maxent_key(label)
    END AS typed_label
    FROM _maxent_streamed('_maxent_both')
    LEFT JOIN _maxent_spellings USING (label)
),

-- Together the two tables' labels may have another type, and so another spelling.
_maxent_rows AS MATERIALIZED (
    SELECT * REPLACE (CASE WHEN label_keys IS NOT null THEN [_maxent_key(label)] END AS label_keys)
    FROM _maxent_respelt
    WHERE (
        SELECT _maxent_require(count(*) = 0, concat(
            'the label ', _maxent_quoted(min(label::VARCHAR)), ' has no labelled row, and no row ',
            'holds any of its keywords; give it a word or phrase that occurs in the texts, ',
            'one to a row.'
        ))
        FROM (
            SELECT label FROM _maxent_respelt GROUP BY label
            HAVING bool_or(origin = 'unused') AND count(label_keys) = 0
        )
    )
),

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
        row_key, row_key AS unit, id, bytes, id NOT IN (SELECT id FROM _maxent_holders) AS priority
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
    SELECT id, origin, content, fields, vector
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

_maxent_scores AS MATERIALIZED (
    FROM _maxent_rounds(
        '_maxent_seeds', '_maxent_pool', '_maxent_judged', '_maxent_values', '_maxent_vectors',
        '_maxent_even_settings'
    )
),

_maxent_last AS (FROM _maxent_scores WHERE round = _maxent_last_round()),

_maxent_new_labels AS (
    SELECT id, fold AS new_chain, row_weight AS new_weight, label AS new_label
    FROM _maxent_adopted('_maxent_last', '_maxent_pool')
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
        nullif(count(*) FILTER (origin = 'keyword'), 0) AS keywords,
        count(*) FILTER (origin = 'given' AND given_keys IS null) AS unlabelled,
        list_sort(list(keyword) FILTER (origin = 'unused'), 'ASC') AS unused,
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
        list_transform(unused, lambda _maxent_word: concat(
            'No row holds the keyword "', _maxent_word, '", so it was left out.'
        )),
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
CROSS JOIN _maxent_origins;

-- Takes training's rows and the name of the user's keywords, or NULL. Gives the rows to count.
CREATE OR REPLACE MACRO _maxent_with_self_training(row_table, keywords, settings_table) AS TABLE
WITH _maxent_given_rows AS MATERIALIZED (FROM query_table(row_table)),

_maxent_keywords AS MATERIALIZED (
    FROM query(_maxent_if(
        keywords IS null, 'FROM _maxent_given_rows WHERE false',
        _maxent_call('_maxent_keyword_rows', [keywords, settings_table])
    ))
)

FROM _maxent_self_trained_rows('_maxent_given_rows', '_maxent_keywords', settings_table);
