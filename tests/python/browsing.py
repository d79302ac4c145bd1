"""Drives the web page in the system's Chromium and Firefox, which CHROMIUM and FIREFOX may name."""

import contextlib
import os
import re
import shutil
import socket
import threading
import time

import requests
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

TIMEOUT_SECONDS = 60

expect.set_options(timeout=1000 * TIMEOUT_SECONDS)


def launch_browser(playwright, name, download_directory):
    if name == "chromium":
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        # Without a GPU, emulating one takes most of the time.
        arguments = ["--disable-gpu", "--disable-software-rasterizer"]
        return playwright.chromium.launch(executable_path=path, args=arguments)
    # This channel drives an ordinary Firefox, through WebDriver BiDi, in place of Playwright's patched build.
    path = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    # The downloads panel would take the keyboard's focus.
    preferences = {"browser.download.alwaysOpenPanel": False, "browser.download.panel.shown": True}
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, downloads_path=download_directory, firefox_user_prefs=preferences
    )


def wait_until(page, condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out waiting for the condition"
        page.wait_for_timeout(25)
    return result


def wait_for_results(page):
    expect(page.locator("#explorer")).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def drop_file(page, name, content):
    script = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(bytes, (character) => character.charCodeAt(0))], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(script, [name, (content.encode() if isinstance(content, str) else content).decode("latin-1")])


def open_file(page, name, content):
    drop_file(page, name, content)
    wait_for_results(page)


def get_menu(page, label):
    return page.locator(f'select[aria-label="{label}"]')


def get_choice(page, label):
    return get_menu(page, label).evaluate("menu => menu.selectedOptions[0].text")


def choose_option(page, label, text):
    get_menu(page, label).select_option(label=text)
    wait_for_results(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    wait_for_results(page)


def list_texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def start_download(page, title):
    page.click("#download-button")
    page.locator("#download-menu button", has_text=title).click()


def wait_for_download(page, name):
    """The path of the completed download `name`."""
    path = page.download_directory / name
    wait_until(page, lambda: path.exists() and path.stat().st_size and not list(path.parent.glob("*.part")))
    return path


def get_metric(url, name):
    return int(re.search(rf"^reelsense_{name} (\d+)", requests.get(f"{url}/metrics").text, re.MULTILINE)[1])


def assert_accessible(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    script = """async () => {
        const transitions = document.getAnimations().filter((animation) => animation instanceof CSSTransition);
        await Promise.allSettled(transitions.map((transition) => transition.finished));
        const { violations } = await axe.run({ resultTypes: ["violations"] });
        return violations.flatMap(({ nodes }) => nodes.map((node) => `${node.target}: ${node.failureSummary}`));
    }"""
    violations = page.evaluate(script)
    assert not violations, violations


@contextlib.contextmanager
def start_stalling_proxy(url, is_stalling):
    """The address of a proxy for `url` that withholds the bodies of uploads while the event `is_stalling` is set."""

    def relay(source, destination):
        is_withholding = False
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                if is_stalling.is_set() and chunk.startswith(b"POST /sessions "):
                    destination.sendall(chunk[: chunk.index(b"\r\n\r\n") + 4])
                    is_withholding = True
                if not is_withholding:
                    destination.sendall(chunk)
            destination.shutdown(socket.SHUT_WR)

    def accept_clients(listener):
        with contextlib.suppress(OSError):
            while True:
                client = listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", int(url.rsplit(":", 1)[1])))
                for pair in [(client, server), (server, client)]:
                    threading.Thread(target=relay, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept_clients, args=[listener], daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
