-- Which periods differ from a reference, by six families of tests. Four ask whether a mark is as
-- common in the period as in the reference: a predicted label, a low probability, a low known
-- share, or a word. They are exact, so they hold for a period of any size. Two compare means.

-- Fisher's one-sided p for `hits` of `size` rows, against `other_hits` of `other_size`. The terms
-- of the tail fall ever faster, so a geometric series bounds it, and closely where it is small.
CREATE OR REPLACE MACRO _maxent_excess_p(hits, size, other_hits, other_size) AS
CASE
    WHEN hits / size <= other_hits / other_size THEN 1
    ELSE least(1, exp(
        _maxent_log_choose(size, hits) + _maxent_log_choose(other_size, other_hits)
        - _maxent_log_choose(size + other_size, hits + other_hits)
    ) / (1 - (size - hits) / (hits + 1) * other_hits / (other_size - other_hits + 1)))
END;

-- Takes rows with `period` and `period_key`, of the column `name`. Gives each with its `documents`,
-- `period_id` in order and `is_reference`. The rows with no period are one more, the last.
CREATE OR REPLACE MACRO _maxent_periods(row_table, reference, name, date_format) AS TABLE
WITH _maxent_spelt_periods AS MATERIALIZED (
    SELECT period_key AS spelt, min(period) AS period, count(*) AS documents
    FROM query_table(row_table)
    GROUP BY period_key
),

_maxent_timed_periods AS (
    FROM _maxent_time_order('_maxent_spelt_periods', name, date_format)
    -- Periods need not be dates. But if most are, their spelling would put them out of order,
    -- unless it starts with the year.
    QUALIFY CASE
        WHEN date_format IS null AND avg(
            (is_date AND NOT regexp_matches(spelt, '^\d{4}.\d\d(.\d\d|$)'))::INTEGER
        ) OVER (PARTITION BY true) <= 0.5 THEN true
        ELSE _maxent_require(misfit IS null, misfit)
    END
),

_maxent_found AS (
    SELECT
        spelt AS period_key, period, documents,
        -- A CSV file's week numbers come as text, in which 10 is before 9.
        row_number() OVER (
            ORDER BY
                coalesce(moment, try_cast(spelt AS DOUBLE)) ASC NULLS LAST,
                period ASC NULLS LAST,
                spelt ASC
        ) AS period_id
    FROM _maxent_spelt_periods
    LEFT JOIN _maxent_timed_periods USING (spelt)
)

SELECT
    *,
    _maxent_if(
        reference IS null,
        period_id = 1,
        coalesce(period_key = _maxent_as_text(try(cast_to_type(reference::VARCHAR, period))), false)
    ) AS is_reference
FROM _maxent_found;

-- Takes scored rows: `period_id`, `label_key`, `probability`, `known_share`. Gives the last two as
-- a `number` of a `family`.
CREATE OR REPLACE MACRO _maxent_row_numbers(scored_table) AS TABLE
SELECT period_id, 'probability' AS family, probability AS number FROM query_table(scored_table)
UNION ALL
SELECT period_id, 'known share', known_share FROM query_table(scored_table);

-- Gives each period those numbers' means and `mean_p`, the lesser of their two-sided p. The
-- variance is that of dealing the rows again. These numbers are skewed, so a mean of under 100 is
-- not tested.
CREATE OR REPLACE MACRO _maxent_mean_shifts(scored_table, period_table) AS TABLE
WITH _maxent_moments AS MATERIALIZED (
    SELECT
        period_id, family, count(*)::DOUBLE AS size,
        _maxent_exact_sum(number) AS total, _maxent_exact_sum(number * number) AS squares
    FROM _maxent_row_numbers(scored_table)
    GROUP BY period_id, family
),

_maxent_usual_moments AS (
    SELECT family, size AS usual_size, total AS usual_total, squares AS usual_squares
    FROM _maxent_moments
    INNER JOIN query_table(period_table) USING (period_id)
    WHERE is_reference
),

