-- The score of a tag, where a row may have several. It joins the path as _maxent_final_tag_score.

-- A tag's log-odds, within what its examples justify.
CREATE OR REPLACE MACRO _maxent_tag_score(score, doubt) AS
CASE WHEN score > 0 AND doubt > 0 THEN -ln(doubt + (1 - doubt) * exp(-score)) ELSE score END;

-- Takes the arguments of _maxent_final_score. Tags compete, if the model has a `competition`.
CREATE OR REPLACE MACRO _maxent_final_tag_score(contender, label_id, contest, terms) AS
CASE
    WHEN contest.known_features = 0 THEN contender
    ELSE _maxent_tag_score(coalesce(
        terms.biases[label_id] + terms.slopes[label_id] * contender
        - terms.competition * contest.logsumexp,
        contender
    ), terms.doubts[label_id])
END;
