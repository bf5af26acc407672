-- Between `publish` and the next `score`, the stored routes are still those of the earlier model.
SELECT
    version, fingerprint,
    CASE
        WHEN EXISTS (
            SELECT 1 FROM scored_files
            WHERE status != 'ignored'
                AND (status != 'scored' OR scored_files.fingerprint != info.fingerprint)
        ) THEN 'stale: run score'
        ELSE 'by this model'
    END AS routes
FROM maxent_info('model') AS info
CROSS JOIN live_version
