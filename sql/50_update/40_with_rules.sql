-- Storing a user's rules in a model. 30_score/15_side_rules.sql obeys them.

-- Gives the user's rows with the column `name` as text, in `_maxent_cell`.
CREATE OR REPLACE MACRO _maxent_with_cell(row_table, name) AS TABLE
SELECT * EXCLUDE (_maxent_value), _maxent_as_text(_maxent_value) AS _maxent_cell
FROM _maxent_with_value(row_table, [name]);

-- Takes rows with a user's label as `_maxent_cell`. Gives them with that as `_maxent_typed`, and
-- the model's `_maxent_label_id` and `_maxent_label_key`, which are NULL if it lacks the label.
CREATE OR REPLACE MACRO _maxent_with_model_labels(row_table, model) AS TABLE
SELECT * RENAME (_maxent_cell AS _maxent_typed)
FROM query_table(row_table)
LEFT JOIN (
    SELECT label_id AS _maxent_label_id, _maxent_key(label) AS _maxent_label_key
    FROM _maxent_top_rows(model)
    WHERE kind = 'label'
)
    ON _maxent_plain_key(_maxent_cell) = _maxent_plain_key(_maxent_label_key)
QUALIFY
    _maxent_cell IS NOT DISTINCT FROM _maxent_label_key
    OR bool_or(_maxent_cell = _maxent_label_key) OVER (PARTITION BY _maxent_cell) IS NOT true;

CREATE OR REPLACE MACRO _maxent_unknown_label(name, spelt, model) AS
concat(name, ' has the label ', _maxent_literal(spelt), ', which the model lacks; it has ', (
    SELECT list(label ORDER BY label_id ASC)[:20]::VARCHAR
    FROM _maxent_top_rows(model)
    WHERE kind = 'label'
), '.');

-- A run of letters in a script without spaces is one word.
CREATE OR REPLACE MACRO _maxent_words_in(token_list, own_tokens) AS
len(list_filter(
    range(1, len(token_list) + 1),
    lambda _maxent_at: own_tokens OR _maxent_at = 1 OR NOT (
        _maxent_is_unspaced(token_list[_maxent_at])
        AND _maxent_is_unspaced(token_list[_maxent_at - 1])
    )
));

-- Gives the user's rules: `keyword`, `label`, `action`, `pattern`, and the `fault` of each.
CREATE OR REPLACE MACRO _maxent_read_rules(rules, model, settings_table) AS TABLE
WITH _maxent_named AS (FROM _maxent_with_cell(rules, 'label')),

_maxent_matched AS (FROM _maxent_with_model_labels('_maxent_named', model)),

_maxent_worded AS (
    SELECT * RENAME (_maxent_cell AS _maxent_keyword)
    FROM _maxent_with_cell('_maxent_matched', 'keyword')
),

_maxent_given AS (
    SELECT
        trim(_maxent_keyword) AS keyword, _maxent_typed AS typed, _maxent_label_key AS label,
        lower(trim(_maxent_cell)) AS action,
        _maxent_keyword_text(trim(_maxent_keyword), own_tokens) AS content
    FROM _maxent_with_cell('_maxent_worded', 'action')
    CROSS JOIN (SELECT own_tokens FROM query_table(settings_table))
)

SELECT
    keyword, label, action,
    _maxent_keyword_pattern(keyword, _maxent_searchable_tokens(tokens)) AS pattern,
    CASE
        WHEN label IS null THEN _maxent_unknown_label(rules, typed, model)
        WHEN action IS null OR action NOT IN ('always', 'never')
            THEN concat(
                rules, ' has the action ', _maxent_literal(action), '; give always or never.'
            )
        WHEN coalesce(trim(_maxent_searchable_tokens(tokens)), '') = ''
            THEN concat(
                'the keyword ', _maxent_literal(keyword), ' in ', rules, ' has no token that the ',
                'model reads; give a word that is no stop word.'
            )
        WHEN regexp_matches(keyword, '[*＊].|[,;|] ') AND NOT _maxent_options.own_tokens
            THEN concat(
                'the keyword ', _maxent_quoted(keyword), ' in ', rules, ' would not match as it ',
                'looks; give one keyword to a row, with * only at its end.'
            )
        WHEN _maxent_words_in(tokens, _maxent_options.own_tokens) > _maxent_options.ngrams
            THEN concat(
                'the keyword ', _maxent_quoted(keyword), ' in ', rules, ' has more words than the ',
                'model''s phrases, which have ', _maxent_options.ngrams, '; shorten it, or train ',
                'with a higher ngrams.'
            )
    END AS fault
FROM _maxent_with_tokens('_maxent_given', settings_table, false);

-- Older macros would pass over the rules, so a model that has any has at least format 4.
CREATE OR REPLACE MACRO maxent_with_rules(model, rules) AS TABLE
WITH _maxent_model AS NOT MATERIALIZED (FROM _maxent_model_rows(model)),

_maxent_settings AS MATERIALIZED (FROM _maxent_model_settings(model, model)),

_maxent_rules AS MATERIALIZED (FROM _maxent_read_rules(rules, model, '_maxent_settings')),

_maxent_gathered AS (
    SELECT
        count(*) AS given, min(fault) AS fault,
        list({'keyword': keyword, 'label': label, 'action': action, 'pattern': pattern}) AS listed
    FROM _maxent_rules
),

-- A row that holds a keyword also holds every keyword inside that.
_maxent_bans AS (
    SELECT min(_maxent_rule.keyword) AS keyword, count(DISTINCT _maxent_ban.label) AS banned
    FROM (SELECT * FROM _maxent_rules LIMIT 1000) AS _maxent_rule
    INNER JOIN (SELECT * FROM _maxent_rules WHERE action = 'never' LIMIT 1000) AS _maxent_ban
        ON contains(_maxent_rule.pattern, _maxent_ban.pattern)
    GROUP BY _maxent_rule.pattern
),

_maxent_changed AS MATERIALIZED (
    SELECT
        _maxent_settings.*, _maxent_if(given > 0, 4, 2) AS least_format,
        _maxent_as_map({'rules': _maxent_rules_to_store(listed)}) AS changes
    FROM _maxent_settings
    CROSS JOIN _maxent_gathered
    CROSS JOIN (SELECT arg_max(keyword, banned) AS keyword, max(banned) AS banned FROM _maxent_bans)
    WHERE CASE
        WHEN stored IS null THEN null
        WHEN NOT _maxent_has_columns(rules, ['keyword', 'label', 'action'], 'one of rules')
            THEN null
        WHEN given > 1000
            THEN _maxent_fail(concat(
                rules, ' is over the limit of 1,000 rules; teach the rest as labelled rows.'
            ))
        WHEN given > 0 AND stored['text_columns'] = '[]'
            THEN _maxent_fail(concat('rules look for words in a text, and ', model, ' reads none.'))
        WHEN fault IS NOT null THEN _maxent_fail(fault)
        ELSE _maxent_require(multi_label OR banned IS DISTINCT FROM label_count, concat(
            rules, ' forbids every label for the keyword ', _maxent_quoted(keyword),
            '; leave one for such rows.'
        ))
    END
)

FROM _maxent_with_changes('_maxent_model', '_maxent_changed');
