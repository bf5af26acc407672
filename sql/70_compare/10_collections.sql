-- Comparing collections (docs/comparing.md): what maxent_compare and maxent_markers share.

-- Takes training's rows. Gives each `label`, `label_id` and `documents`, if they can be compared.
CREATE OR REPLACE MACRO _maxent_collection_labels(row_table, most := null) AS TABLE
WITH _maxent_found_collections AS MATERIALIZED (FROM _maxent_count_labels(row_table)),

_maxent_verdict AS (
    SELECT CASE
        WHEN max(label_id) = 0 THEN 'there is no row with both a text and a label to compare.'
        WHEN max(label_id) = 1
            THEN concat(
                'there is only one label (', max(label::VARCHAR), '); comparing needs two or more.'
            )
        WHEN max(label_id) > most
            THEN concat(
                max(label_id), ' labels are over the limit of ', most,
                '; check label_column, or keep only the labels that matter.'
            )
    END AS fault
    FROM _maxent_found_collections
)

FROM _maxent_found_collections
WHERE label_id > 0 AND (SELECT _maxent_require(fault IS null, fault) FROM _maxent_verdict);

-- Takes training's rows and their labels. Gives each labelled `id` with its `label_ids`, its
-- distinct `features`, the `copy_key` of its tokens, and its `unit`: its group, or else its copies.
CREATE OR REPLACE MACRO _maxent_collection_rows(row_table, label_table, settings_table) AS TABLE
WITH _maxent_usable AS (
    SELECT
        id, content, label, label_keys, copy_key,
        coalesce(md5_number_lower(group_key), copy_key) AS unit
    FROM query_table(row_table)
    WHERE label_keys IS NOT null
),

_maxent_numbered AS (
    SELECT *, false AS counts_repeats FROM _maxent_with_label_ids('_maxent_usable', label_table)
)

SELECT id, label_ids, features, copy_key, unit
FROM _maxent_with_counted_features('_maxent_numbered', settings_table);

-- Takes those documents, and gives them without `features`, if any has one.
CREATE OR REPLACE MACRO _maxent_collection_units(document_table) AS TABLE
SELECT id, label_ids, copy_key, unit
FROM query_table(document_table)
WHERE (
    SELECT _maxent_require(
        count(*) = 0 OR max(len(features)) > 0, 'every text is empty, or has no word to compare.'
    )
    FROM query_table(document_table)
);

-- Takes _maxent_collection_units. Gives each `label_id` its number of `units`, which must be two or
-- more: otherwise one writer's habits would pass for the label's.
CREATE OR REPLACE MACRO _maxent_units_by_label(unit_table, label_table, is_grouped) AS TABLE
WITH _maxent_counted AS MATERIALIZED (
    SELECT label_id, count(DISTINCT unit) AS units
    FROM (SELECT unit, unnest(label_ids) AS label_id FROM query_table(unit_table))
    GROUP BY label_id
),

_maxent_lonely AS (
    SELECT count(*) AS labels, list(concat('''', label, '''') ORDER BY label_id ASC) AS names
    FROM _maxent_counted
    INNER JOIN query_table(label_table) USING (label_id)
    WHERE units = 1
)

FROM _maxent_counted
WHERE (
    SELECT _maxent_require(labels = 0, concat(
        _maxent_if(labels > 1, 'each of the labels ', 'the label '),
        array_to_string(list_slice(names, 1, 10), ', '),
        _maxent_if(labels > 10, concat(' and ', labels - 10, ' more'), ''),
        _maxent_if(
            is_grouped,
            ' has a single group, so it cannot be told from that group; add groups, ',
            ' has a single distinct text, so none can be held out; add texts, '
        ),
        'or leave the label out.'
    ))
    FROM _maxent_lonely
);

CREATE OR REPLACE MACRO _maxent_enough_features(feature_count, fewest) AS
_maxent_require(
    feature_count > 0 OR fewest = 1,
    concat('no feature is in ', fewest, ' documents; lower min_count.')
);

-- Takes rows with a `p_value` and the number of `tests` that have it. Gives each `p_value`
-- Benjamini and Hochberg's `q_value`. Those of the `all_tests` that the table leaves out count as p
-- = 1.
CREATE OR REPLACE MACRO _maxent_q_values(test_table, all_tests) AS TABLE
WITH _maxent_stepped AS (
    SELECT p_value, p_value * all_tests / sum(sum(tests)) OVER (ORDER BY p_value ASC) AS bound
    FROM query_table(test_table)
    GROUP BY p_value
)

SELECT p_value, least(min(bound) OVER (ORDER BY p_value DESC), 1) AS q_value FROM _maxent_stepped;
