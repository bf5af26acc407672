-- Scores each ticket once. A retrained model leaves earlier routes as they were made;
-- run with --full-refresh to score them all again.
{{ config(materialized="incremental") }}

WITH waiting AS (
    SELECT id, created_at, body
    FROM {{ ref("tickets") }}
    {% if is_incremental() %}
    ANTI JOIN {{ this }} USING (id)
    {% endif %}
)

SELECT
    id,
    created_at,
    routed_label AS predicted_team,
    probability,
    reason,
    (SELECT fingerprint FROM maxent_info({{ quoted(ref("team_model")) }})) AS model_fingerprint
FROM maxent_route(
    {{ quoted(ref("team_model")) }}, 'waiting', {{ quoted(ref("team_thresholds")) }}
)
