-- Give maxent_cross_validate the rows and options that team_model has.
{{ config(materialized="table") }}

WITH training AS (SELECT body, team FROM {{ ref("tickets") }} WHERE split = 'train'),

held_out AS (
    SELECT * FROM maxent_cross_validate('training', text_column := 'body', label_column := 'team')
)

SELECT *
FROM maxent_threshold(
    'held_out', min_precision := {{ var("min_precision") }}, label_column := 'team'
)
