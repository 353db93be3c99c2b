import math
from collections.abc import Iterator

import pandas as pd

from ....study.design.schema import Design
from ....study.errors import counted, series
from ...figures.chart import MOST_LINES, Chart, line
from ...fitting.names import model_label, model_title
from ...fitting.runs import in_words
from ...reporting.document import Finding, Folded, ReportTable, Section, Text
from ...reporting.formats import number
from ...reporting.sentences import interval, quoted, too_few
from ...reporting.tested import table_of_tests
from .beliefs import WINDOW
from .tables import FEWEST_FOR_QUANTILES, QUANTILES, FittedResponses

_METHODS = {
    "rt": "Choices and their times were fitted together, by linear ballistic accumulators (Brown & "
    "Heathcote, 2008) whose mean rates were the model's probabilities. Decisions shortened as a "
    "power of the trial's number, a share of responses were taken as strays, and a missed "
    "deadline counted as a race that had not ended.",
    "recognition": "The log odds of calling an item old rose with the log of its familiarity, the "
    "model's similarity summed over the categories.",
    "typicality": "Ratings rose with the log of the model's similarity to the named category, with "
    "normal noise.",
    "inference": "A feature's value was inferred in proportion to a power of the model's "
    "similarity of that version of the item to the named category.",
}
_MEASURES = {
    "rt": "Median time (s)",
    "recognition": "Share called old",
    "typicality": "Mean rating",
    "inference": "Share of inferences that were right",
}


def describe(found: FittedResponses, design: Design) -> Iterator[Section]:
    method = [_METHODS[kind] for kind in found.kinds]
    method.append("One set of a model's parameters served all of a participant's responses.")
    title = f"Fits to {series(map(in_words, found.kinds))}"
    section = Section(title, [Text(" ".join(method))], method=method)
    if found.n_untimed:
        section.warn(f"The fits leave out {counted(found.n_untimed, 'choice')} without a time.")
    if found.n_untaught:
        section.warn(
            f"In {counted(found.n_untaught, 'old/new judgement')}, the item was old but had been "
            "met only without its label. No model stores such an item, so all take it as new."
        )
    if found.quantiles:
        _add_quantiles(section, found)
    if len(found.beliefs):
        _add_beliefs(section, found.beliefs)
    for kind, table in found.by_item.items():
        _add_items(section, kind, table, found.model)
    yield section


def _add_quantiles(section: Section, found: FittedResponses) -> None:
    panels = [
        {
            "title": f"{condition}\n{answer} answers",
            "ticks": [f"{level:.0%}" for level in QUANTILES],
            "series": [
                line("People", means := rows.reset_index(), "observed", is_data=True, markers=True),
                line(model_label(found.model), means, "fitted"),
            ],
        }
        for condition, table in found.quantiles.items()
        for answer, rows in table.groupby("answer")
    ]
    caption = (
        f"Quantiles of response time, of people and of {model_title(found.model)} at their fitted "
        f"values. Each is a mean over those with at least {FEWEST_FOR_QUANTILES} such answers."
    )
    data = {"panels": panels, "x_label": "Quantile", "y_label": "Seconds"}
    figure = Chart("fitted_times", caption, "lines", data)
    frame = pd.concat(found.quantiles, names=["condition"]).reset_index()
    table = ReportTable("fitted_times", "Observed and fitted quantiles, in seconds.", frame)
    section.blocks += [figure, Folded("The quantiles, as a table", [table])]
    section.findings.append(Finding("Observed and fitted response times are shown in", [figure]))
    section.exhibits.append(figure)


def _add_beliefs(section: Section, beliefs: pd.DataFrame) -> None:
    caption = (
        "Do beliefs explain times, beyond practice? Each model was fitted to the choices alone. "
        "The estimate is the mean of people's correlations between its belief in the chosen label "
        f"and log time, within windows of {WINDOW} trials. Below 0, surer answers were faster. The "
        "model that fitted the choices best is first."
    )
    shown = beliefs.assign(model=beliefs["model"].map(model_label)).drop(columns="se")
    measure = "the correlation of belief with time"
    table = table_of_tests("belief_times", caption, shown, measure, "one-sample t test", "model")
    section.blocks.append(table)
    section.method = [
        *section.method,
        "Whether beliefs explained times beyond practice was tested with the model that best "
        "fitted the choices alone, by the correlation of its belief in the chosen label with log "
        f"time, within windows of {WINDOW} trials.",
    ]
    if math.isnan((test := table.tests[0])["p"]):
        return
    title = model_title(beliefs["model"].iloc[0])
    size = f"mean r = {number(test['estimate'])}, {interval(test)}, {quoted(test)}"
    text = (
        f"The beliefs of {title} explained times beyond practice: surer answers were faster, "
        f"{size}."
        if test["estimate"] < 0
        else f"Against its prediction, answers of which {title} was surer were slower, {size}."
    )
    unsure = too_few(test["n"], test["n"]) or "There was no reliable evidence that"
    otherwise = f"{unsure} the beliefs of {title} explained times beyond practice, {size}."
    section.findings.append(Finding(text, [table], test, otherwise, "beliefs and response times"))


def _add_items(section: Section, kind: str, items: pd.DataFrame, model: str) -> None:
    name, measure = f"fitted_{kind}_items", _MEASURES[kind]
    caption = f"{measure} for each item, observed and as {model_title(model)} was fitted."
    groups = dict(iter(items.groupby("condition", sort=False)))
    series = [
        {"name": condition, "x": rows["fitted"].tolist(), "y": rows["observed"].tolist()}
        for condition, rows in (groups if len(groups) <= MOST_LINES else {"": items}).items()
    ]
    data = {"panels": [{"title": measure, "series": series}], "x_label": "Fitted"}
    figure = Chart(name, caption, "scatters", data | {"y_label": "Observed"})
    section.blocks += [figure, Folded(f"{measure}, by item", [ReportTable(name, caption, items)])]
    if kind != "rt":
        section.findings.append(Finding(f"The fit to the {in_words(kind)} is shown in", [figure]))
        section.exhibits.append(figure)
