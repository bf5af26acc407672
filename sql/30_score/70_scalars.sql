-- The scalars: the same features, join and formula as a table's, for one row.
--
-- A scalar is a correlated subquery, in which DuckDB adds the caller's whole text to the key of
-- every grouped row. So the features are summed in chunks, by a subquery that sees only its chunk.
--
-- The caller's expressions are only mentioned where no other column or alias is in sight: a column
-- of theirs called `weight` or `id` would otherwise be taken for ours. And DuckDB 1.4 repeats
-- whatever reads a CTE for each of the caller's rows, so the whole model is never one.

-- A row comes as a struct. A text stands for a row with the one column `text`.
CREATE OR REPLACE MACRO _maxent_cells_of(item) AS
CASE
    WHEN prefix(typeof(item), 'STRUCT(') THEN try_cast(item AS MAP (VARCHAR, VARCHAR))
    ELSE map(['text'], [_maxent_as_text(item)])
END;

-- The text for a model that reads only the column `name`, from a text or a row.
CREATE OR REPLACE MACRO _maxent_only_text(item, name) AS
CASE
    WHEN NOT prefix(typeof(item), 'STRUCT(')
        THEN CASE
            WHEN item IS NOT null AND _maxent_same_input(false, _maxent_is_tokens(typeof(item)))
                THEN _maxent_as_text(item)
        END
    ELSE list_transform([try_cast(item AS MAP (VARCHAR, VARCHAR))], lambda _maxent_row: CASE
        WHEN _maxent_row IS NOT null THEN map_values(_maxent_row)[coalesce(
            list_position(_maxent_lowered(map_keys(_maxent_row)), lower(name)),
            list_position(_maxent_lowered(map_keys(_maxent_row)), 'text'),
            _maxent_has_fields([name], map_keys(_maxent_row))::INTEGER
        )]
    END)[1]
END;

CREATE OR REPLACE MACRO _maxent_field_type(struct_type, name) AS
regexp_extract(
    struct_type,
    concat(
        '(?i)(?:^STRUCT\(|, )"?', regexp_escape(replace(name, '"', '""')),
        '"? (\w+(?:\([^)]*\))?(?:\[\d*\])?)'
    ),
    1
);

-- A chunk's size balances the copies of the text, one for each chunk, against those of the chunk.
CREATE OR REPLACE MACRO _maxent_chunk_size(document, shortest) AS
CASE
    WHEN strlen(document) > 1e6
        THEN _maxent_fail('a text is over a scalar''s limit of 1 MB; score it as a table''s row.')
    ELSE shortest + floor(coalesce(strlen(document), 0) / 4000)::BIGINT
END;

-- As a text, which is compared far faster than a list. Casting a slice would cast the whole list.
CREATE OR REPLACE MACRO _maxent_chunk(items, start, size) AS
list_select(items, range(start, least(start + size, len(items) + 1)))::VARCHAR;

-- Takes one row with `given_type` and `cells`, and gives it as a keyed table.
CREATE OR REPLACE MACRO _maxent_keyed_cells(given_table, settings_table) AS TABLE
WITH _maxent_named AS (
    SELECT
        *,
        coalesce(_maxent_lowered(map_keys(cells)), ['text']) AS _maxent_names,
        list_transform(
            features.feature_columns,
            lambda _maxent_field: _maxent_field_type(given_type, _maxent_field)
        ) AS field_types
    FROM query_table(given_table)
    CROSS JOIN query_table(settings_table)
),

_maxent_with_text AS (
    SELECT
        * REPLACE (struct_update(
            features,
            column_kinds := _maxent_kinds_to_read(
                features.column_kinds, field_types, coded_columns, stored
            )
        ) AS features),
        _maxent_own_columns(try_cast(stored['text_columns'] AS VARCHAR[]), _maxent_names, 'text')
            AS text_columns
    FROM _maxent_named
),

_maxent_cells AS (
    SELECT
        1 AS _maxent_id,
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
                '"; give a whole row in place of the text, such as t in a query FROM tickets t.'
            ))
        ELSE cells['text'] IS null OR _maxent_same_input(own_tokens, _maxent_is_tokens(given_type))
    END
)

FROM _maxent_from_cells('_maxent_cells');

