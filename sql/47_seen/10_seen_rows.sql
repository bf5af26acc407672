-- Whether a model has seen these rows, which is the one rule for every caller.
--
-- A model as trained lists its rows, or a sample of them. A compact or published one has a sketch
-- in their place, which about one new row in seven matches too. So it tells how many of a table's
-- rows were seen, but not which.

-- The share of its training rows that a model lists: all, none, or a bounded model's sample.
CREATE OR REPLACE MACRO _maxent_listed_share(model) AS (
    SELECT least(1, coalesce(sum(documents), 0) / (
        _maxent_setting_of(model, 'documents')::DOUBLE
        - coalesce(_maxent_setting_of(model, 'keywords')::DOUBLE, 0)
    ))
    FROM _maxent_model_rows(model)
    WHERE kind = 'document'
);

-- Takes rows with `_maxent_row_key`, and gives each `_maxent_id` that the model lists.
CREATE OR REPLACE MACRO _maxent_listed_rows(model, row_table) AS TABLE
SELECT _maxent_id
FROM query_table(row_table)
WHERE _maxent_row_key::VARCHAR IN (
    SELECT value FROM _maxent_model_rows(model) WHERE kind = 'document'
);

-- A row's bit among six to a character, if its key is under the `cut`.
CREATE OR REPLACE MACRO _maxent_sketch_slot(row_key, cut, characters) AS
CASE WHEN row_key / 2 ** 64 <= cut THEN (row_key % (6 * characters)::UBIGINT)::BIGINT END;

-- The setting `note_seen`: the share of the training rows that it covers, the cut, and a character
-- for each of about 20,000 rows at most. NULL if the model lists none.
CREATE OR REPLACE MACRO _maxent_sketch_of(model) AS TABLE
WITH _maxent_row_keys AS MATERIALIZED (
    SELECT DISTINCT value::UBIGINT AS row_key FROM _maxent_model_rows(model) WHERE kind = 'document'
),

_maxent_size AS MATERIALIZED (
    SELECT least(count(*), 20000) AS characters, characters / count(*) AS cut
    FROM _maxent_row_keys
    HAVING count(*) > 0
),

_maxent_marks AS (
    SELECT slot // 6 AS place, bit_or(1 << slot % 6) AS bits
    FROM (
        SELECT _maxent_sketch_slot(row_key, cut, characters) AS slot
        FROM _maxent_row_keys
        CROSS JOIN _maxent_size
    )
    GROUP BY place
)

SELECT
    concat(any_value(cut) * _maxent_listed_share(model), ' ', any_value(cut), ' ')
    || string_agg(chr(48 + coalesce(bits, 0)::INTEGER), '' ORDER BY place ASC) AS sketch
FROM (SELECT cut, unnest(range(characters)) AS place FROM _maxent_size)
LEFT JOIN _maxent_marks USING (place);

-- Takes rows with a normalised `_maxent_content`. Gives whether the model knows far more of the
-- first 300 than it would of new rows, as it does of its training rows with a word or two added.
CREATE OR REPLACE MACRO _maxent_knows_by_heart(model, row_table) AS TABLE
WITH _maxent_own_settings AS MATERIALIZED (
    FROM _maxent_model_settings(model, model, with_rare := false)
),

_maxent_some_texts AS (
    SELECT _maxent_content AS content, false AS counts_repeats FROM query_table(row_table)
    ORDER BY _maxent_row_key ASC LIMIT 300
),

_maxent_mentions AS (
    SELECT unnest(features) AS feature
    FROM _maxent_with_counted_features('_maxent_some_texts', '_maxent_own_settings')
)

SELECT avg((feature NOT IN (
    SELECT feature FROM _maxent_model_rows(model) WHERE kind = 'feature'
))::INTEGER) < 0.6 * (1 - (FROM _maxent_usual_known_share(model))) AS by_heart
FROM _maxent_mentions;

