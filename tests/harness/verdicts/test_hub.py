"""A Hub that refuses or fails is exit 3, with its cause and without the token."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from project import Project

TOKEN = "a-secret-of-no-known-shape"
COMMIT = "1" * 40
CAUSES = {
    **{status: status for status in ("401", "403", "429", "500")},
    "cut": "connection",
    "dropped": "disconnected",
}
TESTS = f"""
import time
from genai_compat.models.recipe import Hub
from genai_compat.stages.hub import download

# The client waits for half a minute between its tries.
time.sleep = lambda seconds: None

@pytest.mark.parametrize("name", {["whole", "busy", *CAUSES]})
def test_hub(name):
    folder = download(Hub("org/" + name, "{COMMIT}", ("config.json",)))
    assert_equal("{{}}", (folder / "config.json").read_text(), Fault.RUNTIME)
"""


class Hub(BaseHTTPRequestHandler):
    """The name of the repository says how to answer."""

    # More than any release of the client bears by itself.
    refusals = iter(["429"] * 10)

    def do_GET(self):
        name = self.path.split("/")[2]
        if name == "busy":
            name = next(self.refusals, "whole")
        if name == "dropped":
            return
        self.send_response(int(name) if name.isdigit() else 200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", "999" if name == "cut" else "2")
        self.send_header("X-Error-Message", f"Refused {self.headers['Authorization']}")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(b"{}")

    do_HEAD = do_GET  # noqa: N815 - the name that http.server looks for

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A run while the server is up, and one after it has gone."""
    project = Project(tmp_path_factory.mktemp("hub"), TESTS)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        variables = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(project.folder / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_TOKEN": TOKEN,
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever).start()
        first = project.run(**variables)
        server.shutdown()
    return first, project.run("-k", "whole", **variables)


def test_the_run_could_not_test_and_shows_no_token(runs):
    run, _ = runs
    assert run.status == 3
    assert TOKEN not in run.output + repr(run.result)


@pytest.mark.parametrize(("name", "cause"), CAUSES.items())
def test_the_cause_is_named(runs, name, cause):
    record = runs[0][f"hub[{name}]"]
    assert (record.outcome, record.stage) == ("error", "download")
    heading, _, detail = record.message.partition(": ")
    assert heading == f"Cannot download config.json of org/{name}"
    assert cause in re.sub(r"http\S+", "", detail.lower())
    assert "Internet connection" not in detail


def test_a_hub_that_is_busy_for_a_while_is_waited_for(runs):
    assert runs[0]["hub[busy]"].outcome == "pass"


def test_a_cached_checkpoint_needs_no_network(runs):
    assert [run["hub[whole]"].outcome for run in runs] == ["pass", "pass"]