_maxent_standardised AS (
    SELECT
        period_id, family, total / size AS mean,
        (squares + usual_squares - (total + usual_total) ** 2 / (size + usual_size))
        / (size + usual_size - 1) AS spread,
        CASE
            WHEN least(size, usual_size) >= 100 AND spread > 1e-9
                THEN abs(mean - usual_total / usual_size)
                / sqrt(spread * (1 / size + 1 / usual_size))
            ELSE 0
        END AS z
    FROM _maxent_moments
    INNER JOIN _maxent_usual_moments USING (family)
),

_maxent_by_period AS (
    SELECT
        period_id,
        max(mean) FILTER (family = 'probability') AS mean_probability,
        max(mean) FILTER (family = 'known share') AS known_share,
        max(z) AS z
    FROM _maxent_standardised
    GROUP BY period_id
)

SELECT * EXCLUDE (z), 2 * _maxent_normal_tail(z) AS mean_p FROM _maxent_by_period;

-- Gives the `hits` of each `period_id`, `family` and `mark`, but for words. A number is low by any
-- of six cuts, which are quantiles of all periods together and so favour none.
CREATE OR REPLACE MACRO _maxent_score_marks(scored_table) AS TABLE
WITH _maxent_numbers AS NOT MATERIALIZED (FROM _maxent_row_numbers(scored_table)),

_maxent_quantiles AS (
    SELECT
        family,
        unnest(list_distinct(quantile_disc(number, [0.05, 0.1, 0.25, 0.5, 0.75, 0.95]))) AS cut
    FROM _maxent_numbers
    GROUP BY family
)

SELECT period_id, family, cut::VARCHAR AS mark, count(*) FILTER (number < cut) AS hits
FROM _maxent_numbers
INNER JOIN _maxent_quantiles USING (family)
GROUP BY period_id, family, cut
UNION ALL
SELECT period_id, 'label', label_key, count(*)
FROM query_table(scored_table)
GROUP BY period_id, label_key;

-- Gives each period its `label_shift` and `score_p`: the least two-sided p of those marks, times
-- the tests of its family.
CREATE OR REPLACE MACRO _maxent_score_shifts(mark_table, period_table) AS TABLE
WITH _maxent_every_mark AS (
    SELECT period_id, family, mark, documents, is_reference, coalesce(hits, 0) AS hits
    FROM query_table(period_table)
    CROSS JOIN (SELECT DISTINCT family, mark FROM query_table(mark_table))
    LEFT JOIN query_table(mark_table) USING (period_id, family, mark)
),

_maxent_usual_marks AS (
    SELECT family, mark, hits AS usual_hits, documents AS usual_documents
    FROM _maxent_every_mark
    WHERE is_reference
),

_maxent_families AS (
    SELECT
        period_id,
        family,
        sum(abs(hits * usual_documents - usual_hits * documents))
        / max(2 * documents * usual_documents) AS distance,
        2 * count(*) * min(least(
            _maxent_excess_p(hits, documents, usual_hits, usual_documents),
            _maxent_excess_p(usual_hits, usual_documents, hits, documents)
        )) AS p_value
    FROM _maxent_every_mark
    INNER JOIN _maxent_usual_marks USING (family, mark)
    WHERE hits + usual_hits > 0
    GROUP BY period_id, family
)

SELECT period_id, max(distance) FILTER (family = 'label') AS label_shift, min(p_value) AS score_p
FROM _maxent_families
GROUP BY period_id;

-- In a script without spaces a token is one character, so a pair of them stands for a word.
CREATE OR REPLACE MACRO _maxent_words_of(token_list) AS
list_transform(range(1, len(token_list) + 1), lambda _maxent_at: CASE
    WHEN NOT _maxent_is_unspaced(token_list[_maxent_at]) THEN token_list[_maxent_at]
    WHEN _maxent_is_unspaced(token_list[_maxent_at + 1])
        THEN concat(token_list[_maxent_at], ' ', token_list[_maxent_at + 1])
END);

