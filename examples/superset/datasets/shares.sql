-- The latest month against all before it.
WITH dated AS (
    SELECT *, strftime(created_at, '%Y-%m') AS month FROM stored_routes
    WHERE true
    {% for one in get_filters('language', remove_filter=True) %}
        AND language {{ 'NOT' if one.op == 'NOT IN' }} IN {{ one.val | where_in }}
    {% endfor %}
),

months AS (SELECT min(month) AS first_month, max(month) AS last_month FROM dated),

latest AS (SELECT dated.* FROM dated CROSS JOIN months WHERE month = last_month),

-- maxent_shares needs rows, so a lone month is here too, and is left out below.
earlier AS (
    SELECT dated.* FROM dated CROSS JOIN months WHERE month < last_month OR month = first_month
)

SELECT concat('Before ', last_month) AS period, label AS team, share
FROM maxent_shares('model', 'earlier')
CROSS JOIN months
WHERE first_month < last_month
UNION ALL
SELECT concat('In ', last_month) AS period, label AS team, share
FROM maxent_shares('model', 'latest')
CROSS JOIN months
