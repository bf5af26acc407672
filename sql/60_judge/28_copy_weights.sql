-- Near copies as evidence.

-- Takes rows with `id` and `content`. Gives each `id` its `weight`, so that near copies weigh 1
-- together.
CREATE OR REPLACE MACRO _maxent_copy_weights(row_table) AS TABLE
WITH _maxent_texts AS MATERIALIZED (
    SELECT id, content, _maxent_copy_key_of(content) AS copy_key
    FROM (
        SELECT id, _maxent_plainly_normalised(content) AS content
        FROM (SELECT id, any_value(content) AS content FROM query_table(row_table) GROUP BY id)
    )
)

SELECT id, _maxent_if(family IS null, 1, 1 / count(*) OVER (PARTITION BY family)) AS weight
FROM _maxent_texts
LEFT JOIN _maxent_families('_maxent_texts') USING (copy_key);
