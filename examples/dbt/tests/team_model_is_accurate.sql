-- A row fails the test, and dbt build then skips whatever reads the model.
WITH held_out AS (SELECT body, team FROM {{ ref("tickets") }} WHERE split = 'test')

SELECT *
FROM maxent_evaluate(
    {{ quoted(ref("team_model")) }}, 'held_out', text_column := 'body', label_column := 'team'
)
WHERE coalesce(accuracy, 0) < {{ var("min_accuracy") }}
{{ limit_if_empty() }}
