"""The page of `ptoc graph`, in Chromium."""

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from browser import Page, start_chromium
from graph_samples import (
    CHAIN,
    HOSTILE_COMMENT,
    HOSTILE_LABEL,
    MIXED,
    PAGED_ATTENTION,
    SOFTMAX,
    TWO_KERNELS,
    write,
    write_hostile,
)

STAGES = ["tensor", "tile", "block", "execute"]


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def open_page(chromium, work):
    """Each page must end with a clean console, having asked for nothing."""
    pages = []

    def opened(*arguments):
        work.ptoc("graph", *arguments, "-o", "page.html")
        pages.append(Page(chromium, work.folder / "page.html"))
        return pages[-1]

    yield opened
    for page in pages:
        page.assert_clean()


@pytest.mark.parametrize("program", [SOFTMAX, PAGED_ATTENTION], ids=lambda path: path.stem)
def test_a_tour(open_page, program):
    page = open_page(program, "--disable-pass=form-mixed-tasks")
    page.wait_for_title("Tensor Graph")
    for stage in STAGES:
        page.show_stage(stage)
        assert page.texts("#canvas .outcast")
        assert "GM" in page.texts("#legend span")

    page.show_stage("tensor")
    assert page.texts("#canvas .loop")
    scale = page.position()[2]
    page.click("#zoom-in")
    page.wait_until(lambda: page.position()[2] == pytest.approx(1.25 * scale))
    page.mouse().scroll_from_origin(ScrollOrigin.from_element(page.find("#canvas")), 0, -120).perform()
    page.wait_until(lambda: page.position()[2] > 1.3 * scale)
    x, y, scale = page.position()
    page.mouse().drag_and_drop_by_offset(page.find("#canvas"), 40, -60).perform()
    page.wait_until(lambda: page.position() == pytest.approx([x + 40, y - 60, scale], abs=0.01))
    page.mouse().move_to_element_with_offset(page.find("#minimap"), 0, 80).click().perform()
    page.wait_until(lambda: page.position()[1] < y - 200)

    incast = page.search("Incast")
    page.mouse().send_keys(Keys.ESCAPE, Keys.ESCAPE).perform()
    page.wait_until(lambda: not page.fields())
    incast.click()
    page.wait_until(page.fields)
    assert (page.fields()["slot"], page.fields()["asis"]) == ("0", "MEM_DEVICE_DDR")
    assert page.text(".line.marked").startswith("kernel ")

    page.show_stage("execute")
    call = page.search("call vector_0")
    assert "#" in page.fields()["outcasts"]
    page.double_click(call)
    page.wait_for_title("Block Graph · vector_0")
    assert "TEXP" in page.texts("#canvas .operation .title")
    page.show_aspect("Memory", "On-chip memory · vector_0")
    page.search("exp")
    assert page.fields()["memory"] == "MEM_UB"
    page.show_aspect("Pipes", "Pipes · vector_0")
    assert page.texts("#canvas .heading") == ["MTE2", "V", "MTE3"]
    assert len(page.texts("#canvas .arrow")) >= len(page.texts("#canvas .wait")) > 0
    page.click("#back")
    page.wait_for_title("Execute Graph")
    assert page.text(".item.selected .title") == "call vector_0"


def test_a_line_of_an_included_helper_and_its_call(open_page):
    page = open_page(PAGED_ATTENTION)
    page.pick_line("p = exp(scores - new_peak)")
    for stage, title in zip(
        STAGES, ["exp", "exp", "TEXP", "call mixed_1_cube + mixed_1_vector"], strict=True
    ):
        page.show_stage(stage)
        assert title in page.texts(".item.marked .title")
    page.show_stage("tensor")
    page.pick_line("accumulate(scores, view(")
    assert page.texts(".item.marked .title").count("exp") == 2
    page.search("maximum")
    assert "new_peak = maximum" in page.text(".line.marked")
    assert "accumulate(scores, view(" in page.text(".line.related")


def test_kernels_that_share_a_block_and_use_the_prelude(open_page, work):
    page = open_page(write(work, TWO_KERNELS))
    page.pick_line("b[:] = softmax")
    page.wait_for_title("Tensor Graph · second")
    for stage, titles in zip(
        STAGES, [{"add", "exp"}] * 2 + [{"TADD", "TEXP"}, {"call vector_0"}], strict=True
    ):
        page.show_stage(stage)
        assert titles <= set(page.texts(".item.marked .title"))


def test_a_mixed_task_has_two_blocks(open_page):
    page = open_page(*MIXED, "--stage=execute")
    page.search("_vector")
    assert len(page.texts("#details button")) == 2
    page.click("#details button:nth-of-type(2)")
    page.wait_for_title("Block Graph")
    page.show_aspect("Pipes", "Pipes")
    assert page.text("#title").endswith("_vector")
    assert page.texts("#canvas .heading")[-1] == "group"


def test_what_reuse_saved_of_a_dynamic_workspace(open_page, work):
    page = open_page(write(work, CHAIN), "--stage=execute")
    page.show_aspect("Workspace", "Workspace · chain")
    assert page.texts("#canvas .heading") == [
        "Without reuse: 4 \u00d7 (256*$T) B",
        "With reuse: 2 \u00d7 (256*$T) B",
    ]
    assert page.text("#note").startswith("Reuse saves 2 \u00d7 (256*$T) B (50%).")


def test_the_host_has_no_pipes(open_page):
    page = open_page(SOFTMAX, "--target=host", "--stage=block")
    assert "exp" in page.texts("#canvas .operation .title")
    for aspect, title in (("Memory", "On-chip memory"), ("Pipes", "Pipes")):
        page.show_aspect(aspect, title)
        assert page.find("#empty").text.startswith("The host has no")


def test_users_text_stays_text(open_page, work):
    page = open_page(write_hostile(work))
    page.search("exp")
    assert page.fields()["label"] == HOSTILE_LABEL
    assert "“</script><!-- <img" in page.text(".item.selected")
    assert page.texts(".line")[0] == HOSTILE_COMMENT
    assert page.text("#source h2") == '<b>&amp;"\\N\ufffd\x01 注.pto'
    assert (page.texts("img, b"), len(page.texts("script"))) == ([], 2)
    page.wait_for_title("Tensor Graph · k")
