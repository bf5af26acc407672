-- A click in the list of tickets filters on that cell's column, so every such column is here too.
WITH routed AS MATERIALIZED (
    SELECT * EXCLUDE (reason), coalesce(reason, 'routed') AS decision
    FROM maxent_route('model', 'held_back', 'thresholds')
)

SELECT
    id, concat('#', id, ' ', body) AS ticket, team, predicted_label AS predicted, decision,
    coalesce(feature, '(nothing known)') AS evidence,
    CASE WHEN contribution >= 0 THEN predicted_label ELSE runner_up END AS favours,
    abs(contribution) AS strength
FROM maxent_explain('model', 'routed', top := 6)
