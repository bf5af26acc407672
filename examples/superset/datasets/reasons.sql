-- The reasons for the ticket that was clicked, or else for the newest one that is shown.
WITH ticket AS MATERIALIZED (
    SELECT * FROM stored_routes
    WHERE true
    {% for one in get_filters('language', remove_filter=True) %}
        AND language {{ 'NOT' if one.op == 'NOT IN' }} IN {{ one.val | where_in }}
    {% endfor %}
    {% for one in get_filters('id', remove_filter=True) %}
        AND id IN {{ one.val | where_in }}
    {% endfor %}
    ORDER BY id DESC
    LIMIT 1
),

-- Until the next `score`, the model that routed it may not be the live one.
its_version AS (
    SELECT coalesce(
        max(model_file), error('The model that routed this ticket was removed; run score.')
    ) AS model_file
    FROM model_versions
    WHERE setting = 'seal' AND (
        value IN (SELECT fingerprint FROM route_files SEMI JOIN ticket USING (route_file))
        OR NOT EXISTS (SELECT 1 FROM ticket)
    )
),

its_model AS MATERIALIZED (
    SELECT * EXCLUDE (model_file) FROM model_versions INNER JOIN its_version USING (model_file)
)

SELECT
    id, coalesce(feature, '(nothing known)') AS evidence,
    CASE WHEN contribution >= 0 THEN predicted_label ELSE runner_up END AS favours,
    abs(contribution) AS strength
FROM maxent_explain('its_model', 'ticket', top := 6)
