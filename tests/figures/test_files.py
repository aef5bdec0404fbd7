import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import tdtui
from tdtui import InputError
from tdtui.checking.report import Finding, Report
from tdtui.figures.chart import Chart, Series
from tdtui.figures.marks import marks_sheet
from tdtui.figures.paint.style import HEAT, line
from tdtui.figures.sheet import Sheet
from tdtui.figures.sheets import page_sheet, run_sheet, runs_sheet, write_pages
from tests.helpers import cli_error, cli_json, world_of


def texts(path):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_a_comparison_has_axes_legend_settings_and_verdict(capsys):
    cli_json(capsys, "compare", "cliff", "--runs", 10, "--alpha", 0.5, "--epsilon", 0.1, "--plot", "cliff.SVG")
    said = texts("cliff.SVG")
    assert {"Episode", "Mean return", "SARSA", "Q-learning", "95% interval"} <= set(said)
    assert any("α=0.5" in text for text in said) and any("SARSA is ahead" in text for text in said)


def test_the_figure_holds_the_numbers_of_the_result():
    comparison = tdtui.compare("cliff", runs=3, episodes=40)
    lines = comparison.plot().axes[0].lines
    assert [each.get_ydata().tolist() for each in lines] == [each.mean_returns.tolist() for each in comparison.results]


def test_users_text_stays_text():
    title = r"$\frac{1 & <b>_x$ 迷路"
    run_sheet(tdtui.train(replace(world_of("S.G"), title=title), episodes=5), panes="map").plot("map.svg")
    assert f"Q-learning on {title}" in texts("map.svg")


@pytest.mark.parametrize("world", ["max-bias", "random-walk", "four-by-three"])
def test_each_kind_of_world_is_drawn_with_its_values(world):
    run = tdtui.train(world, episodes=30)
    run_sheet(run, panes=["map", "table"]).plot("run.svg")
    assert f"{run.v[run.state]:.3g}" in texts("run.svg")


def test_a_greedy_episode_has_a_frame_for_each_state():
    run_sheet(tdtui.train(world_of("S..G"), episodes=50)).plot("walk.gif")
    assert Image.open("walk.gif").n_frames == 4


def test_pages_make_one_pdf_or_numbered_pictures():
    sheets = [page_sheet("A lesson", "What it says.", [tdtui.train(world_of("SG"), episodes=2)], panes=["chart"])] * 2
    assert write_pages("all.pdf", sheets) == [Path("all.pdf")] and b"/Count 2" in Path("all.pdf").read_bytes()
    assert write_pages("page.svg", sheets) == [Path("page-1.svg"), Path("page-2.svg")]
    assert {"A lesson", "What it says."} <= set(texts("page-2.svg"))


def test_a_notebook_gets_a_picture_and_the_table():
    shown = tdtui.compare("cliff", runs=2, episodes=5)._repr_html_()
    assert "data:image/png;base64,iVBOR" in shown and "<td>Q-learning</td>" in shown


def test_a_figure_that_cannot_be_written_is_refused_before_the_work(capsys):
    assert ".png or .svg or .pdf" in cli_error(capsys, "compare", "taxi", "--runs", 10**6, "--plot", "curves.jpg")
    with pytest.raises(InputError, match="no map"):
        run_sheet(tdtui.train("max-bias", episodes=1)).plot("episode.gif")
    assert not list(Path().glob("*.*"))


def test_figures_read_without_colour():
    for first, second in combinations([line(place, marked=True) for place in range(12)], 2):
        assert first["marker"] != second["marker"]
    assert len({line(place)["linestyle"] for place in range(3)}) == 3
    assert (np.diff(HEAT(np.linspace(0, 1, 20))[:, :3] @ [0.299, 0.587, 0.114]) < 0).all()


def test_matplotlib_is_loaded_only_to_draw():
    program = "import sys, tdtui.figures.sheets; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(tdtui.__file__).parents[1])


def test_a_class_is_drawn_as_its_verdicts_and_mistakes():
    wrong = Report("ann.py", "wrong", findings=[Finding("argmax for max", "It adds an action's number.", line=18)])
    marks_sheet([wrong, Report("bo.py", "right")]).plot("class.svg")
    assert {"2 programs checked", "argmax for max", "unsure"} <= set(texts("class.svg"))
    assert "ann.py" not in Path("class.svg").read_text()


def test_two_maps_share_their_colours_and_keep_clear_of_title_and_caption():
    page = runs_sheet([tdtui.train("four-by-three", "value-iteration", episodes=n) for n in (1, 9)], ["map"]).plot()
    page.draw_without_rendering()
    first, second = page.axes
    assert first.child_axes[0].get_ylim() == second.child_axes[0].get_ylim()
    assert not any(axes.get_tightbbox().overlaps(text.get_window_extent()) for axes in page.axes for text in page.texts)


def test_a_map_shows_where_teleports_lead_and_beside_an_update_the_agent():
    run = tdtui.train("gridworld", steps=5)
    assert {"A", "a", "B", "b", "@"} <= {text.get_text() for text in run.plot(panes=["map", "update"]).axes[0].texts}


def test_the_band_of_a_point_far_off_the_chart_is_left_out():
    curve = Series(np.arange(3.0), np.array([0.2, 0.4, 1e6]), margin=np.array([0.1, 0.1, 2e6]))
    (band,) = Sheet("", [], [[Chart("", "", "", [curve], (0, 2), (0, 1))]]).plot().axes[0].collections
    assert band.get_paths()[0].vertices[:, 1].min() == pytest.approx(0.1)


def test_a_band_is_not_cut_at_the_ends_of_a_curve():
    curve = Series(np.arange(2.0), np.array([0.0, 1.0]), margin=np.array([0.1, 0.1]))
    assert Sheet("", [], [[Chart("", "", "", [curve], (0, 1), (0, 1))]]).plot().axes[0].get_ylim() == (-0.1, 1.1)
