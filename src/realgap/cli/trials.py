"""The command that records attempts, and says what they show."""

from argparse import Namespace

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.monitoring.trials.results import results
from realgap.project import load
from realgap.project.loading import apart_from_logs
from realgap.project.trials import ledger_of, record
from realgap.report import terminal
from realgap.report.trial_verdicts import change_sentence, trial_verdicts
from realgap.report.trials import write_attempts, write_trials


def trials(options: Namespace) -> Outcome:
    home, paths = apart_from_logs(options.project, options.files)
    project = load(home, out=options.out)
    changes = record(project, paths, options.policy, options.note, options.seed, options.fleet)
    ledger = ledger_of(project)
    result = results(ledger.attempts, ledger.predictions, options.compare, options.claim)
    page, table = project.out / "trials.html", project.out / "trials.csv"
    write_trials(page, f"realgap trials: {project._declared.model.name}", result)
    write_attempts(table, result.attempts)
    text = terminal.paragraphs(
        terminal.bullets(map(change_sentence, changes)),
        terminal.show_verdicts(trial_verdicts(result)),
        f"Report: {page}\nAll attempts: {table}",
    )
    return Outcome({**files.plain(result), "added": changes, "report": page, "table": table}, text)
