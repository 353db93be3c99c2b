import math
from collections.abc import Iterator

from ....study.design.schema import Design
from ...figures.chart import MOST_LINES, Chart, line
from ...reporting.document import Finding, ReportTable, Section, Text
from ...reporting.formats import number
from ...reporting.sentences import interval, quoted, too_few
from ...reporting.tested import table_of_tests
from ..shared.anova_section import add_anova
from ..shared.course_section import phase_number
from .tables import Recognition

_MEANING = (
    "A hit is an old item called old, and a false alarm is a new item called old. d′ is the "
    "difference of their z scores, and is 0 for someone who cannot tell the two apart."
)
_METHOD = (
    "For d′, a half was added to each count of responses (Hautus, 1995), and misses of the "
    "deadline were left out. Recognition was tested as the hit rate less the false-alarm rate."
)


def describe(phases: list[Recognition], design: Design) -> Iterator[Section]:
    section = Section("Recognition", [Text(_MEANING)], meaning=_MEANING, method=[_METHOD])
    for found in phases:
        name, where = f"recognition_{phase_number(design, found.phase)}", f"in {found.phase}"
        caption = f"Recognition {where}: the means of people's own rates and d′."
        overall = ReportTable(name, caption, found.by_condition)
        caption = (
            f"Recognition {where}, by kind of item. The d′ of an old kind is against all the new "
            "items, and that of a new kind is against all the old."
        )
        by_kind = ReportTable(f"{name}_kinds", caption, found.by_kind)
        figures = _figure(name, where, found)
        section.blocks += [overall, *figures, by_kind]
        section.exhibits += [*figures, by_kind]
        _add_discrimination(section, name, found, by_kind)
        add_anova(section, f"{name}_d_prime", f"d′ {where}", found.d_prime, is_central=True)
        for rate, anova in found.kinds_compared.items():
            short = rate.replace("-", "_").replace(" ", "_")
            add_anova(section, f"{name}_{short}", f"the {rate} {where}", anova, figures=figures)
    yield section


def _figure(name: str, where: str, found: Recognition) -> list[Chart]:
    kinds = list(dict.fromkeys(found.by_kind.get("kind", ())))
    if not kinds or len(found.old_shares) > MOST_LINES:
        return []
    series = [
        line(condition, shares.set_axis([*map(kinds.index, shares.index)]), markers=True, bars=True)
        for condition, shares in found.old_shares.items()
    ]
    data = {"panels": [{"title": "", "series": series, "ticks": kinds}], "y_range": (0, 1.03)}
    labels = {"x_label": "Kind of item", "y_label": "Share called old"}
    caption = f"How often each kind of item was called old {where}: means, with 95% intervals."
    return [Chart(f"{name}_shares", caption, "lines", data | labels)]


def _add_discrimination(
    section: Section, name: str, found: Recognition, table: ReportTable
) -> None:
    hits, alarms, d_prime = map(number, found.means.values())
    if any(map(math.isnan, found.means.values())):
        text = f"In {found.phase}, d′ cannot be had, since nobody answered both old and new items."
        section.findings.append(Finding(text, [table]))
        return
    rates = (
        f"In {found.phase}, the mean hit rate was {hits} and the false-alarm rate {alarms}, with a "
        f"mean d′ of {d_prime}."
    )
    section.findings.append(Finding(rates, [table]))
    if found.discrimination.empty:
        return
    measure, caption = (
        "hits less false alarms",
        "The hit rate less the false-alarm rate, against 0.",
    )
    tested = table_of_tests(
        f"{name}_test", caption, found.discrimination, measure, "one-sample t test", "phase"
    )
    section.blocks.append(tested)
    if math.isnan((test := tested.tests[0])["p"]):
        return
    side = "more" if test["estimate"] > 0 else "less"
    size = f"a difference of {number(test['estimate'])}, {interval(test)}"
    text = f"Old items were called old {side} often than new ones: {size}, {quoted(test)}."
    unsure = too_few(test["n"], test["n"]) or "There was no reliable evidence that"
    otherwise = f"{unsure} people told old items from new ones, {quoted(test)}."
    section.findings.append(
        Finding(text, [tested], test, otherwise, f"recognition in {found.phase}")
    )
