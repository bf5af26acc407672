-- The model is surer of its training rows than of any others, so they would look like a change.
{{ config(materialized="table") }}

WITH unseen AS (
    SELECT body, date_trunc('month', created_at)::DATE AS month
    FROM {{ ref("tickets") }}
    WHERE split != 'train'
)

SELECT * FROM maxent_drift({{ quoted(ref("team_model")) }}, 'unseen', 'month')
{{ limit_if_empty() }}
