-- Phrases of more than two tokens, and co-occurrences. They join the path in _maxent_compounds.

-- A slice inside a lambda would copy the whole list for each phrase.
CREATE OR REPLACE MACRO _maxent_longer_phrases(token_list, longest) AS
flatten(list_transform(
    range(3, longest + 1),
    lambda _maxent_size: list_transform(
        range(1, len(token_list) - _maxent_size + 2),
        lambda _maxent_at: list_aggregate(list_transform(
            range(_maxent_at, _maxent_at + _maxent_size), lambda _maxent_i: token_list[_maxent_i]
        ), 'string_agg', ' ')
    )
));

CREATE OR REPLACE MACRO _maxent_cooccurrence(one, other) AS
CASE
    WHEN one < other THEN concat(one, ' & ', other)
    WHEN one > other THEN concat(other, ' & ', one)
END;

-- Two different tokens at most `reach` places apart, in sorted order.
CREATE OR REPLACE MACRO _maxent_cooccurrences(token_list, reach) AS
list_filter(
    flatten(list_transform(
        range(1, reach + 1),
        lambda _maxent_gap: list_transform(
            range(1, len(token_list) - _maxent_gap + 1),
            lambda _maxent_at: _maxent_cooccurrence(
                token_list[_maxent_at], token_list[_maxent_at + _maxent_gap]
            )
        )
    )),
    lambda _maxent_pair: _maxent_pair IS NOT null
);
