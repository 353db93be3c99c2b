"""Imports of files made here, in the forms that lab software and spreadsheets give them."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import log_of, snapshot
from hypothesis import given, settings
from hypothesis import strategies as st
from sortal.analysis import fit, report
from sortal.study import SortalError, import_files
from sortal.study.storage.folder import Study
from sortal.study.storage.loading import load
from sortal.study.tables.reader import read_table

FLAGS = {
    "participant": "id",
    "label": "category",
    "response": "answer",
    "nominal": "code,colour",
    "continuous": "size",
    "between": "group",
    "rt": "rt",
}


def made_up():
    rng = np.random.default_rng(0)
    code = rng.choice(["011", "100", "001"], 24)
    category = np.where(code == "100", "B", "A")
    return pd.DataFrame(
        {
            "id": np.repeat(["007", "Zoë"], 12),
            "group": np.repeat(["früh", "spät"], 12),
            "n": np.tile(np.arange(1, 13), 2),
            "code": code,
            "colour": np.where(code == "011", "blue", "red"),
            "size": np.where(code == "001", 1.25, 10.5),
            "category": np.where(np.arange(24) % 12 == 11, "", category),
            "answer": np.where(np.arange(24) == 3, "", np.where(np.arange(24) % 5, category, "B")),
            "rt": rng.integers(300, 2000, 24) / 1000,
        }
    )


TABLE = made_up()
CSV = TABLE.to_csv(index=False, lineterminator="\n")
LINES = CSV.splitlines(keepends=True)


def sessions_in(folder):
    return {
        session.participant: (session.condition, session.trials, session.responses)
        for session in load(folder).sessions
    }


def imported(folder, content, name="data.csv", **flags):
    folder.mkdir(exist_ok=True)
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return import_files(folder / "study", [folder / name], **FLAGS | flags)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    assert imported(folder, CSV).warnings == []
    log = pd.DataFrame(log_of(folder / "study", "007"))
    for ours, theirs in (
        ("code", "code"),
        ("label", "category"),
        ("response", "answer"),
        ("rt", "rt"),
    ):
        assert log[ours].tolist() == TABLE[theirs][:12].astype(str).tolist()
    assert log["phase"].tolist() == ["training"] * 11 + ["transfer"]
    return sessions_in(folder / "study")


def with_answers(form):
    return TABLE.assign(answer=[form(answer) for answer in TABLE["answer"]])


KEYS = {"A": "f", "B": "j", "": ""}
SWAPPED = [{"A": "j", "B": "f", "": ""}[answer] for answer in TABLE["answer"]]
RIGHT = (
    (TABLE["answer"] == TABLE["category"])
    .astype(int)
    .astype(str)
    .where(TABLE["category"] != "", "")
)
FORMS = {
    **{name: (CSV.encode(name), {}) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    **{name: (CSV.encode(name), {"encoding": name}) for name in ("cp1252", "mac-roman")},
    "crlf": (CSV.replace("\n", "\r\n"), {}),
    "cr": (CSV.replace("\n", "\r"), {}),
    "tabs": (TABLE.to_csv(index=False, sep="\t"), {}),
    "decimal comma": (TABLE.to_csv(index=False, sep=";", decimal=","), {}),
    "sep line": ("sep=;\n" + TABLE.to_csv(index=False, sep=";"), {}),
    "padded": (TABLE.replace("", "NA").to_string(index=False), {}),
    "no header": ("".join(LINES[1:]), {"columns": list(TABLE)}),
    "titles": ("My study\nRun by: the lab, in 2020\n\n" + CSV, {}),
    "empty rows": ("".join([*LINES[:5], "\n", ",,,,,,,,\n", *LINES[5:], "\n\n"]), {}),
    "trailing commas": (CSV.replace("\n", ",\n"), {}),
    "footer": (CSV + "Total,,,,,,,,25.1\n\nextraInfo\nsession,1\n", {}),
    "repeated header": ("".join([*LINES[:13], LINES[0], *LINES[13:]]), {}),
    "another header's order": (
        "".join(LINES[:13]) + TABLE[12:].iloc[:, ::-1].to_csv(index=False),
        {},
    ),
    "another header's case": ("".join([*LINES[:13], LINES[0].upper(), *LINES[13:]]), {}),
    "another header's extra column": (
        "".join(LINES[:13]) + TABLE[12:].to_csv(index_label="row"),
        {},
    ),
    "no line end before a header": (
        "".join(LINES[:13]).rstrip() + "".join([LINES[0], *LINES[13:]]),
        {},
    ),
    "E-DataAid's rows of types": (
        "STRING," * 8 + "INTEGER\n" + "VARIABLE," * 8 + "VARIABLE\n" + "1," * 8 + "2\n" + CSV,
        {},
    ),
    "spaces and case": (LINES[0].upper() + "".join(LINES[1:]).replace(",", " , "), {}),
    "stray case": (CSV.replace(",A,A,", ",a,a,", 2).replace("blue", "Blue", 1), {}),
    **{
        f"{word} for a miss": (TABLE.replace("", word), {})
        for word in ("None", "null", "NaN", "NA")
    },
    "lists": (
        with_answers(lambda answer: str([answer] if answer else [])).assign(
            rt=[f"[np.float64({rt})]" for rt in TABLE["rt"]]
        ),
        {},
    ),
    "two keys": (
        with_answers(lambda answer: str(["x", answer] if answer else [])),
        {"several": "last"},
    ),
    "json": (json.dumps(TABLE.replace("", None).to_dict("records")).replace("NaN", "null"), {}),
    "ms": (TABLE.assign(rt=(TABLE["rt"] * 1000).round()), {"rt_unit": "ms"}),
    "shuffled": (pd.concat([TABLE, TABLE[:2]]).sample(frac=1, random_state=0), {"order": "n"}),
    "other rows": (
        pd.concat([pd.DataFrame({"id": ["007"], "answer": ["space"]}), TABLE]),
        {"keep": "code"},
    ),
    "keys": (with_answers(KEYS.get), {"keys": "f=A,j=B"}),
    "keys in both": (
        with_answers(KEYS.get).assign(category=TABLE["category"].map(KEYS)),
        {"keys": "f=A,j=B"},
    ),
    "keys by group": (
        TABLE.assign(answer=[*map(KEYS.get, TABLE["answer"][:12]), *SWAPPED[12:]]),
        {"keys": ["group=früh:f=A,j=B", "group=spät:f=B,j=A"]},
    ),
    "label from accuracy": (
        TABLE.assign(right=RIGHT).drop(columns="category"),
        {"label": None, "correct": "right"},
    ),
    "split code": (
        TABLE.assign(both=TABLE["code"] + "-" + TABLE["colour"]).drop(columns=["code", "colour"]),
        {"split": "both=code,colour"},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_trials(tmp_path, expected, form):
    content, flags = FORMS[form]
    imported(tmp_path, content, **flags)
    assert sessions_in(tmp_path / "study") == expected


def test_a_workbook_with_a_title(tmp_path, expected):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="Trials", index=False, startrow=2)
        book.sheets["Trials"]["A1"] = "My study"
        TABLE[:1].to_excel(book, sheet_name="Notes")
    with pytest.raises(SortalError, match="--sheet"):
        import_files(tmp_path / "study", [tmp_path / "book.xlsx"], **FLAGS)
    import_files(tmp_path / "study", [tmp_path / "book.xlsx"], sheet="Trials", **FLAGS)
    assert sessions_in(tmp_path / "study") == expected


def test_names_of_files_an_item_table_and_next_weeks_file(tmp_path, expected, sortal):
    TABLE[["code", "colour", "size"]].drop_duplicates().to_csv(tmp_path / "items.csv", index=False)
    for (who, group), rows in TABLE.groupby(["id", "group"]):
        columns = (
            ["code", "category", "answer", "rt"]
            if who == "007"
            else ["rt", "n", "answer", "category", "code"]
        )
        rows[columns].to_csv(tmp_path / f"{group}_{who}_2020.csv", index=False)
    study, first = tmp_path / "study", tmp_path / "früh_007_2020.csv"
    import_files(
        study,
        [first],
        items=tmp_path / "items.csv",
        item="code",
        name_pattern="{group}_{id}_*",
        **FLAGS,
    )
    (tmp_path / "items.csv").unlink()
    said = sortal("import", study, tmp_path / "*_2020.csv").out
    assert "Added 12 trials of 1 participant" in said
    assert "Skipped 12 rows: already in the study" in said
    assert sessions_in(study) == expected
    before = snapshot(study)
    sortal("import", study, first)
    assert snapshot(study) == before


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (
            "code,colour,size\n011,blue,1\n100,red,big\n001,red,1",
            "items.csv, line 3, column 'size'",
        ),
        ("code,colour,size\n011,blue,1\n100,red,1\n001,,1", "items.csv, line 4, column 'colour'"),
        ("code,colour,size\n011,\x1bblue,1\n100,red,1\n001,red,1", "items.csv, line 2.*control"),
        ("code,color,size\n011,blue,1", "nor .*items.csv has a column 'colour'.*mean 'color'"),
        ("code,colour,size\n", "items.csv lists no items"),
    ],
)
def test_a_fault_in_the_item_table_is_placed_there(tmp_path, items, message):
    (tmp_path / "items.csv").write_text(items, encoding="utf-8")
    trials = TABLE.drop(columns=["colour", "size"])
    with pytest.raises(SortalError, match=message):
        imported(tmp_path, trials, items=tmp_path / "items.csv", item="code")
    assert not (tmp_path / "study").exists()


def test_a_first_row_is_never_taken_for_a_total(tmp_path):
    (tmp_path / "one.csv").write_text("participant,trial\nTotal,1\n", encoding="utf-8")
    assert read_table(tmp_path / "one.csv").columns == {"participant": ["Total"], "trial": ["1"]}


def test_the_response_follows_from_the_accuracy(tmp_path):
    rows = TABLE.assign(wrong=(RIGHT == "0").map({True: "TRUE", False: "FALSE"}))[12:23]
    imported(tmp_path, rows.drop(columns="answer"), response=None, error="wrong")
    assert [response.value for response in sessions_in(tmp_path / "study")["Zoë"][2]] == rows[
        "answer"
    ].tolist()


def test_with_no_mapping_it_proposes_a_command_that_works(tmp_path, sortal):
    TABLE.rename(columns={"answer": "response"}).to_csv(tmp_path / "data.csv", index=False)
    command = (
        sortal("import", tmp_path / "study", tmp_path / "data.csv", status=2)
        .err.splitlines()[-1]
        .split()
    )
    assert "Would add 24 trials of 2 participants" in sortal(*command[1:], "--dry-run").out
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (CSV.replace(",A,A,", ",A,space,", 1), {}, "named no label"),
        (TABLE, {"label": "answer", "response": "category"}, "swapped"),
        (TABLE.assign(right=1), {"correct": "right"}, "disagrees"),
        ("".join([*LINES[:4], LINES[3], *LINES[4:]]), {}, "duplicates"),
        (TABLE.assign(rt=TABLE["rt"] * 1000), {}, "--rt-unit"),
        (CSV.replace("blue", "blue.", 1), {}, "look alike"),
        (TABLE, {"no_feedback": "group=test"}, "No row passes"),
        (TABLE, {"keep": "category"}, "skipped 2 rows with a response"),
        (TABLE.assign(age=TABLE["id"]), {"nominal": "code,age"}, "never varies"),
        (TABLE.assign(answer=["A", ""] * 12), {}, "12 of 24 trials have no response"),
        (CSV.replace("Zoë", "7"), {}, "look alike"),
        (
            TABLE.assign(size=["850", "1.127"] * 12).to_csv(index=False, sep=";"),
            {},
            "line 3, column 'size': the point in '1.127' is read as a decimal point",
        ),
        (CSV.replace("007", "００７", 1), {}, "look alike"),
    ],
)
def test_what_looks_wrong_is_warned_of(tmp_path, content, flags, message):
    assert message in " ".join(imported(tmp_path, content, **flags).warnings)
    assert Study(tmp_path / "study").design.labels == ("A", "B")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (CSV.replace("answer", "answr"), {}, "no column 'answer'. Did you mean 'answr'"),
        (CSV.replace("10.5", "ten", 1), {}, r"line \d+, column 'size': 'ten' is not a number"),
        (TABLE.assign(size="1,234"), {}, "decimals or thousands"),
        (CSV.replace(",red", ',"re"d', 1), {}, r"line \d+: a quote"),
        (CSV[:-9], {}, "line 25: the row has 6 cells"),
        (CSV.replace("früh", "spät", 1), {}, "two values of 'group'"),
        (with_answers(KEYS.get), {}, "--keys"),
        (with_answers(lambda answer: "['A', 'B']"), {}, "--several"),
        (TABLE.assign(n=1), {"order": "n"}, "different trials with the same n"),
        (CSV.replace(",011,", ",11,"), {"split": "code=a,b,c"}, "leading zeros"),
        (TABLE.assign(rt=0.5), {}, "already in the study, with other trials"),
        (TABLE, {"nominal": "code"}, "was imported with --nominal"),
        (TABLE, {"depends": ["code=size"]}, "--depends"),
        (TABLE, {"accuracy": 88, "block": 8}, "--accuracy"),
        (TABLE.assign(source="simulated"), {}, "simulated ones cannot be added"),
        (LINES[0], {}, "only a header"),
        (
            CSV + TABLE.drop(columns="rt").to_csv(index=False),
            {},
            "line 26: another header.*no column 'rt'",
        ),
        (CSV.replace("Zoë", "Z\0ë", 1), {}, "line 14 has a zero byte"),
        ("a\n" * 5_000_001, {}, "over 5,000,000 lines"),
        (b"\x89PNG\0\0\x81", {}, "not text"),
        (",".join(map(str, range(6000))), {}, "columns"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_what_is_unclear_is_refused_and_changes_nothing(tmp_path, content, flags, message):
    imported(tmp_path, CSV)
    before = snapshot(tmp_path / "study")
    with pytest.raises(SortalError, match=message):
        imported(tmp_path, content, **flags)
    assert snapshot(tmp_path / "study") == before


def test_a_mangled_file_is_refused_or_its_untouched_rows_are_read_right(tmp_path_factory):
    inserts = st.sampled_from([b"", *(bytes([b]) for b in b',;"\n\r\0\t [{\xff=')])
    cut = st.tuples(st.integers(0, len(CSV)), st.integers(0, 12), inserts)
    accepted = []

    @settings(max_examples=300)
    @given(st.lists(cut, min_size=1, max_size=3))
    def check(cuts):
        data, folder = CSV.encode(), tmp_path_factory.mktemp("mangled")
        for start, length, insert in cuts:
            data = data[:start] + insert + data[start + length :]
        try:
            imported(folder, data)
        except SortalError:
            return
        accepted.append(cuts)
        read = {
            (trial.features["code"], trial.label, response.value, response.rt)
            for _, trials, responses in sessions_in(folder / "study").values()
            for trial, response in zip(trials, responses, strict=True)
        }
        for line, row in zip(LINES[1:], TABLE.itertuples(), strict=True):
            if b"\n" + line.encode() in data:
                assert (row.code, row.category, row.answer, row.rt) in read

    check()
    assert len(accepted) > 10  # if every file were refused, nothing would have been compared


def test_the_proposal_keeps_transfer_trials_and_takes_no_fact_about_people_as_a_feature(
    tmp_path, sortal
):
    trials = TABLE.rename(columns={"answer": "response"}).assign(
        kind="stimulus", years=np.repeat([19, 23], 12)
    )
    screens = pd.concat([trials.assign(kind="fixation", response=""), trials])
    screens.sort_index(kind="stable").to_csv(tmp_path / "data.csv", index=False)
    command = sortal(
        "import", tmp_path / "study", tmp_path / "data.csv", status=2
    ).err.splitlines()[-1]
    assert "years" not in command
    assert "With feedback: 22. Without: 2." in sortal(*command.split()[1:]).out


def test_a_dimension_can_be_a_factor_at_transfer(tmp_path, blank_figures):
    imported(tmp_path, CSV, transfer_by="colour")
    assert list(log_of(tmp_path / "study", "007")[0]).count("colour") == 1
    fit(tmp_path / "study", ["guess"], jobs=1)
    assert "share of “A” responses" in report(tmp_path / "study", jobs=1).read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("text", "is_unclear"),
    [
        ("id;rt\na;850\nb;1.127\n", True),
        ("id;rt\na;12.500\nb;-1.127\n", True),
        ("id;rt\na;0.850\nb;1.127\n", False),
        ("id;rt\na;1.5\nb;1.127\n", False),
        ("id,rt\na,850\nb,1.127\n", False),
    ],
)
def test_a_point_that_could_mark_thousands_is_named_in_any_table(
    tmp_path, caplog, text, is_unclear
):
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    assert abs(read_table(tmp_path / "in.csv").numbers("rt")[1]) == 1.127
    assert ("may mark thousands" in caplog.text) == is_unclear
