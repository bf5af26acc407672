-- The rounds of self-training: score the rows without labels, adopt the surest, and count again.
--
-- They run in three chains. Each leaves out a fold of the labelled rows, which can then judge it.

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
-- best `label_id`, its `margin` over the runner-up and its lead `over_rest`, by the usual slopes.
-- Features that all labels use alike are left out: they are most of the work.
CREATE OR REPLACE MACRO _maxent_round(
    counted_table, scored_table, value_table, vector_table, start_table, settings_table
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
    fold, id, arg_max(label_id, score) AS label_id, _maxent_margin(score) AS margin,
    max(score) - coalesce(max(score) FILTER (label_id = rest_id), 0) AS over_rest
FROM _maxent_scores
CROSS JOIN query_table(start_table)
GROUP BY fold, id
HAVING margin > 0;

CREATE OR REPLACE MACRO _maxent_last_round() AS 5;

-- Takes a _maxent_round with its number as `round`, the unlabelled rows' `id` and `row_key`, and
-- _maxent_keyword_start. Gives the surest of each label's as rows to count, more in each round. The
-- rest has no core to grow from, so with it nearly all are taken at once. A real label is worth
-- five of them.
CREATE OR REPLACE MACRO _maxent_adopted(round_table, pool_table, start_table) AS TABLE
SELECT fold, id, row_key, label_id, 0.2e0 AS row_weight
FROM query_table(round_table)
INNER JOIN query_table(pool_table) USING (id)
CROSS JOIN query_table(start_table)
QUALIFY row_number() OVER (PARTITION BY fold, label_id ORDER BY margin DESC, row_key ASC) <= ceil(
    0.95 * _maxent_if(rest_id IS null, round, _maxent_last_round()) / _maxent_last_round()
    * count(*) OVER (PARTITION BY fold, label_id)
);

-- A row that is scored by its own counts keeps the label that it has, and a row without a keyword
-- starts as the rest. So with a rest, a chain has two halves, and each is scored by the other.
CREATE OR REPLACE MACRO _maxent_half(row_key, rest_id) AS
_maxent_if(rest_id IS null, 0, (row_key >> 32) % 2)::INTEGER;

-- Takes each fold's labelled rows to count, the unlabelled ones, the judged ones, _maxent_guesses
-- and _maxent_keyword_start. Gives every _maxent_round with its number as `round`. Any guesses take
-- the place of the first round's answers for the unlabelled rows, and stand in for a row that a
-- later round can say nothing about. In the last, each chain scores its own share of the rows, and
-- fold 0 scores the judged rows by the adopted ones alone.
CREATE OR REPLACE MACRO _maxent_rounds(
    seed_table, pool_table, judged_table, guess_table, start_table, value_table, vector_table,
    settings_table
) AS TABLE
WITH RECURSIVE _maxent_to_score AS MATERIALIZED (
    SELECT
        fold, id, row_key % chains::UBIGINT = fold - 1 AS in_last, NOT guesses AS in_first,
        _maxent_half(~row_key, rest_id) AS half
    FROM query_table(pool_table)
    CROSS JOIN (SELECT DISTINCT fold FROM query_table(seed_table))
    CROSS JOIN (SELECT max(fold) AS chains FROM query_table(seed_table))
    CROSS JOIN query_table(start_table)
    UNION ALL
    SELECT unnest([0, fold]), id, true, true, 0 FROM query_table(judged_table)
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
            SELECT
                2 * fold + unnest(_maxent_if(rest_id IS null, [0], [0, 1])) AS fold, id, label_id,
                row_weight
            FROM query_table(seed_table)
            CROSS JOIN _maxent_next
            CROSS JOIN query_table(start_table)
            UNION ALL
            SELECT
                2 * unnest(_maxent_if(is_last, [0, fold], [fold])) + _maxent_half(row_key, rest_id),
                id, label_id, row_weight
            FROM _maxent_adopted('_maxent_before', pool_table, start_table)
            CROSS JOIN _maxent_next
            CROSS JOIN query_table(start_table)
        ),

        _maxent_due AS MATERIALIZED (
            FROM _maxent_to_score CROSS JOIN _maxent_next WHERE in_last OR NOT is_last
        ),

        _maxent_scored AS MATERIALIZED (
            SELECT 2 * fold + half AS fold, id FROM _maxent_due WHERE in_first OR next_round > 1
        ),

        _maxent_answers AS MATERIALIZED (
            SELECT * REPLACE (fold // 2 AS fold)
            FROM _maxent_round(
                '_maxent_counted', '_maxent_scored', value_table, vector_table, start_table,
                settings_table
            )
        )

        SELECT next_round, fold, id, label_id, margin
        FROM _maxent_cut_back('_maxent_answers', guess_table, start_table)
        CROSS JOIN _maxent_next
        UNION ALL
        SELECT next_round, fold, id, label_id, margin
        FROM _maxent_due
        INNER JOIN query_table(guess_table) USING (id)
        ANTI JOIN _maxent_answers USING (fold, id)
    )
)

FROM _maxent_so_far WHERE round > 0;
