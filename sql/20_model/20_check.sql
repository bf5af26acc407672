-- Whether a table is a whole model that we understand (docs/model-format.md).
-- Every statement plans all of this, which takes longer than scoring one text, so keep it short.

-- The first setting that is missing, or has a value that we do not know.
CREATE OR REPLACE MACRO _maxent_unknown_setting(stored, format_version) AS
list_filter([
    ['own_tokens', 'true|false'],
    ['multi_label', 'true|false'],
    ['documents', '[1-9]\d{0,17}'],
    ['method', 'analytic|multinomial|inequality|gaussian|standard'],
    ['values', CASE stored['method']
        WHEN 'analytic' THEN 'binary' WHEN 'multinomial' THEN 'unit' ELSE 'binary|relative|tfidf'
    END],
    ['count_rows', _maxent_if(
        stored['method'] IN ('analytic', 'multinomial'), '[1-9]\d{0,17}', '|[1-9]\d{0,17}'
    )],
    -- The options that the writer knew. A later release may have one that these macros lack.
    ['needs', concat('|\[((', _maxent_option_names(), ')(, |\]))+')],
    ['tokeniser', concat('|1|', least(format_version, 2))],
    ['ngrams', '[1-9]|[12]\d|3[0-2]'],
    ['cooccurrence', '[1-9]?\d|100'],
    ['stop_words', '(?s)\[.*\]'],
    ['min_count', '[1-9]\d{0,15}']
], lambda _maxent_rule: NOT regexp_full_match(
    coalesce(stored[_maxent_rule[1]], ''), _maxent_rule[2]
))[1][1];

-- Takes _maxent_top_rows, and gives one row about the header, the `stored` settings and the labels.
CREATE OR REPLACE MACRO _maxent_model_head(top_table) AS TABLE
WITH _maxent_gathered AS (
    SELECT
        count(format_version) FILTER (kind != 'label') AS headers,
        max(format_version) AS format_version,
        list({'key': setting, 'value': value}) FILTER (setting IS NOT null) AS entries,
        list_unique(list(setting)) < count(setting) AS has_repeated_setting,
        count(*) FILTER (kind = 'label') AS labels,
        least(list_unique(list(_maxent_key(label))), list_unique(list(label_id) FILTER (
            label_id > 0 AND documents > 0 AND isfinite(weight + unseen + slope + bias)
        ))) AS whole_labels,
        sum(documents) AS label_documents,
        list({'documents': documents, 'odds': exp(least(weight, 700))}) AS constants,
        sum(exp(least(weight, 700))) FILTER (kind = 'label') AS all_odds
    FROM query_table(top_table)
)

SELECT
    * EXCLUDE (entries),
    map_from_entries(_maxent_if(has_repeated_setting, [], entries)) AS stored
FROM _maxent_gathered;

-- Gives one row of totals, in which a loss or a repeat of rows shows. Scoring never reads the
-- `rare` and `document` rows, which may be most of a model, so it passes over them.
CREATE OR REPLACE MACRO _maxent_model_totals(model, head_table, with_rare) AS TABLE
WITH _maxent_by_kind AS (
    SELECT
        kind,
        count(*) AS all_rows,
        count(CASE
            WHEN label_id >= 0 AND documents >= 0 AND isfinite(weight + scale) THEN true
        END) AS whole_rows,
        count(mass) AS masses,
        sum(documents) AS documents,
        max(label_id) AS last_id,
        sum(_maxent_if(
            with_rare AND kind = 'document', _maxent_document_checksum(value, documents, mass),
            _maxent_row_checksum(label_id, documents, mass, weight, scale)
        )) AS checksum,
        list(DISTINCT setting) FILTER (
            kind = 'column' AND regexp_matches(feature, '(?i)=(-?[\d.]+|t|true|y|yes|f|false|no?)$')
        ) AS coded_columns
    FROM _maxent_model_rows(model)
    WHERE with_rare OR kind != 'rare' AND kind != 'document'
    GROUP BY kind
)

FROM (
    SELECT
        count(*) FILTER (NOT list_contains(
            [
                'header', 'setting', 'label', 'feature', 'pair', 'rare', 'subword', 'column',
                'vector', 'document'
            ],
            coalesce(kind, '')
        )) AS unknown_kinds,
        coalesce(sum(all_rows) FILTER (kind IN ('subword', 'column', 'vector')), 0) AS others,
        sum(checksum) FILTER (kind IN ('feature', 'pair', 'subword', 'column', 'vector'))
            AS checksum,
        sum(checksum) FILTER (kind = 'document') AS document_checksum,
        coalesce(any_value(coded_columns), []) AS coded_columns,
        sum(checksum) FILTER (kind = 'rare') AS rare_checksum,
        coalesce(sum(all_rows) FILTER (kind = 'feature'), 0) AS features,
        coalesce(sum(all_rows) FILTER (kind = 'pair'), 0) AS pairs,
        coalesce(sum(all_rows) FILTER (kind = 'rare'), 0) AS read_rare,
        sum(all_rows - whole_rows) FILTER (kind IN ('feature', 'pair')) AS broken_rows,
        sum(all_rows - masses) FILTER (kind IN ('feature', 'pair', 'rare')) AS massless_rows,
        sum(documents) FILTER (kind = 'feature') AS feature_documents,
        sum(documents) FILTER (kind = 'pair') AS pair_documents,
        max(last_id) AS last_id
    FROM _maxent_by_kind
)
CROSS JOIN _maxent_format_1_totals(model, head_table);

