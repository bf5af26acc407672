"""The short SQL that one model needs: its features, one join, and a logsumexp.

The general macros read a model's settings as data, and so plan every kind of model in each
statement. Here the settings are written in. tests/score/test_generated.py holds the two to each
other.

Many rows are scored with a column for each label, which is quickest to run. A few rows, and the
scalar, have their labels in a list, which is quickest to plan. Hundreds of labels are scored in
blocks, since most features have weights in few of them.
"""

from .._core.quoting import call, literal
from .features import feature_steps, token_bytes
from .model import Model
from .steps import Steps, select, with_steps
from .weights import BLOCK_WIDTH, PAIR_BITS, Layout

_TEXTS = "SELECT _maxent_id AS id, _maxent_content AS content"
_SIZES = "id, known_features, total_features"
_SLOTS = range(1, BLOCK_WIDTH + 1)
_OTHERS = """SELECT _maxent_id AS id, _maxent_fields AS fields, _maxent_vector AS vector
FROM _maxent_input"""


def _contest(places: range, kept: str, name: str) -> Steps:
    """From `_maxent_scored`: the place of the `best` score, and the `total` odds against it."""
    exponentials = " + ".join(f"exp(score_{one} - best)" for one in places)
    cases = " ".join(f"WHEN score_{one} THEN {one}" for one in places)
    return {
        "topped AS": "SELECT *, greatest(*COLUMNS('^score_')) AS best FROM _maxent_scored",
        name: select(
            [kept, f"CASE best {cases} END AS label_id", f"{exponentials} AS total"],
            "FROM _maxent_topped",
        ),
    }


