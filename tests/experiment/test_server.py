"""What the server refuses, how it gives out places, and the other commands beside it."""

import json
import re
import shutil
import socket

import pytest
from helpers import edit, log_of, rows_of, sit, snapshot, study_from, wait_for
from online import Client, entries_for, press, serving, sitting
from sortal.analysis import export
from sortal.experiment.frontends.web.app import RateLimit
from sortal.experiment.frontends.web.serving import _listening
from sortal.study import SortalError, load
from whole_study import two_visits

SHORT = {"phases.0.max_trials": 8, "phases.0.criterion": None}


def enrolled(server, query):
    client = Client(server.address, query)
    assert client.ask("api/session", {})[0] == 200
    client.plan = client.ask("api/plan")[1]
    client.entries = entries_for(client.plan)
    return client


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    changes = {"phases.0.max_trials": 8, "phases.0.catch": None}
    folder = study_from("weather", tmp_path_factory.mktemp("server") / "study", changes)
    with serving(folder) as server:
        client = enrolled(server, "participant=ann")
        assert client.post(0, client.entries[:3])[1]["count"] == 3
        yield folder, server, client


@pytest.mark.parametrize(
    ("first", "entries", "status"),
    [
        (4, [press("f")], 409),
        (2, [press("j")], 409),
        (3, [press("f"), press("q")], 409),
        (3, [press("escape")], 409),
        (3, [press("", 0.5)], 409),
        (3, [press("f", 60)], 409),
        (3, [press("f", None)], 409),
        (3, [press("f")] * 7, 409),
        (3, [{"kind": "text", "text": "f"}], 409),
        (3, [sitting(2)], 409),
        (3, [{"kind": "back"}], 409),
        (3, [{"kind": "stop"}], 409),
        (3, [press("f", float("nan"))], 400),
        (3, [press("f", -1)], 400),
        (3, [press("f") | {"correct": 1}], 400),
        (-1, [press("f")], 400),
        (3, [press("f")] * 201, 400),
        (3, [press("f" * 1_000_000)], 413),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_impossible_post_changes_nothing(running, first, entries, status):
    folder, _, client = running
    before = snapshot(folder)
    assert client.post(first, entries)[0] == status
    assert client.post(1, client.entries[1:3])[0] == 200  # a repeat is no fault
    assert snapshot(folder) == before


def test_an_id_without_its_token_opens_nothing(running):
    folder, server, client = running
    before, stranger = snapshot(folder), Client(server.address, client.query)
    for token in (stranger.token, "", "x"):
        for path, body in [
            *((path, None) for path in ("api/session", "api/plan", "api/pictures/0")),
            ("api/session", {}),
            ("api/set-aside", {"first": 3, "entries": [press("f")]}),
            ("api/entries", {"first": 3, "entries": [press("f")]}),
        ]:
            assert stranger.ask(path, body, token)[0] == 403
    assert Client(server.address, "participant=bo").ask("api/plan", token=client.token)[0] == 403
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ID",
        "{{%PROLIFIC_PID%}}",
        "%SURVEY_CODE%",
        "%25SURVEY_CODE%25",
        "../x",
        "=1",
        "x" * 65,
        "x%0A",
    ],
)
def test_a_link_without_a_real_id_is_refused(running, text):
    folder, server, _ = running
    before = snapshot(folder)
    assert Client(server.address, f"participant={text}").ask("api/session", {})[0] == 400
    assert snapshot(folder) == before


def test_only_the_player_and_ones_own_pictures_are_served(running):
    _, server, client = running
    for path in (
        *("study.toml", "images/squares.png", "online/recruits.csv", "api/pictures/99"),
        *("player/../app.py", "player/%2e%2e/app.py", "player/..%5capp.py", "api/door/0"),
        *(f"api/door/{number}" for number in ("9" * 5000, "-1", "x")),
    ):
        assert client.ask(path)[0] == 404, path
    assert client.ask(client.plan["pictures"][0])[1].startswith(b"\x89PNG")
    assert "squares" not in json.dumps(client.plan)
    assert server.address.startswith("http://127.0.0.1:")


