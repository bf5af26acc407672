"""The generated steps from a text to its features."""

from .._core.quoting import call, literal
from .model import Model
from .steps import Steps, select


def token_bytes(model: Model) -> str:
    return f"_maxent_token_bytes({model.options['ngrams']}, {model.options['cooccurrence']})"


def feature_steps(model: Model, settings_table: str, is_ascii: bool = False) -> Steps:
    """From `_maxent_texts` to each id's distinct `features`, with any `repeats` and `rules`."""
    options = model.options
    names = ("ngrams", "cooccurrence", "own_tokens", "phrase_repeats")
    shape = ", ".join(f"'{name}': {literal(options[name])}" for name in names)
    kept, source = "tokens", "FROM _maxent_tokenised"
    if options["stop_words"]:
        kept = "_maxent_without_stop_words(tokens, _maxent_options)"
        source += f"\nCROSS JOIN {call('_maxent_text_options', settings_table)}"
    marks = f"""CASE
    WHEN NOT _maxent_fits_in_memory(tokens, {{{shape}, 'token_bytes': {token_bytes(model)}}})
        THEN null
    WHEN strlen(content) > length(content) THEN _maxent_unspaced_marks(tokens)
END"""
    steps = {
        "tokenised AS": select(
            ["id, content", f"{_tokens(model, is_ascii)} AS tokens"], "FROM _maxent_texts"
        ),
        "kept AS": select(["id, content", f"{kept} AS tokens"], source),
        "marked AS": f"SELECT *, {marks} AS unspaced FROM _maxent_kept",
    }
    if model.counts_repeats:
        tally = f"list_aggregate(list_concat(tokens, {_phrases(model)}), 'histogram') AS tally"
        features = "map_keys(tally) AS features, map_values(tally) AS repeats"
        steps["phrased AS"] = select(["id, content, tokens", tally], "FROM _maxent_marked")
    else:
        kinds = ["_maxent_distinct(tokens) AS words", f"{_phrases(model)} AS phrases"]
        features = f"_maxent_counted_features(tokens, words, phrases, {{{shape}}}) AS features"
        features += ", null::BIGINT[] AS repeats"
        steps["phrased AS"] = select(["id, content, tokens", *kinds], "FROM _maxent_marked")
    source = "FROM _maxent_phrased"
    if model.has_rules:
        features += ", _maxent_matched_rules(tokens, every_rule) AS rules"
        rules = f"SELECT _maxent_stored_rules(stored['rules']) AS every_rule FROM {settings_table}"
        source += f"\nCROSS JOIN ({rules})"
    return steps | {"featured AS": select(["id, content", features], source)}


def _tokens(model: Model, is_ascii: bool) -> str:
    tokeniser = model.options["tokeniser"]
    if model.options["own_tokens"]:
        return "CASE WHEN _maxent_is_within_limit(content) THEN _maxent_own_tokens(content) END"
    if is_ascii:
        return f"_maxent_ascii_tokens(content, {tokeniser})"
    return f"""CASE
    WHEN NOT _maxent_is_within_limit(content) THEN null
    WHEN strlen(content) = length(content) THEN _maxent_ascii_tokens(content, {tokeniser})
    ELSE _maxent_{"any" if tokeniser > 1 else "format_1"}_tokens(content)
END"""


def _phrases(model: Model) -> str:
    """What _maxent_compounds comes to for this model."""
    options, ngrams = model.options, model.options["ngrams"]
    has_edges = options["edges"] and ngrams > 1
    kinds = {
        "_maxent_edges(tokens)": has_edges,
        "_maxent_triples(tokens, unspaced)": has_edges
        and ngrams == 2
        and not options["own_tokens"],
        "_maxent_bigrams(tokens)": ngrams > 1,
        f"_maxent_longer_phrases(tokens, {ngrams})": ngrams > 2,
        f"_maxent_cooccurrences(tokens, {options['cooccurrence']})": options["cooccurrence"],
    }
    return f"list_concat({', '.join(filter(kinds.get, kinds)) or '[]::VARCHAR[]'})"
