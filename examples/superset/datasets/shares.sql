WITH earlier AS (SELECT * FROM stored_routes WHERE created_at < DATE '2026-12-01'),

december AS (SELECT * FROM stored_routes WHERE created_at >= DATE '2026-12-01')

SELECT 'Before December' AS period, label AS team, share FROM maxent_shares('model', 'earlier')
UNION ALL
SELECT 'December' AS period, label AS team, share FROM maxent_shares('model', 'december')
