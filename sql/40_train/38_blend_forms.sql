-- The closed forms of the blend (docs/methods.md).

-- The blend's complement form: how much less of a feature there is outside the label. A
-- vector's sums pass through here unused, and may be negative.
CREATE OR REPLACE MACRO _maxent_outside(inside, everywhere) AS
ln((greatest(everywhere, 0) + 0.1e0) / (greatest(everywhere - inside, 0) + 0.1e0));

-- Takes rows of _maxent_with_totals, and gives them with the five forms, `score_1` to `score_5`:
-- own, complement, selective, frequent and exclusive. What the tags' rival has counts against all.
CREATE OR REPLACE MACRO _maxent_with_forms(count_table, settings_table) AS TABLE
SELECT
    _maxent_count.*,
    _maxent_if(label_id = 0, -1, 1) * ln(1 + even_mass / 0.2e0) AS score_1,
    CASE
        WHEN NOT against_all
            THEN _maxent_if(label_id = 0, -1, 1) * _maxent_outside(even_mass, even_total)
        WHEN label_id = 0 THEN 0
        ELSE _maxent_outside(mass / _maxent_mass_unit(), total_mass / _maxent_mass_unit())
    END AS score_2,
    _maxent_if(label_id = 0, -1, 1) * ln(1 + even_mass / 0.02e0) * selectivity AS score_3,
    _maxent_if(label_id = 0, -1, 1) * ln(1 + even_mass / 0.3e0) * selectivity * selectivity
        AS score_4,
    _maxent_if(label_id = 0, -1, 1) * ln(1 + even_mass / 0.1e0) * (selectivity * selectivity)
    * (selectivity * selectivity) AS score_5
FROM query_table(count_table) AS _maxent_count
CROSS JOIN (
    SELECT _maxent_against_all(multi_label, compete) AS against_all FROM query_table(settings_table)
);

-- A weight, from a row with `score_1` to `score_5` and one of _maxent_part_slopes.
CREATE OR REPLACE MACRO _maxent_blended_weight(forms, slopes) AS
slopes.slope_1 * forms.score_1 + slopes.slope_2 * forms.score_2 + slopes.slope_3 * forms.score_3
+ slopes.slope_4 * forms.score_4 + slopes.slope_5 * forms.score_5;
