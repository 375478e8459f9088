import json
import threading
from itertools import count

import pytest

from tests.support.site import Handler, Site
from tests.teach.rig import Lesson, teaching_shell

_numbers = count(1)


class Posts(Handler):
    """A post to /api/… is answered with JSON, and any other with a redirect to /thanks."""

    def do_POST(self):
        self.server.posts.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        is_api = self.path.startswith("/api/")
        body = json.dumps({"id": 41 + len(self.server.posts)}).encode() if is_api else b""
        self.send_response(201 if is_api else 303)
        self.send_header(*("Content-Type", "application/json") if is_api else ("Location", "/thanks"))
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def app():
    """A site that also takes posts, and lists them in `posts`."""
    with Site() as site:
        site.RequestHandlerClass, site.posts = Posts, []
        site.add("/thanks", "<!doctype html><title>Thanks</title><p class=success role=status>Saved successfully.")
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture(scope="module")
async def teaching_profile(browser):
    async with await browser.new_context(has_touch=True) as context:
        yield context


@pytest.fixture(scope="module")
async def teacher_shell(teaching_profile, relay, tmp_path_factory):
    async with teaching_shell(teaching_profile, tmp_path_factory.mktemp("teach"), relay=relay) as shell:
        yield shell


@pytest.fixture
async def lesson_in(teacher_shell, app):
    """Opens a page with this body in a tab."""
    lessons = []

    async def opened(body, headers=None, **options):
        url = app.add("/", f"<!doctype html><title>Sample</title><body>{body}", headers)
        lessons.append(await Lesson.at(teacher_shell, url, f"Sample {next(_numbers)}", **options))
        return lessons[-1]

    yield opened
    for lesson in lessons:
        lesson.close()
        teacher_shell.catalogue.remove(lesson.tab.app)
    for share in teacher_shell.session.shares:
        teacher_shell.session.end(share)
