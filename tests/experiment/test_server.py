"""What the server refuses, how it gives out places, and the other commands beside it."""

import json
import shutil
import socket

import pytest
from helpers import edit, log_of, rows_of, sit, snapshot, study_from, wait_for
from online import Client, entries_for, press, serving, sitting
from sortal.analysis import export
from sortal.experiment.frontends.web.app import RateLimit
from sortal.study import SortalError, load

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
