-- A month may hold few tickets, so the months of the first 100 are together the reference.
WITH first_months AS (
    SELECT date_trunc('month', min(created_at)) AS since, date_trunc('month', max(created_at)) AS till
    FROM (SELECT created_at FROM stored_routes ORDER BY created_at LIMIT 100)
),

dated AS (
    SELECT
        stored_routes.*,
        CASE
            WHEN date_trunc('month', created_at) <= till THEN since
            ELSE date_trunc('month', created_at)
        END AS month
    FROM stored_routes
    CROSS JOIN first_months
    WHERE true
    {% for one in get_filters('language', remove_filter=True) %}
        AND language {{ 'NOT' if one.op == 'NOT IN' }} IN {{ one.val | where_in }}
    {% endfor %}
)

SELECT
    CASE
        WHEN period = since AND since < till
            THEN concat(strftime(since, '%Y-%m'), ' to ', strftime(till, '%Y-%m'))
        ELSE coalesce(strftime(period, '%Y-%m'), 'no date')
    END AS period,
    documents AS tickets, known_share, label_shift, q_value,
    CASE
        WHEN drift.period = min(drift.period) OVER (PARTITION BY true) THEN 'reference'
        WHEN q_value < 0.05 THEN 'changed'
        ELSE 'no sign of change'
    END AS verdict,
    -- Some words are new in any month, by chance.
    coalesce(CASE WHEN q_value < 0.05 THEN array_to_string(new_features[1:3], ', ') END, '') AS new_words
FROM maxent_drift('model', 'dated', 'month') AS drift
CROSS JOIN first_months
