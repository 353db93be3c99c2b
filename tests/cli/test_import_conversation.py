"""`sortal import` at a real pseudo-terminal. All of the data are made up."""

import shlex
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, snapshot
from sortal.study import load
from terminal import CTRL_C, CTRL_D, Terminal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal")


@pytest.fixture(scope="module")
def terminal():
    opened = Terminal()
    yield opened
    opened.close()


def session(who):
    """Four practice trials, 24 with feedback and 8 without, each after a fixation screen."""
    rng = np.random.default_rng(who)
    size = np.concatenate([rng.permutation(4) + 1 for _ in range(9)])
    label, is_right = np.where(size > 2, "A", "B"), rng.random(36) < 0.8
    trials = pd.DataFrame(
        {"subject": f"s{who}", "group": ["young", "old"][who % 2], "screen": "choice"}
        | {"phase": ["practice"] * 4 + ["training"] * 24 + ["test"] * 8, "size": size}
        | {"category": label, "key": np.where(is_right == (label == "A"), "f", "j")}
        | {
            "correct": is_right.astype(int).astype(str),
            "rt": rng.integers(400, 900, 36).astype(str),
        }
    )
    fixations = trials.assign(screen="fixation", key="", correct="", rt="")
    return pd.concat([fixations, trials]).sort_index(kind="stable")


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "data").mkdir()
    for who in range(4):
        session(who).to_csv(tmp_path / "data" / f"{who}.csv", index=False)
    return tmp_path


def answered(terminal, *answers):
    """What is said after the last answer."""
    return [terminal.type(answer) for answer in answers][-1]


def to_the_review(terminal):
    while "Answer yes or no" not in (said := terminal.type("")):
        assert terminal.status is None and "needs a typed" not in said, terminal.text
    return said


def logs_in(study):
    return {path.name: path.read_bytes() for path in (study / "data").glob("*.csv")}


def test_enter_alone_imports_what_pandas_counts_and_later_files_need_no_questions(
    terminal, desk, sortal, monkeypatch
):
    assert "5 size" in terminal.start(desk, "import", "study", "data")
    review = to_the_review(terminal)
    table = pd.concat(map(session, range(4))).query("screen == 'choice'")
    accuracy = (table.query("phase != 'practice'")["correct"] == "1").mean()
    assert f"144 trials of 4 participants (accuracy {accuracy:.3f})" in review
    assert "With feedback: 112. Without: 32." in review and "Practice: 16." in review
    first = table.iloc[0]
    assert f"1 practice {first['size']}.0 {first['category']}" in review
    assert not (desk / "study").exists()

    assert "Added 144 trials" in terminal.type("yes") and terminal.status == 0
    trials = load(desk / "study").trials
    assert trials["size"].tolist() == table["size"].tolist()
    assert trials["response"].tolist() == table["key"].map({"f": "A", "j": "B"}).tolist()
    assert trials["group"].tolist() == table["group"].tolist()
    assert trials["rt"].tolist() == (table["rt"].astype(int) / 1000).tolist()

    (command,) = (line for line in terminal.text.splitlines() if "sortal import" in line)
    monkeypatch.chdir(desk)
    sortal("import", "again", *shlex.split(command)[3:])
    assert logs_in(desk / "again") == logs_in(desk / "study")

    session(4).to_csv(desk / "data" / "4.csv", index=False)
    assert "Added 36 trials of 1 participant" in terminal.start(desk, "import", "study", "data")
    assert terminal.status == 0


