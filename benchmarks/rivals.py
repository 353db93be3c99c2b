"""Whether the verdict ever names the wrong one of two rival models.

On each template that both suit, 12 people are simulated from each model at its defaults, and both
are fitted. Name other rivals, and then any templates, as in: rivals.py alcove sustain shj
"""

import sys

import pandas as pd
from sortal.analysis import fit, simulate_dataset
from sortal.modeling.setups import why_unsuitable
from sortal.study.storage.creation import TEMPLATES, template_design

N_PEOPLE = 12


def compared(template: str, true: str, rivals: list[str]) -> dict[str, str]:
    dataset = simulate_dataset(template, N_PEOPLE, model=true, jobs=1)
    results = fit(dataset, rivals, only_models=True, jobs=1)
    named, lowest = results.verdict.best or "none", results.comparison["model"][0]
    print(f"{template}, simulated from {true}: {results.verdict.text}", flush=True)
    return {"template": template, "true": true, "lowest BIC": lowest, "named": named}


if __name__ == "__main__":
    rivals = sys.argv[1:3] or ["gcm", "prototype"]
    table = pd.DataFrame(
        compared(template, true, rivals)
        for template in sys.argv[3:] or TEMPLATES
        if not any(why_unsuitable(template_design(template), model) for model in rivals)
        for true in rivals
    )
    right, unnamed = (table["named"] == table["true"]).sum(), (table["named"] == "none").sum()
    wrong = len(table) - right - unnamed
    print(
        table.to_string(index=False), f"{right} right, {unnamed} unnamed, {wrong} wrong", sep="\n"
    )
    sys.exit(bool(wrong))
