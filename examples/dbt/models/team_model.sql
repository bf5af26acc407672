-- One statement makes the model and its thresholds, so neither can be older than the other.
{{ config(materialized="table") }}

{% set options = "text_column := 'body', label_column := 'team'" %}

WITH training AS (SELECT body, team FROM {{ ref("tickets") }} WHERE split = 'train'),

trained AS MATERIALIZED (SELECT * FROM maxent_train('training', {{ options }})),

held_out AS MATERIALIZED (SELECT * FROM maxent_cross_validate('training', {{ options }})),

thresholds AS MATERIALIZED (
    SELECT *
    FROM maxent_threshold(
        'held_out', min_precision := {{ var("min_precision") }}, {{ options }}
    )
)

SELECT * FROM maxent_with_thresholds('trained', 'thresholds')
{{ limit_if_empty() }}
