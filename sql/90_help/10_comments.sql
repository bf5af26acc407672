-- What duckdb_functions() says of each public macro, in its column `comment`.
-- The linter cannot parse these statements, so they stand together here.
-- noqa: disable=all

COMMENT ON MACRO maxent_version IS
'The release of maxent-duckdb that these macros are from.';

COMMENT ON MACRO maxent_tokens IS
'A text as the list of its tokens, in any language.';

COMMENT ON MACRO TABLE maxent_features IS
'The words, phrases and co-occurrences of each row, with their counts.';

COMMENT ON MACRO TABLE maxent_info IS
'One row about a model: its options, sizes, held-out accuracy and fingerprint.';

COMMENT ON MACRO TABLE maxent_weights IS
'A model''s weight for each label and feature, or each label''s most telling features.';

COMMENT ON MACRO TABLE maxent_predict IS
'Each row of docs with its best label and that label''s probability.';

COMMENT ON MACRO TABLE maxent_probabilities IS
'Each row of docs once for each label, with its probability and rank.';

COMMENT ON MACRO TABLE maxent_predict_labels IS
'Each row of docs with the list of its likely labels, best first.';

COMMENT ON MACRO maxent_classify IS
'The best label for one text, or for one row given as a struct.';

COMMENT ON MACRO maxent_label_probability IS
'The probability of one label for one text.';

COMMENT ON MACRO TABLE maxent_explain IS
'The features that decided each row, with their parts in the log-odds.';

COMMENT ON MACRO TABLE maxent_train IS
'Trains a text classifier on docs, and returns the model as a table.';

COMMENT ON MACRO TABLE maxent_update IS
'A model with these rows counted too.';

COMMENT ON MACRO TABLE maxent_forget IS
'A model without these rows.';

COMMENT ON MACRO TABLE maxent_merge IS
'The model of both models'' rows.';

COMMENT ON MACRO TABLE maxent_compact IS
'A smaller model for scoring, without the counts that updates need.';

COMMENT ON MACRO TABLE maxent_label_metrics IS
'Precision, recall and F1 for each label, from predictions.';

COMMENT ON MACRO TABLE maxent_confusion IS
'How often each label was predicted as each other.';

COMMENT ON MACRO TABLE maxent_evaluate IS
'Accuracy, F1, log loss and calibration of a model on labelled rows.';

COMMENT ON MACRO TABLE maxent_cross_validate IS
'Each row of docs, predicted by a model that never saw it.';

COMMENT ON MACRO TABLE maxent_threshold IS
'The lowest probability at which predictions reach a given precision.';

COMMENT ON MACRO TABLE maxent_compare IS
'How well each pair of labels can be told apart by their texts.';

COMMENT ON MACRO TABLE maxent_markers IS
'The features that mark each label''s texts, with tests of significance.';

COMMENT ON MACRO TABLE maxent_concordance IS
'Each occurrence of a feature, in its context.';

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

COMMENT ON MACRO TABLE maxent_predict_path IS
'Each row of docs with the deepest node of a taxonomy that the model is sure of.';

COMMENT ON MACRO TABLE maxent_cross_validate_labels IS
'Each row of docs with its list of labels, predicted by a model that never saw it.';

COMMENT ON MACRO TABLE maxent_with_thresholds IS
'The model, carrying these thresholds for routing.';

COMMENT ON MACRO TABLE maxent_suggest IS
'The rows of docs that are most worth labelling next, best first.';

COMMENT ON MACRO TABLE maxent_with_rules IS
'The model, with these rules that a keyword always or never gives a label.';

COMMENT ON MACRO TABLE maxent_relabel IS
'The model, with its labels renamed or merged.';

COMMENT ON MACRO TABLE maxent_audit IS
'Whether routed rows reach a promised precision, by a labelled random sample of them.';

COMMENT ON MACRO TABLE maxent_estimate IS
'Each label''s share of the rows, with an interval, from a labelled random sample of them.';
