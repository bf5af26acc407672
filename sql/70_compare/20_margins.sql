-- Every document against every other label, by counts that never saw its fold.
-- The texts are tokenised and counted once, whatever the number of pairs.

CREATE OR REPLACE MACRO _maxent_comparing_folds() AS [1, 2, 3, 4, 5];

-- Takes _maxent_collection_units. Gives a `member` for each `id` and `label_id` of it, and the
-- `fold` that judges it. The bits of `withheld` name every fold that judges a copy, and so may not
-- learn from it. Copies in several groups share a `cluster`, since they are right or wrong
-- together.
CREATE OR REPLACE MACRO _maxent_members(unit_table, label_table, is_grouped) AS TABLE
WITH _maxent_memberships AS MATERIALIZED (
    SELECT id, unit, copy_key, unnest(label_ids) AS label_id FROM query_table(unit_table)
),

-- A unit with several labels is dealt with the rarest, whose units must not all share a fold.
_maxent_by_rarity AS (
    SELECT unit, label_id AS label_keys
    FROM _maxent_memberships
    SEMI JOIN _maxent_units_by_label(unit_table, label_table, is_grouped) USING (label_id)
)

SELECT
    id,
    row_number() OVER () AS member,
    label_id,
    fold,
    bit_or(1 << fold) OVER copies AS withheld,
    min(unit) OVER copies AS cluster
FROM _maxent_memberships
INNER JOIN _maxent_deal_folds('_maxent_by_rarity', len(_maxent_comparing_folds())) USING (unit)
WINDOW copies AS (PARTITION BY copy_key);

CREATE OR REPLACE MACRO _maxent_learns(fold, withheld) AS withheld & (1 << fold) = 0;

-- The smoothing is fixed, so that nothing is tuned on the labels.
CREATE OR REPLACE MACRO _maxent_comparing_alpha() AS 0.02e0;

-- A feature's multinomial weight in one fold's model, less an unseen feature's. It is above 0
-- exactly if that model has seen the feature.
CREATE OR REPLACE MACRO _maxent_fold_weight(fold, withheld, mass) AS
_maxent_on_grid(ln(
    1 + sum(_maxent_if(_maxent_learns(fold, withheld), mass, 0))::BIGINT
    / (_maxent_comparing_alpha() * _maxent_mass_unit())
));

-- Takes the documents and their _maxent_members. Gives `member`, `label_id`, `fold`, `rival` and
-- the `margin`: the log-odds of its label over the rival, per feature that either has seen. There
-- is no row if there is no such feature.
CREATE OR REPLACE MACRO _maxent_margins(document_table, member_table, settings_table) AS TABLE
WITH _maxent_massed AS NOT MATERIALIZED (
    SELECT
        member, label_id, fold, withheld, features,
        (_maxent_mass_unit() / sqrt(greatest(len(features), 1)))::BIGINT AS mass
    FROM query_table(document_table)
    INNER JOIN query_table(member_table) USING (id)
),

_maxent_seen AS NOT MATERIALIZED (
    SELECT member, label_id, fold, withheld, mass, unnest(features) AS feature FROM _maxent_massed
),

-- A feature of a single document is unknown whenever it is met.
_maxent_recurring AS MATERIALIZED (
    SELECT feature
    FROM (SELECT unnest(features) AS feature FROM query_table(document_table))
    GROUP BY feature
    HAVING count(*) >= (SELECT greatest(features.min_count, 2) FROM query_table(settings_table))
),

_maxent_weights AS MATERIALIZED (
    SELECT feature, label_id, [
        _maxent_fold_weight(1, withheld, mass), _maxent_fold_weight(2, withheld, mass),
        _maxent_fold_weight(3, withheld, mass), _maxent_fold_weight(4, withheld, mass),
        _maxent_fold_weight(5, withheld, mass)
    ] AS by_fold
    FROM _maxent_seen
    SEMI JOIN _maxent_recurring USING (feature)
    GROUP BY feature, label_id
),

_maxent_fold_weights AS NOT MATERIALIZED (
    SELECT feature, label_id, unnest(_maxent_comparing_folds()) AS fold, unnest(by_fold) AS weight
    FROM _maxent_weights
),

