-- A corpus that is past the budget. Training keeps a bounded sample of its rows, and the rest are
-- counted as they pass, and never stored. This joins the path as the stage `survey`: for a smaller
-- corpus that has no row, and so nor has anything that is made from it.

-- The budget. Past it, the sample has half as much.
CREATE OR REPLACE MACRO _maxent_budget_bytes() AS 32000000;

CREATE OR REPLACE MACRO _maxent_budget_rows() AS 250000;

CREATE OR REPLACE MACRO _maxent_most_phrases() AS 300000;

-- Where a row of _maxent_any_input stands between 0 and 1, whatever the order of the rows.
CREATE OR REPLACE MACRO _maxent_lot(content, field_features, numbers, group_key) AS
md5_number_lower(concat(
    content, field_features::VARCHAR, _maxent_vector_sketch(numbers), group_key
)) / 2 ** 64;

-- Gives a row for each labelling of a corpus that is past the budget, and none for another. It has
-- the `label`, `label_keys` and `copies`, and the lot under which its rows are in the sample: the
-- `usual_cut`, or its own `cut`, which is higher for a rare label.
--
-- A corpus of copies is as small as its distinct rows. Those are counted by the least lot in each
-- of 256 groups of lots, which is the lower the more rows there are.
CREATE OR REPLACE MACRO _maxent_survey(input_table, head_table) AS TABLE
WITH _maxent_tallied AS MATERIALIZED (
    SELECT
        _maxent_label AS label, _maxent_keys AS given_keys,
        _maxent_usable_keys(_maxent_keys, _maxent_content, _maxent_fields, _maxent_vector)
            AS label_keys,
        floor(lot * 256) AS lot_group, sum(_maxent_copies) AS copies, min(lot) AS least_lot,
        arg_min(coalesce(strlen(_maxent_content), 0), lot) AS bytes
    FROM (
        SELECT *, _maxent_lot(_maxent_content, _maxent_fields, _maxent_vector, _maxent_group) AS lot
        FROM query_table(input_table)
        CROSS JOIN (SELECT 1 FROM query_table(head_table) WHERE NOT _maxent_fits LIMIT 1)
    )
    GROUP BY ALL
),

_maxent_size AS (
    SELECT
        256 * count(*) / (_maxent_grid_sum(least_lot * 256 - lot_group) + 256 - count(*))
        * greatest(1 / _maxent_budget_rows(), avg(bytes) / _maxent_budget_bytes()) AS budgets,
        least(_maxent_budget_rows(), _maxent_budget_bytes() / greatest(avg(bytes), 1)) / 8 AS spare
    FROM (
        SELECT lot_group, min(least_lot) AS least_lot, arg_min(bytes, least_lot) AS bytes
        FROM _maxent_tallied
        WHERE given_keys IS NOT null
        GROUP BY lot_group
    )
)

SELECT
    label, label_keys, given_keys, sum(copies)::BIGINT AS copies,
    _maxent_if(budgets <= 1, 2, 0.5 / budgets) AS usual_cut,
    greatest(
        usual_cut,
        spare / count(*) OVER (PARTITION BY true) / sum(sum(copies)) OVER (PARTITION BY given_keys)
    ) AS cut
FROM _maxent_tallied
CROSS JOIN _maxent_size
GROUP BY label, label_keys, given_keys, budgets, spare;

-- Gives the labelled rows of a surveyed corpus with their `_maxent_lot`, `cut` and `usual_cut`.
CREATE OR REPLACE MACRO _maxent_with_lots(input_table, survey_table) AS TABLE
WITH _maxent_cuts AS (
    SELECT DISTINCT given_keys AS _maxent_keys, cut, usual_cut FROM query_table(survey_table)
)

SELECT
    *, _maxent_lot(_maxent_content, _maxent_fields, _maxent_vector, _maxent_group) AS _maxent_lot
FROM query_table(input_table)
INNER JOIN _maxent_hashed('_maxent_cuts') USING (_maxent_keys);

-- Gives the labelled rows outside the sample, ready for _maxent_as_training_rows.
CREATE OR REPLACE MACRO _maxent_unsampled(input_table, survey_table) AS TABLE
WITH _maxent_in_shares AS (FROM _maxent_shared_out(input_table, '_maxent_content'))

