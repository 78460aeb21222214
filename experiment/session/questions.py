"""Consent, demographics and surveys. Each answer is saved as it is given."""

from experiment.session.forms import number_in
from experiment.session.live import LiveSession, Stopped
from experiment.session.screens import Choosing, Marking, Message, Typing
from study.design.base import Study
from study.design.surveys import ChoiceItem, Item, NumberItem, SliderItem, SurveyPhase
from study.records.schema import AnswerRow


class ConsentDeclined(Stopped):
    pass


def ask_consent(live: LiveSession[Study]) -> None:
    consent, keys = live.study.consent, live.study.keys
    question = Message(live.study.worded(consent.question))
    if live.choose(question, keys.yes, keys.no, after=consent.pages) == keys.no:
        live.page(consent.declined)
        raise ConsentDeclined("consent was declined")


def ask_demographics(live: LiveSession[Study], phase: str = "") -> None:
    """A session's first answers go under their questions' names, and later ones as name.phase."""
    text, answers = live.study.text, live.session.demographics
    done = live.session.phases_done
    earlier = done[: done.index(phase)] if phase in done else done
    phases = getattr(live.study, "phases", ())
    again = any(each.kind == "demographics" and each.name in earlier for each in phases)
    for asked, question in live.study.demographics.items():
        name = f"{asked}.{phase}" if again else asked  # No question's own name has a dot.
        if name in answers:
            continue
        if question.options:
            form = Choosing(question.text, text.choice_help, tuple(question.options))
            answers[name] = question.options[live.ask(form).chosen or 0]
        elif question.range:
            low, high = question.range
            hint = live.study.worded(text.number_help, low=low, high=high)
            filled = live.ask(Typing(question.text, hint, range=question.range))
            answers[name] = int(number_in(filled)) if filled.typed.strip() else ""
        else:
            answers[name] = live.ask(Typing(question.text, text.typing_help)).typed
        live.save()


def ask_survey(live: LiveSession[Study], phase: SurveyPhase) -> None:
    answered = {row.question for row in live.record.answers if row.phase == phase.name}
    live.page(*phase.pages)
    for key, item in live.study.surveys[phase.asked].items():
        if (name := f"{phase.asked}.{key}") not in answered:
            answer = _answer_to(live, item)
            live.save(AnswerRow(live.session.participant, None, None, phase.name, name, answer))


def _answer_to(live: LiveSession[Study], item: Item) -> str | float | None:
    text = live.study.text
    if isinstance(item, ChoiceItem):
        chosen = live.ask(Choosing(item.text, text.choice_help, tuple(item.options))).chosen or 0
        return item.options[chosen] if item.kind == "choice" else chosen + 1
    if isinstance(item, SliderItem):
        return live.ask(Marking(item.text, text.line_help, item.ends)).mark
    if not isinstance(item, NumberItem):
        return live.ask(Typing(item.text, text.typing_help, required=item.required)).typed
    hint = text.required_number_help if item.required else text.number_help
    hint = live.study.worded(hint, low=item.range[0], high=item.range[1])
    form = Typing(item.text, hint, range=item.range, decimals=item.decimals, required=item.required)
    number = number_in(live.ask(form))
    return None if number != number else int(number) if number.is_integer() else number
