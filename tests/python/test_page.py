"""The web page, in Chromium and in Firefox."""

import codecs
import csv
import http.client
import io
import json
import re
import threading

import openpyxl
import pandas as pd
import pytest
import requests
import xlwt
from browsing import (
    assert_accessible,
    choose_option,
    drop_file,
    get_choice,
    get_menu,
    get_metric,
    launch_browser,
    list_texts,
    open_file,
    open_tab,
    start_download,
    start_stalling_proxy,
    wait_for_download,
    wait_for_results,
    wait_until,
)
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright
from serving import NEGATIVE_TEXT, POSITIVE_TEXT, start_server

HOTELS = ROOT / "examples" / "hotel-reviews.csv"
HOTEL_OPTIONS = ["--by", "hotel", "--date-column", "date", "--rating-column", "rating"]
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>"
REVIEWS = f'movie,review\nHeat,"{POSITIVE_TEXT}"\nHeat,"{POSITIVE_TEXT}"\nCats,"{NEGATIVE_TEXT}"\nCats,\n'
TWO_TEXTS = f'review,reply\n"{POSITIVE_TEXT}","{NEGATIVE_TEXT}"\n'
PHONE = {"width": 360, "height": 740}

# For tests that need Chromium's protocol, or whose subject does not depend on the browser.
chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """Launches each browser once, with one context, since a new window takes longer than most tests."""
    contexts = {}

    def get_context(name):
        if name not in contexts:
            directory = tmp_path_factory.mktemp(name)
            contexts[name] = launch_browser(playwright, name, directory).new_context()
            contexts[name].download_directory = directory
            # The window closes with its last tab.
            contexts[name].new_page()
        return contexts[name]

    with sync_playwright() as playwright:
        yield get_context


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, launch):
    return launch(request.param)


@pytest.fixture(scope="module")
def url():
    with start_server() as server:
        yield server.url


@pytest.fixture(scope="module")
def hotel_summary(run_command):
    return json.loads(run_command("summarize", HOTELS, *HOTEL_OPTIONS, "--json"))


@pytest.fixture
def tab(browser):
    """An empty tab. The test fails if a script does, or if the page's own policy blocks something."""
    with browser.new_page() as tab:
        tab.download_directory = browser.download_directory
        errors = []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda message: re.search("Content.Security", message.text) and errors.append(message.text))
        tab.on("download", lambda download: download.save_as(tab.download_directory / download.suggested_filename))
        yield tab
    assert errors == []


@pytest.fixture
def page(tab, url):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.goto(url)
    yield tab
    assert all(address.removeprefix("blob:").startswith(f"{url}/") for address in requested)


def assert_overview_equals(page, expected):
    assert [float(text.strip("%")) for text in list_texts(page, ".key-figures strong")] == [
        expected["count"],
        pytest.approx(100 * expected["share"], abs=0.0501),
        pytest.approx(expected["predicted_stars"], abs=0.00501),
        pytest.approx(expected["mean_rating"], abs=0.00501),
    ]
    counts = dict(zip(list_texts(page, "#sentiments .name"), list_texts(page, "#sentiments .count"), strict=True))
    assert counts == {share["label"].title(): str(share["count"]) for share in expected["sentiments"]}
    for card, side in [("#praised", "positive"), ("#blamed", "negative")]:
        top = max(expected["aspects"], key=lambda aspect: aspect[side])
        assert [list_texts(page, f"{card} {part}")[0] for part in [".name", ".value"]] == [top["name"], str(top[side])]


def test_figures_equal_the_commands_also_under_filters(page, hotel_summary):
    page.set_input_files("#file", HOTELS)
    wait_for_results(page)
    choices = [get_choice(page, label) for label in ["Text column", "Date column", "Rating column", "Group by"]]
    assert choices == ["review", "date", "rating", "hotel"]
    assert_overview_equals(page, hotel_summary)
    names = page.locator(".trend-column").evaluate_all("columns => columns.map((column) => column.ariaLabel)")
    assert [name.split(":")[0] for name in names] == [period["name"] for period in hotel_summary["periods"]]

    choose_option(page, "Group", hotel_summary["groups"][1]["name"])
    assert_overview_equals(page, hotel_summary["groups"][1])
    page.get_by_role("button", name="Clear all").click()
    choose_option(page, "Period", hotel_summary["periods"][2]["name"])
    assert get_choice(page, "Group") == "All"
    assert_overview_equals(page, hotel_summary["periods"][2])