def test_a_rate_is_a_burst_and_then_a_trickle():
    limit = RateLimit(3, 1e-6)
    assert [limit.allows(key) for key in "aaabaa"] == [True] * 4 + [False] * 2


def test_places_exclusions_and_withdrawals_while_it_runs(tmp_path, sortal):
    settings = {"recruiter": "prolific", "completion_code": "C0DE", "max_participants": 5}
    folder = study_from("shj", tmp_path / "study", SHORT | {"online": settings})

    def slot(participant):
        return json.loads((folder / "data" / f"subject-{participant}_data.json").read_bytes())[
            "slot"
        ]

    with serving(folder) as server:
        first, second = (enrolled(server, f"PROLIFIC_PID=5f{name}") for name in ("aa", "bb"))
        assert first.ask("api/session", {})[0] == 200
        assert first.post(0, first.entries[:-1])[1]["link"] == ""
        assert first.post(0, first.entries)[1]["link"].endswith("complete?cc=C0DE")
        second.post(0, second.entries[:4])
        server.let_time_pass(60 * 60)
        wait_for(lambda: b"abandoned" in (folder / "data/subject-web0002_data.json").read_bytes())
        assert "abandoned" in sortal("status", folder).out
        third = enrolled(server, "PROLIFIC_PID=5fcc")
        assert slot("web0003") == slot("web0002") != slot("web0001")
        assert second.post(4, second.entries[4:])[0] == 200  # late, but nothing is lost
        assert len(log_of(folder, "web0002")) == 8

        third.post(0, third.entries)
        sortal("exclude", folder, "5faa", "--reason", "asleep")
        fourth = enrolled(server, "PROLIFIC_PID=5fdd")
        assert slot("web0004") == slot("web0001")
        sortal("withdraw", folder, "5fdd", "--yes")
        assert fourth.post(0, fourth.entries)[0] == 410
        assert not [path for path, content in snapshot(folder).items() if b"web0004" in content]
        enrolled(server, "PROLIFIC_PID=5fee")
        assert (
            Client(server.address, "PROLIFIC_PID=5fff").ask("api/session")[1]["refusal"] == "full"
        )
        assert "is running" in sortal("serve", folder, "--port", 0, status=2).err
        with pytest.raises(SortalError, match="began online"):
            sit(folder, "web0005", resume=True)

    rows = rows_of(folder / "online" / "recruits.csv")
    assert [row["recruiter_id"] for row in rows if row["event"] == "finished"] == [
        "5faa",
        "5fbb",
        "5fcc",
    ]
    assert [str(path) for path, content in snapshot(folder).items() if b"5faa" in content] == [
        str((folder / "online" / "recruits.csv").relative_to(folder))
    ]
    shared = export(folder, tmp_path / "shared", format="bids")
    assert not any(
        word in content for content in snapshot(shared).values() for word in (b"5faa", b"C0DE")
    )
    assert not any(b"C0DE" in content for content in snapshot(folder / "data").values())


@pytest.mark.usefixtures("blank_figures")
def test_a_report_and_a_spreadsheets_save_while_it_runs(tmp_path, sortal):
    folder = study_from("shj", tmp_path / "study", SHORT)
    path = folder / "online" / "recruits.csv"
    with serving(folder) as server:
        first, second = (enrolled(server, f"participant={name}") for name in ("ann", "bo"))
        assert "type" not in json.dumps(first.plan)
        first.post(0, first.entries)
        second.post(0, second.entries[:4])
        sortal("fit", folder, "--only-models", "--model", "guess", "--jobs", 1)
        sortal("report", folder, "--jobs", 1)
        path.write_text(path.read_text("utf-8").replace(",", ";").strip(), "utf-8-sig")
        assert second.post(4, second.entries[4:])[0] == 200
    assert [row["recruiter_id"] for row in rows_of(path)] == ["ann", "bo", "ann", "bo"]