def other_files(desk):
    """Files that raise the questions which the usual ones do not, with the answers."""
    trials = session(0).query("screen == 'choice'")
    with pd.ExcelWriter(desk / "book.xlsx") as book:
        status = trials["correct"].map({"1": 1, "0": 2})
        codes = [f"{size // 3}{size % 2}" for size in trials["size"]]
        rows = trials[["key"]].assign(status=status, block=np.arange(36) // 12, code=codes)
        rows.to_excel(book, sheet_name="Trials", index=False, header=False)
        rows.to_excel(book, sheet_name="Notes")
    cues = trials.assign(a=["rash", "ache", "fever"] * 12, b=["ache", "fever", ""] * 12)
    cues[["subject", "a", "b", "category", "key"]].to_csv(desk / "cues.csv", index=False)
    return {
        "book.xlsx": [
            *("Trials", "key,status,block,code", "filename", "none", "key", "status", "1,2"),
            *("block=0", "code", "big,odd", "none"),
        ],
        "cues.csv": ["", "", "", "f=A,j=B", "a,b", "yes", ""],
    }


@pytest.mark.slow
def test_ctrl_c_at_any_question_leaves_nothing_behind(terminal, desk):
    scripts = other_files(desk) | {"data": [""] * 10}
    before = sorted(desk.rglob("*")), snapshot(desk)
    for name, answers in scripts.items():
        for n_given in range(len(answers) + 1):
            said = terminal.start(desk, "import", "study", name)
            said = answered(terminal, *answers[:n_given]) if n_given else said
            assert terminal.status is None, terminal.text
            assert ("Import these trials?" in said) == (n_given == len(answers)), terminal.text
            assert "Stopped. Nothing was written." in terminal.type(CTRL_C)
            assert terminal.status == 130 and "Traceback" not in terminal.text
            assert (sorted(desk.rglob("*")), snapshot(desk)) == before


def test_a_sheet_without_a_header_and_with_codes(terminal, desk):
    answers = other_files(desk)["book.xlsx"]
    terminal.start(desk, "import", "study", "book.xlsx")
    answered(terminal, *answers, "yes")
    trials, given = load(desk / "study").trials, session(0).query("screen == 'choice'")
    assert trials["correct"].tolist() == given["correct"].astype(int).tolist()
    assert trials["odd"].astype(int).tolist() == (given["size"] % 2).tolist()
    assert (trials["phase"] == "practice").sum() == 12


@pytest.mark.parametrize(("flags", "answer"), [([], "no"), ([], CTRL_D), (["--dry-run"], "yes")])
def test_nothing_is_written_without_a_yes(terminal, desk, flags, answer):
    terminal.start(desk, "import", "study", "data", *flags)
    to_the_review(terminal)
    assert "Nothing was written" in terminal.type(answer)
    assert terminal.status is not None and not (desk / "study").exists()


def test_a_slip_is_asked_again_and_any_answer_can_be_changed(terminal, desk):
    terminal.start(desk, "import", "study", "data")
    assert "Did you mean 'subject'?" in terminal.type("subjet")
    assert "no column '99'" in terminal.type("99")
    assert "is needed" in terminal.type("none")
    assert "right answer" in terminal.type("1")
    answered(terminal, "CATEGORY", "")
    assert "give each key once" in terminal.type("f is A")
    terminal.type("")
    assert "'screen' holds 'fixation', 'choice'" in terminal.type("3=choise")
    terminal.type("3=choice")
    assert "Give 3 words" in terminal.type("practice, test")
    terminal.type("skip learning learning")
    assert "128 trials" in to_the_review(terminal)

    terminal.type("parts")
    assert terminal.default == "skip,learning,learning"
    assert "Without: 32" in terminal.type("practice,learning,test")
    assert "cannot be imported yet" in answered(terminal, "conditions", "size")
    assert "Choose from: no," in terminal.type("yes")
    answered(terminal, "conditions", "none")
    assert "takes a number" in terminal.type("--block eight")
    assert "facts about people: group" in terminal.type("--carry group --block 8")
    terminal.type("y")
    dataset = load(desk / "study")
    assert (len(dataset.trials), dataset.design.phase("training").block) == (144, 8)


def test_what_comes_with_the_command_is_not_asked(terminal, desk):
    said = terminal.start(desk, "import", "study", "data", "--participant", "group,subject")
    assert "who the person is" not in said
    assert "participant young-s0" in to_the_review(terminal)


@pytest.mark.parametrize(("word", "n_people"), [("days", 2), ("problems", 2), ("people", 4)])
def test_the_user_says_what_a_division_is(terminal, tmp_path, word, n_people):
    parts = (session(n).assign(subject=n // 2, round_=1 + n % 2) for n in range(4))
    table = pd.concat(parts).query("screen == 'choice'").rename(columns={"round_": "part"})
    table.drop(columns=["group", "phase", "screen"]).to_csv(tmp_path / "in.csv", index=False)
    terminal.start(tmp_path, "import", "study", "in.csv")
    assert "'part' divides" in answered(terminal, "", "", "", "") and not terminal.default
    terminal.type(word)
    to_the_review(terminal)
    terminal.type("yes")
    trials = load(tmp_path / "study").trials
    assert trials["participant"].nunique() == n_people
    assert sorted(set(trials["visit" if word == "days" else "part"])) == ["1", "2"]


def test_features_can_come_from_each_persons_table_of_items(terminal, tmp_path):
    shutil.copytree(REFERENCE / "imports" / "items-per-person", tmp_path / "data")
    terminal.start(tmp_path, "import", "study", "data")
    assert "neck" in answered(terminal, "", "", "", "data/*items.csv")
    terminal.type("neck")
    assert "32 trials of 2 participants" in to_the_review(terminal)


def test_a_code_is_split_though_other_screens_have_none(terminal, tmp_path):
    table = session(0).drop(columns="phase")
    codes = table["size"].map({1: "red-dot", 2: "red-bar", 3: "blue-dot", 4: "blue-bar"})
    table = table.assign(
        size=codes.where(table["screen"] == "choice"), key=table["key"].replace("f", " ")
    )
    table.to_csv(tmp_path / "in.csv", index=False, quoting=1)
    terminal.start(tmp_path, "import", "study", "in.csv")
    assert "trial phase size1 size2" in to_the_review(terminal)
    assert "[j=B,space=A]" in terminal.text


def test_a_files_text_cannot_steer_the_terminal(terminal, tmp_path):
    table = session(0).rename(columns={"size": "[bold]size"}).assign(note="\x1b[2Jhello")
    table.to_csv(tmp_path / "in.csv", index=False)
    terminal.start(tmp_path, "import", "study", "in.csv")
    to_the_review(terminal)
    assert "[bold]size" in terminal.text and "\x1b" not in terminal.text
