-- The scalars. They use the table macros' formula on a short query of plain joins, because
-- DuckDB cannot decorrelate the table scorer well.
--
-- The caller's expressions are only mentioned where no other column is in sight: a column of
-- theirs called `weight` or `label` would otherwise be taken for the model's.
--
-- DuckDB 1.4 repeats whatever reads a CTE for each of the caller's rows. So the whole model is
-- never one, here or in its check.

-- A row comes as a struct. A text stands for a row with the one column `text`.
CREATE OR REPLACE MACRO _maxent_cells_of(item) AS
CASE
    WHEN prefix(typeof(item), 'STRUCT(') THEN try_cast(item AS MAP (VARCHAR, VARCHAR))
    ELSE map(['text'], [_maxent_as_text(item)])
END;

-- For the one row of `given_table`: the `labels` in order, their `scores`, and `known_features`.
CREATE OR REPLACE MACRO _maxent_score_cells(
    _maxent_model_name, top_table, settings_table, given_table
) AS TABLE
WITH _maxent_named AS (
    SELECT *, coalesce(_maxent_lowered(map_keys(cells)), ['text']) AS _maxent_names
    FROM query_table(given_table)
),

_maxent_with_text AS (
    SELECT
        *,
        _maxent_usual_text(try_cast(stored['text_columns'] AS VARCHAR[]), _maxent_names)
            AS text_columns
    FROM _maxent_named
    CROSS JOIN query_table(settings_table)
),

_maxent_cells AS (
    SELECT
        _maxent_names,
        map_values(cells) AS _maxent_cells,
        _maxent_as_vector(
            map_values(cells)[list_position(_maxent_names, lower(features.vector_column))]
        ) AS _maxent_vector,
        _maxent_reader_of(own_tokens, text_columns, features, vector_size) AS _maxent_reader
    FROM _maxent_with_text
    WHERE CASE
        WHEN cells IS null THEN true
        WHEN prefix(given_type, 'STRUCT(') THEN _maxent_has_fields(
            text_columns || features.feature_columns || [features.vector_column], _maxent_names
        )
        WHEN features.feature_columns != [] OR features.vector_column IS NOT null
            THEN _maxent_fail(concat(
                'the model also reads the column "',
                array_to_string(features.feature_columns || [features.vector_column], '", "'),
                '"; give a whole row, as in SELECT maxent_classify(''model'', t) FROM tickets t.'
            ))
        ELSE cells['text'] IS null OR _maxent_same_input(own_tokens, _maxent_is_tokens(given_type))
    END
),

_maxent_row AS (
    SELECT _maxent_content AS content, _maxent_fields AS fields, _maxent_vector AS vector
    FROM _maxent_from_cells('_maxent_cells')
),

_maxent_featured AS MATERIALIZED (FROM _maxent_with_features('_maxent_row', settings_table)),

-- A vector's dimensions come first, so that its numbers stand beside them.
_maxent_mentions AS (
    SELECT
        unnest(list_concat(
            list_transform(
                range(len(vector) + 1), lambda _maxent_at: _maxent_feature_key('vector', _maxent_at)
            ),
            fields, features
        )) AS feature,
        unnest(list_prepend(1, vector)) AS amount
    FROM _maxent_featured
),

-- The text has the id 0, and the rest 1.
_maxent_counted AS (
    SELECT
        (NOT _maxent_is_text(feature))::INTEGER AS id,
        _maxent_binned(feature, features.feature_columns, cuts) AS feature,
        _maxent_if(id = 0, _maxent_frequency(feature_values, repeats), amount) AS frequency,
        subwords
    FROM (
        SELECT feature, count(*) AS repeats, coalesce(max(amount), 1) AS amount
        FROM _maxent_mentions
        GROUP BY feature
    )
    CROSS JOIN query_table(settings_table)
),

_maxent_values AS MATERIALIZED (
    SELECT id, frequency, unnest(list_prepend(
        feature, CASE WHEN subwords AND _maxent_is_word(feature) THEN _maxent_subwords(feature) END
    )) AS feature
    FROM _maxent_counted
),

-- DuckDB 1.4 refuses a semi join here, and for IN copies the model for each of the caller's rows.
_maxent_matched AS MATERIALIZED (
    FROM _maxent_model_rows(_maxent_model_name)
    INNER JOIN (SELECT DISTINCT _maxent_spelling(feature) AS wanted FROM _maxent_values)
        ON feature = wanted
    WHERE kind != 'rare'
),

_maxent_weights AS (
    FROM _maxent_model_weights(
        '_maxent_matched', ['feature', 'pair', 'subword', 'column', 'vector']
    )
),