def test_recruits_keeps_the_researchers_columns_and_every_row(tmp_path, sortal):
    folder = study_from("shj", tmp_path / "study", SHORT)
    path = folder / "online" / "recruits.csv"
    with serving(folder) as server:
        first, _ = (enrolled(server, f"participant={name}") for name in ("ann", "bo"))
        header, ann, _ = path.read_text(encoding="utf-8").splitlines()
        path.write_text(f"paid,{header}\n£3,{ann}\n", encoding="utf-8")  # from an older copy
        first.post(0, first.entries)
        sortal("withdraw", folder, "bo", "--yes")
        rows = rows_of(path)
        assert [(row["recruiter_id"], row["participant"], row["paid"]) for row in rows] == [
            *(("ann", "web0001", "£3"), ("bo", "", ""), ("ann", "web0001", ""))
        ]
        path.rename(tmp_path / "moved.csv")
        wait_for(path.exists)
        assert rows_of(path) == rows and "written again" in server.said()
        enrolled(server, "participant=cy")
    path.unlink()
    with serving(folder) as server:
        assert "does not list web0003, who" in server.said()


def test_an_id_that_could_mean_two_people_is_refused(tmp_path, sortal):
    folder = study_from("shj", tmp_path / "study", SHORT)
    sit(folder, "2")
    with serving(folder) as server:
        for name in ("2", "ann"):
            enrolled(server, f"participant={name}")
        record = folder / "data" / "subject-web0002_data.json"
        before, left_behind = snapshot(folder), record.read_bytes()
        for command in (["withdraw", "--yes"], ["exclude", "--reason", "x"], ["serve", "--link"]):
            said = sortal(command[0], folder, *command[1:], "2", status=2).err
            assert "subject-2 for the first, or web0001 for the second" in said
        assert snapshot(folder) == before
    sortal("withdraw", folder, "subject-2", "--yes")
    sortal("withdraw", folder, "ann", "--yes")
    record.write_bytes(left_behind)
    assert "already withdrawn" in sortal("withdraw", folder, "ann", "--yes").out
    assert [path.name for path in (folder / "data").glob("*.json")] == ["subject-web0001_data.json"]


def test_the_server_itself_keeps_a_visit_from_starting_early(tmp_path):
    folder, answers = two_visits(tmp_path / "study"), [{"kind": "text", "text": "1"}] * 3
    entries = [sitting(), *answers, *[press("f")] * 4, sitting(2), press("d")]
    with serving(folder) as server:
        client = Client(server.address, "participant=ann")
        client.ask("api/session", {})
        server.let_time_pass(3600 * 13)  # between enrolling and beginning, which does not count
        for hours in (0, 11.9):
            server.let_time_pass(3600 * hours)
            status, told = client.post(0, entries)
            assert (status, told["receipt"]["links"]) == (425, ["https://example.org/one?id=ann"])
            assert told["receipt"]["seconds_to_wait"] <= 3600 * (12 - hours)
            assert len(log_of(folder, "web0001")) == 4
        server.let_time_pass(360)
        assert client.post(0, entries)[0] == 200 and len(log_of(folder, "web0001")) == 5


def test_a_second_link_revokes_the_first_at_once(running, sortal):
    folder, server, _ = running
    client = enrolled(server, "participant=cy")
    tokens = [client.token]
    for _ in range(2):
        tokens.append(sortal("serve", folder, "--link", "cy").out.split("#")[-1].strip())
        assert client.ask("api/session", token=tokens[-1])[0] == 200
    assert [client.ask("api/session", token=token)[0] for token in tokens] == [200, 403, 200]


