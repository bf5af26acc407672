-- A model's rules, from the text of its setting `rules`.

CREATE OR REPLACE MACRO _maxent_stored_rules(setting) AS
setting::STRUCT(keyword VARCHAR, label VARCHAR, action VARCHAR, pattern VARCHAR)[];

-- The other way round, in one order whatever the order of the user's table.
CREATE OR REPLACE MACRO _maxent_rules_to_store(rules) AS
nullif(list_sort(list_distinct(rules), 'ASC'), []);
