from gdllm_core.timelines.timeline import Timelines
from gdllm_core.timelines.view import page as render
from tests.browser import browser_page
from tests.core.timelines.made import MARKUP, timeline_of, with_markup


def test_pointing_at_an_event_on_either_side_shows_it_and_its_order_on_both(tmp_path):
    chain = timeline_of("step " * 60, {(i, i + 1): "AFTER" for i in range(59)})
    (tmp_path / "page.html").write_text("".join(render([with_markup(), chain])), "utf-8")
    (tmp_path / "notebook.html").write_text(
        '<meta charset="utf-8">' + Timelines([with_markup()])._repr_html_(), "utf-8"
    )
    with browser_page(tmp_path.as_uri()) as page:
        page.goto((tmp_path / "page.html").as_uri())
        first, second = page.locator("article").all()
        assert first.locator(".text").text_content() == MARKUP.replace("\r\n", "\n")

        first.locator("mark", has_text="=SUM").hover()
        states = [mark.get_attribute("class") for mark in first.locator("mark").all()]
        assert states == ["earlier", "pointed", "later", "together", "earlier", "unknown"]
        assert first.locator("li.pointed b").text_content() == "=SUM(A1)"
        assert first.locator("li.later .now").inner_text() == "after “=SUM(A1)” · 70%"
        first.locator("li.unknown").hover()
        assert first.locator("mark.pointed").text_content() == "&amp;"

        second.locator("mark").first.hover()
        page.wait_for_function("() => document.querySelectorAll('.timeline')[1].scrollTop > 1000")
        assert first.locator(".pointed").count() == 0 and second.locator("li.earlier").count() == 59

        page.goto((tmp_path / "notebook.html").as_uri())
        frame = page.frame_locator("iframe")
        frame.locator("mark").first.hover()
        frame.locator("li.pointed").wait_for()