-- Takes documents with `period_id`. Gives the `hits` of each word or category, as `feature`.
CREATE OR REPLACE MACRO _maxent_word_marks(row_table, settings_table) AS TABLE
WITH _maxent_texts AS (
    SELECT
        period_id, _maxent_content AS content, strlen(content) > length(content) AS is_wide,
        list_filter(
            _maxent_folded_fields(_maxent_fields, names),
            lambda _maxent_field: NOT _maxent_is_number(_maxent_field)
        ) AS fields
    FROM query_table(row_table)
    CROSS JOIN (SELECT features.feature_columns AS names FROM query_table(settings_table))
),

_maxent_plain_settings AS (
    SELECT struct_update(features, edges := false) AS features FROM query_table(settings_table)
),

_maxent_worded AS (
    SELECT period_id, fields, _maxent_if(
        is_wide AND _maxent_options.ngrams > 1 AND NOT _maxent_options.own_tokens,
        _maxent_words_of(tokens), tokens
    ) AS words
    FROM _maxent_with_tokens('_maxent_texts', '_maxent_plain_settings', false)
)

SELECT period_id, feature, count(*) AS hits
FROM (
    SELECT period_id, unnest(_maxent_all_features(_maxent_distinct(words), fields)) AS feature
    FROM _maxent_worded
)
WHERE feature IS NOT null
GROUP BY period_id, feature;

-- Gives each period `word_p`, the least p of its words times the words tested, and `new_features`:
-- four times as common as in the reference and in training, beyond what one word gets by chance.
CREATE OR REPLACE MACRO _maxent_word_shifts(
    word_table, period_table, model, settings_table
) AS TABLE
WITH _maxent_reference AS MATERIALIZED (
    SELECT period_id, documents AS usual_documents FROM query_table(period_table) WHERE is_reference
),

_maxent_usual_words AS (
    SELECT feature, hits AS usual_hits
    FROM query_table(word_table)
    SEMI JOIN _maxent_reference USING (period_id)
),

_maxent_repeated AS MATERIALIZED (
    SELECT
        period_id, feature, hits, documents, usual_documents,
        coalesce(usual_hits, 0) AS usual_hits,
        count(*) OVER (PARTITION BY period_id) AS candidates
    FROM query_table(word_table)
    INNER JOIN query_table(period_table) USING (period_id)
    LEFT JOIN _maxent_usual_words USING (feature)
    CROSS JOIN (SELECT usual_documents FROM _maxent_reference)
    WHERE hits > 1 AND NOT is_reference
),

_maxent_risen AS MATERIALIZED (
    FROM _maxent_repeated WHERE hits * usual_documents >= 4 * usual_hits * documents
),

_maxent_trained AS (
    SELECT feature, max(documents) AS trained_hits
    FROM (
        SELECT _maxent_stored_key(setting, feature) AS feature, documents
        FROM _maxent_model_rows(model)
        WHERE kind IN ('feature', 'rare', 'column')
    )
    SEMI JOIN _maxent_risen USING (feature)
    GROUP BY feature
),

_maxent_novel AS (
    SELECT period_id, feature, candidates, _maxent_excess_p(
        hits, documents, usual_hits + coalesce(trained_hits, 0), usual_documents + trained_documents
    ) AS p_value
    FROM _maxent_risen
    LEFT JOIN _maxent_trained USING (feature)
    CROSS JOIN (SELECT documents AS trained_documents FROM query_table(settings_table))
    WHERE hits * trained_documents >= 4 * coalesce(trained_hits, 0) * documents
),

_maxent_named AS (
    SELECT
        period_id,
        list(_maxent_spelling(feature) ORDER BY p_value ASC, feature ASC)[:20] AS new_features
    FROM _maxent_novel
    WHERE p_value * greatest(candidates, 20) <= 1
    GROUP BY period_id
),

_maxent_tested AS (
    SELECT period_id, min(_maxent_excess_p(hits, documents, usual_hits, usual_documents)) * (
        SELECT count(*)
        FROM (SELECT 1 FROM query_table(word_table) GROUP BY feature HAVING sum(hits) > 1)
    ) AS word_p
    FROM _maxent_repeated
    GROUP BY period_id
)

