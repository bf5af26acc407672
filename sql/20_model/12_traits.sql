-- What follows from a model's `stored` settings, often from whether one is there at all. A model
-- keeps the settings that it was trained with, so its header's format does not tell.

-- The solver's methods keep no counts.
CREATE OR REPLACE MACRO _maxent_is_closed_form(method) AS
method IN ('auto', 'analytic', 'multinomial');

-- Whether a label with few examples has a limit on its probability.
CREATE OR REPLACE MACRO _maxent_has_ceilings(stored) AS
stored['ceilings'] IS NOT DISTINCT FROM 'true';

-- Whether a code that only one row has gets no weight.
CREATE OR REPLACE MACRO _maxent_hides_codes(stored) AS stored['hides_codes'] IS NOT null;

-- Whether its counts come with signatures, which it needs to hide the words of one row.
CREATE OR REPLACE MACRO _maxent_keeps_signatures(stored) AS stored['hides_words_from'] IS NOT null;

-- Whether it counts the rows that have no tag.
CREATE OR REPLACE MACRO _maxent_counts_untagged(stored) AS stored['untagged_documents'] IS NOT null;

-- Whether it counted only the phrases that a sample chose.
CREATE OR REPLACE MACRO _maxent_is_bounded(stored) AS stored['bounded'] IS NOT null;