def test_bars_lead_to_their_reviews_and_back(page, hotel_summary):
    open_file(page, "hotels.csv", HOTELS.read_bytes())
    aspect = max(hotel_summary["aspects"], key=lambda aspect: aspect["negative"])
    page.locator("#blamed button").first.click()
    expect(page.locator("#reviews-count")).to_have_text(f"{aspect['negative']} reviews")
    expect(page.locator("tbody tr:has(mark.selected.negative)")).to_have_count(min(aspect["negative"], 50))
    assert {text.lower() for text in list_texts(page, "mark.selected")} >= {aspect["terms"][0]}

    period = hotel_summary["periods"][3]
    bars = ["#sentiments .negative.bar-row", "#stars .bar-row:enabled", "#rating .bar-row", "#lowest-groups .bar-row"]
    for selector in [*bars, f'.trend-column[aria-label^="{period["name"]}"]']:
        page.evaluate("history.back()")
        bar = page.locator(selector).first
        expect(page.locator(".chip")).to_have_count(0)
        expected_count = bar.locator(".count").text_content() if selector in bars else period["count"]
        bar.click()
        wait_for_results(page)
        expect(page.locator("#reviews-count")).to_have_text(re.compile(f"^{expected_count} review"))


@chromium_only
def test_a_complaint_leads_to_its_groups_and_periods(page, hotel_summary):
    def count_complaints(figures):
        return sum(aspect["negative"] for aspect in figures["aspects"] if aspect["name"] == "wifi")

    open_file(page, "hotels.csv", HOTELS.read_bytes())
    page.locator("#blamed button", has_text=re.compile(r"^\s*wifi")).click()
    expect(page.locator("tbody tr").first).to_be_in_viewport()
    page.get_by_role("button", name="See where and when").click()
    expect(page.locator("#when")).to_be_in_viewport()
    counts = dict(zip(list_texts(page, "#where .name"), map(int, list_texts(page, "#where .count")), strict=True))
    assert counts == {group["name"]: count_complaints(group) for group in hotel_summary["groups"]}
    for selection in [None, hotel_summary["groups"][0]]:
        if selection:
            choose_option(page, "Group", selection["name"])
        labels = page.locator("#when button").evaluate_all("columns => columns.map((column) => column.ariaLabel)")
        matches, totals = zip(
            *(map(int, re.search(r"(\d+) of (\d+)", label).groups()) for label in labels), strict=True
        )
        periods = selection["trend"] if selection else hotel_summary["periods"]
        assert list(totals) == [period["count"] for period in periods]
        assert sum(matches) == count_complaints(selection or hotel_summary)


def test_reviews_are_sorted_searched_and_paged(page):
    rows = list(csv.DictReader(io.StringIO(HOTELS.read_text("utf-8"))))
    open_file(page, "hotels.csv", HOTELS.read_bytes())
    open_tab(page, "Reviews")
    page.get_by_role("button", name="Next page").first.click()
    expect(page.locator("td.row").first).to_have_text("52")
    page.get_by_role("button", name="Date", exact=True).click()
    wait_for_results(page)
    assert list_texts(page, "td.date") == sorted((row["date"] for row in rows), reverse=True)[:50]

    page.get_by_label("Search reviews").fill("POOL the")
    matches = [row for row in rows if "pool" in row["review"].lower() and "the" in row["review"].lower()]
    expect(page.locator("#reviews-count")).to_have_text(f"{len(matches)} reviews")
    assert {text.lower() for text in list_texts(page, "mark.match")} == {"pool", "the"}
    page.get_by_role("button", name="Details").first.click()
    expect(page.locator(".details .prediction")).to_have_text(list_texts(page, "td.sentiment")[0].title())
    page.get_by_label("Search reviews").fill("zzz")
    expect(page.locator(".empty")).to_contain_text("No review matches")


