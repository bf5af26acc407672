-- What duckdb_functions() says of this folder's public macros. The linter cannot parse these.
-- noqa: disable=all

COMMENT ON MACRO TABLE maxent_route IS
'Each row of docs with the label to route it to, or the reason to ask a person.';

COMMENT ON MACRO TABLE maxent_curves IS
'Precision, recall and false positive rate at every threshold of each label.';

COMMENT ON MACRO TABLE maxent_ranking IS
'Average precision and the area under the ROC curve, for each label.';

COMMENT ON MACRO TABLE maxent_shares IS
'Each label''s share of the predictions, and an estimate of its true share of the rows.';

COMMENT ON MACRO TABLE maxent_rebalance IS
'A model corrected for rows in which the labels have these shares.';

COMMENT ON MACRO TABLE maxent_drift IS
'For each period, how its rows differ from the reference period''s, and its new words.';

COMMENT ON MACRO TABLE maxent_challenge IS
'The accuracy of two models on labelled rows, and a 95% interval for the challenger''s gain.';
