"""A report as its writer proposes it: before any check, with passage ids in place of citations."""

from pydantic import BaseModel, Field


class DraftStatement(BaseModel):
    text: str = Field(description="One self-contained sentence of plain text: no links, markup or [1] marks.")
    passage_ids: list[str] = Field(default=[], description='The ids that back it, such as ["p3"].')
    inference: bool = Field(
        default=False, description="True if this is your conclusion from those passages, not what they say."
    )
    settles: list[int] = Field(default=[], description="Numbers of the sub-questions that this settles.")
    section: str = Field(default="", description="A heading for findings, in long reports only.")


class DraftCell(BaseModel):
    row: str = Field(description="The thing that the row is about.")
    column: str = Field(description="The attribute.")
    text: str = Field(default="", description="The value, with its unit. Empty if it was not found.")
    passage_ids: list[str] = []
    inference: bool = False


class Draft(BaseModel):
    answer: list[DraftStatement] = Field(
        default=[], description="The direct answer in one to three statements. Empty if none was found."
    )
    findings: list[DraftStatement] = Field(
        default=[], description="Further facts that the asker needs, beyond the answer."
    )
    table: list[DraftCell] = Field(default=[], description="For a comparison or a list: every cell.")
    gaps: list[str] = Field(
        default=[],
        description="What the asker wanted that you could not establish, or where sources disagree, "
        "each in one short sentence. Empty if the answer is well covered.",
    )
    clarifying_question: str = Field(
        default="",
        description="Alone, and only if the question cannot be researched as it is.",
    )
