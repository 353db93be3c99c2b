"""Hits, false alarms and d′, from imported judgements and from the template."""

import numpy as np
import pandas as pd
import pytest
from helpers import FULL_SWEEPS, log_of
from scipy.stats import norm
from sections import findings_of
from sortal.analysis import fit, report_tables
from sortal.study import SortalError, from_frame, import_files

FLAGS = {"participant": "id", "label": "family", "response": "said", "nominal": "shape"}
MEMORY = {"recognition": "part=memory", "studied": "seen=1", "no_feedback": "part=memory"}


def judgements(seed, n_people=12, hits=0.8, alarms=(0.5, 0.2)):
    """Eight trials of training, and then 20 old items, 4 prototypes and 10 far items."""
    rng, rows = np.random.default_rng(seed), []
    for person in range(n_people):
        bias = rng.uniform(-0.15, 0.15)
        for number in range(42):
            kind = ["", "old", "prototype", "far"][np.searchsorted([8, 28, 32], number, "right")]
            rate = {"old": hits, "prototype": alarms[0], "far": alarms[1]}.get(kind, 0) + bias
            rows.append(
                {"id": f"p{person}", "part": "memory" if kind else "learn", "kind": kind}
                | {"trial": number}
                | {
                    "shape": f"s{number % 8}",
                    "family": "AB"[number % 2],
                    "seen": int(kind == "old"),
                }
                | {"said": rng.choice(["A", "B"]), "old": "yes" if rng.random() < rate else "no"}
            )
    return pd.DataFrame(rows)


def alone(trials):
    """As a lab would save a test that asked only old or new."""
    is_memory = trials["part"] == "memory"
    return trials.assign(
        said=trials["old"].where(is_memory, trials["said"]),
        family=trials["seen"].map({1: "old", 0: "new"}).where(is_memory, trials["family"]),
    )


@pytest.mark.parametrize("with_category", [False, True])
def test_imported_judgements_give_the_rates_and_d_prime(tmp_path, sortal, with_category):
    trials = judgements(1)
    (trials if with_category else alone(trials)).to_csv(tmp_path / "in.csv", index=False)
    flags = (
        FLAGS | MEMORY | {"said_old": "old=yes" if with_category else "Yes", "transfer_by": "kind"}
    )
    words = (
        word for name, value in flags.items() for word in (f"--{name.replace('_', '-')}", value)
    )
    ran = sortal("import", folder := tmp_path / "study", tmp_path / "in.csv", *words)
    assert "Old or new: 408" in ran.out and "Warning" not in ran.out + ran.err
    phases = [row["phase"] for row in log_of(folder, "p0")]
    assert phases[8:] == ["transfer", "recognition"][not with_category :] * 34

    results = fit(folder, ["guess"], jobs=1)
    assert set(results.fits["n_trials"]) == {42 if with_category else 8}
    memory = trials[trials["part"] == "memory"].assign(yes=lambda rows: rows["old"] == "yes")
    counts = memory.pivot_table("yes", "id", "kind", "sum")
    hit_z = norm.ppf((counts["old"] + 0.5) / 21)
    people = results.participants.set_index("participant").loc[counts.index]
    alarms = counts["prototype"] + counts["far"]
    assert list(people["hit_rate"]) == pytest.approx(list(counts["old"] / 20))
    assert list(people["false_alarm_rate"]) == pytest.approx(list(alarms / 14))
    assert list(people["d_prime"]) == pytest.approx(hit_z - norm.ppf((alarms + 0.5) / 15))
    (kinds,) = (t for name, t in report_tables(results).items() if name.endswith("_kinds"))
    prototype = kinds.set_index("kind").loc["new prototype"]
    assert prototype["called_old"] == pytest.approx(counts["prototype"].mean() / 4)
    assert prototype["d_prime"] == pytest.approx(
        np.mean(hit_z - norm.ppf((counts["prototype"] + 0.5) / 5))
    )
    assert any("Old items were called old more often" in text for text in findings_of(results))


def test_an_answer_that_may_not_mean_new_is_refused(tmp_path):
    trials = alone(judgements(1, 2))
    trials.loc[20, "said"] = "timeout"
    trials.to_csv(tmp_path / "in.csv", index=False)
    arguments, flags = (tmp_path / "study", [tmp_path / "in.csv"]), FLAGS | MEMORY
    with pytest.raises(SortalError, match="needs all three flags"):
        import_files(*arguments, **flags)
    with pytest.raises(SortalError, match="no, timeout, yes in 'said'"):
        import_files(*arguments, **flags, said_old="yes")
    import_files(*arguments, **flags, said_old="yes", missing="timeout")
    assert log_of(tmp_path / "study", "p0")[20]["response"] == ""


@pytest.mark.slow
def test_bias_alone_is_seldom_stated_as_recognition():
    n_studies, flags = 200 if FULL_SWEEPS else 5, FLAGS | MEMORY | {"said_old": "yes"}
    n_stated = 0
    for seed in range(n_studies):
        trials = alone(judgements(seed, 12, 0.75, (0.75, 0.75)))
        results = fit(from_frame(trials, **flags, transfer_by="kind"), ["guess"], jobs=1)
        claims = "Old items were called old", "The false-alarm rate in recognition was "
        n_stated += any(text.startswith(claims) for text in findings_of(results))
    print(f"stated in {n_stated} of {n_studies}")
    assert n_stated <= 0.05 * n_studies + 2 * (0.05 * 0.95 * n_studies) ** 0.5
