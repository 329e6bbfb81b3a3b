"""What a run that was cut short can still report."""

from agent.report.draft import Draft, DraftStatement
from agent.state import RunState


def salvaged_draft(state: RunState) -> Draft | None:
    """The model's last draft, else its notes, if either cites anything."""
    draft, ledger = state.draft, state.ledger
    if draft:
        cited = [said.passage_ids for said in draft.answer + draft.findings]
        cited += [cell.passage_ids for cell in draft.table]
        if any(ledger.passages_behind(passage_ids) for passage_ids in cited):
            return draft
    findings = [DraftStatement(text=note.finding, passage_ids=note.passage_ids) for note in ledger.notes]
    return Draft(findings=findings) if findings else None
