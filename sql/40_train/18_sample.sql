-- The rows that training keeps, which tune the model and choose the phrases to count. Within the
-- budget they are the whole corpus, which is then read once, and the survey is empty.

-- Takes _maxent_any_input. Gives its first rows with `_maxent_id`, and whether each still
-- `_maxent_fits` in the budget. One that does not has no text.
CREATE OR REPLACE MACRO _maxent_head_of(input_table) AS TABLE
SELECT * REPLACE (CASE WHEN _maxent_fits THEN _maxent_content END AS _maxent_content)
FROM (
    SELECT
        *, row_number() OVER () AS _maxent_id,
        _maxent_id <= _maxent_budget_rows()
        AND _maxent_so_far(coalesce(strlen(_maxent_content), 0)::DOUBLE) <= _maxent_budget_bytes()
            AS _maxent_fits
    FROM query_table(input_table)
)
LIMIT _maxent_budget_rows() + 1;

-- Gives the sample as training's rows. Past the budget, one row stands for those that are the same.
-- A quarter of those that were drawn alike may be judged, and the others have the origin 'spare'.
CREATE OR REPLACE MACRO _maxent_sampled_rows(
    input_table, head_table, survey_table, settings_table, plan
) AS TABLE
WITH _maxent_drawn AS MATERIALIZED (
    SELECT
        _maxent_content, _maxent_fields, _maxent_vector, _maxent_label, _maxent_keys, _maxent_group,
        _maxent_row_weight, sum(_maxent_copies)::BIGINT AS _maxent_copies,
        row_number() OVER () AS _maxent_id,
        _maxent_if(bool_and(usual_cut > 1 OR _maxent_lot < usual_cut / 4), 'given', 'spare')
            AS _maxent_origin
    FROM _maxent_with_lots(input_table, survey_table)
    WHERE _maxent_lot < cut
    GROUP BY
        _maxent_content, _maxent_fields, _maxent_vector, _maxent_label, _maxent_keys, _maxent_group,
        _maxent_row_weight
),

_maxent_either AS NOT MATERIALIZED (
    FROM query_table(head_table) WHERE NOT EXISTS (FROM query_table(survey_table))
    UNION ALL BY NAME
    FROM _maxent_drawn
),

_maxent_in_shares AS (FROM _maxent_shared_out('_maxent_either', '_maxent_content'))

FROM _maxent_as_training_rows('_maxent_in_shares', settings_table, plan := plan);

-- Gives the checked labels of the whole corpus.
CREATE OR REPLACE MACRO _maxent_surveyed_labels(row_table, survey_table) AS TABLE
WITH _maxent_either AS (
    SELECT label, label_keys, copies FROM query_table(survey_table)
    UNION ALL
    SELECT label, label_keys, copies
    FROM query_table(row_table)
    WHERE NOT EXISTS (FROM query_table(survey_table))
)

FROM _maxent_label_dictionary('_maxent_either');
