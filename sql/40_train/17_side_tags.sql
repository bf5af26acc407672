-- Counting and weighing lists of labels. A row counts under each of its tags, so all the rows are
-- also counted as label 0. Tags usually `compete`: with one another, and with "no tag", which is
-- label -1. With one label to a row, each of these macros changes nothing.

-- The keys of the labels that a row is counted under.
CREATE OR REPLACE MACRO _maxent_counted_keys(label_keys, multi_label, compete) AS
CASE
    WHEN NOT multi_label THEN label_keys
    WHEN compete AND label_keys = [] THEN [chr(31) || '-1', chr(31) || '0']
    WHEN label_keys IS NOT null THEN list_append(label_keys, chr(31) || '0')
END;

-- The labels that are right for a row.
CREATE OR REPLACE MACRO _maxent_true_ids(label_ids, compete) AS
_maxent_if(compete AND label_ids = [], [-1], label_ids);

-- Whether this label is one of those whose counts add up to the counts of all the rows.
CREATE OR REPLACE MACRO _maxent_adds_to_whole(label_id, multi_label) AS
label_id = 0 OR NOT multi_label;

-- Whether each tag is weighed against all the rows, as it is when tags do not compete.
CREATE OR REPLACE MACRO _maxent_against_all(multi_label, compete) AS multi_label AND NOT compete;

-- Whether a feature's total may take its even mass from this label. For tags that is their rival,
-- which is "no tag" or all the rows.
CREATE OR REPLACE MACRO _maxent_stands_for_total(label_id, multi_label, compete) AS
label_id = -compete::INTEGER OR NOT multi_label;
