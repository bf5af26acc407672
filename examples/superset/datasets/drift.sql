-- The early months hold few tickets, so together they are the reference.
WITH dated AS (
    SELECT *, CASE
        WHEN created_at < DATE '2026-09-01' THEN '2026-01 to 08'
        ELSE strftime(created_at, '%Y-%m')
    END AS month
    FROM stored_routes
)

SELECT
    period, documents AS tickets, known_share, label_shift, q_value,
    CASE
        WHEN period = min(period) OVER (PARTITION BY true) THEN 'reference'
        WHEN q_value < 0.05 THEN 'changed'
        ELSE 'no sign of change'
    END AS verdict,
    -- Some words are new in any month, by chance.
    coalesce(CASE WHEN q_value < 0.05 THEN array_to_string(new_features[1:3], ', ') END, '') AS new_words
FROM maxent_drift('model', 'dated', 'month')