_maxent_looked_up AS (
    SELECT member, fold, feature, (by_fold[fold] = 0)::INTEGER AS is_new
    FROM _maxent_seen
    INNER JOIN _maxent_weights USING (feature, label_id)
),

_maxent_sums AS MATERIALIZED (
    SELECT member, label_id, sum(weight) AS total, count(*) AS known, sum(is_new) AS known_only_here
    FROM _maxent_looked_up
    INNER JOIN _maxent_fold_weights USING (fold, feature)
    WHERE weight > 0
    GROUP BY member, label_id
),

_maxent_label_masses AS MATERIALIZED (
    SELECT label_id, judging AS fold, ln(sum(mass * len(features))) AS log_mass
    FROM _maxent_massed
    CROSS JOIN (SELECT unnest(_maxent_comparing_folds()) AS judging)
    WHERE _maxent_learns(judging, withheld) AND len(features) > 0
    GROUP BY label_id, judging
),

_maxent_own AS (
    SELECT
        member, label_id, fold,
        log_mass AS own_log_mass, coalesce(total, 0) AS own_total, coalesce(known, 0) AS own_known
    FROM query_table(member_table)
    INNER JOIN _maxent_label_masses USING (label_id, fold)
    LEFT JOIN _maxent_sums USING (member, label_id)
),

_maxent_matches AS (
    SELECT _maxent_own.*, _maxent_rival.label_id AS rival, log_mass
    FROM _maxent_own
    INNER JOIN _maxent_label_masses AS _maxent_rival USING (fold)
    WHERE _maxent_own.label_id != _maxent_rival.label_id
)

SELECT
    member, label_id, fold, rival,
    (own_total - coalesce(total, 0)) / (own_known + coalesce(known_only_here, 0))
    - (own_log_mass - log_mass) AS margin
FROM _maxent_matches
LEFT JOIN (SELECT * RENAME (label_id AS rival) FROM _maxent_sums) USING (member, rival)
WHERE own_known + coalesce(known_only_here, 0) > 0
UNION ALL BY NAME
SELECT 0 AS member
FROM query_table(settings_table)
WHERE _maxent_only_runs_checks(
    NOT _maxent_enough_features((SELECT count(*) FROM _maxent_recurring), features.min_count)
);

-- Takes _maxent_margins. Gives `label_id`, `rival`, `cluster` and a `credit` for each member: 1 if
-- it was classified rightly, 0 if wrongly, and a half for a tie. Counts favour the larger
-- collection, so the threshold lies midway between the two labels' mean margins in the other folds.
CREATE OR REPLACE MACRO _maxent_credits(margin_table, member_table, label_table) AS TABLE
WITH _maxent_fold_margins AS (
    SELECT label_id, rival, fold, count(*) AS members, _maxent_exact_sum(margin) AS total
    FROM query_table(margin_table)
    GROUP BY label_id, rival, fold
),

_maxent_usual AS MATERIALIZED (
    SELECT label_id, rival, judging AS fold, _maxent_exact_sum(total) / sum(members) AS usual
    FROM _maxent_fold_margins
    CROSS JOIN (SELECT unnest(_maxent_comparing_folds()) AS judging)
    WHERE fold != judging
    GROUP BY label_id, rival, judging
),

_maxent_midpoints AS (
    SELECT label_id, rival, fold, (usual - rival_usual) / 2 AS midpoint
    FROM _maxent_usual
    INNER JOIN (
        SELECT rival AS label_id, label_id AS rival, fold, usual AS rival_usual
        FROM _maxent_usual AS _maxent_reversed
    ) USING (label_id, rival, fold)
),

_maxent_decided AS (
    SELECT member, rival, (1 + sign(round(margin - coalesce(midpoint, 0), 9))) / 2 AS credit
    FROM query_table(margin_table)
    LEFT JOIN _maxent_midpoints USING (label_id, rival, fold)
)

SELECT label_id, rival, cluster, coalesce(credit, 0.5) AS credit
FROM query_table(member_table)
CROSS JOIN (SELECT label_id AS rival FROM query_table(label_table))
LEFT JOIN _maxent_decided USING (member, rival)
WHERE label_id != rival;
