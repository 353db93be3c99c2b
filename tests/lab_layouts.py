"""One table of trials, saved as each program would save it.

Each function takes the table and a folder, and gives the path to import and any other flags.
"""

import json

import numpy as np
import pandas as pd
import pyreadstat
import rdata
import scipy.io

FLAGS = {
    "participant": "subject",
    "between": "group",
    "label": "category",
    "response": "response",
    "nominal": "shape",
    "continuous": "size",
    "rt": "rt",
    "rt_unit": "ms",
}
OF_A_PERSON = ["subject", "group"]


def generated(seed):
    """Made-up trials, with misses, trials without feedback, and people who stop early."""
    rng, people = np.random.default_rng(seed), []
    labels = [["A", "B"], ["left", "right", "up"], ["1", "2"]][rng.integers(3)]
    for number in range(rng.integers(2, 5)):
        n = int(rng.integers(8, 15))
        person = {
            "subject": f"s{number:02}",
            "group": ["früh", "late"][number % 2],
            "trial": np.arange(1, n + 1),
            "shape": rng.choice(["round", "thin bar", "x,y"], n),
            "size": rng.normal(0, 20, n).round(2),
            "category": np.where(np.arange(n) < n - 2, np.resize(rng.permutation(labels), n), ""),
            "response": np.where(np.arange(n) == rng.integers(n), "", rng.choice(labels, n)),
        }
        person["rt"] = np.where(person["response"] == "", np.nan, rng.integers(200, 3000, n))
        people.append(pd.DataFrame(person))
    return pd.concat(people, ignore_index=True)


def _records(table):
    return json.loads(table.replace("", None).to_json(orient="records"))


def _each_person(table):
    for (subject, group), rows in table.groupby(OF_A_PERSON):
        yield {"subject": subject, "group": group}, rows.drop(columns=OF_A_PERSON)


def _text(folder, name, lines, encoding="utf-8", **flags):
    (folder / name).write_text("\n".join(lines) + "\n", encoding=encoding)
    return folder / name, flags


def _csv(table, folder, header=True, **flags):
    table.to_csv(folder / "in.csv", index=False, header=header)
    return folder / "in.csv", flags


def _inside(prefix):
    return {
        role: prefix + FLAGS[role] for role in ("label", "response", "nominal", "continuous", "rt")
    }


def headerless(table, folder):
    return _csv(table, folder, header=False, columns=list(table))


def first_row_only(table, folder):
    return _csv(table.assign(**table[OF_A_PERSON].where(table["trial"] == 1)), folder)


def wide(table, folder):
    spread = table.pivot(index=OF_A_PERSON, columns="trial")
    spread.columns = [f"{name}_{trial}" for name, trial in spread.columns]
    return _csv(spread.reset_index(), folder)


def wide_by_trial(table, folder):
    spread = table.pivot(index=OF_A_PERSON, columns="trial").sort_index(axis=1, level=1)
    spread.columns = [f"T{trial}.{name}" for name, trial in spread.columns]
    return _csv(spread.reset_index(), folder)


def folders(table, folder):
    for who, rows in _each_person(table):
        (home := folder / "all" / who["group"] / who["subject"]).mkdir(parents=True)
        rows.to_csv(home / "trials.csv", index=False)
        (home / "aborted.csv").write_bytes(b"")
        (home / "~$trials.xlsx").write_bytes(b"\x05owner")
    return folder / "all", {"name_pattern": "{group}/{subject}/trials"}


def jatos_arrays(table, folder):
    lines = (
        json.dumps([{"trial_type": "survey"}, *_records(rows), who])
        for who, rows in _each_person(table)
    )
    return _text(folder, "results.txt", lines, keep="shape")


def jatos_objects(table, folder):
    lines = (json.dumps(who | {"data": _records(rows)}) for who, rows in _each_person(table))
    return _text(folder, "results.txt", lines)


def jatos_components(table, folder):
    parts = ((who, _records(rows)) for who, rows in _each_person(table))
    return _text(folder, "results.txt", map(json.dumps, sum(parts, ())), keep="shape")


def json_lines(table, folder):
    lines = (
        json.dumps({**{k: row.pop(k) for k in OF_A_PERSON}, "t": row}) for row in _records(table)
    )
    return _text(folder, "in.jsonl", lines, **_inside("t."))


