-- The components' slopes, from held-out scores. A contest is one of a row's true labels against a
-- sample of its rivals.

-- The ranks of those rivals, and how many each stands for.
CREATE OR REPLACE MACRO _maxent_rival_ranks() AS [1, 2, 3, 6, 14, 32];

CREATE OR REPLACE MACRO _maxent_rival_weights() AS [1e0, 1, 1.5, 5, 12, 24];

CREATE OR REPLACE MACRO _maxent_in_tuning_folds(known_table, fact_table) AS TABLE
FROM query_table(known_table)
WHERE id IN (SELECT id FROM query_table(fact_table) WHERE fold <= _maxent_last_tuning_fold());

-- Takes and gives _maxent_known_values. Cross-validation scores every row, and the slopes need few.
CREATE OR REPLACE MACRO _maxent_tuning_values(known_table, fact_table, plan) AS TABLE
FROM query(_maxent_changed_for(
    plan, 'validates', '_maxent_in_tuning_folds', [known_table, fact_table]
));

-- Takes _maxent_held_out_scores by the usual slopes. Gives the `true_ids` and `rival_ids` of each
-- held-out `id` that shows something. One that is wrong by far more than any honest odds is a
-- freak, such as a phrase repeated a thousand times, and would outweigh all the others.
CREATE OR REPLACE MACRO _maxent_contestants(score_table, fact_table) AS TABLE
SELECT
    id, list(label_id) FILTER (is_true) AS true_ids,
    list_filter(
        list_select(arg_max(label_id, score, 32) FILTER (NOT is_true), _maxent_rival_ranks()),
        lambda _maxent_rival: _maxent_rival IS NOT null
    ) AS rival_ids
FROM (
    SELECT id, label_id, score, list_contains(true_ids, label_id) AS is_true
    FROM query_table(score_table)
    INNER JOIN _maxent_hashed(fact_table) USING (id)
    WHERE known_features > 0 AND fold BETWEEN 1 AND _maxent_last_tuning_fold()
)
GROUP BY id
HAVING NOT bool_and(is_true) AND max(score) - max(score) FILTER (is_true) < 40;

-- Gives each contest's `lot`, between 0 and 1, and its `leads`: a list for each rival, of what each
-- component gives it over the true label.
CREATE OR REPLACE MACRO _maxent_contests_of(
    contestant_table, fact_table, known_table, weight_table, other_table, component_table, plan
) AS TABLE
WITH _maxent_joined AS (
    SELECT id, label_id, place, part, value * COLUMNS('^(score_.)$') AS "\1"
    FROM (
        SELECT
            id, word, value, unnest(rival_ids || true_ids) AS label_id,
            unnest(range(1, len(rival_ids) + 1)) AS place
        FROM query_table(known_table)
        INNER JOIN _maxent_hashed(contestant_table) USING (id)
    )
    INNER JOIN query_table(weight_table) USING (word, label_id)
),

_maxent_by_part AS (
    SELECT id, label_id, place, part, _maxent_grid_sum(COLUMNS('^(score_.)$')) AS "\1"
    FROM query(_maxent_added_to('_maxent_joined', [_maxent_call_for(
        plan, 'others', '_maxent_contestants_parts', [other_table, contestant_table]
    )]))
    GROUP BY id, label_id, place, part
),

_maxent_by_label AS (
    SELECT
        id, place, list(part) AS parts,
        flatten(list([score_1, score_2, score_3, score_4, score_5])) AS slots
    FROM _maxent_by_part
    GROUP BY id, label_id, place
),

