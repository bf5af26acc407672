-- The routes as `maxent-duckdb score` stored them. This query scores nothing.
SELECT
    id, created_at, channel, language, body AS ticket, team,
    predicted_label AS predicted, probability, routed_label, coalesce(reason, 'routed') AS decision
FROM stored_routes
