-- What the labels' shares must know of row weights (45_side_roads/35_row_weights.sql).

-- The rows whose weight was rounded up are counted once more, as if they shared a feature of this
-- evidence. Those that have a vector share a second.
CREATE OR REPLACE MACRO _maxent_rounded_rows() AS _maxent_feature_key('rounded rows', 0);

CREATE OR REPLACE MACRO _maxent_rounded_vectors() AS _maxent_feature_key('rounded vectors', 0);

-- By how much the rows of such a pair were rounded up.
CREATE OR REPLACE MACRO _maxent_excess(documents, mass) AS documents - mass / _maxent_mass_unit();