@chromium_only
def test_the_worst_of_many_groups_is_found(page):
    rows = [f"item {index},Wonderful\n" * 3 for index in range(400)] + ["last one,Terrible\n" * 2]
    open_file(page, "many.csv", "product,review\n" + "".join(rows))
    open_tab(page, "Groups")
    expect(page.locator("#groups-count")).to_have_text("401 groups")
    expect(page.locator("tbody tr")).to_have_count(50)
    page.get_by_role("button", name="Leaning positive").click()
    expect(page.locator("td.name").first).to_have_text("last one")
    page.get_by_label("Find a group").fill("ITEM 39")
    expect(page.locator("#groups-count")).to_have_text("11 groups")
    page.get_by_role("button", name="item 399").click()
    expect(page.locator(".key-figures strong").first).to_have_text("3")
    page.get_by_label("Group", exact=True).fill("last one")
    page.keyboard.press("Enter")
    expect(page.locator(".key-figures strong").nth(1)).to_have_text("0.0%")


def test_one_review_has_marks_on_an_absolute_scale(page, run_command):
    page.get_by_role("button", name="Analyze").click()
    expect(page.locator("#review-error")).to_have_text("Type or paste a review first.")
    for text in ["Déjà vu 🎬 — the food was terrible and the staff were rude.", "It was fine, I suppose."]:
        page.fill("#review", text)
        expect(page.locator(".marked")).to_have_text(text)
        words = json.loads(run_command("explain", text, "--json"))["words"]
        words = [word for word in words if abs(word["contribution"]) >= 0.1]
        assert list_texts(page, ".marked mark") == [word["text"] for word in words] != []
        script = "marks => marks.map((mark) => Number(mark.style.getPropertyValue('--strength')))"
        expected = [min(abs(word["contribution"]) / 3, 1) for word in words]
        assert page.locator(".marked mark").evaluate_all(script) == pytest.approx(expected, abs=1e-4)
        if "terrible" in text:
            expect(page.locator(".prediction")).to_have_text("Negative")
            expect(page.locator(".verdict .stars")).to_have_text(re.compile(r"^\s*[12]\.\d"))
            assert "food negative" in list_texts(page, ".badge.aspect")
    expect(page.locator("#review-error")).to_be_empty()


@chromium_only
def test_a_model_with_other_heads_is_explored(tab, multi_head_file):
    with start_server("-m", multi_head_file) as server:
        tab.goto(server.url)
        tab.fill("#review", "é view there w3")
        expect(tab.locator(".verdict")).to_contain_text("No opinion")
        open_file(tab, "a.csv", REVIEWS)
        open_tab(tab, "Reviews")
        expect(tab.locator("tbody tr")).to_have_count(4)


def test_downloads_equal_the_commands_files(page, run_command, tmp_path):
    path = tmp_path / "café.csv"
    path.write_bytes(HOTELS.read_bytes() + "Hôtel Été,2025-02-01,5,A wonderful café.\n".encode())
    open_file(page, path.name, path.read_bytes())
    for title in ["(CSV)", "Summary workbook", "Report"]:
        start_download(page, title)
    heads = ["--head=polarity", "--head=sentiment", "--head=stars"]
    run_command("predict", "-i", path, *heads, "--bom", "-o", tmp_path / "scored.csv")
    outputs = ["-o", tmp_path / "summary.xlsx", "--report", tmp_path / "report.html"]
    run_command("summarize", path, *HOTEL_OPTIONS, *outputs)
    for name in ["scored.csv", "summary.xlsx", "report.html"]:
        assert wait_for_download(page, f"café-{name}").read_bytes() == (tmp_path / name).read_bytes(), name
    assert (tmp_path / "scored.csv").read_bytes().startswith(codecs.BOM_UTF8)

    choose_option(page, "Group", "Hôtel Été")
    start_download(page, "Summary workbook")
    reviews = openpyxl.load_workbook(wait_for_download(page, "café-filtered-summary.xlsx"))["Reviews"]
    assert [row[1] for row in reviews.values] == ["hotel", "Hôtel Été"]