SELECT * EXCLUDE (_maxent_lot, cut, usual_cut), null::BIGINT AS _maxent_id
FROM _maxent_with_lots('_maxent_in_shares', survey_table)
WHERE _maxent_lot >= cut;

-- Takes _maxent_unsampled, and gives it as training's rows with their `unit`. Near copies are
-- looked for in the sample alone.
CREATE OR REPLACE MACRO _maxent_passing_rows(input_table, settings_table, plan) AS TABLE
WITH _maxent_passing AS (FROM _maxent_as_training_rows(input_table, settings_table, plan := plan))

SELECT *, coalesce(md5_number_lower(group_key), copy_key) AS unit FROM _maxent_passing;

-- Gives each `feature` of a bounded model's vocabulary: the blank one, and the commonest phrases
-- that two distinct rows of the sample share. It gives no row if the sample is the corpus. The
-- judged rows have no say, so that as much of them is known as of a new row.
CREATE OR REPLACE MACRO _maxent_vocabulary_of(
    row_table, survey_table, judged_table, settings_table
) AS TABLE
WITH _maxent_bound AS MATERIALIZED (
    SELECT _maxent_blank() AS feature FROM query_table(survey_table) WHERE usual_cut < 1 LIMIT 1
),

_maxent_voters AS (
    SELECT content, signature
    FROM query_table(row_table)
    CROSS JOIN _maxent_bound
    WHERE origin = 'spare' OR id NOT IN (SELECT id FROM query_table(judged_table) WHERE fold > 0)
),

_maxent_shared AS (
    SELECT feature
    FROM (
        SELECT
            signature,
            unnest(_maxent_compounds(tokens, _maxent_unspaced, _maxent_options)) AS feature
        FROM _maxent_with_tokens('_maxent_voters', settings_table, true)
    )
    GROUP BY feature
    HAVING min(signature) < max(signature)
    ORDER BY count(*) DESC, md5_number_lower(feature) ASC
    LIMIT _maxent_most_phrases()
)

FROM _maxent_bound
UNION ALL
FROM _maxent_shared;

-- Whether a bounded model counts a feature, given whether its vocabulary has it.
CREATE OR REPLACE MACRO _maxent_is_counted(feature_key, is_listed) AS
is_listed OR NOT contains(feature_key, ' ') OR NOT _maxent_is_text(feature_key);

CREATE OR REPLACE MACRO _maxent_no_vocabulary(settings_table) AS TABLE
SELECT '' AS feature FROM query_table(settings_table) WHERE false;

-- Takes one row of settings, and gives it with what a bounded model must store: that it is one, and
-- the share of a new row that it knows, which its counts no longer tell. Routing also goes by the
-- `few_features` of its shortest rows. The rows that were counted must be those that were surveyed.
CREATE OR REPLACE MACRO _maxent_with_bound(
    settings_table, vocabulary_table, mass_table, label_table, fact_table
) AS TABLE
WITH _maxent_verdict AS (
    SELECT _maxent_require(
        bool_and(_maxent_label.documents IS NOT DISTINCT FROM _maxent_counted.documents),
        'the rows were not the same when they were read again, as happens with USING SAMPLE, '
        || 'random() or a table that is being written; store them in a table, and train on that.'
    ) AS is_steady
    FROM query_table(label_table) AS _maxent_label
    LEFT JOIN (FROM query_table(mass_table) WHERE fold = 0 AND evidence = 'prior')
        AS _maxent_counted
        USING (label_id)
    WHERE label_id > 0
)

SELECT _maxent_setting.* REPLACE (map_concat(stored, _maxent_as_map({
    'bounded': CASE WHEN is_bounded THEN true END,
    'known_share': CASE WHEN is_bounded THEN known_share END, 'few_features': few_features
})) AS stored)
FROM query_table(settings_table) AS _maxent_setting
CROSS JOIN (SELECT count(*) > 0 AS is_bounded FROM query_table(vocabulary_table))
CROSS JOIN (
    SELECT
        sum(known_features) / sum(total_features) AS known_share,
        quantile_disc(total_features, 0.05) AS few_features
    FROM query_table(fact_table)
    WHERE fold > 0
)
CROSS JOIN _maxent_verdict
WHERE is_steady;
