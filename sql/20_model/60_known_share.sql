-- How much of a text like its training rows a model knows, which routing goes by.

-- A model's setting, unchecked: each caller also scores with the model, which checks it.
CREATE OR REPLACE MACRO _maxent_setting_of(model, name) AS (
    SELECT min(value) FROM _maxent_model_rows(model) WHERE kind = 'setting' AND setting = name
);

-- Gives the `usual_share` of a new row's words and phrases that the model should know, if the row
-- is like the training rows. Leave one of those out, with its copies, and the rarest features are
-- lost. No row for a model with no text, and NULL for one that cannot tell.
CREATE OR REPLACE MACRO _maxent_usual_known_share(model) AS TABLE
WITH _maxent_by_count AS MATERIALIZED (
    SELECT kind, documents, sum(documents) AS mentions
    FROM _maxent_model_rows(model)
    -- A rare feature with one label may have no total, but then its pairs add up to it.
    WHERE setting IS null AND (
        kind = 'feature'
        OR kind = 'rare' AND (label_id = 0) = (_maxent_setting_of(model, 'multi_label') = 'true')
    )
    GROUP BY kind, documents
),

_maxent_cut AS (
    SELECT
        min(documents) AS fewest,
        try_cast(_maxent_setting_of(model, 'min_count') AS BIGINT) AS min_count
    FROM _maxent_by_count
    WHERE kind = 'feature'
),

_maxent_mentions AS (
    SELECT
        min_count,
        sum(mentions) AS counted,
        coalesce(sum(mentions) FILTER (kind = 'feature' AND documents > fewest), 0) AS known,
        sum(mentions) FILTER (kind = 'feature' AND documents = fewest) AS at_the_cut,
        bool_or(kind = 'rare') AS has_rare
    FROM _maxent_by_count
    CROSS JOIN _maxent_cut
    GROUP BY min_count
),

-- A closed form with max_features keeps the features that it left out in its rare rows alone.
_maxent_loss AS (
    SELECT
        _maxent_setting_of(model, 'max_features') IS NOT null
        AND _maxent_setting_of(model, 'method') IN ('analytic', 'multinomial')
        AND (
            _maxent_setting_of(model, 'compact') IS NOT null
            OR try_cast(_maxent_setting_of(model, 'count_rows') AS BIGINT) > body_rows
        ) AS has_lost_features,
        try_cast(coalesce(
            _maxent_setting_of(model, 'known_share'), _maxent_setting_of(model, 'note_known_share')
        ) AS DOUBLE) AS stored_share
    FROM (
        SELECT count(*) AS body_rows
        FROM _maxent_model_rows(model)
        WHERE kind NOT IN ('header', 'setting', 'label', 'document')
    )
)

SELECT CASE
    WHEN stored_share IS NOT null THEN stored_share
    WHEN has_lost_features THEN null
    WHEN has_rare OR min_count = 1 THEN known / counted
    -- The features of count r are taken to hold mentions in proportion to 1 / r², which fits
    -- text roughly. The last factor is the sum of 1 / r² up to min_count - 1.
    ELSE known / (counted + at_the_cut * min_count ** 2 * (pi() ** 2 / 6 - 1 / (min_count - 0.5)))
END AS usual_share
FROM _maxent_mentions
CROSS JOIN _maxent_loss;
