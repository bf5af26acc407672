-- Training, stage 7: choose the form, its smoothing and its calibration on held-out rows.

CREATE OR REPLACE MACRO _maxent_unless_between(given, name, low, high, allowed) AS
CASE
    WHEN given[name] IS NOT null AND (try_cast(given[name] AS DOUBLE) BETWEEN low AND high) IS NOT true
        THEN concat(name, ' must be ', allowed, ', not ', given[name], '.')
END;

-- The closed form's options as one checked row; NULL means "tune it".
-- Under 'auto', giving an option of one method rules out the other.
CREATE OR REPLACE MACRO _maxent_method_settings(settings_table) AS TABLE
WITH _maxent_asked AS (
    SELECT
        given, multi_label,
        coalesce(given['method'], 'auto') AS method,
        coalesce(given['delta'], given['epsilon']) IS NOT null AS for_analytic,
        coalesce(given['alpha'], given['form']) IS NOT null AS for_multinomial
    FROM query_table(settings_table)
),

_maxent_checked AS (
    SELECT *, coalesce(
        CASE
            WHEN method NOT IN ('auto', 'analytic', 'multinomial') THEN concat(
                'method must be ''auto'', ''analytic'' or ''multinomial'', not ''', method, '''; ',
                '''inequality'', ''gaussian'' and ''standard'' are trained from Python or the command.'
            )
            WHEN given['form'] NOT IN ('own', 'ratio', 'complement') THEN concat(
                'form must be ''own'', ''ratio'' or ''complement'', not ''', given['form'], '''.'
            )
            WHEN method = 'analytic' AND for_multinomial OR method = 'multinomial' AND for_analytic
                THEN 'delta and epsilon belong to method ''analytic'', alpha and form to '
                || '''multinomial''; leave out the others.'
        END,
        _maxent_unless_between(given, 'alpha', 1e-12, 1e12, 'a number above 0'),
        _maxent_unless_between(given, 'delta', 1e-12, 1 - 1e-12, 'above 0 and below 1'),
        _maxent_unless_between(given, 'epsilon', 1e-12, 1 - 1e-12, 'above 0 and below 1')
    ) AS fault
    FROM _maxent_asked
)

SELECT
    CASE
        WHEN method != 'auto' OR for_analytic = for_multinomial THEN method
        WHEN for_analytic THEN 'analytic'
        ELSE 'multinomial'
    END AS method,
    given['form'] AS form,
    try_cast(given['alpha'] AS DOUBLE) AS alpha,
    try_cast(given['delta'] AS DOUBLE) AS delta,
    try_cast(given['epsilon'] AS DOUBLE) AS epsilon,
    multi_label
FROM _maxent_checked
WHERE _maxent_require(fault IS null, fault);

-- Every combination that the given options leave open. The first wins a tie. Heavier smoothing
-- would drown the words of a small label, which held-out rows cannot show.
CREATE OR REPLACE MACRO _maxent_candidates(settings_table) AS TABLE
WITH _maxent_grid (level, grid_alpha, grid_epsilon) AS (
    VALUES (1, 0.02e0, 0.03e0), (2, 0.1e0, 0.15e0), (3, 0.5e0, 0.5e0), (4, 0.003e0, 0.002e0)
),

_maxent_forms (place, grid_form) AS (
    VALUES (0, 'own'), (1, 'ratio'), (2, 'complement'), (3, 'analytic')
)

SELECT
    4 * place + level AS candidate,
    level,
    grid_form AS form,
    {
        'alpha': coalesce(alpha, grid_alpha),
        'delta': coalesce(delta, grid_epsilon),
        'epsilon': coalesce(epsilon, grid_epsilon)
    } AS smoothing,
    multi_label
FROM _maxent_method_settings(settings_table)
CROSS JOIN _maxent_grid
CROSS JOIN _maxent_forms
WHERE _maxent_if(
    grid_form = 'analytic',
    (method = 'analytic' OR method = 'auto' AND NOT multi_label)
    AND (level = 1 OR delta IS null OR epsilon IS null),
    method != 'analytic'
    AND grid_form = coalesce(form, _maxent_if(multi_label, 'ratio', grid_form))
    AND (level = 1 OR alpha IS null)
);

-- Per candidate, its mistakes, and to break ties a smooth count of them, if it makes any.
CREATE OR REPLACE MACRO _maxent_candidate_results(cell_table) AS TABLE
WITH _maxent_outcomes AS (
    SELECT
        candidate,
        id,
        count(*) FILTER (is_true != (score >= 0)) AS wrong_signs,
        max(score) FILTER (is_true) - max(score) FILTER (NOT is_true) AS margin
    FROM query_table(cell_table)
    GROUP BY candidate, id
)

SELECT
    candidate,
    count(*) FILTER (margin <= 0) AS wrong_documents,
    sum(wrong_signs) AS wrong_labels,
    _maxent_exact_sum(_maxent_sigmoid(-margin)) * least(wrong_documents, 1) AS soft_mistakes
FROM _maxent_outcomes
GROUP BY candidate;

-- One row for each label: the winning `form` and `smoothing`, the label's `slope` and `bias`,
-- and `held_out_accuracy`. With everything given and no calibration, nothing is sampled.
CREATE OR REPLACE MACRO _maxent_tune(
    row_table, label_table, count_table, histogram_table, settings_table
) AS TABLE
WITH _maxent_entrants AS MATERIALIZED (FROM _maxent_candidates(settings_table)),

_maxent_plan AS MATERIALIZED (
    SELECT
        calibrate, multi_label, calibrate OR (SELECT count(*) > 1 FROM _maxent_entrants) AS needed
    FROM query_table(settings_table)
),

_maxent_available AS NOT MATERIALIZED (
    FROM query_table(row_table) WHERE (SELECT needed FROM _maxent_plan)
),

_maxent_distinct AS MATERIALIZED (FROM _maxent_distinct_rows('_maxent_available')),

_maxent_picked AS (FROM _maxent_tuning_rows('_maxent_available', '_maxent_distinct', label_table)),

-- Copies of a row are no further evidence of how sure to be.
_maxent_examples AS (
    SELECT label_id, count(*) AS in_label, (SELECT count(*) FROM _maxent_distinct) AS in_all
    FROM (SELECT unnest(label_keys) AS label_key FROM _maxent_distinct)
    INNER JOIN query_table(label_table) ON label_key = _maxent_key(label)
    GROUP BY label_id
),

_maxent_numbered AS (FROM _maxent_with_label_ids('_maxent_picked', label_table)),

_maxent_trial AS MATERIALIZED (
    FROM _maxent_with_distinct_features('_maxent_numbered', settings_table)
),

_maxent_scores AS MATERIALIZED (
    SELECT
        candidate, id, label_id, score,
        known_features > 0 AS has_evidence,
        list_contains(label_ids, label_id) AS is_true
    FROM _maxent_held_out_scores(
        '_maxent_trial', count_table, histogram_table, label_table, '_maxent_entrants',
        settings_table
    )
    INNER JOIN (SELECT id, label_ids FROM _maxent_trial) USING (id)
),

-- A row teaches nothing if its words, or its one label, left with its fold.
_maxent_informative AS MATERIALIZED (
    SELECT id, list(label_id) FILTER (is_true) AS true_ids
    FROM _maxent_scores
    WHERE has_evidence AND candidate = (SELECT min(candidate) FROM _maxent_entrants)
    GROUP BY id
    HAVING (SELECT multi_label FROM _maxent_plan) OR bool_or(is_true) AND count(*) > 1
),

_maxent_well_tested AS (
    SELECT label_id
    FROM (SELECT unnest(true_ids) AS label_id FROM _maxent_informative WHERE id > 0)
    GROUP BY label_id
    HAVING count(*) >= 5
),

-- Labels with hardly any held-out evidence must at least recognise their own rows.
_maxent_usable AS MATERIALIZED (
    SELECT id FROM _maxent_informative WHERE id > 0
    UNION
    SELECT id
    FROM (SELECT id, unnest(true_ids) AS label_id FROM _maxent_informative)
    SEMI JOIN (FROM _maxent_trial WHERE stands_in) USING (id)
    ANTI JOIN _maxent_well_tested USING (label_id)
),

_maxent_evidence AS NOT MATERIALIZED (FROM _maxent_scores SEMI JOIN _maxent_usable USING (id)),

_maxent_own_scores AS MATERIALIZED (
    SELECT _maxent_scores.*, multi_label, 0 AS bias
    FROM _maxent_scores
    CROSS JOIN _maxent_plan
    WHERE id < 0 AND has_evidence
),

_maxent_raw_results AS MATERIALIZED (
    FROM _maxent_candidate_results('_maxent_evidence')
    LEFT JOIN (
        SELECT candidate, min(margin) > 0 AS separates
        FROM _maxent_training_margins('_maxent_own_scores')
        GROUP BY candidate
    ) USING (candidate)
    CROSS JOIN _maxent_plan
),

-- If the winner without calibration gets all its training rows right, so must the winner with it.
_maxent_eligible AS (
    FROM _maxent_raw_results
    QUALIFY separates OR first_value(separates) OVER (
        ORDER BY
            _maxent_if(multi_label, wrong_labels, wrong_documents) ASC,
            round(soft_mistakes) ASC NULLS LAST,
            candidate ASC
    ) IS NOT true
),

-- Calibration changes the ranking, so as many candidates are calibrated as a fixed budget allows.
_maxent_shortlist AS MATERIALIZED (
    SELECT candidate, separates
    FROM _maxent_eligible
    QUALIFY
        NOT calibrate
        OR (row_number() OVER (ORDER BY wrong_documents ASC, candidate ASC) - 1)
        * (SELECT count(*) FROM _maxent_usable)
        * (SELECT max(label_id) FROM query_table(label_table)) < _maxent_if(multi_label, 1.5e6, 3e5)
),

_maxent_to_calibrate AS MATERIALIZED (
    SELECT _maxent_evidence.*, multi_label, in_label, in_all
    FROM _maxent_evidence
    SEMI JOIN _maxent_shortlist USING (candidate)
    INNER JOIN _maxent_examples USING (label_id)
    CROSS JOIN _maxent_plan
    WHERE calibrate
),

-- Nothing shows that an untested label is chosen too often, so it gets the others' mean bias.
_maxent_fitted AS MATERIALIZED (
    SELECT candidate, label_id, slope, _maxent_if(is_tested, bias, coalesce(round(
        sum(_maxent_on_grid(bias)) FILTER (is_tested) OVER (PARTITION BY candidate)
        / nullif(count(*) FILTER (is_tested) OVER (PARTITION BY candidate), 0), 6
    ), 0)) AS bias
    FROM (
        SELECT *, multi_label OR label_id IN (FROM _maxent_well_tested) AS is_tested
        FROM _maxent_calibrate('_maxent_to_calibrate')
        CROSS JOIN _maxent_plan
    )
),

_maxent_separated AS (
    SELECT _maxent_own_scores.* REPLACE (slope * score AS score, _maxent_fitted.bias AS bias)
    FROM _maxent_own_scores
    INNER JOIN _maxent_fitted USING (candidate, label_id)
    SEMI JOIN (FROM _maxent_shortlist WHERE separates) USING (candidate)
),

-- Biases are scaled down until every such row keeps a tenth of its margin.
_maxent_calibrations AS MATERIALIZED (
    SELECT candidate, label_id, slope, bias * least(room, 1) AS bias
    FROM _maxent_fitted
    LEFT JOIN (
        SELECT candidate, round(min(0.9 * margin / -lift), 6) AS room
        FROM _maxent_training_margins('_maxent_separated')
        WHERE lift < 0
        GROUP BY candidate
    ) USING (candidate)
),

_maxent_finalists AS MATERIALIZED (
    SELECT _maxent_scores.* REPLACE (
        _maxent_if(has_evidence, coalesce(bias + slope * score, score), score) AS score
    )
    FROM _maxent_scores
    LEFT JOIN _maxent_calibrations USING (candidate, label_id)
    SEMI JOIN _maxent_shortlist USING (candidate)
),

_maxent_final_evidence AS (FROM _maxent_finalists SEMI JOIN _maxent_usable USING (id)),

_maxent_winner AS MATERIALIZED (
    SELECT candidate, form, smoothing
    FROM _maxent_entrants
    LEFT JOIN _maxent_candidate_results('_maxent_final_evidence') USING (candidate)
    ORDER BY
        _maxent_if(multi_label, wrong_labels, wrong_documents) ASC NULLS LAST,
        round(soft_mistakes) ASC NULLS LAST,
        candidate ASC
    LIMIT 1
),

-- As maxent_evaluate would judge each held-out row: with several labels, by the whole set.
-- Labels that tie for the best share the credit.
_maxent_verdicts AS (
    SELECT
        id,
        CASE
            WHEN any_value(multi_label AND best >= 0) THEN bool_and(is_true = (score >= 0))::INTEGER
            WHEN count(*) FILTER (is_true) != 1 THEN 0
            ELSE count(*) FILTER (is_true AND score = best) / count(*) FILTER (score = best)
        END AS credit,
        count(*) FILTER (is_true) AS known_truths
    FROM (
        SELECT *, max(score) OVER (PARTITION BY id) AS best
        FROM _maxent_finalists
        SEMI JOIN _maxent_winner USING (candidate)
        WHERE id > 0
    )
    CROSS JOIN _maxent_plan
    GROUP BY id
),

_maxent_accuracy AS (
    SELECT
        _maxent_exact_sum(credit * (known_truths = len(label_ids))::INTEGER) / nullif(count(*), 0)
            AS held_out_accuracy
    FROM _maxent_verdicts
    INNER JOIN _maxent_trial USING (id)
    SEMI JOIN (FROM _maxent_informative WHERE id > 0) ON true
),

_maxent_calibration AS (FROM _maxent_calibrations SEMI JOIN _maxent_winner USING (candidate))

SELECT label_id, form, smoothing, slope, bias, held_out_accuracy
FROM _maxent_fill_calibration(label_table, '_maxent_calibration')
CROSS JOIN _maxent_winner
CROSS JOIN _maxent_accuracy;

-- The choice as a table of one candidate.
CREATE OR REPLACE MACRO _maxent_chosen_candidate(choice_table, settings_table) AS TABLE
SELECT 0 AS candidate, 1 AS level, form, smoothing, held_out_accuracy, multi_label
FROM (SELECT form, smoothing, held_out_accuracy FROM query_table(choice_table) WHERE label_id = 1)
CROSS JOIN (SELECT multi_label FROM query_table(settings_table));