_maxent_sums AS (
    SELECT
        label_id,
        any_value(_maxent_sum) FILTER (id = 0) AS sums,
        any_value(weight) FILTER (id = 1) AS extra,
        any_value(known_features) FILTER (id = 1) AS known_extras
    FROM (
        FROM _maxent_weighted_sums('_maxent_values', '_maxent_weights', true)
        CROSS JOIN (
            SELECT list_unique(features) AS total_features, len(features) AS occurrences
            FROM _maxent_featured
        )
    ) AS _maxent_sum
    GROUP BY label_id
),

_maxent_slots AS (
    FROM _maxent_model_labels(top_table, settings_table)
    UNION ALL BY NAME
    SELECT 0 AS label_id
),

_maxent_gathered AS (
    SELECT
        list(label ORDER BY label_id ASC)[2:] AS labels,
        list({'term': term, 'paired': sums.weight, 'extra': extra} ORDER BY label_id ASC)[2:]
            AS parts,
        any_value(_maxent_document(feature_values, sums, sums.weight, extra, known_extras))
        FILTER (label_id = 0) AS document
    FROM _maxent_slots
    LEFT JOIN _maxent_sums USING (label_id)
    CROSS JOIN (SELECT feature_values FROM query_table(settings_table))
),

_maxent_scored AS (
    SELECT
        labels,
        document.known_features,
        list_transform(
            parts, lambda _maxent_part: _maxent_score(
                _maxent_part['term'], document, _maxent_part['paired'], _maxent_part['extra']
            )
        ) AS scores
    FROM _maxent_gathered
),

_maxent_topped AS (SELECT *, list_max(scores) AS best FROM _maxent_scored)

SELECT {
    'labels': labels,
    'scores': scores,
    'best': best,
    'total': list_sum(list_transform(scores, lambda _maxent_z: exp(_maxent_z - best))),
    'known_features': known_features,
    'multi_label': multi_label
} AS _maxent_result
FROM _maxent_topped
CROSS JOIN query_table(settings_table);

CREATE OR REPLACE MACRO _maxent_score_text(_maxent_model_name, _maxent_text) AS TABLE
WITH _maxent_top AS MATERIALIZED (FROM _maxent_top_rows(_maxent_model_name)),

_maxent_settings AS MATERIALIZED (
    FROM _maxent_checked_settings(_maxent_model_name, '_maxent_top', _maxent_model_name, false)
),

_maxent_given AS (
    SELECT typeof(_maxent_text) AS given_type, _maxent_cells_of(_maxent_text) AS cells
)

FROM _maxent_score_cells(_maxent_model_name, '_maxent_top', '_maxent_settings', '_maxent_given');

CREATE OR REPLACE MACRO _maxent_probability_of(result, score) AS
_maxent_probability(score, result.best, result.total, result.multi_label);

-- maxent_probabilities for a table of one row and a model that is checked, in a third of the time.
CREATE OR REPLACE MACRO _maxent_row_probabilities(
    model_table, top_table, settings_table, docs
) AS TABLE
WITH _maxent_given AS (
    SELECT typeof(_maxent_row) AS given_type, _maxent_cells_of(_maxent_row) AS cells
    FROM query_table(docs) AS _maxent_row
)

SELECT
    candidate_label,
    _maxent_probability_of(_maxent_result, score) AS probability,
    row_number() OVER (PARTITION BY true ORDER BY score DESC, label_id ASC) AS rank
FROM (
    SELECT
        _maxent_result, unnest(_maxent_result.labels) AS candidate_label,
        unnest(_maxent_result.scores) AS score,
        unnest(range(len(_maxent_result.scores))) AS label_id
    FROM _maxent_score_cells(model_table, top_table, settings_table, '_maxent_given')
);

CREATE OR REPLACE MACRO _maxent_best_label(result, min_probability) AS
CASE
    WHEN _maxent_is_sure_enough(
        _maxent_probability_of(result, result.best), result.known_features, min_probability
    ) THEN result.labels[list_position(result.scores, result.best)]
END;

CREATE OR REPLACE MACRO _maxent_place_of(result, wanted) AS
coalesce(
    list_position(
        list_transform(result.labels, lambda _maxent_one: _maxent_key(_maxent_one)),
        _maxent_key(wanted)
    ),
    CASE WHEN wanted IS NOT null THEN _maxent_fail(concat(
        'the model has no label ''', wanted, '''; it has ', result.labels[:10]::VARCHAR, '.'
    )) END
);

CREATE OR REPLACE MACRO maxent_classify(model, text, min_probability := null) AS (
    SELECT _maxent_best_label(_maxent_result, min_probability)
    FROM _maxent_score_text(model, text)
);

CREATE OR REPLACE MACRO maxent_label_probability(model, text, label) AS (
    SELECT _maxent_probability_of(
        _maxent_result, _maxent_result.scores[_maxent_place_of(_maxent_result, label)]
    )
    FROM _maxent_score_text(model, text)
);
