-- Keywords, as training and rules both read them: a word or a phrase, in any script and letter
-- case. One that ends in * stands for any word that starts so.

-- A keyword as it would stand in a text, without its *. For a model of token lists, it is a list.
CREATE OR REPLACE MACRO _maxent_keyword_text(keyword, own_tokens) AS
_maxent_if(
    own_tokens, string_split(regexp_replace(keyword, '[*＊]$', ''), ' ')::VARCHAR,
    regexp_replace(keyword, '[*＊]$', '')
);

-- Tokens between single spaces, as a normalised text has them.
CREATE OR REPLACE MACRO _maxent_searchable_tokens(token_list) AS
concat(' ', list_aggregate(token_list, 'string_agg', ' ') || ' ');

-- The same for a normalised text, or a list of tokens.
CREATE OR REPLACE MACRO _maxent_searchable(content, own_tokens) AS
_maxent_if(own_tokens, _maxent_searchable_tokens(_maxent_own_tokens(content)), content);

-- Takes a keyword as it was typed, and its text made searchable. Gives what a searchable text must
-- contain.
CREATE OR REPLACE MACRO _maxent_keyword_pattern(keyword, searchable) AS
_maxent_if(regexp_matches(keyword, '[*＊]$'), rtrim(searchable), searchable);
