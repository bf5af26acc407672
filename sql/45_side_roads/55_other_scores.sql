-- Held-out scores that are no part of the blend's join, which the plan's word 'others' lets in.

-- Tags that do not compete are each weighed against all the rows, as label 0. This gives the part
-- scores by which every label then falls.
CREATE OR REPLACE MACRO _maxent_rival_parts(
    trial_table, known_table, weight_table, size_table
) AS TABLE
SELECT id, label_id, part, COLUMNS('^score_.$')
FROM (
    SELECT id, part, _maxent_grid_sum(value * COLUMNS('^(score_.)$')) AS "\1"
    FROM query_table(known_table)
    INNER JOIN (FROM query_table(weight_table) WHERE label_id = 0 AND part > 0) USING (word)
    GROUP BY id, part
)
INNER JOIN (SELECT id, fold FROM query_table(trial_table)) USING (id)
INNER JOIN query_table(size_table) USING (fold);

-- Gives the part scores that do not come from joining the values with the weights.
CREATE OR REPLACE MACRO _maxent_other_parts(
    trial_table, value_table, known_table, weight_table, count_table, wanted_table, size_table,
    component_table, plan
) AS TABLE
WITH _maxent_of_rival AS (
    FROM _maxent_rival_parts(trial_table, known_table, weight_table, size_table)
)

FROM query(_maxent_added_to('_maxent_of_rival', [
    _maxent_call_for(
        plan, 'vector', '_maxent_vector_parts', [trial_table, count_table, component_table]
    ),
    _maxent_call_for(plan, 'fixed', '_maxent_fixed_parts', [
        trial_table, value_table, count_table, wanted_table, size_table, component_table
    ])
]));

-- Takes part scores and _maxent_part_slopes, and gives each `id` and `label_id` a `score`.
CREATE OR REPLACE MACRO _maxent_sloped_parts(score_table, slope_table) AS TABLE
SELECT id, label_id, _maxent_blended_weight(_maxent_part, _maxent_slope) AS score
FROM query_table(score_table) AS _maxent_part
INNER JOIN query_table(slope_table) AS _maxent_slope USING (part);

-- Takes part scores, and gives those of the _maxent_contestants, each with its `place`
-- among the rivals, which is NULL for a true label.
CREATE OR REPLACE MACRO _maxent_contestants_parts(score_table, contestant_table) AS TABLE
SELECT id, label_id, list_position(rival_ids, label_id) AS place, part, COLUMNS('^score_.$')
FROM query_table(score_table)
INNER JOIN query_table(contestant_table) USING (id)
WHERE place > 0 OR list_contains(true_ids, label_id);
