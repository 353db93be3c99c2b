"""Reads a written report as its reader would, and holds what it says to its tests.csv."""

import itertools
import re
from html.parser import HTMLParser

import docx
import numpy as np
import pandas as pd
from scipy.special import expit

NUMBER = r"−?(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)(?:e[−+]\d+)?"
QUOTED = re.compile(
    rf"(?:F|t|χ²)\((?P<df1>[\d.]+)(?:, (?P<df2>[\d.]+))?\) = (?P<statistic>{NUMBER}), "
    rf"p (?:= )?(?P<p>(?:< )?{NUMBER})(?:, η²p = (?P<partial_eta2>{NUMBER}))?"
    rf"(?:, BF₁₀ (?:= )?(?P<bf10>(?:> )?{NUMBER}))?, n = (?P<n>{NUMBER})"
)
DENIALS = ("no reliable evidence", "too few to tell")
COLUMNS = {"df1": "df1", "df": "df1", "df2": "df2", "p": "p", "p (Holm)": "p_holm", "BF₁₀": "bf10"}
COLUMNS |= dict.fromkeys(["F", "t", "χ²", "Statistic"], "statistic") | {"η²p": "partial_eta2"}


class Page(HTMLParser):
    """Its paragraphs with the names that each links to, and its tables by name."""

    def __init__(self, path):
        super().__init__()
        self.paragraphs, self.tables, self.words, self.addresses, self.ids = [], {}, [], [], set()
        self.n_figures, self._text, self._links, self._rows = 0, "", [], []
        self.feed(path.read_text(encoding="utf-8").partition("<body>")[2])

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        self.n_figures += tag == "figure"
        if attributes.get("class") == "exhibit":
            self._rows = self.tables[attributes["id"].removeprefix("table-")] = []
        elif tag == "tr":
            self._rows.append([])
        elif tag == "a":
            self.addresses.append(attributes["href"])
            self._links.append(attributes["href"].partition("#")[2])
        elif tag in ("p", "li", "td", "th"):
            self._text, self._links, self._is_caption = "", [], attributes.get("class") == "caption"

    def handle_data(self, data):
        self._text += data
        self.words += data.split()

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._rows[-1].append(self._text)
        elif tag in ("p", "li") and not self._is_caption:
            self.paragraphs.append((self._text, self._links))

    @property
    def text(self):
        return " ".join(text for text, _ in self.paragraphs)


def is_printed_as(value, text):
    """Whether the text is the value, to the last digit that it has."""
    if text == "–" or np.isnan(value):
        return text == "–" and np.isnan(value)
    sign, _, digits = text.replace("−", "-").replace(",", "").rpartition(" ")
    if sign:
        return value < float(digits) if sign == "<" else value > float(digits)
    mantissa, _, exponent = digits.partition("e")
    last_digit = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    return abs(value - float(digits)) <= last_digit / 2 + 1e-11


def rows_quoted(quote, tests):
    printed = {column: text for column, text in quote.groupdict().items() if text}
    rows = tests.to_dict("records")
    return [row for row in rows if all(is_printed_as(row[key], printed[key]) for key in printed)]


def means_and_differences(results, table):
    """From an ANOVA's cell means: those of each factor and pair of them, and their differences."""
    path = results / "tables" / f"{table.removesuffix('_anova')}_means.csv"
    cells = pd.read_csv(path, dtype={"cell": str})
    levels, found = cells["cell"].str.split(", ", expand=True), []
    for factors in itertools.chain(*(itertools.combinations(levels, size) for size in (1, 2))):
        means = cells["mean"].groupby([levels[factor] for factor in factors]).mean().to_numpy()
        found += [*means, *np.subtract.outer(means, means).ravel()]
    return found


