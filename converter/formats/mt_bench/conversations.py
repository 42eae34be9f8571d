"""The questions and the models' answers, which lie in the benchmark's folder beside the judgements."""

from converter.authoring import EventLog, Json, Source, cells, plain_message


def files_beside(judgements: Source) -> list[Source]:
    if judgements.parent.name != "model_judgment":
        return []
    folder = judgements.parent.parent
    return [*folder.children("question.jsonl*"), folder / "model_answer", folder / "reference_answer"]


class Conversations:
    def __init__(self, judgements: Source) -> None:
        questions = [file for file in files_beside(judgements) if file.is_file]
        answers = [file for each in files_beside(judgements) if each.name == "model_answer" for file in each.children()]
        folder = judgements.parent.parent.name if questions else ""
        self.benchmark = folder.replace("_", "-") if "bench" in folder.lower() else "mt-bench"
        self._questions: dict[object, Json] = {
            cells.text_of(row["question_id"]): row for file in questions for _, row in file.json_lines()
        }
        self._answer_files = {file.stem: file for file in answers if file.suffix == ".jsonl"}
        self._answers: dict[str, dict[object, list[str]]] = {}

    def question(self, question_id: object) -> Json:
        return self._questions.get(cells.text_of(question_id), {})

    def events(self, row: Json, model: str, judged: str | None, opponent: str | None = None) -> list[Json]:
        """Up to the turn that was judged. The judge's prompt stands in for answers that are missing, or newer."""
        turn = row.get("turn", 1)
        asked, answers = self.question(row["question_id"]).get("turns", [])[:turn], self._turns(model, row)
        if not (len(asked) == len(answers) == turn and (not judged or all(each in judged for each in answers))):
            return [plain_message("user", judged, label="judge's prompt")] if judged else []
        log = EventLog()
        for question, answer in zip(asked, answers, strict=True):
            log.message("user", question)
            log.message("assistant", answer)
        for answer in self._turns(opponent, row)[turn - 1 :] if opponent else ():
            log.message(f"opponent: {opponent}", answer)
        return log.events

    def _turns(self, model: str, row: Json) -> list[str]:
        if model not in self._answers:
            lines = self._answer_files[model].json_lines() if model in self._answer_files else ()
            self._answers[model] = {
                cells.text_of(each["question_id"]): each["choices"][0]["turns"] for _, each in lines
            }
        return self._answers[model].get(cells.text_of(row["question_id"]), [])[: row.get("turn", 1)]