-- Gives one row, or an error: `format_version`, the `stored` settings, its `labels`, how many
-- `lost_rows` were left out, whether it `lists_documents`, and the `coded_columns` for
-- _maxent_kinds_to_read.
CREATE OR REPLACE MACRO _maxent_checked_model(model, top_table, shown_as, with_rare) AS TABLE
WITH _maxent_head AS MATERIALIZED (FROM _maxent_model_head(top_table)),

_maxent_facts AS (
    SELECT
        *,
        list_filter(
            [
                'kind', 'format_version', 'setting', 'value', 'label', 'label_id', 'feature',
                'documents', 'mass', 'weight', 'scale', 'unseen', 'slope', 'bias'
            ],
            lambda _maxent_needed: _maxent_find_column(_maxent_schema, _maxent_needed) IS null
        )[1] AS lost_column,
        _maxent_unknown_setting(stored, format_version) AS unknown_setting,
        _maxent_is_sealed(format_version) AS is_sealed,
        stored['multi_label'] = 'true' AS multi_label,
        _maxent_is_closed_form(stored['method']) AS has_counts,
        try_cast(stored['documents'] AS DOUBLE) AS documents,
        greatest(read_rare, format_1_rare) AS rare,
        try_cast(stored['count_rows'] AS BIGINT) - features - pairs - rare - others AS lost_rows
    FROM _maxent_head
    CROSS JOIN _maxent_columns(model, false)
    CROSS JOIN _maxent_model_totals(model, '_maxent_head', with_rare)
    CROSS JOIN _maxent_head_fingerprint(top_table)
),

_maxent_damage AS (
    SELECT
        format_version, headers, labels, label_documents, stored, lost_rows, coded_columns,
        document_checksum,
        CASE
            WHEN lost_column IS NOT null THEN concat('it lacks the column ', lost_column)
            WHEN has_repeated_setting THEN 'it has a setting twice'
            WHEN unknown_kinds > 0 OR others > 0 AND NOT is_sealed
                THEN 'it has rows of an unknown kind'
            WHEN unknown_setting IS NOT null
                THEN coalesce(
                    'these macros do not know ' || unknown_setting || ' = '
                    || stored[unknown_setting] || ' in this kind of model',
                    'it lacks the setting ' || unknown_setting
                )
            WHEN
                labels < 2 OR whole_labels != labels OR last_id != labels
                OR NOT multi_label AND label_documents != documents
                THEN 'a label is missing, repeated or changed'
            WHEN lost_rows < 0 OR repeats > 0 THEN 'some of its rows are repeated'
            -- The `rare` rows may be left out, all together.
            WHEN
                lost_rows > 0
                AND NOT (has_counts AND rare = 0 AND (stored['min_count'] != '1' OR is_sealed))
                THEN 'some of its rows are missing'
            WHEN is_sealed
                THEN CASE
                    WHEN coalesce(fingerprint != stored['seal'], true)
                        THEN 'a setting or a label was changed'
                    WHEN
                        coalesce(checksum::VARCHAR != stored['checksum'], true)
                        OR rare > 0
                        AND coalesce(rare_checksum::VARCHAR != stored['rare_checksum'], true)
                        OR document_checksum::VARCHAR != stored['document_checksum']
                        THEN 'some of its rows are missing or changed'
                END
            ELSE _maxent_format_1_damage(
                features, pairs, has_counts, multi_label, pair_documents, feature_documents,
                lost_rows, constants, documents, all_odds, broken_rows, massless_rows
            )
        END AS damage
    FROM _maxent_facts
)

SELECT
    format_version,
    labels,
    label_documents,
    lost_rows,
    coded_columns,
    document_checksum IS NOT null AS lists_documents,
    CASE
        WHEN format_version > 4
            THEN _maxent_fail(concat(
                shown_as, ' has model format ', format_version,
                ', newer than these macros read (4); upgrade maxent-duckdb and install again.'
            ))
        WHEN headers > 1
            THEN _maxent_fail(concat(
                shown_as, ' holds ', headers, ' models; name a table or file with one.'
            ))
        WHEN headers = 0 OR format_version < 1 OR stored IS null
            THEN _maxent_fail(concat(
                shown_as,
                ' is not a model; the first argument must be a whole table made by maxent_train.'
            ))
        WHEN damage IS NOT null
            THEN _maxent_fail(concat(
                shown_as, ' is not a whole model that can be read: ', damage,
                '; use the table as training wrote it, or train again.'
            ))
        ELSE stored
    END AS stored
FROM _maxent_damage;
