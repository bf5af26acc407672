"""The files of sql/ are laid out as docs/architecture.md says."""

import re
from pathlib import Path

from support import column

from maxent_duckdb._core.macros import definitions

ROOT = Path(__file__).parents[2]
FILES = sorted((ROOT / "sql").rglob("*.sql"))
GUIDE = (ROOT / "docs/architecture.md").read_text("utf-8")


def created(paths):
    pattern = r"CREATE (?:OR REPLACE )?(?:TEMP\w* )?MACRO (\w+)"
    return [name for path in paths for name in re.findall(pattern, path.read_text("utf-8"))]


def test_no_macro_hides_another():
    names = created([*FILES, *(ROOT / "maxent_duckdb").rglob("*.py")])
    assert [name for name in definitions() if names.count(name) != 1] == []


def test_the_default_stages_are_on_the_path(con):
    def side_stages(options):
        stages = f"_maxent_planned(_maxent_training_stages(), _maxent_plan_for({options}))"
        queries = " ".join(column(con, f"SELECT unnest({stages})['query']"))
        side_roads = created((ROOT / "sql/45_side_roads").glob("*.sql"))
        return set(re.findall(r"FROM (\w+)", queries)) & set(side_roads)

    assert side_stages({"text_column": "text"}) == set()
    assert side_stages({"max_features": 9}) == {"_maxent_best_features"}


def test_the_guide_names_real_files_and_every_side_road():
    cited = set(re.findall(r"(?:\w+/)?\d\d_\w+\.sql", GUIDE))
    assert [name for name in cited if not any(path.match(name) for path in FILES)] == []
    wanted = [path for path in FILES if "_side_" in path.name or path.parent.name == "40_train"]
    assert [path.name for path in wanted if path.name not in GUIDE] == []
