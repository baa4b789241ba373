"""Adding effects one at a time, for as long as each predicts left-out data better."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace

from realgap import files
from realgap.arrays import even_indices
from realgap.effects.catalogue import name_of, spell_effect
from realgap.effects.part import OnPart
from realgap.identification.comparing import describe_logs
from realgap.identification.explaining.candidate import suspects
from realgap.identification.explaining.residuals import describe_residual
from realgap.identification.explaining.screening import Lead, Screen
from realgap.identification.explaining.trials import (
    FOLDS,
    Trial,
    fit_lead,
    judge,
    left_out_errors,
)
from realgap.identification.optimiser import descend
from realgap.identification.replay import Replay
from realgap.identification.solving import Solution, begin, refine
from realgap.logs import Log
from realgap.parallel.pieces import side_by_side
from realgap.progress import progress
from realgap.robot.effect import Effect
from realgap.worlds.twin import Explanation, Tried

WORTHWHILE = 0.03  # of the RMS gap
_PROMISING, _FAINT = 0.015, 0.003
_SURE = 2.0  # standard errors
_PER_PARAMETER = 0.01  # of the gap: what each further parameter must gain to win
_MOST_WINDOWS = 150
_MOST_EFFECTS = 6
_FITS = (4, 2)  # of the best leads, in the first round and in later ones
_RIVAL = 0.35  # of the best lead's gain; a weaker lead is fitted only if the better ones fail
_SHORTLIST = 10  # leads that later rounds screen again


def explain(
    solution: Solution,
    logs: Sequence[Log],
    scales: Mapping[str, float],
    own: Sequence[Effect],
    stepped: Callable[..., object],
) -> tuple[Solution, Explanation]:
    """The solution with the effects that earn their place, and the account of all that were tried.

    The user's `own` effects are tried beside the bundled ones.
    """
    current = _on_fewer_windows(solution, stepped)
    effects = [*own, *suspects(current.objective.unknowns.assembly)]
    kept: list[Tried] = []
    rejected: dict[int, Tried] = {}
    while len(kept) < _MOST_EFFECTS:
        leads = Screen(current).leads(effects, scales, own, stepped)
        for lead in leads:
            reason = "others promised more" if lead.gain > _PROMISING else "it promised too little"
            rejected[id(lead.effect)] = _tried(lead, lead.gain, False, reason)
        trials = _trials(current, leads[: _FITS[bool(kept)]], leads, () if kept else own)
        best = max(filter(_passes, trials), key=_merit, default=None)
        for trial in trials:
            tried = _tried(trial.lead, trial.gain, True, _verdict(trial, best))
            rejected[id(trial.lead.effect)] = tried
        if best is None:
            break
        kept.append(rejected.pop(id(best.lead.effect)))
        current = _converged(best.solution, stepped)  # or the next effect would take up the slack
        # A first effect may have hidden any other, so all are screened once more.
        effects = [lead.effect for lead in leads[: _SHORTLIST if kept[1:] else None]]
    if kept:
        solution = refine(current, logs, solution.objective.replay.windows.seconds, stepped)
    return solution, Explanation(
        f"each of {FOLDS} parts of {describe_logs(logs)}, left out of the fit in turn",
        tuple(kept),
        tuple(sorted(rejected.values(), key=lambda tried: (not tried.left_out, -tried.gain))),
        tuple(describe_residual(solution, logs)),
    )


def _on_fewer_windows(solution: Solution, stepped: Callable[..., object]) -> Solution:
    windows = solution.objective.replay.windows
    if len(windows) <= _MOST_WINDOWS:
        return solution
    rows = even_indices(len(windows), _MOST_WINDOWS)
    replay, point = Replay(solution.robot, windows.only(rows)), solution.point
    objective, point = begin(replay, solution.objective.unknowns, point.scores, point.nudges[rows])
    return _converged(replace(solution, objective=objective, point=point), stepped)


def _converged(solution: Solution, stepped: Callable[..., object]) -> Solution:
    point, evidence = descend(
        solution.objective, solution.point, solution.evidence, 10, 1.0, stepped
    )
    return replace(solution, point=point, evidence=evidence)


def _trials(
    base: Solution, best: Sequence[Lead], every: Sequence[Lead], own: Sequence[Effect]
) -> list[Trial]:
    """The screen is linear and may promise far too little, so the first lead and the user's `own`
    effects are fitted on a faint promise too."""
    leads = [lead for lead in best if lead.gain > (_FAINT if lead is best[0] else _PROMISING)]
    named = [lead for lead in every if lead.effect in own and lead not in leads]
    leads += [lead for lead in named if lead.gain > _FAINT][: _FITS[0]]
    before = left_out_errors(base) if leads else base.point

    def trial(lead: Lead) -> Trial:
        with progress(f"Fitting {name_of(lead.effect)}", None, "step") as stepped:
            return judge(base.objective, before, lead, fit_lead(base, lead, stepped))

    rivals = [lead for lead in leads if lead.gain >= _RIVAL * leads[0].gain]  # leads are in order
    trials = list(side_by_side(trial, rivals, "Trying effects", "effect", in_turn=True))
    for lead in leads[len(rivals) :]:
        if any(map(_passes, trials)):
            break
        trials.append(trial(lead))
    return trials


def _passes(trial: Trial) -> bool:
    return trial.gain > WORTHWHILE and trial.sureness > _SURE


def _merit(trial: Trial) -> float:
    return -(1 - trial.gain) * (1 + _PER_PARAMETER * len(trial.lead.priors))


def _verdict(trial: Trial, best: Trial | None) -> str:
    if trial is best:
        return f"a gain of {trial.sureness:.1f} standard errors"
    if _passes(trial):
        return "another gained more"
    if trial.gain <= 0:
        return "it predicted left-out data no better"
    return "it gained too little" if trial.gain <= WORTHWHILE else "it helped in too few places"


def _tried(lead: Lead, gain: float, left_out: bool, reason: str) -> Tried:
    effect = lead.effect
    entry = spell_effect(effect)
    part = ""
    if isinstance(effect, OnPart):
        default = {field.name: files.plain(field.default) for field in fields(effect)}
        entry = {key: v for key, v in entry.items() if key == "name" or v != default.get(key)}
        part = " ".join(str(value) for key, value in entry.items() if key != "name")
    return Tried(name_of(effect), part, entry, tuple(lead.priors), gain, left_out, reason)
