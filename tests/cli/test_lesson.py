import re
from pathlib import Path

from tdtui.cli.main import main
from tests.helpers import cli_error, cli_json


def test_plot_draws_each_question_and_each_answer(capsys):
    assert main(["lesson", "ab", "--plot", "ab.svg"]) == 0
    assert "4 slides in ab-1.svg to ab-4.svg" in capsys.readouterr().out
    question, answer = (" ".join(re.findall(r">([^<]+)</text>", Path(f"ab-{n}.svg").read_text())) for n in (1, 2))
    assert "What is B worth?" in question and "0.75" not in question
    assert "1 of 2" in answer and "0.75 and 0.75" in answer


def test_json_has_each_caption_with_its_figures(capsys):
    result = cli_json(capsys, "lesson", "road-trip")
    assert result["lesson"] == "road-trip" and result["steps"][3]["figures"]["half-td.target"] == 7.5


def test_a_plot_that_cannot_be_drawn_is_refused(capsys):
    assert "needs a lesson" in cli_error(capsys, "lesson", "--plot", "x.png")
    assert ".pdf" in cli_error(capsys, "lesson", "ab", "--plot", "x.gif")
