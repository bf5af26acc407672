-- What only older models need (docs/model-format.md). Format 1 has no checksum, so it has checks of
-- its own, which join the path in _maxent_checked_model.

-- Whether a model has checksums and a seal, as every format but the first has.
CREATE OR REPLACE MACRO _maxent_is_sealed(format_version) AS format_version > 1;

-- Whether a closed form was trained before format 3. Its header may not show it, since adding
-- thresholds raises that, but only later ones have an evening prior.
CREATE OR REPLACE MACRO _maxent_is_before_format_3(stored) AS stored['evening_prior'] IS null;

-- Gives one row. Format 1's rare rows are always counted, as `format_1_rare`. Without count_rows,
-- nothing but a search can tell its `repeats`.
CREATE OR REPLACE MACRO _maxent_format_1_totals(model, head_table) AS TABLE
SELECT
    count(*) FILTER (kind = 'rare') AS format_1_rare,
    count(pair) - count(DISTINCT pair) AS repeats
FROM (
    SELECT kind, CASE WHEN is_uncounted THEN feature || ' ' || label_id END AS pair
    FROM _maxent_model_rows(model)
    CROSS JOIN (
        SELECT stored['count_rows'] IS null AS is_uncounted
        FROM query_table(head_table)
        WHERE NOT _maxent_is_sealed(format_version)
    )
);

-- What is wrong with a model of format 1, by the facts of _maxent_checked_model, or NULL.
CREATE OR REPLACE MACRO _maxent_format_1_damage(
    features, pairs, has_counts, multi_label, pair_documents, feature_documents, lost_rows,
    constants, documents, all_odds, broken_rows, massless_rows
) AS
CASE
    WHEN
        features = 0
        OR has_counts
        AND (pairs = 0 OR NOT multi_label AND pair_documents != feature_documents)
        THEN 'some of its rows are missing'
    -- With no weight at all, a fit gives each label its share.
    WHEN pairs = 0 AND lost_rows IS null AND list_max(list_transform(
        constants,
        lambda _maxent_label: abs(
            _maxent_label['documents'] / documents - _maxent_label['odds']
            / _maxent_if(multi_label, 1 + _maxent_label['odds'], all_odds)
        )
    )) > 1e-3 THEN 'its weights are missing'
    WHEN broken_rows > 0 OR has_counts AND massless_rows > 0
        THEN 'some of its numbers are missing'
END;