-- Takes rows of _maxent_with_row_keys. Gives one row: how many of those `given` were `seen`,
-- whether that `is_exact`, and whether it `is_large`, which is more than the stray copies that most
-- collections have. `covered` is the share of its training rows that the model can tell.
CREATE OR REPLACE MACRO _maxent_seen_count(model, row_table) AS TABLE
WITH _maxent_noted AS MATERIALIZED (
    SELECT
        coalesce(parts[1]::DOUBLE, _maxent_listed_share(model)) AS covered, parts[2]::DOUBLE AS cut,
        string_split(parts[3], '') AS characters
    FROM (SELECT string_split(_maxent_setting_of(model, 'note_seen'), ' ') AS parts)
),

_maxent_slots AS MATERIALIZED (
    SELECT 6 * place + range AS slot
    FROM (
        SELECT unnest(range(len(characters))) AS place, ascii(unnest(characters)) - 48 AS bits
        FROM _maxent_noted
    )
    CROSS JOIN range(6)
    WHERE bits & (1 << range) > 0
),

_maxent_matched AS (
    SELECT
        _maxent_row_key AS row_key,
        _maxent_id IN (FROM _maxent_listed_rows(model, row_table))
        OR _maxent_sketch_slot(_maxent_row_key, cut, size) IN (FROM _maxent_slots) AS is_match
    FROM query_table(row_table)
    CROSS JOIN (SELECT cut, len(characters) AS size FROM _maxent_noted)
),

_maxent_tallied AS (
    SELECT
        count(*) AS given, count(*) FILTER (is_match) AS matches, count(DISTINCT row_key) AS trials,
        count(DISTINCT row_key) FILTER (is_match) AS hits
    FROM _maxent_matched
),

_maxent_odds AS (
    SELECT
        covered, cut IS null AND covered = 1 AS is_exact,
        coalesce(marks / (6 * len(characters)), 0) AS filled,
        coalesce(cut, 0) * filled AS by_chance
    FROM _maxent_noted
    CROSS JOIN (SELECT count(*) AS marks FROM _maxent_slots)
)

SELECT
    CASE
        WHEN _maxent_binomial_tail(hits, trials, greatest(by_chance, 1e-15)) > 2e-4 THEN 0
        ELSE _maxent_clip(round((matches - by_chance * given) / covered / (1 - filled)), 0, given)
    END::BIGINT AS seen,
    is_exact,
    20 * seen > given AS is_large,
    given,
    covered
FROM _maxent_tallied
CROSS JOIN _maxent_odds;

-- Takes the same rows, of which the model got the share `accuracy` right. A model that can tell too
-- few of its rows, or is given near copies of them, still gives them away: it `is_suspect` if it
-- surely makes less than half the mistakes that its held-out rows had.
CREATE OR REPLACE MACRO _maxent_familiarity(model, row_table, accuracy) AS TABLE
SELECT seen, is_exact, is_large, coalesce(
    (NOT is_exact AND covered * given < 20 OR by_heart)
    AND 1 - _maxent_wilson(accuracy * given, given, -1.96e0)
    < (1 - try_cast(_maxent_setting_of(model, 'held_out_accuracy') AS DOUBLE)) / 2,
    false
) AS is_suspect
FROM _maxent_seen_count(model, row_table)
CROSS JOIN _maxent_knows_by_heart(model, row_table);

-- The same for the user's table.
CREATE OR REPLACE MACRO _maxent_seen_in(model, docs, text_column, accuracy) AS TABLE
WITH _maxent_settings AS MATERIALIZED (FROM _maxent_settings_for(model, docs, text_column)),

_maxent_input AS (FROM _maxent_keyed(docs, '_maxent_settings')),

_maxent_hashed_rows AS MATERIALIZED (
    SELECT _maxent_id, _maxent_row_key, _maxent_content
    FROM _maxent_with_row_keys('_maxent_input', '_maxent_settings')
)

FROM _maxent_familiarity(model, '_maxent_hashed_rows', accuracy);