-- `_maxent_chunk` spells a list of features, and `_maxent_frequencies` theirs. Gives one row: label
-- 0's sums as `shared`, and the other labels' as the list `sums`.
CREATE OR REPLACE MACRO _maxent_chunk_sums(
    _maxent_model_name, _maxent_chunk, _maxent_frequencies, _maxent_has_subwords,
    _maxent_label_count
) AS TABLE
WITH _maxent_matches AS (
    FROM (
        SELECT
            0 AS id, coalesce(frequency, 1) AS frequency,
            unnest(_maxent_with_subwords(feature, _maxent_has_subwords)) AS feature
        FROM (
            SELECT
                unnest(_maxent_chunk::VARCHAR[]) AS feature,
                unnest(_maxent_frequencies::DOUBLE[]) AS frequency
        )
    )
    INNER JOIN _maxent_model_weights(_maxent_model_name) USING (feature)
)

SELECT
    list(coalesce(weight, 0) ORDER BY label_id ASC)[2:] AS sums,
    any_value([matches, known, squares, scale, weight]) FILTER (label_id = 0) AS shared
FROM (SELECT unnest(range(_maxent_label_count + 1)) AS label_id)
LEFT JOIN _maxent_sums('_maxent_matches') USING (label_id);

CREATE OR REPLACE MACRO _maxent_added_lists(lists) AS
list_transform(range(1, len(lists[1]) + 1), lambda _maxent_at: list_sum(
    list_transform(lists, lambda _maxent_list: _maxent_list[_maxent_at])
));

CREATE OR REPLACE MACRO _maxent_named_sums(shared) AS
{
    'matches': shared[1], 'known': shared[2], 'squares': shared[3], 'scale': shared[4],
    'weight': shared[5]
};

-- Gives the caller's text or row as chunks: `is_text`, the features and their frequencies spelt as
-- `chunk` and `frequencies`, the text's `total` of features, their `occurrences` and its `rules`,
-- and of the checked model, `has_subwords` and `label_count`.
CREATE OR REPLACE MACRO _maxent_chunks_of(_maxent_model_name, _maxent_text) AS TABLE
WITH _maxent_settings AS MATERIALIZED (
    FROM _maxent_model_settings(_maxent_model_name, _maxent_model_name, with_rare := false)
),

_maxent_categories AS MATERIALIZED (FROM _maxent_model_categories(_maxent_model_name)),

_maxent_given AS (
    SELECT typeof(_maxent_item) AS given_type, _maxent_cells_of(_maxent_item) AS cells
    FROM (SELECT _maxent_text AS _maxent_item)
),

_maxent_input AS MATERIALIZED (FROM _maxent_keyed_cells('_maxent_given', '_maxent_settings')),

_maxent_featured AS MATERIALIZED (
    FROM _maxent_scoring_features('_maxent_input', '_maxent_settings')
),

_maxent_starts AS (
    SELECT
        features, size, unnest(range(1, greatest(len(features), 1) + 1, size)) AS start, rules,
        len(features) AS total, list_sum(repeats) AS occurrences,
        list_transform(
            repeats, lambda _maxent_times: _maxent_frequency(feature_values, _maxent_times)
        ) AS frequencies
    FROM _maxent_featured
    CROSS JOIN (SELECT _maxent_chunk_size(_maxent_content, 24) AS size FROM _maxent_input)
),

_maxent_chunks AS (
    SELECT
        true AS is_text, _maxent_chunk(features, start, size) AS chunk,
        _maxent_chunk(frequencies, start, size) AS frequencies, total, occurrences, rules
    FROM _maxent_starts
    UNION ALL
    SELECT false, list(feature)::VARCHAR, list(frequency)::VARCHAR, null, null, null
    FROM _maxent_extra_values('_maxent_featured', '_maxent_categories', '_maxent_settings')
)

FROM _maxent_chunks
CROSS JOIN (SELECT subwords AS has_subwords, label_count FROM _maxent_settings);

-- Whether a scalar gives the best label, by a _maxent_label_rule. A text with nothing known in it
-- gets none, and nor does a row that gets no tag.
CREATE OR REPLACE MACRO _maxent_is_answer(probability, known_features, likely, how_many) AS
known_features > 0 AND (how_many > 0 OR probability >= likely);