def test_two_studies_of_one_name_have_two_names_in_a_browser(tmp_path):
    def name_of(folder):
        with serving(folder) as server:
            return Client(server.address, "").ask("api/door")[1]["names"][0]

    first, second = (two_visits(tmp_path / name) for name in "ab")
    assert name_of(second) != name_of(first) == name_of(edit(first, {"name": "Another"}))


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({}, None),
        ({"consent": None}, "Nobody is asked for consent"),
        ({"online": {"recruiter": "prolific", "completion_code": "C"}}, "There are 2 visits"),
        ({"factors.group": [*"abc"], "online.max_participants": 2}, "2 places, for 3 conditions"),
        (
            {
                "online": {
                    "recruiter": "prolific",
                    "completion_code": [*"AB"],
                    "max_participants": 9,
                }
            },
            "Prolific sends someone new",
        ),
    ],
)
def test_what_will_go_wrong_is_said_before_the_launch(
    tmp_path, sortal, monkeypatch, changes, warning
):
    folder = edit(two_visits(tmp_path / "study"), changes)
    with serving(folder) as server:
        served = server.said().partition("A session starts")[0]
    monkeypatch.setattr("sortal.experiment.frontends.psychopy.doctor.window_for", no_window)
    examined = re.findall("warning +online: (.*)", sortal("doctor", folder, status=2).out)
    assert [warning in line for line in [*served.splitlines(), *examined]] == [True] * 2 * bool(
        warning
    )


def no_window(*_, **__):
    raise SortalError("There is no display.")


def test_replies_are_not_held_back():
    with (
        _listening("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.mark.parametrize("who_sees_it", ["a newcomer", "someone who reloads"])
def test_a_picture_that_is_replaced_while_it_runs_is_noticed(tmp_path, sortal, who_sees_it):
    folder = study_from("weather", tmp_path / "study")
    with serving(folder) as server:
        client = enrolled(server, "participant=ann")
        client.post(0, client.entries[:3])
        client.post(3, [sitting()])
        assert "Images have changed" not in sortal("status", folder).out
        shutil.copy(folder / "images" / "circles.png", folder / "images" / "squares.png")
        if who_sees_it == "a newcomer":
            enrolled(server, "participant=bo")
        else:
            client.post(4, [sitting()])
    with serving(folder):  # which writes each record again from its entries
        pass
    assert "during the study: images/squares.png." in sortal("status", folder).out


def test_a_crash_between_the_entries_and_the_log_loses_nothing(tmp_path):
    changes = {"factors.setting": ["lab", "online"], "given": ["setting"]}
    folder = study_from("shj", tmp_path / "study", SHORT | changes)
    with serving(folder) as server:
        client = enrolled(server, "participant=ann&setting=lab")
        client.post(0, client.entries[:3])
        behind = shutil.copytree(folder / "data", tmp_path / "behind")
        client.post(3, client.entries[3:6])
    shutil.copytree(behind, folder / "data", dirs_exist_ok=True)
    with (folder / "online" / "web0001.jsonl").open("ab") as file:
        file.write(b'{"time":"2030')
    with serving(folder) as server:
        assert len(log_of(folder, "web0001")) == 5
        client.address = server.address
        assert client.post(5, client.entries[5:])[0] == 200
    assert list(load(folder).trials["setting"]) == ["online"] * 8


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"display": {"units": "degrees", "monitor_width_cm": 50, "distance_cm": 60}},
            "cannot show degrees",
        ),
        ({"online.recruiter": "prolific"}, "completion_code"),
        ({"online": {"recruiter": "sona", "completion_url": "https://example.org/"}}, "{id}"),
        ({"online.completion_url": "javascript:alert(1)"}, "completion_url"),
        ({"online.endings.full": "javascript:alert(1)"}, "endings.full"),
        ({"online.endings.full": "C0DE"}, 'recruiter = "prolific"'),
        ({"online": {"recruiter": "prolific", "completion_code": ["A", "B"]}}, "one for each"),
        ({"texts.welcome": "![a](https://example.org/a.png)"}, "outside the study"),
        ({"texts.welcome": "![a](../a.png)"}, "outside the study"),
        ({"texts.welcome": "![a](absent.png)"}, "absent.png is missing"),
    ],
)
def test_what_a_browser_cannot_honour_is_refused(tmp_path, sortal, changes, message):
    folder = edit(study_from("shj", tmp_path / "study"), changes)
    assert message in sortal("serve", folder, "--port", 0, status=2).err


def test_a_port_that_is_taken(tmp_path, sortal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert (
            "--port" in sortal("serve", study_from("shj", tmp_path), "--port", port, status=2).err
        )
