import socket
import threading

import pytest
import requests

from tagtide.operations import labelling
from tagtide.web.access import Tokens
from tagtide.web.app import build_app
from tagtide.web.desk import Desk
from tagtide.web.server import server_of
from tests.support.live import project_of, retrain_here, send, tag_waiting
from tests.support.news import make_news
from tests.support.servers import wait_until


class Site:
    """The real server, in a thread, on the project `news`."""

    token, tag_token, review_token = "token-for-all", "token-for-tags", "token-for-review"

    def __init__(self, project):
        self.project, self.desk = project, Desk(project)
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        tokens = Tokens(self.token, self.tag_token, self.review_token)
        self._server, self._stopping = server_of(build_app(self.desk, tokens)), threading.Event()
        self._threads = [
            threading.Thread(target=self._server.run, args=[[listener]]),
            threading.Thread(target=self.desk.keep_up, args=[self._stopping]),
        ]
        for thread in self._threads:
            thread.start()
        wait_until(lambda: self._server.started)

    def close(self):
        self._stopping.set()
        self._server.should_exit = True
        for thread in self._threads:
            thread.join()

    def request(self, method, path, token=token, headers=None, **options):
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        url = self.url + path
        return requests.request(method, url, headers=headers, allow_redirects=False, **options)

    def get(self, path, **query):
        return self._result(self.request("GET", f"/v1/{path}", params=query))

    def post(self, path, **values):
        return self._result(self.request("POST", f"/v1/{path}", json=values))

    def upload(self, path, name, data, **query):
        query["name"] = name
        return self._result(self.request("POST", f"/v1/{path}", params=query, data=data))

    def _result(self, response):
        assert response.ok, response.text
        if response.status_code != 202:
            return response.json()
        job = self.get(f"jobs/{response.json()['id']}", wait=60)
        return job["result"] or job["failure"]


@pytest.fixture
def site(server, redis_server):
    site = Site(project_of(server, redis=redis_server.url, stream="news"))
    yield site
    site.close()


@pytest.fixture
def flowing(site, server):
    """Gives the site a model, and 80 tagged stories. Returns them by `id`, with their labels."""
    labelling.learn(site.project, make_news(10))
    retrain_here(server)
    stories = make_news(20, seed=1)
    send(server, stories)
    tag_waiting(server)
    return {each.id: each for each in stories}
