-- A click in the list of tickets filters on `ticket`, which is spelt as in routed.sql.
SELECT
    id, concat('#', id, ' ', body) AS ticket, coalesce(feature, '(nothing known)') AS evidence,
    CASE WHEN contribution >= 0 THEN predicted_label ELSE runner_up END AS favours,
    abs(contribution) AS strength
FROM maxent_explain('model', 'stored_routes', top := 6)
