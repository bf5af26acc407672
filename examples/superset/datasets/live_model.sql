-- Between `publish` and the next `score`, the stored routes are still those of the earlier model.
SELECT
    version, fingerprint,
    CASE
        WHEN EXISTS (
            SELECT 1 FROM scored_files
            WHERE status = 'pending'
                OR (status = 'scored' AND scored_files.fingerprint != info.fingerprint)
        ) THEN 'stale: run score'
        ELSE 'by this model'
    END AS routes,
    (
        SELECT coalesce(string_agg(file, ', ' ORDER BY file), 'none')
        FROM scored_files
        WHERE status = 'failed'
    ) AS failed_files
FROM maxent_info('model') AS info
CROSS JOIN live_version