@chromium_only
def test_concurrent_downloads_both_have_the_chosen_column(page):
    open_file(page, "two.csv", TWO_TEXTS)
    choose_option(page, "Text column", "reply")
    held_routes = []
    page.route("**/scored.csv", lambda route: held_routes.append(route))
    start_download(page, "(CSV)")
    start_download(page, "(Excel)")
    rows = list(openpyxl.load_workbook(wait_for_download(page, "two-scored.xlsx")).active.values)
    assert [row[2] for row in rows] == ["prediction", "negative"]
    expect(page.locator(".toast")).to_contain_text("Scored rows (CSV)")
    held_routes[0].continue_()
    assert pd.read_csv(wait_for_download(page, "two-scored.csv"))["prediction"].tolist() == ["negative"]


def test_options_start_afresh_for_each_file(page):
    drop_file(page, "latin.csv", TWO_TEXTS.replace("A terrible", "Café: a terrible").encode("windows-1252"))
    page.get_by_role("button", name="Encoding: Western European").click()
    wait_for_results(page)
    choose_option(page, "Text column", "reply")
    open_tab(page, "Reviews")
    expect(page.locator(".review-text")).to_contain_text("Café: a terrible")

    open_file(page, "utf8.csv", TWO_TEXTS.replace("A wonderful", "Déjà vu: a wonderful"))
    assert get_choice(page, "Text column") == "review"
    open_tab(page, "Reviews")
    expect(page.locator(".review-text")).to_contain_text("Déjà vu: a wonderful")


@chromium_only
def test_ambiguous_columns_are_resolved_in_the_page(page):
    rows = [f'0{day}/03/2024,"{POSITIVE_TEXT}","{NEGATIVE_TEXT}"\n' for day in [1, 2]]
    drop_file(page, "two.csv", "date,mine,yours\n" + "".join(rows))
    expect(page.locator("#file-error")).to_contain_text("Which column holds the reviews?")
    choose_option(page, "Text column", "yours")
    expect(page.locator(".key-figures strong").nth(1)).to_have_text("0.0%")
    expect(page.locator(".notice.warning")).to_contain_text("The date column is not used")
    page.get_by_role("button", name="Day, month, year").click()
    expect(get_menu(page, "Period").locator("option")).to_have_text(["All", "2024-03-01", "2024-03-02"])
    assert get_choice(page, "Text column") == "yours"
    choose_option(page, "Date column", "None")
    expect(get_menu(page, "Period")).to_have_count(0)


