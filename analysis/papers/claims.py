"""A published number beside ours."""

from dataclasses import dataclass

from ...modeling.compiled import Floats

AGREEMENT = (
    "Two numbers agree if they differ by no more than the published rounding plus twice our ±, "
    "which is the standard deviation of our runs unless the remark says otherwise. A row that "
    "agrees is 'reproduced', unless it rests on the reconstructed layout, which was calibrated: "
    "then it is 'calibrated', and is consistent with the paper without replicating it."
)


@dataclass(frozen=True)
class Claim:
    source: str
    quantity: str
    published: str
    ours: str
    verdict: str
    remark: str = ""


def compared(
    source: str,
    quantity: str,
    published: str,
    ours: float,
    *,
    uncertainty: float = 0,
    calibrated: bool = False,
    remark: str = "",
) -> Claim:
    """Judge our number against a published one, by the rule in `AGREEMENT`."""
    decimals = len(published.partition(".")[2])
    agrees = abs(float(published) - ours) <= 0.5 * 10**-decimals + 2 * uncertainty
    verdict = "different" if not agrees else "calibrated" if calibrated else "reproduced"
    shown = f"{ours:.{decimals + 1}f}"
    if uncertainty > 0:
        shown += f" ± {uncertainty:.{decimals + 1}f}"
    return Claim(source, quantity, published, shown, verdict, remark)


def not_checkable(source: str, quantity: str, published: str, why: str, ours: str = "–") -> Claim:
    return Claim(source, quantity, published, ours, "not checkable", why)


def squared_deviation(
    cited: tuple[str, str, str], runs: Floats, observed: Floats | None, n_orders: int, flag: str
) -> Claim:
    """A model's summed squared deviation from people's means, which the user gives with `flag`.

    `cited` is the source, the quantity and the published value. `runs` stacks several runs' means.
    """
    if observed is None:
        return not_checkable(*cited, f"Give the means with {flag} FILE.")
    return compared(
        *cited,
        float(((runs.mean(axis=0) - observed) ** 2).sum()),
        uncertainty=float(((runs - observed) ** 2).sum(axis=(1, 2)).std(ddof=1)),
        remark=f"At the published parameters, over {len(runs)} runs of {n_orders} random orders.",
    )
