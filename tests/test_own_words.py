"""The guide's query, which keeps only the writer's own words of an email."""

import duckdb
import pytest
from manual import ROOT, examples
from support import column

GUIDE = (ROOT / "docs/guides/clean-emails.md").read_text("utf-8")
[QUERY] = [block["code"] for block in examples(GUIDE) if "MACRO own_words" in block["code"]]


@pytest.fixture(scope="module")
def own_words():
    with duckdb.connect() as plain:
        plain.execute(QUERY)
        yield lambda body: plain.execute("SELECT own_words(?::VARCHAR)", [body]).fetchone()[0]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("d&eacute;p&ocirc;t d&#233;p&#xF4;t &Eacute;t&#XE9;", "dépôt dépôt Été"),
        (
            "gar&ccedil;on ma&ntilde;ana gr&uuml;&szlig;e &#26080;&#128512;",
            "garçon mañana grüße 无😀",
        ),
        ("&lt;b&gt; &amp;eacute;", "<b> &eacute;"),
        ("R&D &nosuch; &#99999999999; &#xD800; &;", "R&D &nosuch; &#99999999999; &#xD800; &;"),
        ("<p>one</p><p>t<b>w</b>o<BR/>three&nbsp;four&#160;five</p>", "one two three four five"),
        ("<!DOCTYPE html><head><style>p{}</style><title>Bill</title></head><!-- a > b -->Hi", "Hi"),
        ("<script>bill()</script><header>Hi</header> <a\nhref='/bill'>there</a>", "Hi there"),
        ("2 < 3 and 5 > 4", "2 < 3 and 5 > 4"),
        ("Mine\r\n\r\nOn 3 May 2026, Ann <ann@example.com>\r\nwrote:\r\nTheirs", "Mine"),
        ("Mine\n-----Original Message-----\nTheirs", "Mine"),
        ("Mine<hr><b>From:</b> Ann<br><b>Sent:</b> Monday<br>Theirs", "Mine"),
        (
            "<div>Mine</div><div>On 3 May, Ann &lt;ann@example.com&gt; wrote:</div>"
            "<blockquote>Theirs<blockquote>older</blockquote>too</blockquote>",
            "Mine",
        ),
        ("> Theirs\nMine\n>> Older\ntoo", "Mine too"),
        ("On 3 May, Ann wrote:\n> Theirs\nMine", "On 3 May, Ann wrote: Mine"),
        ("Hi\nOn Monday your agent wrote: wait", "Hi On Monday your agent wrote: wait"),
        ("Hi\nOn 3 May your agent wrote: wait", "Hi On 3 May your agent wrote: wait"),
        ("", ""),
        (None, None),
    ],
)
def test_it_keeps_the_writers_words_and_no_others(own_words, body, words):
    assert own_words(body) == words


def test_neither_markup_nor_a_quotation_decides(con, own_words):
    con.execute("""
        CREATE TEMP TABLE examples (text, label) AS VALUES
            ('colis au dépôt', 'shipping'), ('refund the invoice charge', 'billing'),
            ('the font color is red', 'tech');
        CREATE TEMP TABLE teams AS FROM maxent_train('examples')
    """)

    def teams(texts):
        con.execute("CREATE OR REPLACE TEMP TABLE mail AS SELECT unnest(?) AS text", [texts])
        return set(column(con, "SELECT predicted_label FROM maxent_predict('teams', 'mail')"))

    emails = [
        "<font color=red>d&eacute;p&ocirc;t</font>",
        "colis\n\nOn 3 May, Ann wrote:\n> We refund the invoice charge",
    ]
    assert teams(emails) == {"tech", "billing"}
    assert teams([own_words(email) for email in emails]) == {"shipping"}
