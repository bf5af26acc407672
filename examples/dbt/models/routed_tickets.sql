-- A rerun scores only the tickets that are new, were edited, or were routed by another model.
{{ config(materialized="incremental", unique_key="id") }}

WITH model AS (SELECT fingerprint FROM maxent_info({{ quoted(ref("team_model")) }})),

waiting AS (
    SELECT id, created_at, body, model.fingerprint AS model_fingerprint
    FROM {{ ref("tickets") }}
    CROSS JOIN model
    {% if is_incremental() %}
    EXCEPT
    SELECT id, created_at, body, model_fingerprint FROM {{ this }}
    {% endif %}
)

SELECT
    id,
    created_at,
    body,
    routed_label AS predicted_team,
    probability,
    reason,
    model_fingerprint,
    now() AS routed_at
FROM maxent_route({{ quoted(ref("team_model")) }}, 'waiting')
{{ limit_if_empty() }}
