import re
import shutil

import pandas as pd
import pytest
from helpers import edit, rows_of, sit, snapshot, stop_at, study_from, text_of
from reports import check_report
from sortal.analysis import anova, fit, report
from sortal.analysis.reporting.formats import latex_table, p_value
from sortal.study import import_files


def check_in_browser(browser, path):
    """Gives the page, once it is known to be whole, quiet and self-contained."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", path.as_uri())) or trouble.append(request.url)
        ),
    )
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate(
        "document.images.length > 0 && [...document.images].every(each => each.complete && "
        "each.naturalWidth > 0)"
    )
    assert page.evaluate(
        "[...document.links].every(link => link.getAttribute('href')[0] != '#' || "
        "document.getElementById(link.hash.slice(1)))"
    )
    assert page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('.table')].every(each => "
        "each.scrollWidth <= each.clientWidth)"
    )
    assert trouble == []
    return page


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.parametrize(
    ("template", "figures", "tables"),
    [
        (
            "chips",
            "learning_curves_1 ttc_and_efficiency kaplan_meier fitted_curves_1",
            "ttc_anova log_efficiency_anova ttc_planned ttc_censored",
        ),
        (
            "partitioning",
            "learning_curves_1 generalization_1 gamma fitted_maps_1",
            "transfer_1_anova log_efficiency_anova model_comparison",
        ),
    ],
)
def test_the_reports_of_both_tasks(
    simulated, tmp_path, browser, blank_figures, template, figures, tables
):
    folder = simulated(template, tmp_path / "study")
    path = report(folder)
    page = check_in_browser(browser, shutil.copy(path, tmp_path / "alone.html"))
    assert "SIMULATED" in page.locator(".simulated").inner_text()
    check_in_browser(browser, path.with_name("appendix.html"))
    _check_narrow_and_printed(page)
    first = snapshot(path.parent)
    for name in figures.split():
        assert {each.suffix for each in (path.parent / "figures").glob(f"{name}.*")} == {
            ".svg",
            ".pdf",
            ".png",
        }
    for name in tables.split():
        assert rows_of(path.parent / "tables" / f"{name}.csv")[0]["source"] == "simulated"
        assert "Simulated data" in (path.parent / "tables" / f"{name}.tex").read_text(
            encoding="utf-8"
        )
    check_report(path.parent)
    appendix = text_of(path.with_name("appendix.html"))

    people = pd.read_csv(path.parent / "participants.csv")
    assert ("only restates" in appendix) == (people["model_ttc"].nunique() == 1)
    for effect in anova(
        people, "log_efficiency", between=list(people.columns[1 : people.columns.get_loc("status")])
    ).itertuples():
        assert f"F({effect.df1}, {effect.df2}) = {effect.F:.2f}" in appendix
    if template == "partitioning":
        _check_transfer_anova(folder)
    shutil.rmtree(path.parent)
    assert snapshot(report(folder).parent) == first


def test_a_fit_says_when_it_outdates_the_report(simulated, tmp_path, sortal, blank_figures):
    folder = simulated("custom", tmp_path / "study")
    assert "is older" not in sortal("fit", folder, "--model", "guess").out
    report(folder, jobs=1)
    assert "is older" in sortal("fit", folder, "--model", "observer").out


def _check_narrow_and_printed(page):
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) <= 8
    page.set_viewport_size({"width": 400, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert min(plot.bounding_box()["width"] for plot in page.locator(".plot").all()) >= 640
    assert max(caption.bounding_box()["width"] for caption in page.locator(".caption").all()) <= 400


def _check_transfer_anova(folder):
    trials = pd.concat(map(pd.read_csv, (folder / "data").glob("*.csv"))).query("feedback == 0")
    by_hand = anova(
        trials.assign(a=trials["response"] == "A"),
        "a",
        between=["condition"],
        within=["area", "context"],
        subject="participant",
    )
    ours = pd.read_csv(folder / "results" / "tables" / "transfer_1_anova.csv")
    assert ours["effect"].iloc[-1] == "condition:area:context"
    assert ours["F"].to_numpy() == pytest.approx(by_hand["F"].to_numpy())


@pytest.mark.parametrize(
    ("levels", "scripts", "phrases"),
    [
        (
            ["I", "II"],
            [{}],
            ["covers 1 participant "],
        ),
        (
            ["I"],
            [{}, {"right_from": 9}, {"right_from": 20}],
            ["3 of 3 participants reached"],
        ),
        (
            ["I", "II"],
            [{"right_from": 99}] * 4,
            ["0 of 4 participants reached the criterion; 4 ran out", "does not vary"],
        ),
        (["I", "II"], [{}] * 4, ["4 of 4", "does not vary"]),
        (
            ["I", "II"],
            [{"at_trial": stop_at(2)}, {"at_trial": stop_at(0)}],
            ["1 did no trial", "1 stopped early"],
        ),
    ],
    ids=["one person", "one condition", "nobody learns", "all alike", "all stopped"],
)
def test_too_little_data_gets_an_explanation(tmp_path, blank_figures, levels, scripts, phrases):
    folder = study_from("shj", tmp_path, {"factors.type": levels, "phases.0.max_trials": 64})
    items = pd.read_csv(folder / "items.csv")
    items[items["type"].isin(levels)].to_csv(folder / "items.csv", index=False)
    for number, script in enumerate(scripts):
        sit(folder, str(number), **script)
    short, _ = check_report(report(folder).parent)
    assert [phrase for phrase in phrases if phrase not in short.text] == []


@pytest.mark.slow
def test_exclusions_are_counted_and_an_unfit_observer_is_named(
    simulated, tmp_path, sortal, blank_figures
):
    folder = simulated("shj", tmp_path / "study")
    edit(
        folder,
        {
            "dimensions.d2.depends_on": None,
            "dimensions.d3.depends_on": None,
            "exclude.max_misses": 0.5,
        },
    )
    sortal("exclude", folder, "sim001", "--reason", "=Asleep")
    sortal("withdraw", folder, "sim002", "--yes")
    log = folder / "data" / "subject-sim003_data.csv"
    pd.read_csv(log).assign(response="").to_csv(log, index=False)
    fit(folder, ["guess"])
    assert "cannot learn this design" in text_of(report(folder))
    flow = {
        row["stage"]: row["total"]
        for row in rows_of(folder / "results" / "tables" / "participant_flow.csv")
    }
    assert flow == {
        "enrolled": "12",
        "excluded: =Asleep": "1",
        "excluded: Rule: missed more than 0.5 of the trials": "1",
        "withdrew": "1",
        "analysed": "9",
    }
    assert rows_of(folder / "results" / "tables" / "exclusions.csv")[0]["reason"] == "'=Asleep"


@pytest.mark.slow
@pytest.mark.browser
def test_ids_and_labels_stay_text(tmp_path, browser):
    names = ["../../up", "<img src=x>", "=1+1", r"$\frac{$"]
    labels = ["<b>&", "@sum(1)"]
    rows = [
        (who, names[n % 2 + 1], t % 2, t // 2 % 2, labels[t % 2] * (t < 20), labels[t * n % 3 % 2])
        for n, who in enumerate(names)
        for t in range(24)
    ]
    pd.DataFrame(rows, columns=["id", "<i>", names[3], "b", "label", "response"]).to_csv(
        tmp_path / "in.csv", index=False
    )
    folder = tmp_path / "deep" / "study"
    import_files(
        folder,
        [tmp_path / "in.csv"],
        participant="id",
        label="label",
        response="response",
        nominal=[names[3], "b"],
        between="<i>",
        block=4,
        accuracy=0.75,
    )
    fit(folder, ["guess"], jobs=1)
    page = check_in_browser(browser, report(folder, jobs=1))
    assert page.locator("i, img[src=x]").count() == 0
    page = check_in_browser(browser, folder / "results" / "appendix.html")
    assert all(name in page.inner_text("main") for name in [*names, *labels])
    assert page.locator("i, img[src=x]").count() == 0
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "deep"}
    for path in folder.rglob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', path.read_text(encoding="utf-8"), re.MULTILINE), path


def test_formats():
    assert [p_value(p) for p in (0.0004, 0.0321, 0.0503, 0.0498, 1)] == [
        "< .001",
        ".032",
        ".0503",
        ".0498",
        "1.000",
    ]
    table = latex_table(pd.DataFrame({"effect": ["a_1:b"], "partial_eta2": [0.25]}), "50% & more")
    assert r"a\_1 $\times$ b & .25 \\" in table
    assert r"\caption{50\% \& more}" in table