FROM _maxent_tested LEFT JOIN _maxent_named USING (period_id);

CREATE OR REPLACE MACRO maxent_drift(
    model, docs, period_column, reference := null, text_column := null, date_format := null
) AS TABLE
WITH _maxent_reading AS MATERIALIZED (
    FROM _maxent_settings_for(model, docs, text_column)
    WHERE _maxent_column_type(_maxent_schema, period_column::VARCHAR, 'period_column') IS NOT null
),

_maxent_docs AS MATERIALIZED (
    SELECT
        * RENAME (_maxent_value AS _maxent_period),
        _maxent_as_text(_maxent_value) AS _maxent_period_key
    FROM _maxent_with_value(docs, [lower(period_column::VARCHAR)])
),

_maxent_dated AS (
    SELECT _maxent_period AS period, _maxent_period_key AS period_key FROM _maxent_docs
),

_maxent_all_periods AS MATERIALIZED (
    FROM _maxent_periods('_maxent_dated', reference, period_column::VARCHAR, date_format)
),

_maxent_scored_rows AS MATERIALIZED (
    SELECT period_id, label_key, probability, known_share
    FROM (
        SELECT
            _maxent_period_key, _maxent_key(predicted_label) AS label_key, probability,
            _maxent_known_share(known_features, total_features) AS known_share
        FROM maxent_predict(model, '_maxent_docs', text_column := text_column)
    )
    INNER JOIN _maxent_all_periods ON _maxent_period_key IS NOT DISTINCT FROM period_key
),

_maxent_read_rows AS (
    SELECT
        _maxent_content, _maxent_fields,
        _maxent_period_ids[coalesce('=' || _maxent_period_key, '')] AS period_id
    FROM _maxent_keyed('_maxent_docs', '_maxent_reading')
    -- A lookup, unlike a join, cannot tempt the planner to build a hash table of the texts.
    CROSS JOIN (
        SELECT map(list(coalesce('=' || period_key, '')), list(period_id)) AS _maxent_period_ids
        FROM _maxent_all_periods
    )
),

_maxent_marks AS MATERIALIZED (FROM _maxent_score_marks('_maxent_scored_rows')),

_maxent_word_counts AS MATERIALIZED (
    FROM _maxent_word_marks('_maxent_read_rows', '_maxent_reading')
),

_maxent_compared AS MATERIALIZED (
    SELECT *, least(1, 6 * least(mean_p, score_p, word_p)) AS p_value, 1 AS tests
    FROM _maxent_all_periods
    INNER JOIN _maxent_mean_shifts('_maxent_scored_rows', '_maxent_all_periods') USING (period_id)
    LEFT JOIN _maxent_score_shifts('_maxent_marks', '_maxent_all_periods') USING (period_id)
    LEFT JOIN _maxent_word_shifts(
        '_maxent_word_counts', '_maxent_all_periods', model, '_maxent_reading'
    ) USING (period_id)
),

_maxent_others AS (FROM _maxent_compared WHERE NOT is_reference),

_maxent_result AS (
    SELECT
        period_id, period, documents, mean_probability, known_share, label_shift,
        coalesce(q_value, 1) AS q_value, coalesce(new_features, []) AS new_features
    FROM _maxent_compared
    LEFT JOIN _maxent_q_values('_maxent_others', (SELECT count(*) FROM _maxent_others))
        USING (p_value)
    UNION ALL BY NAME
    SELECT null AS period_id
    FROM _maxent_reading
    WHERE _maxent_only_runs_checks(stored IS null OR NOT (
        SELECT _maxent_require(reference IS null OR count(*) FILTER (is_reference) = 1, concat(
            'no row has the period ', _maxent_quoted(reference::VARCHAR),
            '; give as reference a value of ', period_column,
            ', such as ''' || arg_min(period_key, period_id) || '''', '.'
        ))
        FROM _maxent_all_periods
    ))
)

SELECT * EXCLUDE (period_id) FROM _maxent_result ORDER BY period_id ASC;