def check_report(results):
    """Gives the short report, and the rows of tests.csv that it states as effects."""
    short, appendix = Page(results / "report.html"), Page(results / "appendix.html")
    path = results / "tests.csv"
    tests = (
        pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["analysis", "p_exploratory"])
    )
    assert len(short.words) <= 1800 and len(short.tables) <= 8 and short.n_figures <= 6
    assert not re.search(r"\b(nan|None|inf|NA)\b", " ".join(short.words + appendix.words))
    for address in short.addresses[1:]:
        page, _, anchor = address.partition("#")
        assert anchor in (appendix if page else short).ids, address

    stated = []
    for text, links in short.paragraphs:
        cited = [link.removeprefix("table-") for link in links if link.startswith("table-")]
        quotes = list(QUOTED.finditer(text))
        assert len(quotes) == len(re.findall(r"\b[Ftχ]²?\(\d", text)), text
        for quote in quotes:
            row, *_ = rows_quoted(quote, tests[tests["analysis"].isin(cited)]) or [None]
            assert row, text
            if any(denial in text for denial in DENIALS):
                assert row["p"] >= 0.05, text
            else:
                assert (row["p"] if row["declared"] else row["p_exploratory"]) < 0.05, text
                stated.append(row | {"text": text})
            if row["analysis"].endswith("_anova") and row["method"].endswith("ANOVA"):
                _check_sizes(results, tests, row, QUOTED.sub("", text))
            elif pd.notna(row["low"]):
                low, high = re.search(r"95% CI \[(.*?), (.*?)\]", text).groups()
                assert is_printed_as(row["low"], low) and is_printed_as(row["high"], high), text
    n_passing = (tests["p_exploratory"] < 0.05).sum()
    if tests["p_exploratory"].notna().any():
        assert f"as {n_passing or 'none'} did" in short.text
    if "given only in the appendix" not in short.text:
        assert sum(not row["declared"] for row in stated) == n_passing

    for quote in QUOTED.finditer(appendix.text):
        assert rows_quoted(quote, tests), quote[0]
    for name, rows in tests.groupby("analysis"):
        headings, *printed = appendix.tables[name]
        for row, cells in zip(rows.to_dict("records"), printed, strict=True):
            for heading, cell in zip(headings, cells, strict=True):
                assert heading not in COLUMNS or is_printed_as(row[COLUMNS[heading]], cell), name
    _check_word_file(results / "report.docx", short)
    return short, stated


def _check_sizes(results, tests, row, text):
    """Each number that is not part of the test itself is a mean, a difference or its interval."""
    pairs = tests[tests["analysis"] == row["analysis"].replace("_anova", "_pairwise")]
    ends = pairs[["low", "high"]].to_numpy().ravel()
    known = [*means_and_differences(results, row["analysis"]), *ends, *-ends]
    for printed in re.findall(r"−?[\d,]+\.\d+(?:e−\d+)?", re.sub("“.*?”", "", text)):
        assert any(is_printed_as(value, printed) for value in known), (printed, text)


def _check_word_file(path, short):
    document = docx.Document(path)
    paragraphs = {paragraph.text for paragraph in document.paragraphs}
    assert not [text for text, links in short.paragraphs if links and text not in paragraphs]
    tables = [
        [[cell.text for cell in row.cells] for row in table.rows] for table in document.tables
    ]
    assert tables == list(short.tables.values())
    assert not re.search(r"`|sortal|study\.toml|\.csv| --\w", " ".join(paragraphs))


def varied_trials(seed, *, is_null=False):
    """Simulated trials, the flags that import them, and the group that is far more accurate, if
    there is one. Cells may be tiny or unequal, people may leave, and a group may be perfect."""
    rng = np.random.default_rng(seed)
    levels = {"group": ["low", "high", "mid"][: rng.integers(2, 4)]}
    levels |= {"room": ["east", "west"]} if rng.random() < 0.4 else {}
    sizes = [[1, 2, 4], [2], [3, 9], [12], [12, 20]][seed % 5]
    best = None if is_null or rng.random() < 0.3 else str(rng.choice(levels["group"]))
    skill = 0 if is_null else rng.choice([0, 0.8])
    has_ceiling, has_dropouts = not is_null and rng.random() < 0.25, rng.random() < 0.4
    n_test, people = rng.choice([0, 16]), []
    for cell in itertools.product(*levels.values()):
        for _ in range(rng.choice(sizes)):
            place = np.arange(48 + n_test)
            advantage = (30 if has_ceiling else 2.2) * (cell[0] == best)
            is_right = rng.random(len(place)) < expit(
                rng.normal(0, 0.3) + skill * place / 48 + advantage
            )
            label = rng.permutation(place % 2)
            trials = pd.DataFrame(
                {"id": len(people), **dict(zip(levels, cell, strict=True)), "source": "simulated"}
                | {"cue": label, "label": label, "said": np.where(is_right, label, 1 - label)}
                | {
                    "stage": np.where(place < 48, "learn", "test"),
                    "kind": np.where(place % 2, "old", "new"),
                }
                | {"rt": (0.3 + rng.lognormal(rng.normal(0, 0.3), 0.4, len(place))).round(3)}
            )
            people.append(
                trials[: rng.integers(4, 48)] if has_dropouts and rng.random() < 0.15 else trials
            )
    flags = {
        "participant": "id",
        "label": "label",
        "response": "said",
        "nominal": "cue",
        "rt": "rt",
    }
    flags |= {"between": list(levels), "block": 8}
    flags |= {"no_feedback": "stage=test", "transfer_by": "kind"} if n_test else {}
    flags |= {"accuracy": 1, "streak": 2} if rng.random() < 0.4 else {}
    return pd.concat(people), flags, best if min(sizes) >= 12 else None
