-- The rows of a model table, and what proves them whole (docs/model-format.md).

-- Gives any table in the model's 14 columns, so that the wrong table meets our error and not the
-- binder's. It has no CTE, for the scalars' sake.
CREATE OR REPLACE MACRO _maxent_model_rows(model) AS TABLE
SELECT
    kind::VARCHAR AS kind,
    try_cast(format_version AS INTEGER) AS format_version,
    setting::VARCHAR AS setting,
    value::VARCHAR AS value,
    label,
    try_cast(label_id AS INTEGER) AS label_id,
    feature::VARCHAR AS feature,
    try_cast(documents AS BIGINT) AS documents,
    try_cast(mass AS BIGINT) AS mass,
    try_cast(weight AS DOUBLE) AS weight,
    try_cast(scale AS DOUBLE) AS scale,
    try_cast(unseen AS DOUBLE) AS unseen,
    try_cast(slope AS DOUBLE) AS slope,
    try_cast(bias AS DOUBLE) AS bias
FROM (
    FROM _maxent_open(model, false)
    UNION ALL BY NAME
    SELECT
        null AS kind, null AS format_version, null AS setting, null AS value, null AS label,
        null AS label_id, null AS feature, null AS documents, null AS mass, null AS weight,
        null AS scale, null AS unseen, null AS slope, null AS bias
    WHERE _maxent_only_adds_columns()
);

-- The key of a row's feature. Evidence other than words and phrases has its kind in `setting`.
CREATE OR REPLACE MACRO _maxent_stored_key(evidence, spelling) AS
coalesce(_maxent_feature_key(evidence, spelling), spelling);

-- Numbers enter as whole multiples of 2^-30, which every DuckDB version prints alike.
CREATE OR REPLACE MACRO _maxent_whole_number(number) AS try_cast(number * 1073741824e0 AS BIGINT);

-- Takes a model's rows, and gives the `fingerprint` of all in them that decides a score or an
-- update.
CREATE OR REPLACE MACRO _maxent_fingerprint(model_table) AS TABLE
SELECT left(md5(sum(md5_number_lower(concat(
    kind, '|', setting, '|', value, '|', label, '|', label_id, '|', feature, '|', documents, '|',
    mass, '|', _maxent_whole_number(weight), '|', _maxent_whole_number(scale), '|',
    _maxent_whole_number(unseen), '|', _maxent_whole_number(slope), '|', _maxent_whole_number(bias)
)))::VARCHAR), 16) AS fingerprint
FROM query_table(model_table)
WHERE NOT regexp_full_match(
    coalesce(setting, ''),
    'text_columns|label_column|group_column|skipped_documents|held_out_accuracy|decimal_marks'
    || '|warnings|seal|document_checksum|note.*'
);

-- Gives the `fingerprint` since format 2: that of the settings and labels, which hold checksums of
-- the other rows. A trip through pandas or a file may change how a number or a time is spelt.
CREATE OR REPLACE MACRO _maxent_head_fingerprint(model_table) AS TABLE
WITH _maxent_head_rows AS (
    SELECT * REPLACE (coalesce(
        try_cast(label::VARCHAR AS DOUBLE)::VARCHAR,
        CASE WHEN try_cast(label::VARCHAR AS DATE) IS null THEN label::VARCHAR END
    ) AS label)
    FROM query_table(model_table)
    WHERE kind IN ('header', 'setting', 'label')
)

FROM _maxent_fingerprint('_maxent_head_rows');

-- A row's part in the `checksum`, which is quick enough for every reader to add up. Its factors are
-- arbitrary, and fixed by the stored models.
CREATE OR REPLACE MACRO _maxent_row_checksum(label_id, documents, mass, weight, scale) AS
xor(
    coalesce(_maxent_whole_number(weight + 3 * scale), 1) + 7 * documents + coalesce(mass, 1),
    (label_id + 1::BIGINT) * 2654435761
);

-- A row's part in the `digest`, which covers its spelling too. Only maxent_info adds that up.
-- Hashing is dear, and a feature is spelt as its pairs are, so its own row gets a rough one: its
-- length, times the number of code points, and its first character.
CREATE OR REPLACE MACRO _maxent_row_digest(feature_key, label_id, row_checksum) AS
xor(row_checksum, CASE
    WHEN label_id > 0 THEN (md5_number(feature_key) & 9223372036854775807::UHUGEINT)::BIGINT
    ELSE strlen(feature_key) * 1114112 + unicode(feature_key)
END);

-- A `document` row's part in the `document_checksum`.
CREATE OR REPLACE MACRO _maxent_document_checksum(row_key, documents, mass) AS
xor(try_cast(row_key AS HUGEINT), 7 * documents + coalesce(mass, 0));
