SELECT
    id, concat('#', id, ' ', body) AS ticket, team, predicted_label AS predicted, probability,
    routed_label, coalesce(reason, 'routed') AS decision
FROM maxent_route('model', 'held_back', 'thresholds')
