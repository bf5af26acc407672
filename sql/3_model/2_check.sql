-- Whether a table is a whole model that we understand (docs/model-format.md).

-- The first setting of the trainer's that is missing, or has a value that we do not know.
CREATE OR REPLACE MACRO _maxent_unknown_setting(stored, format_version) AS
list_filter([
    {'name': 'own_tokens', 'known': stored['own_tokens'] IN ('true', 'false')},
    {'name': 'multi_label', 'known': stored['multi_label'] IN ('true', 'false')},
    {'name': 'documents', 'known': _maxent_is_whole(stored['documents'], 1, 1e18)},
    {'name': 'method', 'known': stored['method'] IN (
        'analytic', 'multinomial', 'inequality', 'gaussian', 'standard'
    )},
    {'name': 'values', 'known': CASE stored['method']
        WHEN 'analytic' THEN stored['values'] = 'binary'
        WHEN 'multinomial' THEN stored['values'] = 'unit'
        ELSE stored['values'] IN ('binary', 'relative', 'tfidf')
    END},
    -- The options that the writer knew. A later release may have one that these macros lack.
    {'name': 'needs', 'known': list_has_all(
        map_keys(_maxent_as_map(_maxent_feature_options(map(['tokeniser'], ['2']), false))),
        try_cast(coalesce(stored['needs'], '[]') AS VARCHAR[])
    )},
    {
        'name': 'tokeniser',
        'known': coalesce(stored['tokeniser'], '1') IN ('1', format_version::VARCHAR)
    },
    {'name': 'count_rows', 'known': coalesce(
        _maxent_is_whole(stored['count_rows'], 1, 1e18),
        stored['count_rows'] IS null AND stored['method'] NOT IN ('analytic', 'multinomial')
    )}
], lambda _maxent_check: _maxent_check['known'] IS NOT true)[1]['name'];

-- One row of totals, in which a loss or a repeat of rows shows.
CREATE OR REPLACE MACRO _maxent_model_totals(model, head_table) AS TABLE
WITH _maxent_by_kind AS (
    SELECT
        kind,
        count(*) AS all_rows,
        count(*) FILTER (
            label_id >= 0 AND documents >= 0 AND isfinite(weight) AND isfinite(scale)
        ) AS whole_rows,
        count(mass) AS masses,
        sum(documents) AS documents,
        max(label_id) AS last_id,
        sum(_maxent_row_checksum(label_id, documents, mass, weight, scale)) AS checksum
    FROM _maxent_model_rows(model)
    GROUP BY kind
),

-- Without count_rows, nothing else can tell a repeated row.
_maxent_repeats AS (
    SELECT count(*) - count(DISTINCT row(feature, label_id)) AS repeats
    FROM _maxent_model_rows(model)
    CROSS JOIN (SELECT 1 FROM query_table(head_table) WHERE stored['count_rows'] IS null)
    WHERE kind IN ('feature', 'pair')
)

SELECT
    count(*) FILTER (coalesce(kind, '') NOT IN (
        'header', 'setting', 'label', 'feature', 'pair', 'rare', 'subword', 'column', 'vector'
    )) AS unknown_kinds,
    coalesce(sum(all_rows) FILTER (kind IN ('subword', 'column', 'vector')), 0) AS others,
    sum(checksum) FILTER (kind NOT IN ('header', 'setting', 'label', 'rare'))::VARCHAR AS checksum,
    sum(checksum) FILTER (kind = 'rare')::VARCHAR AS rare_checksum,
    coalesce(sum(all_rows) FILTER (kind = 'feature'), 0) AS features,
    coalesce(sum(all_rows) FILTER (kind = 'pair'), 0) AS pairs,
    coalesce(sum(all_rows) FILTER (kind = 'rare'), 0) AS rare,
    sum(all_rows - whole_rows) FILTER (kind IN ('feature', 'pair')) AS broken_rows,
    sum(masses) AS masses,
    sum(documents) FILTER (kind = 'feature') AS feature_documents,
    sum(documents) FILTER (kind = 'pair') AS pair_documents,
    max(last_id) AS last_id,
    (FROM _maxent_repeats) AS repeats
FROM _maxent_by_kind;

