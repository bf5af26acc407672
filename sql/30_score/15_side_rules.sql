-- Obeying a model's rules (docs/correcting.md). A row that holds a rule's keyword has all its
-- labels ranked, and the rules then rank them again. No other row is touched.

-- The rules whose keyword is among these tokens, or NULL if there is none.
CREATE OR REPLACE MACRO _maxent_matched_rules(token_list, rules) AS
CASE WHEN rules IS NOT null THEN list_transform(
    [_maxent_searchable_tokens(token_list)],
    lambda _maxent_text: nullif(
        list_filter(rules, lambda _maxent_rule: contains(_maxent_text, _maxent_rule.pattern)), []
    )
)[1] END;

-- 0 for a label that these rules forbid, 2 for one that they ask for, and otherwise 1.
CREATE OR REPLACE MACRO _maxent_standing(rules, label_key) AS
coalesce(list_min(list_transform(rules, lambda _maxent_rule: CASE
    WHEN _maxent_rule.label = label_key THEN 2 * (_maxent_rule.action = 'always')::INTEGER
END)), 1);

-- Takes _maxent_ranked with each `label`, and each `id` that `is_ruled` with its `rules`. Gives the
-- rows as the rules have them, with those `rules`. `rule_routes` is true if a rule chose the label,
-- false if one changed it or several disagree, and otherwise NULL.
--
-- The labels of the highest standing share all the probability. A tag that is asked for is certain.
-- If all labels are forbidden, the first is NULL, and only `ruled_label` names it.
CREATE OR REPLACE MACRO _maxent_obeyed(ranked_table, match_table, how_many, likely) AS TABLE
WITH _maxent_all_ranked AS MATERIALIZED (FROM query_table(ranked_table)),

_maxent_standings AS (
    SELECT
        *, _maxent_standing(rules, _maxent_key(label)) AS standing,
        max({'standing': standing, 'score': score}) OVER own_row AS top,
        count(*) FILTER (standing = 2) OVER own_row AS asked_for,
        min(_maxent_if(rank = 1, standing, 1)) OVER own_row = 0 AS is_overruled
    FROM _maxent_all_ranked
    INNER JOIN query_table(match_table) USING (id)
    WINDOW own_row AS (PARTITION BY id)
),

_maxent_reranked AS (
    SELECT
        * REPLACE (
            CASE
                WHEN standing = 0 THEN 0
                WHEN multi_label THEN _maxent_if(standing = 2, 1, probability)
                ELSE least(odds / sum(_maxent_on_grid(odds)) OVER (PARTITION BY id), 1)
            END AS probability,
            row_number() OVER (PARTITION BY id ORDER BY standing DESC, rank ASC) AS rank,
            greatest(known_features, sign(asked_for)) AS known_features
        ),
        CASE
            WHEN asked_for > 0 THEN asked_for = 1 OR multi_label WHEN is_overruled THEN false
        END AS rule_routes
    FROM (
        SELECT *, _maxent_if(standing = top.standing, exp(least(score - top.score, 0)), 0) AS odds
        FROM _maxent_standings
    )
)

FROM _maxent_all_ranked WHERE NOT is_ruled
UNION ALL BY NAME
SELECT * EXCLUDE (standing, top, asked_for, is_overruled, odds)
    REPLACE (CASE WHEN standing > 0 OR rank > 1 THEN label END AS label), label AS ruled_label
FROM _maxent_reranked
WHERE rank = 1 OR how_many IS null OR standing > 0 AND (rank <= how_many OR probability >= likely);

CREATE OR REPLACE MACRO _maxent_ruled_reason(rule_routes, reason) AS
CASE WHEN rule_routes IS null THEN reason WHEN NOT rule_routes THEN 'rule' END;