class Generator:
    def __init__(self, model: Model, layout: Layout) -> None:
        self._model, self._layout = model, layout
        self._values = literal(model.stored["values"])
        self._has_blocks = layout.form == "blocks"
        self._ids = range(1, len(model.labels) + 1)
        # The best label then follows from the scores alone.
        self._is_softmax = not model.multi_label and not model.has_rules

    def table(self, name: str) -> str:
        return self._layout.prefix + name

    def ranked(self, how_many: int | None, likely: float | None, is_few: bool = False) -> Steps:
        """From the keyed table `_maxent_input` to `_maxent_leading`, as _maxent_ranked has it."""
        if self._layout.form == "rows":
            tables = self.table("weights"), self.table("settings"), "_maxent_input"
            return {
                "leading AS": f"FROM {call('_maxent_leading_labels', *tables, how_many, likely)}"
            }
        size = f"coalesce(strlen(content), 0) * {token_bytes(self._model)} AS feature_bytes"
        steps = {
            "sized AS": f"{_TEXTS}, {size}\nFROM _maxent_input",
            "texts AS": "FROM _maxent_in_small_batches('_maxent_sized')",
            **self._text_sums(streams=not is_few),
        }
        wants_best = how_many == 1 and likely is None and self._is_softmax
        if self._has_blocks:
            steps |= self._scores_in_blocks()
            if wants_best:
                return steps | self._best_of_blocks()
            last = f"least({len(self._ids)} - first_id + 1, {BLOCK_WIDTH})"
            listed = ", ".join(f"score_{slot}" for slot in _SLOTS)
            scores = f"{_SIZES}, first_id, [{listed}][:{last}] AS scores"
            steps["block AS"] = f"SELECT {scores}\nFROM _maxent_scored"
            return steps | self._leading(how_many, likely)
        steps |= self._sums_in_columns() | self._scores_in_columns()
        if wants_best:
            return steps | self._best()
        scores = (
            "id, 1 AS first_id, known_features, total_features, [*COLUMNS('^score_')] AS scores"
        )
        return (
            steps
            | {"block AS": f"SELECT {scores}\nFROM _maxent_scored"}
            | self._leading(how_many, likely)
        )

    def ranked_few(self, how_many: int | None, likely: float | None, is_ascii: bool) -> Steps:
        """The same for a few texts, if they are all that a wide model reads.

        When only the best label is asked for, it comes without its probability.
        """
        keys = "id, total, occurrences"
        gathered = [keys, f"list({self._listed()}) AS sums", "null::DOUBLE[] AS extras"]
        return {
            "texts AS": f"{_TEXTS} FROM _maxent_input",
            **self._text_sums(streams=False, is_ascii=is_ascii),
            "gathered AS": select(gathered, f"FROM _maxent_text_sums GROUP BY {keys}"),
            **self._ranked_lists(how_many, likely),
        }

    def scalar(self, likely: float, regardless: int) -> dict[str, str]:
        """Table macros by their signatures. The last gives the label, by this _maxent_label_rule.

        As in sql/30_score/70_scalars.sql, each chunk is summed where the text is not in sight.
        """
        label = "_maxent_deployed_label(_maxent_text)"
        if self._layout.form == "rows":
            scored = f"_maxent_score_text({literal(self.table('weights'))}, _maxent_text, 1)"
            best = "_maxent_result.labels[1]"
            return {label: f"SELECT {best} FROM {scored} WHERE _maxent_result.has_answer"}
        found = """SELECT 1 AS id, unnest(_maxent_chunk::VARCHAR[]) AS feature,
    unnest(_maxent_frequencies::DOUBLE[]) AS frequency"""
        multiplies = self._model.counts_repeats or self._model.options["vector_column"] is not None
        sums = {"found AS NOT MATERIALIZED": found} | self._sums(
            "id", "found", "summed", multiplies, False
        )
        listed = f"SELECT {self._listed()} AS sums FROM _maxent_summed"
        if self._has_blocks:
            listed = self._listed_blocks()
        has_rules = self._model.has_rules
        gathered = f"""SELECT{" any_value(rules) AS rules," * has_rules}
    1 AS id, max(total) AS total, max(occurrences) AS occurrences,
    list(sums) FILTER (is_text) AS sums, any_value(sums) FILTER (NOT is_text) AS extras
FROM _maxent_deployed_chunks(_maxent_text)
CROSS JOIN _maxent_deployed_sums(chunk, frequencies)"""
        steps = {f"gathered AS{' MATERIALIZED' * has_rules}": gathered}
        if has_rules:
            steps["featured AS"] = "SELECT id, rules FROM _maxent_gathered"
        is_answer = (
            f"_maxent_is_answer(probability, known_features, {literal(likely)}, {regardless})"
        )
        return {
            "_maxent_deployed_chunks(_maxent_text)": self._chunks(),
            "_maxent_deployed_sums(_maxent_chunk, _maxent_frequencies)": with_steps(sums, listed),
            label: with_steps(
                steps | self._ranked_lists(1, None),
                f"SELECT CASE WHEN {is_answer} THEN label END FROM _maxent_leading",
            ),
        }

    def _sums(self, keys: str, source: str, name: str, multiplies: bool, streams: bool) -> Steps:
        """The join, from a step with `feature` and, if it `multiplies` the weights, `frequency`.

        Many features are streamed past a hash table of the weights, and a few are hashed
        themselves.
        """
        weights, steps = self.table("weights"), {}
        if "subwords" in self._model.stored and name != "extras":
            # A known word's weights hold its subwords' already.
            steps["split AS"] = f"""FROM _maxent_{source}
UNION ALL
SELECT * REPLACE (unnest(_maxent_subwords(feature)) AS feature)
FROM (FROM _maxent_{source} WHERE _maxent_is_word(feature))
WHERE feature NOT IN (FROM {self.table("words")})"""
            source = "split"
        term = "_maxent_on_grid(coalesce(frequency, 1) * {})" if multiplies else "{}"
        squares = "_maxent_grid_sum((coalesce(frequency, 1) * scale) ** 2)"
        keys += ", first_id" * self._has_blocks
        columns = [
            keys,
            "count(*) AS matches",
            # With a sum that reads both sides, DuckDB 2.0 does not try to add up the weights first.
            "sum(_maxent_tied_to(known, id))::BIGINT AS known",
            f"{squares if self._model.stored['values'] == 'tfidf' else 0} AS squares",
            f"""sum({term.format("COLUMNS('^(?:weight|pair)_(.+)')")}) AS "sum_\\1\"""",
        ]
        rows = f"_maxent_streamed('_maxent_{source}')" if streams else f"_maxent_{source}"
        joined = f"FROM {rows}\nINNER JOIN {weights} USING (feature)\nGROUP BY {keys}"
        return steps | {f"{name} AS": select(columns, joined)}

    def _text_sums(self, streams: bool, is_ascii: bool = False) -> Steps:
        """From `_maxent_texts` to `_maxent_text_sums`. The blank feature keeps every row."""
        steps, run = feature_steps(self._model, self.table("settings"), is_ascii), self._layout.run
        if "subwords" in self._model.stored or self._model.has_rules:
            steps["featured AS MATERIALIZED"] = steps.pop("featured AS")
        columns = [
            "id, coalesce(len(features), 0) AS total, list_sum(repeats) AS occurrences",
            "unnest(list_append(features, _maxent_blank())) AS feature",
            *[f"_maxent_frequency({self._values}, unnest(repeats)) AS frequency"]
            * self._model.counts_repeats,
            *([f"unnest(range(total + 1)) // {run} AS run"] if run else []),
        ]
        steps["found AS NOT MATERIALIZED"] = select(columns, "FROM _maxent_featured")
        keys = "id, total, occurrences" + ", run" * bool(run)
        return steps | self._sums(keys, "found", "text_sums", self._model.counts_repeats, streams)

    def _sums_in_columns(self) -> Steps:
        """From `_maxent_text_sums` to `_maxent_summed`: each id's `sum_1`, `sum_2` and so on."""
        keys, run = "id, total, occurrences", self._layout.run
        if self._model.fields:
            return {
                "others AS NOT MATERIALIZED": _OTHERS,
                "other_values AS": f"FROM {self._extra_values()}",
                **self._sums("id", "other_values", "extras", True, True),
                "summed AS": """FROM _maxent_text_sums
INNER JOIN (
    SELECT id, _maxent_extra_features(fields, vector) AS extra_total FROM _maxent_others
) USING (id)
LEFT JOIN (SELECT id, COLUMNS('^(known|sum_.+)') AS "extra_\\1" FROM _maxent_extras) USING (id)""",
            }
        if not run:
            return {"summed AS": "FROM _maxent_text_sums"}
        apart = [
            f"_maxent_first_of(sum_{one}, {2**PAIR_BITS}) AS sum_{one}"
            if one % 2
            else f"_maxent_second_of(sum_{one - 1}, {2**PAIR_BITS}) AS sum_{one}"
            for one in self._ids
        ]
        # Only a long text has several runs, so most rows need not be grouped again.
        return {
            "unpaired AS MATERIALIZED": select(
                [keys, "matches, known, squares", *apart], "FROM _maxent_text_sums"
            ),
            "summed AS": f"""FROM _maxent_unpaired WHERE total < {run}
UNION ALL
SELECT {keys}, sum(COLUMNS(* EXCLUDE ({keys})))
FROM _maxent_unpaired WHERE total >= {run} GROUP BY {keys}""",
        }

    def _scores_in_columns(self) -> Steps:
        """From `_maxent_summed` to a contender for each label, as _maxent_contenders has them."""
        terms, has_fields = self._layout.terms, bool(self._model.fields)
        known = "known + coalesce(extra_known, 0)" if has_fields else "known"
        length = f"_maxent_length({self._values}, total, occurrences, squares)"
        measures = [
            "*",
            f"greatest({known}, sign(matches - 1))::BIGINT AS known_features",
            f"(total{' + extra_total' * has_fields})::BIGINT AS total_features",
            f"{self._layout.step or 1} / {length} AS unit",
        ]
        scores = [
            f"CASE known_features WHEN 0 THEN {prior:.16e} ELSE {offset:.16e} + {gain:.16e} * "
            f"(sum_{one} * unit{f' + coalesce(extra_sum_{one}, 0)' * has_fields}) "
            f"END AS score_{one}"
            for one, prior, offset, gain in zip(
                self._ids, terms["priors"], terms["offsets"], terms["gains"], strict=True
            )
        ]
        return {
            "measured AS": select(measures, "FROM _maxent_summed"),
            "scored AS": select(
                ["id, known_features, total_features", *scores], "FROM _maxent_measured"
            ),
        }

    def _scores_in_blocks(self) -> Steps:
        """From `_maxent_text_sums` to the same for each id and block, as `score_1` and so on."""
        measures = [
            "id, total::BIGINT AS total_features, sum_shared AS shared, sum_amount AS amount",
            "greatest(known, sign(matches - 1))::BIGINT AS known_features",
            f"1 / _maxent_length({self._values}, total, occurrences, squares) AS unit",
        ]
        unseen = " + unseen_{0} * amount" * any(self._layout.terms["unseens"])
        score = (
            "CASE known_features WHEN 0 THEN prior_{0} "
            f"ELSE offset_{{0}} + gain_{{0}} * ((sum_{{0}} + shared{unseen}) * unit) END "
            "AS score_{0}"
        )
        return {
            "summed AS MATERIALIZED": "FROM _maxent_text_sums",
            # With a test that depends on a sum, DuckDB cannot apply it to every match.
            "measured AS": select(
                measures, "FROM _maxent_summed WHERE _maxent_tied_to(first_id, matches) = 1"
            ),
            "scored AS": select(
                [_SIZES, "first_id", *map(score.format, _SLOTS)],
                "FROM _maxent_summed\nINNER JOIN _maxent_measured USING (id)\n"
                f"INNER JOIN {self.table('block_terms')} USING (first_id)",
            ),
        }

    def _best(self) -> Steps:
        """The softmax's best label, straight from the columns."""
        return _contest(self._ids, _SIZES, "totalled AS") | self._winner()

    def _best_of_blocks(self) -> Steps:
        """The same from each block's best."""
        keys = f"{_SIZES}, first_id, best"
        totals = [
            _SIZES,
            "min(CASE best WHEN top THEN first_id + label_id - 1 END) AS label_id",
            "_maxent_grid_sum(total * exp(best - top)) AS total",
        ]
        return {
            **_contest(_SLOTS, keys, "heats AS MATERIALIZED"),
            "tops AS": "SELECT id, max(best) AS top FROM _maxent_heats GROUP BY id",
            "totalled AS": select(
                totals, f"FROM _maxent_heats INNER JOIN _maxent_tops USING (id)\nGROUP BY {_SIZES}"
            ),
            **self._winner(),
        }

    def _winner(self) -> Steps:
        added = (
            "sign(known_features) * _maxent_added_odds(total - 1, coalesce(1 / (examples + 1), 0))"
        )
        return {
            "leading AS": select(
                [_SIZES, "label_id, label, 1 AS rank", f"1 / (total + {added}) AS probability"],
                f"FROM _maxent_totalled\n{self._join_labels()}",
            ),
        }

    def _listed(self) -> str:
        """One list: the matches, known features and squares, two shared sums, and each label's."""
        sums = "[*COLUMNS('^sum_')]"
        if self._layout.run:
            both = ", ".join(
                f"_maxent_{one}_of(_maxent_pair, {2**PAIR_BITS})" for one in ("first", "second")
            )
            sums = f"flatten(list_transform({sums}, lambda _maxent_pair: [{both}]))"
        return f"[matches, known, squares, 0, 0]::DOUBLE[] || {sums}"

    def _listed_blocks(self) -> str:
        """A query for the same from `_maxent_summed`, which lacks the blocks without a match."""
        sizes = "sum(matches) FILTER (first_id = 1), sum(known), sum(squares)"
        block = ", ".join(f"coalesce(sum_{slot}, 0)" for slot in _SLOTS)
        return f"""SELECT
    [{sizes}, sum(sum_shared), sum(sum_amount)]::DOUBLE[]
    || flatten(list([{block}] ORDER BY first_id ASC)) AS sums
FROM (SELECT first_id FROM {self.table("block_terms")})
LEFT JOIN _maxent_summed USING (first_id)"""

    def _ranked_lists(self, how_many: int | None, likely: float | None) -> Steps:
        """From `_maxent_gathered`, with lists of those as `sums` and one as `extras`."""
        document = f"""{{
    'shared': sums[4], 'amount': sums[5], 'extra': 0,
    'known_features': greatest(sums[2] + coalesce(extras[2], 0), sign(sums[1] - 1))::BIGINT,
    'length': _maxent_length({self._values}, total, occurrences, sums[3]) / {self._layout.step or 1}
}} AS document"""
        contenders = (
            "_maxent_contenders(sums, extras, 1, document, offsets, gains, unseens, priors)"
        )
        steps = {
            "added AS": select(
                ["* REPLACE (_maxent_added_lists(sums) AS sums)"], "FROM _maxent_gathered"
            ),
            "measured AS": select(
                ["id, sums[6:] AS sums, extras[6:] AS extras", document], "FROM _maxent_added"
            ),
            "block AS": select(
                ["id, 1 AS first_id, document.known_features", f"{contenders} AS scores"],
                f"FROM _maxent_measured\nCROSS JOIN {self.table('terms')}",
            ),
        }
        if how_many != 1 or not self._is_softmax:
            return steps | self._leading(how_many, likely)
        place = "list_position(scores, list_max(scores)) AS label_id"
        best = f"SELECT id, known_features, {place} FROM _maxent_block"
        return steps | {
            "leading AS": f"SELECT *, 1 AS probability FROM ({best})\n{self._join_labels()}"
        }

    def _leading(self, how_many: int | None, likely: float | None) -> Steps:
        """From `_maxent_block`, and the `rules` of `_maxent_featured` if the model has any."""
        ranked = call("_maxent_ranked", "_maxent_flagged", self.table("terms"), how_many, likely)
        by_model = f"FROM {ranked}\n{self._join_labels()}"
        if not self._model.has_rules:
            return {
                "flagged AS": "SELECT *, false AS is_ruled FROM _maxent_block",
                "leading AS": by_model,
            }
        # With IN, DuckDB 1.4 gives each row of a scalar's caller the matches of all the others.
        flagged = """SELECT _maxent_block.*, _maxent_matched.id IS NOT null AS is_ruled
FROM _maxent_block LEFT JOIN _maxent_matched ON _maxent_block.id = _maxent_matched.id"""
        obeyed = call("_maxent_obeyed", "_maxent_by_model", "_maxent_matched", how_many, likely)
        return {
            "matched AS MATERIALIZED": "SELECT id, rules FROM _maxent_featured WHERE rules != []",
            "flagged AS": flagged,
            "by_model AS": by_model,
            "leading AS": f"FROM {obeyed}",
        }

    def _join_labels(self) -> str:
        labels = f"SELECT label_id, label, examples FROM {self.table('labels')}"
        return f"INNER JOIN ({labels}) USING (label_id)"

    def _extra_values(self) -> str:
        tables = "_maxent_others", self.table("categories"), self.table("settings")
        return call("_maxent_extra_values", *tables)

    def _chunks(self) -> str:
        """A text or a row as chunks of its features and the blank one."""
        model, columns = self._model, self._model.text_columns
        # The caller's expression stands alone, where no name of ours can be taken for theirs.
        item = "FROM (SELECT _maxent_text AS _maxent_item)"
        given = "SELECT typeof(_maxent_item) AS given_type, _maxent_cells_of(_maxent_item) AS cells"
        keyed = call("_maxent_keyed_cells", "_maxent_given", self.table("settings"))
        steps = {
            "given AS": f"{given} {item}",
            "input AS MATERIALIZED": f"FROM {keyed}",
            "texts AS": f"{_TEXTS} FROM _maxent_input",
        }
        if columns and len(columns) == 1 and not model.fields and not model.options["own_tokens"]:
            content = f"_maxent_only_text(_maxent_item, {literal(columns[0])})"
            steps = {"texts AS": f"SELECT 1 AS id, {content} AS content {item}"}
        # Each match carries its chunk, and each chunk has a sum for every label.
        shortest = min(max(len(self._ids) // 2, 12), 24)
        size = f"least(_maxent_chunk_size(content, {shortest}), {self._layout.run or 'null'})"
        steps |= feature_steps(model, self.table("settings"))
        # What is selected beside an unnest is worked out again for each of its rows.
        rules = "rules" if model.has_rules else "null AS rules"
        steps["whole AS"] = f"""SELECT
    {rules},
    list_append(features, _maxent_blank()) AS every_feature, {size} AS size,
    coalesce(len(features), 0) AS total, list_sum(repeats) AS occurrences,
    list_transform(repeats, lambda _maxent_times: _maxent_frequency({self._values}, _maxent_times))
        AS frequencies
FROM _maxent_featured"""
        steps["starts AS"] = (
            "SELECT *, unnest(range(1, total + 2, size)) AS start FROM _maxent_whole"
        )
        query = """SELECT
    true AS is_text, _maxent_chunk(every_feature, start, size) AS chunk,
    _maxent_chunk(frequencies, start, size) AS frequencies, total, occurrences, rules
FROM _maxent_starts"""
        if model.fields:
            steps["others AS"] = _OTHERS
            query += f"""
UNION ALL
SELECT false, list(feature)::VARCHAR, list(frequency)::VARCHAR, null, null, null
FROM {self._extra_values()}"""
        return with_steps(steps, query)
