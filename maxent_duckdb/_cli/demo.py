"""maxent-duckdb demo"""

from .._core.connection import connect
from .output import emit, say
from .session import working

_NEW_TICKETS = [
    "I was charged twice this month, please refund one payment",
    "The app crashes whenever I open the cart",
    "荷物がまだ届きません。配送状況を教えてください",
    "我忘记密码了，无法登录账号",
]

_TRAIN = """CREATE TABLE model AS
FROM maxent_train('training', text_column := 'body', label_column := 'team')"""

_STEPS = {
    "What it chose": "SELECT method, form, documents, labels, features FROM maxent_info('model')",
    "How it does on the tickets held back": (
        "FROM maxent_evaluate('model', 'testing', text_column := 'body', label_column := 'team')"
    ),
    "New tickets": (
        "SELECT text, predicted_label, probability\n"
        "FROM maxent_predict('model', 'inbox') ORDER BY id"
    ),
    "Why": (
        "SELECT id, predicted_label, runner_up, feature, contribution\n"
        "FROM maxent_explain('model', 'inbox', top := 3) ORDER BY id, contribution DESC, feature"
    ),
}


def demo() -> None:
    """Train, evaluate and explain on the packaged sample."""
    from .._core.packaged import SAMPLE
    from .._core.quoting import exact_path

    say("The sample tickets are synthetic and model-labelled: they show the steps, not accuracy.")
    with connect() as con:
        tickets = f"read_parquet({exact_path(SAMPLE)}, hive_partitioning := false)"
        con.execute(f"CREATE VIEW training AS FROM {tickets} WHERE split = 'train'")
        con.execute(f"CREATE VIEW testing AS FROM {tickets} WHERE split = 'test'")
        con.execute("CREATE TABLE inbox (id INTEGER, text VARCHAR)")
        con.executemany("INSERT INTO inbox VALUES (?, ?)", list(enumerate(_NEW_TICKETS, 1)))
        print(f"\n-- Train\n{_TRAIN};\n")
        with working("Training"):
            con.execute(_TRAIN)
        for title, query in _STEPS.items():
            print(f"-- {title}\n{query};")
            emit(con.sql(query))
