-- Training on lists of labels. Whatever else tags need is a branch on `multi_label` or `compete`.

-- The labels that a row is counted under. Where tags compete, "no tag" is the label -1.
CREATE OR REPLACE MACRO _maxent_own_labels(label_ids, compete) AS
_maxent_if(compete AND label_ids = [], [-1], label_ids);

-- Takes cells with their final `score` and `is_true`. Gives one row: the `cut` for tags. For honest
-- probabilities, the cut that gives the best F1 is half that F1, which is steadier than a search.
-- Rare tags have a lower F1 of their own, so the cut is up to a sixth lower. It starts at 0.5, and
-- has moved half way once 50 tags were held out.
CREATE OR REPLACE MACRO _maxent_best_cut(cell_table) AS TABLE
WITH _maxent_running AS (
    SELECT
        sum(count(*) FILTER (is_true)) OVER whole AS tags,
        2 * sum(count(*) FILTER (is_true)) OVER from_the_top
        / (sum(count(*)) OVER from_the_top + tags) AS f1
    FROM query_table(cell_table)
    GROUP BY round(score, 1)
    WINDOW from_the_top AS (ORDER BY round(score, 1) DESC), whole AS (PARTITION BY true)
),

_maxent_best AS (
    SELECT max(tags) AS tags, greatest(max(f1) / 2 * greatest(max(f1), 5 / 6), 0.05) AS best
    FROM _maxent_running
)

SELECT round((tags * best + 50 * 0.5) / (tags + 50), 2) AS cut FROM _maxent_best;