-- Gives one row, `_maxent_result`: the leading `labels`, their `probabilities`, `known_features`,
-- and whether it `has_answer`. `_maxent_gathered` must be the first step, or DuckDB would show the
-- text to every chunk.
CREATE OR REPLACE MACRO _maxent_score_text(
    _maxent_model_name, _maxent_text, _maxent_how_many
) AS TABLE
WITH _maxent_gathered AS MATERIALIZED (
    SELECT
        list(sums) FILTER (is_text) AS sums, list(shared) FILTER (is_text) AS shared,
        any_value(sums) FILTER (NOT is_text) AS extras,
        any_value(shared) FILTER (NOT is_text) AS shared_extras,
        max(total) AS total, max(occurrences) AS occurrences, any_value(rules) AS rules
    FROM _maxent_chunks_of(_maxent_model_name, _maxent_text)
    CROSS JOIN _maxent_chunk_sums(_maxent_model_name, chunk, frequencies, has_subwords, label_count)
),

_maxent_top AS MATERIALIZED (FROM _maxent_top_rows(_maxent_model_name)),

_maxent_head AS (FROM _maxent_model_head('_maxent_top')),

_maxent_settings AS MATERIALIZED (FROM _maxent_parsed_settings('_maxent_head')),

_maxent_labels AS MATERIALIZED (FROM _maxent_model_labels('_maxent_top', '_maxent_settings')),

_maxent_label_terms AS MATERIALIZED (FROM _maxent_terms('_maxent_labels', '_maxent_settings')),

_maxent_added AS (
    SELECT * REPLACE (_maxent_added_lists(sums) AS sums, _maxent_added_lists(shared) AS shared)
    FROM _maxent_gathered
),

_maxent_measured AS (
    SELECT sums, extras, rules IS NOT null AS is_ruled, _maxent_document(
        feature_values, _maxent_named_sums(shared), _maxent_named_sums(shared_extras), total,
        occurrences
    ) AS document
    FROM _maxent_added
    CROSS JOIN (SELECT feature_values FROM _maxent_settings)
),

_maxent_scores AS (
    SELECT
        1 AS id, 1 AS first_id, document.known_features, is_ruled,
        _maxent_contenders(sums, extras, 1, document, offsets, gains, unseens, priors) AS scores
    FROM _maxent_measured
    CROSS JOIN _maxent_label_terms
),

_maxent_by_model AS (
    FROM _maxent_ranked('_maxent_scores', '_maxent_label_terms', _maxent_how_many, null)
    INNER JOIN (SELECT label_id, label FROM _maxent_labels) USING (label_id)
),

_maxent_matched AS (SELECT 1 AS id, rules FROM _maxent_gathered WHERE rules IS NOT null)

SELECT {
    'labels': list(label ORDER BY rank ASC), 'probabilities': list(probability ORDER BY rank ASC),
    'known_features': max(known_features),
    'has_answer': bool_or(_maxent_is_answer(probability, known_features, likely, how_many))
} AS _maxent_result
FROM _maxent_obeyed('_maxent_by_model', '_maxent_matched', _maxent_how_many, null)
CROSS JOIN _maxent_label_rule('_maxent_settings', null, null);

CREATE OR REPLACE MACRO maxent_classify(model, text, min_probability := null) AS (
    SELECT CASE
        WHEN min_probability IS null AND NOT _maxent_result.has_answer THEN null
        WHEN _maxent_is_sure_enough(
            _maxent_result.probabilities[1], _maxent_result.known_features, min_probability
        ) THEN _maxent_result.labels[1]
    END
    FROM _maxent_score_text(model, text, 1)
);

CREATE OR REPLACE MACRO _maxent_place_of(labels, wanted) AS
coalesce(
    list_position(
        list_transform(labels, lambda _maxent_one: _maxent_key(_maxent_one)), _maxent_key(wanted)
    ),
    CASE WHEN wanted IS NOT null THEN _maxent_fail(concat(
        'the model has no label ''', wanted, '''; it has ', list_sort(labels, 'ASC')[:10]::VARCHAR,
        '.'
    )) END
);

CREATE OR REPLACE MACRO maxent_label_probability(model, text, label) AS (
    SELECT _maxent_result.probabilities[_maxent_place_of(_maxent_result.labels, label)]
    FROM _maxent_score_text(model, text, null)
);
