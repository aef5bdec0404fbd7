import re
from pathlib import Path

from matplotlib.text import Text

from tdtui.cli.main import main
from tdtui.figures.panels import Diagram
from tdtui.figures.slides import slides_of
from tdtui.lessons.lesson import open_lesson
from tests.helpers import cli_error, cli_json
from tests.lessons.helpers import rehearsed


def test_plot_draws_each_question_and_each_answer(capsys):
    assert main(["lesson", "ab", "--plot", "ab.svg"]) == 0
    assert "4 slides in ab-1.svg to ab-4.svg" in capsys.readouterr().out
    question, answer = (" ".join(re.findall(r">([^<]+)</text>", Path(f"ab-{n}.svg").read_text())) for n in (1, 2))
    assert "What is B worth?" in question and "(6 times)" in question and "0.75" not in question
    assert "1 of 2" in answer and "0.75 and 0.75" in answer


def test_json_has_each_caption_with_its_figures(capsys):
    result = cli_json(capsys, "lesson", "road-trip")
    assert result["lesson"] == "road-trip" and result["steps"][3]["figures"]["half-td.target"] == 7.5


def test_a_plot_that_cannot_be_drawn_is_refused(capsys):
    assert "needs a lesson" in cli_error(capsys, "lesson", "--plot", "x.png")
    assert ".pdf" in cli_error(capsys, "lesson", "ab", "--plot", "x.gif")


def test_the_slides_of_backups_have_their_diagrams():
    first, *_, last = slides_of(open_lesson("backups"), rehearsed("backups"))
    assert [type(panel) for panel in first.rows[0]] == [Diagram] * 3
    written = {text.get_text() for text in last.plot().findobj(Text)}
    assert {"19 more steps", "(0,1)\n-14\nR = -1", "(0,2)  V = -0.232"} <= written


def test_a_question_s_slide_shows_no_stage_that_is_still_to_come():
    slides = slides_of(open_lesson("driving-home"), rehearsed("driving-home"))
    question, answer = (slide.rows[0][1] for slide in slides[1:3])
    assert (question.series[0].y.tolist(), question.arrows) == ([30], [])
    assert (answer.series[0].y.tolist(), answer.arrows) == ([30, 40], [(0, 30, 40)])