def labjs(table, folder):
    lines = []
    for who, rows in _each_person(table):
        screens = [{"sender": "Intro", "url": who, "meta": {"labjs_version": "20"}}]
        for row in _records(rows):
            shown = {name: row[name] for name in ("shape", "size")}
            screens += [{"sender": "Stimulus", **row}, {"sender": "Sequence", **shown}]
        lines.append(json.dumps(screens))
    flags = {"participant": "url.subject", "between": "url.group", "keep": "sender=Stimulus"}
    return _text(folder, "results.txt", lines, **flags)


def psiturk(table, folder):
    cells = [json.dumps(row) for row in _records(table)]
    rows = pd.DataFrame({"id": table["subject"], "n": table["trial"], "at": 15e11, "data": cells})
    flags = {"columns": "subject,n,time,data", "between": "data.group"} | _inside("data.")
    return _csv(rows, folder, header=False, **flags)


def psiturk_database(table, folder):
    people = [
        who
        | {"datastring": json.dumps({"data": [{"trialdata": trial} for trial in _records(rows)]})}
        for who, rows in _each_person(table)
    ]
    return _csv(pd.DataFrame(people), folder, **_inside("datastring.trialdata."))


def gorilla(table, folder):
    screens = pd.concat([table.assign(Screen="fixation", response=""), table.assign(Screen="task")])
    lines = screens.sort_index(kind="stable").to_csv(index=False).splitlines()
    return _text(folder, "in.csv", [*lines, "END OF FILE"], keep="Screen=task")


def eprime(table, folder):
    def frame(level, fields):
        lines = [f"Level: {level}", "*** LogFrame Start ***"]
        lines += [f"{name}: {'' if value is None else value}" for name, value in fields.items()]
        return ["\t" * (level - 1) + line for line in [*lines, "*** LogFrame End ***"]]

    (folder / "logs").mkdir()
    for who, rows in _each_person(table):
        lines = [
            "*** Header Start ***",
            *(f"LevelName: {n}" for n in ("Session", "Block", "Trial")),
        ]
        lines += [f"subject: {who['subject']}", "*** Header End ***"]
        for row in _records(rows):
            lines += frame(3, {"Procedure": "TrialProc"} | row)
        lines += frame(2, {"Procedure": "BlockProc", "group": who["group"]})
        lines += frame(1, {"subject": who["subject"]})
        _text(folder / "logs", f"{who['subject']}.txt", lines, "utf-16")
    return folder / "logs", {"keep": "Procedure[Block]=BlockProc"}


def _mat(folder, variables):
    scipy.io.savemat(folder / "in.mat", variables, do_compression=True)
    return folder / "in.mat", {}


def matlab_struct_array(table, folder):
    return _mat(folder, {"trials": table.astype(object).to_records(index=False)})


def matlab_struct_of_vectors(table, folder):
    return _mat(folder, {"data": {name: np.array(cells) for name, cells in table.items()}})


def matlab_cell_array(table, folder):
    return _mat(folder, {"out": np.vstack([list(table), table.to_numpy(dtype=object)])})


def _with_r_text(table):
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    return table.astype(dict.fromkeys(texts, object))


def r_data(table, folder):
    frame = _with_r_text(table).astype({"shape": "category"})
    rdata.write_rda(folder / "in.RData", {"d": frame, "note": "made up"}, compression="xz")
    return folder / "in.RData", {}


def r_object(table, folder):
    rdata.write_rds(folder / "in.rds", _with_r_text(table))
    return folder / "in.rds", {}


def spss(table, folder):
    coded = table.fillna({"rt": -999})
    pyreadstat.write_sav(coded, folder / "in.sav", missing_ranges={"rt": [-999]}, compress=True)
    return folder / "in.sav", {}


def workbook(table, folder):
    table.to_excel(folder / "in.xlsx", index=False)
    return folder / "in.xlsx", {}


LAYOUTS = [
    *(headerless, first_row_only, wide, wide_by_trial, folders, workbook, gorilla, eprime),
    *(jatos_arrays, jatos_objects, jatos_components, json_lines, labjs, psiturk, psiturk_database),
    *(matlab_struct_array, matlab_struct_of_vectors, matlab_cell_array, r_data, r_object, spss),
]
