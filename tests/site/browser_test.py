"""Uses the site in Chromium as a reader would, under a sub-path as on GitHub Pages."""

import functools
import os
import re
import shutil
import tempfile
import threading
import unittest
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
SITE = Path(os.environ["SITE"])
TILING = "lessons/05-shared-memory-tiling/index.html"
# Of a slide 720 pixels high.
SMALLEST_TYPE = 15
MISFITS = """smallest => Reveal.getSlides().flatMap((slide, index) => {
  Reveal.slide(index);
  const body = slide.querySelector(".body"), frame = body.getBoundingClientRect();
  const fits = [...body.querySelectorAll("p, li, pre, table, img")].every(element => {
    const box = element.getBoundingClientRect();
    return box.right <= frame.right + 1 && box.bottom <= frame.bottom + 1 &&
           parseFloat(getComputedStyle(element).fontSize) >= smallest;
  });
  return fits ? [] : [index + 1];
})"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Reader(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        served = cls.enterClassContext(tempfile.TemporaryDirectory())
        Path(served, "cuda-lessons").symlink_to(SITE)
        handler = functools.partial(QuietHandler, directory=served)
        server = cls.enterClassContext(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cls.addClassCleanup(server.shutdown)
        cls.base = f"http://127.0.0.1:{server.server_port}/cuda-lessons/"
        chromium = cls.enterClassContext(sync_playwright()).chromium
        cls.browser = cls.enterClassContext(
            chromium.launch(executable_path=shutil.which("chromium"))
        )
        expect.set_options(timeout=30_000)

    def setUp(self):
        permissions = ["clipboard-read", "clipboard-write"]
        context = self.enterContext(self.browser.new_context(permissions=permissions))
        self.faults = []
        context.route(lambda url: not url.startswith(self.base), self.refuse)
        context.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        context.on("weberror", lambda error: self.faults.append(error.error.message))
        self.page = context.new_page()

    def refuse(self, route):
        self.faults.append(f"asked for {route.request.url}")
        route.abort()

    def tearDown(self):
        self.assertEqual(self.faults, [])

    def open(self, address):
        self.page.goto(self.base + address)

    def search(self, term, result):
        """Follows the result that leads to that page, and wants the term there."""
        self.page.locator(".md-search__button").click()
        self.page.get_by_role("combobox").fill(term)
        self.page.locator(f'[role=option][href^="{self.base}{result}"]').first.click()
        expect(self.page).to_have_url(re.compile(re.escape(self.base + result) + r"\?h="))
        expect(self.page.locator("article")).to_contain_text(term)

    def test_search_in_english(self):
        for term, result in [
            ("bank conflict", TILING),
            ("__syncthreads", TILING),
            ("cudaMalloc", "lessons/02-vector-add/index.html"),
        ]:
            with self.subTest(term=term):
                self.open("")
                self.search(term, result)

    def test_search_in_chinese(self):
        for start, term, result in [
            ("zh/", "线程束", "zh/lessons/03-thread-indexing/index.html"),
            ("zh/", "共享内存", f"zh/{TILING}"),
            ("zh/", "cudaMalloc", "zh/lessons/02-vector-add/index.html"),
            ("", "向上取整", "zh/lessons/02-vector-add/index.html"),
        ]:
            with self.subTest(start=start, term=term):
                self.open(start)
                self.search(term, result)

    def test_a_highlighted_listing_is_copied_exactly(self):
        self.open(TILING)
        listing = self.page.locator(".highlight", has_text="void transpose_naive")
        keyword = listing.get_by_text("__global__").evaluate("e => getComputedStyle(e).color")
        expect(listing.locator("code")).not_to_have_css("color", keyword)
        listing.get_by_title("Copy to clipboard").click()
        copied = self.page.evaluate("navigator.clipboard.readText()")
        self.assertIn("void transpose_naive", copied)
        self.assertIn(copied, (ROOT / TILING).with_name("shared_memory_tiling.cu").read_text())

    def test_hints_and_answers_unfold(self):
        for address, summary in [
            (TILING, "Answer"),
            (TILING, "Hint 1"),
            (f"zh/{TILING}", "提示 1"),
        ]:
            with self.subTest(summary=summary):
                self.open(address)
                fold = self.page.locator(f'details:has(summary:text-is("{summary}"))').first
                expect(fold.locator("p").first).to_be_hidden()
                fold.locator("summary").click()
                expect(fold.locator("p").first).to_be_visible()

    def test_the_picture_and_the_source_are_one_click_away(self):
        self.open(TILING)
        self.page.get_by_role("link", name="Picture of its memory accesses").click()
        expect(self.page.locator("h2", has_text="transpose_tiled")).to_be_visible()
        expect(self.page.locator("svg:visible").first).to_be_visible()
        self.open(TILING)
        self.page.get_by_role("link", name="Source", exact=True).click()
        expect(self.page.locator("article")).to_contain_text("int main(")

    def test_the_language_switch_keeps_the_place(self):
        self.open(f"{TILING}#padded")
        self.page.get_by_role("link", name="简体中文").click()
        expect(self.page).to_have_url(f"{self.base}zh/{TILING}#padded")
        expect(self.page.locator("#padded")).to_be_in_viewport()
        expect(self.page.locator("article")).to_contain_text("由模型翻译")
        self.open("zh/lessons/13-scan/index.html")
        expect(self.page.locator("article")).to_contain_text("Common mistakes")
        self.page.get_by_role("link", name="English").click()
        expect(self.page).to_have_url(f"{self.base}lessons/13-scan/index.html")

    def test_pages_fit_a_phone_and_show_their_diagrams(self):
        self.page.set_viewport_size({"width": 375, "height": 700})
        for address in (
            "",
            "zh/lessons/01-hello/",
            "lessons/08-debugging/",
            "docs/benchmarks.html",
        ):
            with self.subTest(address=address):
                self.open(address)
                self.assertLessEqual(self.page.evaluate("document.body.scrollWidth"), 375)
                widths = self.page.evaluate("[...document.images].map(i => i.naturalWidth)")
                self.assertGreater(min(widths), 200)

    def test_slides_follow_the_keyboard(self):
        self.open(TILING)
        self.page.get_by_role("link", name="Slides").click()
        shown = self.page.locator("section.present")
        expect(shown).to_contain_text("Goal:")
        self.page.keyboard.press("ArrowRight")
        expect(self.page).to_have_url(re.compile("#/2$"))
        self.page.evaluate("""Reveal.slide(Reveal.getSlides().findIndex(
            slide => slide.querySelector("h2")?.textContent == "Questions"))""")
        expect(shown.locator(".answer")).to_be_hidden()
        self.page.keyboard.press("Space")
        expect(shown.locator(".answer")).to_be_visible()

    def test_slides_fit_and_hold_every_listing(self):
        decks = sorted(SITE.glob("**/lessons/*/slides.html"))
        self.assertEqual(len(decks), 12)
        for deck in decks:
            with self.subTest(deck=str(deck.relative_to(SITE))):
                self.open(str(deck.relative_to(SITE)))
                self.page.wait_for_selector(".reveal.ready")
                self.assertEqual(self.page.evaluate(MISFITS, SMALLEST_TYPE), [])
                shown = " ".join(
                    " ".join(self.page.locator(".body pre").all_text_contents()).split()
                )
                page = (ROOT / "lessons" / deck.parent.name / "README.md").read_text()
                for listing in re.findall(r"-->\n```cuda\n(.*?)```", page, re.DOTALL):
                    self.assertIn(" ".join(listing.split()), shown)