_maxent_by_row AS (
    SELECT
        id, unnest(list(scores) FILTER (place IS null)) AS truth,
        list_select(
            list(scores) FILTER (place > 0), list_grade_up(list(place) FILTER (place > 0), 'ASC')
        ) AS rivals
    FROM (
        SELECT id, place, list_transform(places, lambda _maxent_place: coalesce(
            slots[5 * (list_position(parts, _maxent_place // 5) - 1) + _maxent_place % 5 + 1], 0
        )) AS scores
        FROM _maxent_by_label
        CROSS JOIN (
            SELECT list(5 * part + slot - 1 ORDER BY component ASC) AS places
            FROM query_table(component_table)
        )
    )
    GROUP BY id
)

SELECT (row_key % 1000003) / 1000003 AS lot, list_transform(
    rivals,
    lambda _maxent_rival: list_transform(
        range(1, len(truth) + 1), lambda _maxent_at: _maxent_rival[_maxent_at] - truth[_maxent_at]
    )
) AS leads
FROM _maxent_by_row
INNER JOIN (SELECT id, row_key FROM query_table(fact_table)) USING (id);

-- Newton's equation for the shift of component i. `entries` has a row of the matrix for each
-- component, with the gradient first.
CREATE OR REPLACE MACRO _maxent_shift_equation(i, entries, slopes, usual, prior_precision) AS
list_append(
    list_transform(range(1, len(slopes) + 1), lambda _maxent_j: (
        coalesce(entries[(i - 1) * (len(slopes) + 1) + _maxent_j + 1], 0) * slopes[i]
        * slopes[_maxent_j] + _maxent_if(i = _maxent_j, prior_precision[i], 0)
    )),
    coalesce(entries[(i - 1) * (len(slopes) + 1) + 1], 0) * slopes[i]
    + prior_precision[i] * ln(slopes[i] / usual[i])
);

-- Takes contests, and gives each `component` its `slope`, by maximum entropy over the components.
-- Each slope is its usual one times exp(shift), with a normal prior on the shift: no slope turns
-- negative, and a few rows move them little.
CREATE OR REPLACE MACRO _maxent_blend(contest_table, component_table) AS TABLE
WITH RECURSIVE _maxent_rivals AS MATERIALIZED (
    SELECT lot, leads, list_transform(range(1, len(leads[1]) + 1), lambda _maxent_at: (
        list_transform(leads, lambda _maxent_rival: _maxent_rival[_maxent_at])
    )) AS by_component, 1.5e6 / count(*) OVER (PARTITION BY true) AS room
    FROM query_table(contest_table)
),

_maxent_newton AS (
    SELECT
        0 AS step, false AS is_settled, list(slope ORDER BY component ASC) AS slopes,
        slopes AS usual, list(prior_precision ORDER BY component ASC) AS prior_precision
    FROM query_table(component_table)
    UNION ALL
    (
        WITH _maxent_odds AS (
            SELECT
                lot, room, by_component,
                list_transform(range(1, len(leads) + 1), lambda _maxent_at: (
                    _maxent_rival_weights()[_maxent_at]
                    * exp(least(list_dot_product(leads[_maxent_at], slopes), 10))
                )) AS odds,
                list_sum(odds) AS total
            FROM _maxent_rivals
            CROSS JOIN (SELECT slopes FROM _maxent_newton WHERE NOT is_settled)
        ),

        -- The curvature costs the square of the components, so it is taken from a sample, in which
        -- a close contest has the better chance.
        _maxent_expected AS (
            SELECT
                lot, total / (1 + total) AS p,
                least(1, p * room / len(by_component) ** 2) AS chance,
                list_transform(by_component, lambda _maxent_leads: (
                    list_dot_product(_maxent_leads, odds) / (1 + total)
                )) AS gradient
            FROM _maxent_odds
            WHERE total > 0.002
        ),

        -- Column 0 of this matrix is the gradient. The rivals are taken for one. Leaving the mean
        -- lead out of the curvature overstates it, which damps the steps.
        _maxent_entries AS (
            SELECT place, _maxent_coarse_sum(product) AS entry
            FROM (
                SELECT
                    one * unnest(others) AS product,
                    unnest(range(start, start + len(others))) AS place
                FROM (
                    SELECT
                        unnest(gradient) AS one,
                        unnest(range(len(gradient))) * (len(gradient) + 1) AS start,
                        list_prepend(1, CASE WHEN lot < chance THEN list_transform(
                            gradient, lambda _maxent_x: _maxent_x / p / chance
                        ) END) AS others
                    FROM _maxent_expected
                )
            )
            GROUP BY place
        ),

        _maxent_solved AS (
            SELECT
                *,
                _maxent_solve(list_transform(range(1, len(slopes) + 1), lambda _maxent_i: (
                    _maxent_shift_equation(_maxent_i, entries, slopes, usual, prior_precision)
                ))) AS shifts
            FROM _maxent_newton
            CROSS JOIN (
                SELECT list(entry ORDER BY place ASC) AS entries
                FROM (
                    SELECT unnest(range(len(slopes) * (len(slopes) + 1))) AS place
                    FROM _maxent_newton
                )
                LEFT JOIN _maxent_entries USING (place)
            )
            WHERE NOT is_settled
        )

        SELECT
            step + 1,
            step = 9 OR greatest(list_max(shifts), -list_min(shifts)) < 0.04,
            list_transform(range(1, len(slopes) + 1), lambda _maxent_at: slopes[_maxent_at] * exp(
                -_maxent_clip(shifts[_maxent_at], -0.7, 0.7)
            )),
            usual, prior_precision
        FROM _maxent_solved
    )
)

SELECT unnest(range(1, len(slopes) + 1)) AS component, round(unnest(slopes), 6) AS slope
FROM _maxent_newton
WHERE is_settled;

-- Gives the components with their fitted `slope`, and the `share` of their kind of evidence in what
-- tells true labels from their rivals. Subwords that earn nothing leave the model.
CREATE OR REPLACE MACRO _maxent_fitted_recipe(
    contest_table, component_table, settings_table
) AS TABLE
WITH _maxent_mean_leads AS (
    SELECT component, -_maxent_coarse_sum(lead) / count(*) AS gap
    FROM (
        SELECT unnest(leads) AS lead, unnest(range(1, len(leads) + 1)) AS component
        FROM (SELECT unnest(leads) AS leads FROM query_table(contest_table))
    )
    GROUP BY component
),

_maxent_by_evidence AS (
    SELECT
        * EXCLUDE (gap),
        CASE WHEN evidence != 'prior' THEN greatest(
            sum(_maxent_on_grid(slope * gap)) OVER (PARTITION BY evidence), 1e-9
        ) END AS gap
    FROM (SELECT * EXCLUDE (slope) FROM query_table(component_table))
    INNER JOIN _maxent_blend(contest_table, component_table) USING (component)
    LEFT JOIN _maxent_mean_leads USING (component)
)

SELECT * EXCLUDE (gap, may_drop), round(gap / sum(
    _maxent_if(slot = 1 OR evidence = 'text', _maxent_on_grid(gap), 0)
) OVER (PARTITION BY true), 3) AS share
FROM _maxent_by_evidence
CROSS JOIN (SELECT given['subwords'] IS null AS may_drop FROM query_table(settings_table))
QUALIFY evidence != 'subwords' OR share >= 0.01 OR NOT may_drop;