CREATE OR REPLACE MACRO _maxent_label_totals(model_table) AS TABLE
SELECT
    count(*) AS labels,
    count(DISTINCT _maxent_key(label)) = labels
    AND count(DISTINCT label_id) FILTER (
        label_id > 0 AND documents > 0 AND isfinite(weight + unseen + slope + bias)
    ) = labels AS labels_are_whole,
    sum(documents) AS label_documents,
    list({'documents': documents, 'odds': exp(least(weight, 700))}) AS constants,
    sum(exp(least(weight, 700))) AS all_odds
FROM query_table(model_table)
WHERE kind = 'label';

-- Why this table is not a whole model that we understand (docs/model-format.md), or NULL.
CREATE OR REPLACE MACRO _maxent_model_fault(model, top_table, head_table) AS TABLE
WITH _maxent_facts AS (
    SELECT
        *,
        list_filter(
            [
                'kind', 'format_version', 'setting', 'value', 'label', 'label_id', 'feature',
                'documents', 'mass', 'weight', 'scale', 'unseen', 'slope', 'bias'
            ],
            lambda _maxent_needed: _maxent_find_column(_maxent_schema, _maxent_needed) IS null
        )[1] AS lost_column,
        coalesce(_maxent_unknown_setting(stored, format_version), list_filter(
            ['ngrams', 'cooccurrence', 'stop_words', 'min_count'],
            lambda _maxent_needed: stored[_maxent_needed] IS null
        )[1]) AS unknown_setting,
        _maxent_feature_fault(stored) AS feature_fault,
        stored['multi_label'] = 'true' AS multi_label,
        stored['method'] IN ('analytic', 'multinomial') AS has_counts,
        try_cast(stored['documents'] AS DOUBLE) AS documents,
        try_cast(stored['count_rows'] AS BIGINT) - features - pairs - rare - others AS lost_rows,
        -- The `rare` rows may be left out, all together.
        has_counts AND rare = 0
        AND (stored['min_count'] != '1' OR format_version > 1) AS may_lack_rare
    FROM query_table(head_table)
    CROSS JOIN _maxent_columns(model, false)
    CROSS JOIN _maxent_model_totals(model, head_table)
    CROSS JOIN _maxent_seal(top_table)
    CROSS JOIN _maxent_label_totals(top_table)
),

_maxent_damage AS (
    SELECT
        *,
        CASE
            WHEN lost_column IS NOT null THEN concat('it lacks the column ', lost_column)
            WHEN repeated_settings > 0 THEN 'it has a setting twice'
            WHEN unknown_kinds > 0 OR others > 0 AND format_version = 1
                THEN 'it has rows of an unknown kind'
            WHEN unknown_setting IS NOT null AND stored[unknown_setting] IS null
                THEN concat('it lacks the setting ', unknown_setting)
            WHEN unknown_setting IS NOT null
                THEN concat(
                    'these macros do not know ', unknown_setting, ' = ', stored[unknown_setting],
                    ' in this kind of model'
                )
            WHEN feature_fault IS NOT null THEN feature_fault
            WHEN
                labels < 2 OR NOT labels_are_whole OR last_id != labels
                OR NOT multi_label AND label_documents != documents
                THEN 'a label is missing, repeated or changed'
            WHEN lost_rows < 0 OR repeats > 0 THEN 'some of its rows are repeated'
            WHEN lost_rows > 0 AND NOT may_lack_rare THEN 'some of its rows are missing'
            WHEN format_version > 1
                THEN CASE
                    WHEN fingerprint != coalesce(stored['seal'], '')
                        THEN 'a setting or a label was changed'
                    WHEN
                        coalesce(checksum != stored['checksum'], true)
                        OR rare > 0 AND coalesce(rare_checksum != stored['rare_checksum'], true)
                        THEN 'some of its rows are missing or changed'
                END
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
            WHEN broken_rows > 0 OR has_counts AND masses != features + pairs + rare
                THEN 'some of its numbers are missing'
        END AS damage
    FROM _maxent_facts
)

SELECT
    CASE
        WHEN format_version > 2
            THEN concat(
                'has model format ', format_version,
                ', newer than these macros read (2); upgrade maxent-duckdb and install again.'
            )
        WHEN headers > 1 THEN concat('holds ', headers, ' models; name a table or file with one.')
        WHEN headers = 0 OR format_version < 1 OR stored IS null
            THEN 'is not a model; give a whole table made by maxent_train, before the documents.'
        WHEN damage IS NOT null
            THEN concat(
                'is not a whole model that can be read: ', damage,
                '; use the table as training wrote it, or train again.'
            )
    END AS fault,
    lost_rows
FROM _maxent_damage;
