-- A table's features as 64-bit numbers, which are made, told apart and joined in half the time of
-- their spellings. They last for one statement. The scalars go by spelling, and are the plain twin.

-- hash() mixes a longer string poorly: two that differ in their 8th and 16th byte often collide.
CREATE OR REPLACE MACRO _maxent_token_ids(token_list) AS
list_transform(token_list, lambda _maxent_token: CASE
    WHEN strlen(_maxent_token) <= 12 THEN hash(_maxent_token)
    ELSE md5_number_lower(_maxent_token)
END);

CREATE OR REPLACE MACRO _maxent_feature_id(feature_key) AS
hash(_maxent_token_ids(string_split(feature_key, ' ')));

-- The ids of the usual _maxent_compounds, from those of the tokens: no phrase is spelt out.
CREATE OR REPLACE MACRO _maxent_compound_ids(ids, unspaced, options) AS
list_concat(
    list_transform(
        range(1, _maxent_if(options.ngrams > 1, len(ids), 0)),
        lambda _maxent_at: hash([ids[_maxent_at], ids[_maxent_at + 1]])
    ),
    CASE
        WHEN options.edges AND options.ngrams > 1 AND len(ids) > 0
            THEN [hash([hash('[start]'), ids[1]]), hash([ids[-1], hash('[end]')])]
    END,
    list_transform(
        _maxent_triple_starts(unspaced),
        lambda _maxent_at: hash([ids[_maxent_at], ids[_maxent_at + 1], ids[_maxent_at + 2]])
    )
);

-- A row for each document, with its distinct `features` and, if the model counts them, their
-- `repeats`. `spellings` has what the weights are prepared for: every feature of a short input,
-- or else the words, if the model has subwords.
CREATE OR REPLACE MACRO _maxent_scoring_features(input_table, size_table, settings_table) AS TABLE
WITH _maxent_texts AS (
    SELECT _maxent_id AS id, _maxent_content AS content, subwords, is_short, is_counted, is_spelt
    FROM query_table(input_table)
    CROSS JOIN (
        SELECT
            subwords, is_short,
            _maxent_counts_repeats(feature_values) AS is_counted,
            is_short OR own_tokens OR features.ngrams > 2 OR features.cooccurrence > 0 AS is_spelt
        FROM query_table(settings_table)
        CROSS JOIN query_table(size_table)
    )
),

_maxent_either_way AS (
    SELECT
        *,
        CASE
            WHEN is_spelt
                THEN tokens || _maxent_compounds(tokens, _maxent_unspaced, _maxent_options)
        END AS spelt,
        CASE WHEN NOT is_spelt THEN _maxent_token_ids(tokens) END AS token_ids
    FROM _maxent_with_tokens('_maxent_texts', settings_table)
),

-- Two short lists are made distinct faster than one long one.
_maxent_two_kinds AS (
    SELECT
        id, is_counted,
        CASE WHEN is_short THEN spelt WHEN subwords THEN tokens END AS spellings,
        CASE
            WHEN is_spelt
                THEN list_transform(spelt, lambda _maxent_one: _maxent_feature_id(_maxent_one))
            ELSE list_transform(token_ids, lambda _maxent_one: hash([_maxent_one]))
        END AS words,
        CASE
            WHEN NOT is_spelt
                THEN _maxent_compound_ids(token_ids, _maxent_unspaced, _maxent_options)
        END AS compounds
    FROM _maxent_either_way
),

_maxent_listed AS (
    SELECT
        id, is_counted, spellings,
        CASE
            WHEN is_counted THEN list_sort(list_concat(words, compounds), 'ASC')
            ELSE list_concat(_maxent_distinct(words), _maxent_distinct(compounds))
        END AS ids
    FROM _maxent_two_kinds
),

_maxent_runs AS (
    SELECT *, CASE WHEN is_counted THEN list_filter(
        range(1, len(ids) + 1),
        lambda _maxent_at: ids[_maxent_at] IS DISTINCT FROM ids[_maxent_at + 1]
    ) END AS ends
    FROM _maxent_listed
)

SELECT
    id,
    spellings,
    _maxent_if(is_counted, list_select(ids, ends), ids) AS features,
    list_transform(
        range(1, len(ends) + 1),
        lambda _maxent_at: (ends[_maxent_at] - coalesce(ends[_maxent_at - 1], 0))::INTEGER
    ) AS repeats,
    coalesce(len(ends), len(ids), 0) AS total_features,
    len(ids) AS occurrences
FROM _maxent_runs;
