"""A whole session without the window: consent, pages, questions, practice, problems and visits."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from helpers import ROOT, Scripted, edit, log_of, rows_of, sit, snapshot, stop_at, text_of
from sortal.analysis import export, fit, predict, simulate, simulate_dataset
from sortal.experiment.screen import Input
from sortal.study import SortalError, load
from sortal.study.storage.folder import Study
from sortal.study.storage.record import now
from whole_study import N_VISITS, whole_study


@pytest.fixture
def folder(tmp_path):
    return whole_study(tmp_path / "study")


BACK = object()


class Typing(Scripted):
    """It gives these answers in turn, and then whatever fits. It presses the keys on pages."""

    def __init__(self, *texts, keys=(), consents=True):
        super().__init__()
        self.texts, self.keys, self.consents = list(texts), list(keys), "21"[consents]

    def read(self, page):
        usual = super().read(page)
        if page.shortcuts:
            return Input("return", text=self.consents)
        if page.question and self.texts:
            text = self.texts.pop(0)
            return Input("left") if text is BACK else Input("return", text=text)
        return Input(self.keys.pop(0)) if self.keys and page.can_go_back else usual


def record_of(folder, participant="1"):
    return Study(folder).find(participant)[1]


def all_visits(folder, participant="1", group="older", **script):
    return [
        sit(folder, participant, groups=[group], resume=visit > 0, early=True, **script)
        for visit in range(N_VISITS)
    ]


def test_declining_stores_nothing_and_uses_no_place(folder, tmp_path):
    before = snapshot(folder)
    person = sit(folder, "1", groups=["older"], front_end=Typing(consents=False))
    assert person.ending is None
    assert "Nothing has been recorded" in person.pages[-1][1]
    assert snapshot(folder) == before
    untouched = whole_study(tmp_path / "other")
    for study in (folder, untouched):
        sit(study, "1", groups=["older"])
    assert record_of(folder).slot == record_of(untouched).slot


def test_a_reader_can_turn_back(folder):
    person = sit(folder, "1", groups=["older"], front_end=Typing(keys=["left"]))
    assert [text for _, text in person.pages[:4]] == ["About this study.", "Your rights."] * 2


def test_consent_is_recorded_with_its_time_and_wording(folder):
    before = now()
    sit(folder, "1", groups=["older"])
    edit(folder, {"consent.text": "Other rights."})
    consent = record_of(folder).consent
    assert before <= consent.time <= now()
    assert consent.wording.split("\n\n") == [
        "About this study.",
        "Your rights.",
        "Do you agree to take part?",
        "I agree to take part",
    ]


def test_a_question_is_asked_until_its_answer_fits(folder):
    person = Typing("", "old", "17", "21.5", "3", "1.5", "2")
    sit(folder, "1", groups=["older"], front_end=person)
    assert record_of(folder).answers == {"years": "21.5", "hand": "right"}


def test_turning_back_shows_an_answer_and_replaces_it(folder):
    edit(folder, {"questions.1.after": None, "questions.1.at": "start", "questions.2.at": "start"})
    person = Typing("20", "2", BACK, BACK, "21", "1", "7")
    sit(folder, "1", groups=["older"], front_end=person)
    asked = [(page.question.name, page.answer) for page in person.questions[1:]]
    assert asked == [
        *(("years", ""), ("hand", ""), ("effort", "")),
        *(("hand", "2"), ("years", "20"), ("hand", "2"), ("effort", "")),
    ]
    assert record_of(folder).answers == {"years": "21", "hand": "left", "effort": "7"}


def test_turning_back_from_the_quiz_is_no_failure(folder):
    sit(folder, "1", groups=["older"])
    person = sit(folder, "1", resume=True, early=True, front_end=Typing(BACK))
    last_page = person.pages[-2][1]
    assert Counter(text for _, text in person.pages)[last_page] == 2
    assert (len(person.questions), record_of(folder).quiz_failures) == (2, 0)


def test_a_wrong_answer_in_the_quiz_sends_the_reader_back(folder):
    sit(folder, "1", groups=["older"])
    person = sit(folder, "1", resume=True, early=True, front_end=Typing("1", "1"))
    read = Counter(text for _, text in person.pages)
    is_told = record_of(folder).slot.condition["told"] == "yes"
    assert (read["![](example.png)\n\nWatch these."], read["Look for a rule."]) == (3, 3 * is_told)
    last = sit(folder, "1", resume=True, early=True)
    assert not any(page.expected for page in last.questions)
    assert load(folder).people["quiz_failures"].tolist() == [2]
    with pytest.raises(SortalError, match="failed the quiz more than 1 time"):
        load(edit(folder, {"exclude.max_quiz_failures": 1}))


@pytest.mark.usefixtures("blank_figures")
def test_visits_end_and_are_not_begun_too_soon(folder, sortal):
    first = sit(folder, "1", groups=["older"])
    assert (first.ending.next_visit, record_of(folder).status) == (2, "waiting")
    assert "Visit 2 is next" in sortal("status", folder).out
    for flags, message in (
        ([], "has a visit to come"),
        (["--resume"], "visit 2 is due after 8"),
        (["--resume", "--early", "--group", "younger"], "began with age = older"),
    ):
        assert message in sortal("run", folder, "--participant", 1, *flags, status=2).err
    edit(folder, {"hours_between_visits": 0})
    sit(folder, "1", resume=True, at_trial=stop_at(8))
    edit(folder, {"hours_between_visits": 8})
    sit(folder, "1", resume=True)  # the same visit
    last = sit(folder, "1", resume=True, early=True)
    assert "It was about rules." in [text for _, text in last.pages]
    log, record = log_of(folder, "1"), record_of(folder)
    assert {(row["visit"], row["position"]) for row in log} == {("1", "1"), ("2", "1"), ("3", "2")}
    assert [row["trial"] for row in log if row["interrupted"] == "1"] == [
        "12"
    ]  # after 2 of practice, 4 studied, and 5 in training
    assert (record.status, len(record.visits), len(record.interruptions)) == ("complete", 2, 1)
    sortal("report", folder, "--jobs", 1)
    assert "2 came early" in text_of(folder / "results" / "report.html")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Add --group with one of: younger, older"),
        (["--group", "oldr"], "Did you mean"),
        (["--group", "Older", "--group", "age = younger"], "one age, and two were given"),
    ],
)
def test_a_given_group_must_be_named(folder, sortal, flags, message):
    assert message in sortal("run", folder, "--participant", 1, *flags, status=2).err


def test_practice_and_catch_trials_enter_no_score_or_fit(folder, tmp_path):
    """Someone who gets all of them wrong has the results of someone who gets them right."""

    class Careless(Scripted):
        def show(self, screen):
            given = super().show(screen)
            if screen.trial and screen.trial.role:
                return Input(next(key for key in screen.inputs if key != given.key), rt=9.0)
            return given

    careless = whole_study(tmp_path / "careless")
    all_visits(folder)
    for visit in range(N_VISITS):
        sit(careless, "1", groups=["older"], resume=visit > 0, early=True, front_end=Careless())
    ours, theirs = (fit(study, ["gcm"], jobs=1) for study in (folder, careless))
    assert [results.participants.pop("catch_accuracy").tolist() for results in (ours, theirs)] == [
        [1, 1],
        [0, 0],
    ]
    assert ours.participants.equals(theirs.participants) and ours.fits.equals(theirs.fits)
    counted = [row for row in log_of(folder, "1") if not row["role"]]
    assert ours.participants["n_trials"].sum() == len(counted) == 2 * 16
    assert ours.participants["ttc"].tolist() == [4, 4]
    assert set(ours.predictions["trial"]) == {int(row["trial"]) for row in counted}
    with pytest.raises(SortalError, match="accuracy on catch trials below"):
        load(edit(careless, {"exclude.min_catch_accuracy": 0.5}))


def test_models_start_each_problem_afresh(folder):
    predicted = predict(simulate_dataset(folder, 4, jobs=1), "observer", jobs=1)
    firsts = predicted.groupby(["participant", "position"]).head(1)
    assert firsts["p_A"].tolist() == [0.5] * 8
    tested = predicted[predicted["phase"] == "test"]
    assert ((tested["p_A"] > 0.5) == (tested["label"] == "A")).all()


def test_a_model_that_cannot_learn_from_inference_says_so(folder, sortal):
    simulate(folder, 2, jobs=1)
    said = sortal("fit", folder, "--model", "alcove", status=2).err
    assert "cannot learn from the inference trials of 'infer'" in said
    assert "alcove" not in said.partition("These do")[2] and "gcm" in said


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_answers_are_columns_and_free_text_stays_home(folder, tmp_path, sortal):
    for number, group in enumerate(["older", "younger"] * 2):
        sit(folder, str(number), groups=[group], front_end=Typing(str(20 + number)))
        for _ in range(N_VISITS - 1):
            sit(folder, str(number), resume=True, early=True)
    (folder / "covariates.csv").write_text("participant,span\n1,5\n0,7\n", encoding="utf-8")
    people = load(folder).people
    assert people["years"].tolist() == [20, 21, 22, 23]
    assert people["span"].fillna(-1).tolist() == [7, 5, -1, -1]
    assert set(people["strategy"]) == {"By its shape"}
    sortal("fit", folder, "--model", "guess", "--only-models", "--hierarchical", "--by", "years")
    assert any("years" in row["term"] for row in rows_of(folder / "results" / "population.csv"))
    for format in ("psych-ds", "bids", "long"):
        for free_text in (False, True):
            desk = tmp_path / f"{format} {free_text}"
            export(folder, desk / "out", format=format, free_text=free_text, jobs=1)
            everything = b"".join(snapshot(desk).values())
            assert (b"By its shape" in everything) == free_text
            assert b"hand" in everything
            assert record_of(folder).visits[0].began[:16].encode() not in everything
            assert record_of(folder).consent.time.encode() not in everything


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
def test_the_method_states_the_manipulations(folder, sortal):
    by_condition = [{"when": {"told": "no"}, "order": "interleaved"}]
    simulate(edit(folder, {"phases.1.by_condition": by_condition}), 8, jobs=1)
    sortal("report", folder, "--jobs", 1)
    page = text_of(folder / "results" / "report.html")
    for words in (
        "In study (told: yes), each block showed the items equally often, blocked by category",
        "In study (told: no), each block showed the items equally often, interleaved",
        "at most 2 of one category in a row",
        "The infer phase (rule: first)",
        "a blank of 0 to 0.1 s (uniformly jittered)",
        "age (younger or older) was a group that participants belonged to",
        "rule (first or second) varied within participants",
        "The mean ratings of each item in liking",
    ):
        assert words in page


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_a_session_killed_at_any_point_resumes_to_the_same_data(tmp_path):
    command = [sys.executable, ROOT / "tests" / "killed_sessions.py", tmp_path]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    expected, outcomes = json.loads(ran.stdout).values()
    assert (len(expected["answers"]), expected["quiz_failures"], len(expected["visits"])) == (
        4,
        1,
        2,
    )
    assert [outcome for outcome in outcomes if outcome[1:] != [-9, True]] == []
    places = Counter(where for where, _, _ in outcomes)
    for where in (
        "before",
        "trial",
        "questionnaire",
        "quiz",
        "between a choice and its rating",
        "between visits",
    ):
        assert places[where] >= 3, places


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"phases.2.ratng": {"text": "?"}}, "Did you mean 'rating'"),
        ({"phases.2.eye_tracking": True}, "sortal does not support it here"),
        ({"phases.2.mask": 1}, "Move it to [timing]"),
        ({"phases.2.trial": "recall"}, "not a kind of trial that sortal supports"),
        ({"phases.2.timing.maks": 1}, "phases[3].timing.maks: there is no such setting. Did you"),
        ({"phases.2.timing.blank": [0.5, 0.2]}, "lower end first"),
        ({"phases.2.timing.blank": [300, 700]}, "not milliseconds"),
        ({"phases.2.timing": {"stimulus": 2, "deadline": 1}}, "the deadline would end"),
        ({"phases.2.timing": {"mask": 2, "feedback_delay": 1}}, "hold back the feedback"),
        ({"phases.4.timing": {"feedback_delay": 1}}, "no feedback to delay"),
        ({"phases.2.order": "blocked"}, "it limits a random order"),
        ({"phases.2.keys": ["a", "s", "d"]}, "a key for each of its 2 labels"),
        ({"phases.2.catch.every": 9}, "only 8 trials"),
        ({"phases.2.labels": ["A", "y"]}, "a later stage names of its own"),
        ({"phases.2.only": {"told": "maybe"}}, "not a level of told"),
        ({"phases.2.by_condition": [{"when": {"told": "no"}, "block": 8}]}, "does not support"),
        ({"phases.2.by_condition": [{"when": {"told": "no"}, "max_trials": 2}]}, "by_condition[1]"),
        ({"phases.2.by_condition": [{"when": {"told": "no"}, "order": 3}]}, "[1].order"),
        ({"phases.3.by_condition": [{"when": {"rule": "second"}}]}, "leaves these out"),
        ({"phases.3.trial": {"kind": "inference", "hidden": "d3"}}, "not a nominal dimension"),
        ({"phases.3.timing": {"mask": 1}}, "item_with_feedback = true"),
        ({"phases.5.rating": None}, "it needs a scale"),
        ({"phases.5.rating.text": "Like {label}?"}, "reveals the item's category"),
        ({"phases.4.rating.points": 10}, "phases[5].rating.points"),
        ({"phases.1.quiz.0.answer": "Wach"}, "Did you mean 'Watch'"),
        ({"phases.1.instructions.0.image": "absent.png"}, "absent.png is missing"),
        ({"phases.0.labels": ["low", "high"]}, "'flat' is not in the design"),
        ({"questions.0.name": "age"}, "another column has it"),
        ({"questions.1.after": "practise"}, "Did you mean 'practice'"),
        ({"questions.1.kind": "number"}, 'it is for kind = "choice"'),
        ({"questions.3.text": "你好"}, "cannot show"),
        ({"consent.decline": "j"}, "this key also agrees"),
        ({"given": ["rule"]}, "not a between-subjects factor"),
        ({"within": ["rule", "told"]}, "a person has 4 problems"),
        ({"factors.visit": ["1", "2"]}, "another column has this name"),
        ({"stimulus.features.size": None}, "no feature of [stimulus] shows 'd2'"),
        ({"stimulus.shuffle_places": True}, 'only for kind = "cues"'),
    ],
)
def test_mistakes_are_found_before_anyone_sits_down(folder, sortal, changes, message):
    said = sortal("preview", edit(folder, changes), status=2).err
    assert message in said
    assert said.count("\n") == 1


def test_a_rating_after_an_inference_shows_what_was_chosen(folder):
    edit(folder, {"phases.3.feedback": False, "phases.3.rating": {"text": "How sure?"}})
    people = all_visits(folder, right_from=99)
    screens = [
        screen
        for person in people
        for screen in person.screens
        if screen.trial and screen.trial.phase == "infer"
    ]
    for asking, rating in zip(screens[::2], screens[1::2], strict=True):
        name = asking.trial.asked.removeprefix("feature: ")
        assert rating.trial.features[name] != asking.trial.answer == asking.trial.features[name]
    assert len(screens) == 8


@pytest.mark.parametrize("heading", ["hidden", "Hidden "])
def test_the_item_table_can_say_which_feature_is_hidden(folder, heading, sortal):
    path = folder / "items.csv"
    head, *rows = path.read_text(encoding="utf-8").splitlines()

    def save(heading, cell):
        path.write_text(
            "\n".join([f"{head},{heading}", *(f"{row},{cell}" for row in rows)]), encoding="utf-8"
        )

    save(heading, "D2")
    assert set(simulate_dataset(folder, 4, jobs=1).trials.query("phase == 'infer'")["asked"]) == {
        "feature: d2"
    }
    save("hiden", "d2")
    assert "Did you mean 'hidden'" in sortal("preview", folder, status=2).err
    save(heading, "d1 d2")
    assert "items.csv, line 2" in sortal("preview", folder, status=2).err


def test_kinds_take_turns_under_a_pooled_criterion(folder):
    criterion = {"accuracy": 0.9, "streak": 3, "pooled": True}
    edit(folder, {"phases.2.trial": ["classification", "inference"], "phases.2.catch": None})
    edit(folder, {"phases.2.max_trials": 40, "phases.2.criterion": criterion})
    sit(folder, "1", groups=["older"])
    sit(folder, "1", resume=True, early=True, right_from=3)  # after the practice, one error
    log = [row for row in log_of(folder, "1") if row["phase"] == "training"]
    assert [row["correct"] for row in log] == ["0"] + ["1"] * 11
    assert [row["asked"][:7] for row in log] == ["categor"] * 4 + ["feature"] * 4 + ["categor"] * 4
    simulated = simulate_dataset(folder, 8, values={"encoding": 1, "lapse": 0}, jobs=1).trials
    late = simulated.query("phase == 'training' and block > 2 and asked == 'category'")
    assert late["correct"].mean() > 0.9