def test_binary_formats_are_read(page, tmp_path):
    frame = pd.DataFrame({"store": ["Åre", "Åre", "Oslo"], "review": [POSITIVE_TEXT, POSITIVE_TEXT, NEGATIVE_TEXT]})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.ods", index=False)
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Reviews")
    for row, cells in enumerate([frame.columns, *frame.to_numpy()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    workbook.save(tmp_path / "a.xls")
    for name in ["a.parquet", "a.ods", "a.xls", "a.xlsx"]:
        page.set_input_files("#file", tmp_path / name)
        expect(page.locator("#file-name")).to_have_text(name)
        wait_for_results(page)
        assert list_texts(page, "#lowest-groups .bar-row") == ["Oslo 0.0% 1", "Åre 100.0% 2"]


def test_unreadable_files_name_the_cause_in_view(page):
    page.set_viewport_size(PHONE)
    for name, content, cause in [
        ("a.pdf", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "this is a PDF document"),
        ("a.jpg", b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", "this is an image"),
        ("a.csv", b"", "the file is empty"),
        ("b.csv", b"movie,review\n", "the file has no rows"),
    ]:
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        drop_file(page, name, content)
        expect(page.locator("#file-error")).to_contain_text(f"{name}: {cause}")
        expect(page.locator("#file-error")).to_be_in_viewport(ratio=1)


@chromium_only
def test_a_dropped_directory_is_named_as_such(page, tmp_path):
    protocol = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for event in ["dragEnter", "dragOver", "drop"]:
        protocol.send("Input.dispatchDragEvent", {"type": event, "x": 200, "y": 300, "data": data})
    expect(page.locator("#file-error")).to_contain_text(f"{tmp_path.name} is a folder")
    expect(page.locator(".drop-overlay")).to_have_count(0)


def test_progress_is_real_and_cancel_stops_the_server(page, url, tmp_path):
    (tmp_path / "large.csv").write_text("review\n" + f'"{NEGATIVE_TEXT * 5}"\n' * 60_000)
    open_file(page, "small.csv", REVIEWS)
    scored_count = get_metric(url, "texts_total")
    page.set_input_files("#file", tmp_path / "large.csv")
    expect(page.locator("#progress")).to_contain_text(re.compile(r"[1-9][\d,]* of 60,000 reviews"))
    expect(page.locator("#explorer")).to_have_count(0)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#cancelled")).to_be_visible()
    expect(page.locator("#download-button")).to_be_disabled()
    wait_until(page, lambda: get_metric(url, "open_requests") == 0)
    assert get_metric(url, "texts_total") == scored_count


@chromium_only
def test_outdated_results_are_marked_and_late_ones_ignored(page):
    open_file(page, "a.csv", REVIEWS)
    open_tab(page, "Reviews")
    held_routes = []
    page.route("**/reviews", lambda route: held_routes.append(route), times=1)
    get_menu(page, "Group").select_option(label="Cats")
    expect(page.locator("[aria-busy=true] > .query-data")).to_have_css("opacity", "0.35")
    wait_until(page, lambda: held_routes)
    choose_option(page, "Group", "Heat")
    held_routes[0].continue_()
    page.wait_for_timeout(200)
    assert list_texts(page, "td.group") == ["Heat", "Heat"]


def test_the_server_keeps_nothing_after_the_user_leaves(tab):
    with start_server() as server:
        tab.goto(server.url)
        paths = []
        tab.on("request", lambda request: paths.extend(re.findall(r"/sessions/\w+", request.url)))
        open_file(tab, "first.csv", REVIEWS)
        open_file(tab, "second.csv", REVIEWS)
        wait_until(tab, lambda: get_metric(server.url, "open_sessions") == 1)

        # A session that has expired is restored without the user's help.
        assert requests.delete(server.url + paths[-1]).status_code == 204
        open_tab(tab, "Reviews")
        expect(tab.locator("tbody tr")).to_have_count(4)
        assert get_metric(server.url, "open_sessions") == 1
        tab.goto(f"{server.url}/health")
        wait_until(tab, lambda: get_metric(server.url, "open_sessions") == 0)


def test_408_is_explained_and_can_be_retried(tab):
    is_stalling = threading.Event()
    is_stalling.set()
    with start_server("--client-timeout", 1) as server, start_stalling_proxy(server.url, is_stalling) as proxy_url:
        tab.goto(proxy_url)
        drop_file(tab, "a.csv", REVIEWS)
        expect(tab.locator("#file-error")).to_contain_text("The upload was too slow")
        assert '{route="/sessions",status="408"}' in requests.get(f"{server.url}/metrics").text
        is_stalling.clear()
        tab.get_by_role("button", name="Try again").click()
        wait_for_results(tab)


def test_429_is_explained_and_can_be_retried(tab):
    with start_server("--max-requests", 3) as server:
        connections = [http.client.HTTPConnection(server.url.removeprefix("http://")) for _ in range(3)]
        for connection in connections:
            connection.request("POST", "/predict", headers={"Content-Length": "10"})
        tab.goto(server.url)
        wait_until(tab, lambda: get_metric(server.url, "open_requests") == 3)
        drop_file(tab, "a.csv", REVIEWS)
        expect(tab.locator("#file-error")).to_contain_text("The server is busy")
        for connection in connections:
            connection.close()
        wait_until(tab, lambda: get_metric(server.url, "open_requests") == 0)
        tab.get_by_role("button", name="Try again").click()
        wait_for_results(tab)


def test_the_page_asks_for_the_api_key_and_stores_it_nowhere(tab):
    with start_server(key="sesame") as server:
        tab.goto(server.url)
        expect(tab.locator("#key")).to_be_focused()
        tab.keyboard.press("Escape")
        expect(tab.locator("#key-notice")).to_be_visible()
        drop_file(tab, "a.csv", REVIEWS)
        tab.fill("#key", "wrong")
        tab.keyboard.press("Enter")
        expect(tab.locator("#key-error")).to_contain_text("did not accept")
        assert_accessible(tab)
        tab.fill("#key", "sesame")
        tab.keyboard.press("Enter")
        wait_for_results(tab)
        expect(tab.locator(".notice")).to_have_count(0)
        stores = "[location, history.state, document.cookie, localStorage, sessionStorage]"
        assert "sesame" not in tab.evaluate(f"JSON.stringify({stores})")
        open_tab(tab, "One review")
        tab.fill("#review", POSITIVE_TEXT)
        expect(tab.locator(".prediction")).to_have_text("Positive")

    tab.fill("#review", NEGATIVE_TEXT)
    expect(tab.locator("#review-result")).to_contain_text("did not reach the server")
    expect(tab.locator(".prediction")).to_have_count(0)


@chromium_only
def test_markup_stays_text(page):
    page.fill("#review", f"{MARKUP} {POSITIVE_TEXT}")
    expect(page.locator(".marked")).to_have_text(f"{MARKUP} {POSITIVE_TEXT}")
    assert page.locator("main img, main b").count() == 0
    open_file(page, f"{MARKUP}.tsv", f"{MARKUP}\treview\n{MARKUP}\t{MARKUP} {POSITIVE_TEXT}\n")
    choose_option(page, "Group by", MARKUP)
    for name in ["Reviews", "Groups"]:
        open_tab(page, name)
        expect(page.locator("tbody")).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0
    drop_file(page, f"{MARKUP}.csv", b"review\ncaf\xe9\n")
    expect(page.locator("#file-error")).to_contain_text(MARKUP)
    assert page.locator("main img, main b").count() == 0
    assert page.title() == "reelsense"


def test_keyboard_reaches_charts_tabs_and_downloads(page):
    def press_tab_until(selector):
        for _ in range(40):
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {selector}")

    press_tab_until("#choose")
    page.evaluate("document.getElementById('file').onclick = (event) => (window.isChoosing = true) && false")
    page.keyboard.press("Enter")
    assert page.evaluate("window.isChoosing")
    open_file(page, "keys.csv", HOTELS.read_bytes())
    press_tab_until("#download-button")
    for key in ["Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    wait_for_download(page, "keys-scored.csv")
    press_tab_until(".trend-column")
    for key in ["ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".chip")).to_have_text("2025-02")
    expect(page.locator("#tab-reviews")).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(page.locator("table.groups")).to_be_visible()


@pytest.mark.parametrize(
    ("browser", "color_scheme", "width"),
    [("chromium", "dark", 1280), ("chromium", "light", 360), ("firefox", "light", 1280)],
    indirect=["browser"],
)
def test_every_view_is_accessible_and_fits_the_width(page, color_scheme, width):
    def check_view():
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    if color_scheme == "dark":
        page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": width, "height": 740})
    long_word = "unbroken" * 20
    page.fill("#review", f"The food was terrible, but the staff were wonderful. {long_word}")
    expect(page.locator(".marked")).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    check_view()
    content = HOTELS.read_text("utf-8").replace("Saltmarsh Resort", long_word).replace("hotel,", f"{long_word},", 1)
    open_file(page, f"{long_word}.csv", content)
    page.get_by_role("button", name="More options").click()
    check_view()
    page.locator("#findings button").first.click()
    page.get_by_role("button", name="Details").first.click()
    expect(page.locator(".details .marked")).to_be_visible()
    check_view()
    page.get_by_role("button", name="Remove the filter").first.click()
    open_tab(page, "Overview")
    expect(page.locator("#where")).to_be_visible()
    check_view()
    page.get_by_role("button", name="Clear all").click()
    open_tab(page, "Groups")
    page.click("#download-button")
    check_view()
    drop_file(page, "latin.csv", b"review\ncaf\xe9\n")
    expect(page.locator("#file-error")).to_be_visible()
    check_view()


@chromium_only
def test_a_page_of_another_origin_cannot_use_the_server(tab, url):
    with start_server() as other:
        tab.goto(f"{other.url}/health")
        with tab.expect_response(f"{url}/predict") as response:
            send = (
                "url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{\"inputs\": \"good\"}'}).catch(() => {})"
            )
            tab.evaluate(send, f"{url}/predict")
    assert response.value.status == 403
