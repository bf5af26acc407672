-- Each fold's counts, without counting again: those of all rows, less those of the rows that the
-- fold leaves out.

-- Takes _maxent_with_units and _maxent_tuning_rows. Gives each judged row in each of its folds an
-- `id` of its own, which is negative in fold 0, with its `row_id`, `label_ids` and `features`.
CREATE OR REPLACE MACRO _maxent_trial_rows(
    unit_table, judged_table, label_table, settings_table
) AS TABLE
WITH _maxent_numbered AS (
    SELECT id, fold, stands_in, row_number() OVER () AS place FROM query_table(judged_table)
),

_maxent_found AS (
    SELECT
        _maxent_if(fold = 0, -place, place) AS id, id AS row_id, fold, stands_in, content, fields,
        vector, label, label_keys, row_key, false AS counts_repeats
    FROM query_table(unit_table)
    INNER JOIN _maxent_hashed('_maxent_numbered') USING (id)
),

_maxent_with_ids AS (FROM _maxent_with_label_ids('_maxent_found', label_table))

FROM _maxent_with_counted_features('_maxent_with_ids', settings_table);

-- Takes those, and gives each `id`, `fold` and `feature` with its `value`. Only a text's features
-- are divided by its length, and the analytic form has none.
CREATE OR REPLACE MACRO _maxent_trial_values(trial_table, settings_table) AS TABLE
SELECT
    id, fold, unnest(list_concat(features, fields, [_maxent_blank()])) AS feature,
    _maxent_if(
        _maxent_is_text(feature) AND method != 'analytic', 1 / sqrt(greatest(len(features), 1)), 1
    ) AS value
FROM query_table(trial_table)
CROSS JOIN (SELECT method FROM query_table(settings_table));

-- Takes those values and _maxent_origins_of. Gives each `fold` and feature of the values a `word`
-- number, with every `feature` that speaks for it: itself, which `is_own`, and its subwords or bin.
CREATE OR REPLACE MACRO _maxent_trial_pieces(value_table, origin_table) AS TABLE
WITH _maxent_words AS MATERIALIZED (
    SELECT fold, feature, (row_number() OVER ())::INTEGER AS word
    FROM query_table(value_table)
    GROUP BY fold, feature
)

SELECT fold, word, feature, true AS is_own FROM _maxent_words
UNION ALL
SELECT fold, word, derived, false
FROM _maxent_words
INNER JOIN query_table(origin_table) USING (feature);

-- Gives each `fold` and `feature` whose counts are needed. The blend needs those of the pieces. A
-- fixed form and a vector sum over all their features, so they need every count that changes.
CREATE OR REPLACE MACRO _maxent_wanted_features(piece_table, pair_table, plan) AS TABLE
SELECT DISTINCT fold, feature
FROM query(_maxent_added_to(piece_table, [
    _maxent_call_for(plan, 'fixed', '_maxent_changing_pairs', [pair_table]),
    _maxent_call_for(plan, 'vector', '_maxent_every_dimension', [piece_table, pair_table])
]));

-- Takes _maxent_label_masses, and gives those that each fold has left.
CREATE OR REPLACE MACRO _maxent_remaining_masses(mass_table, judged_table) AS TABLE
SELECT
    fold, evidence, label_id, sum(label_mass) AS label_mass, sum(documents)::BIGINT AS documents
FROM (
    SELECT * REPLACE (unnest(folds) AS fold)
    FROM query_table(mass_table)
    CROSS JOIN (
        SELECT list_distinct(list_append(list(fold), 0)) AS folds FROM query_table(judged_table)
    )
    WHERE fold = 0
    UNION ALL BY NAME
    SELECT fold, evidence, label_id, -label_mass AS label_mass, -documents AS documents
    FROM query_table(mass_table)
    WHERE fold > 0
)
GROUP BY ALL
HAVING sum(documents) > 0;

-- Takes pairs and _maxent_wanted_features, and gives the wanted pairs that each fold has left.
CREATE OR REPLACE MACRO _maxent_remaining_pairs(pair_table, wanted_table) AS TABLE
SELECT
    fold, feature, label_id,
    _maxent_all.documents - coalesce(_maxent_held.documents, 0) AS documents,
    _maxent_all.mass - coalesce(_maxent_held.mass, 0) AS mass,
    _maxent_all.signatures - coalesce(_maxent_held.signatures, 0) AS signatures
FROM (SELECT * EXCLUDE (fold) FROM query_table(pair_table) WHERE fold = 0) AS _maxent_all
INNER JOIN (FROM query_table(wanted_table) WHERE fold > 0) USING (feature)
LEFT JOIN (FROM query_table(pair_table) WHERE fold > 0) AS _maxent_held
    USING (fold, feature, label_id)
WHERE _maxent_all.documents > coalesce(_maxent_held.documents, 0);

-- Takes pairs and those, and gives the counts of every fold's model.
CREATE OR REPLACE MACRO _maxent_fold_pairs(pair_table, remaining_table, plan) AS TABLE
WITH _maxent_of_all AS (FROM query_table(pair_table) WHERE fold = 0)

FROM query(_maxent_added_to(
    '_maxent_of_all', [_maxent_call_for(plan, 'tunes', 'query_table', [remaining_table])]
));

-- Takes _maxent_remaining_masses. Gives each `fold` and `label_id` its rows `in_label`, the fold's
-- `in_all`, and the label's `prior`, which goes by the rows' weights.
CREATE OR REPLACE MACRO _maxent_fold_sizes(mass_table, settings_table) AS TABLE
SELECT
    fold, label_id, documents AS in_label,
    sum(_maxent_if(_maxent_adds_to_whole(label_id, multi_label), documents, 0))
    OVER (PARTITION BY fold)::BIGINT AS in_all,
    sum(_maxent_if(_maxent_adds_to_whole(label_id, multi_label), amount, 0))
    OVER (PARTITION BY fold) AS all_amount,
    _maxent_prior_score(amount, all_amount, multi_label) AS prior,
    _maxent_prior_score(amount, all_amount, _maxent_against_all(multi_label, compete))
        AS share_score
FROM (
    SELECT
        fold, label_id, max(documents) AS documents,
        max(documents) - sum(_maxent_if(
            evidence = 'prior', 0, _maxent_excess(documents, label_mass)
        )) AS amount
    FROM query_table(mass_table)
    WHERE evidence IN ('prior', 'rounded rows')
    GROUP BY fold, label_id
)
CROSS JOIN (SELECT multi_label, compete FROM query_table(settings_table))
QUALIFY label_id != 0;
