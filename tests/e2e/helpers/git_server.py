"""git's own HTTP back end on loopback, behind a token, as a private repository on GitHub is."""

import base64
import subprocess
from urllib.parse import urlencode

from fake_server import Reply, StandIn


class GitServer(StandIn):
    def __init__(self, repository, token):
        super().__init__()
        self.repository = repository
        self.token = token

    def _route(self, request):
        expected = "Basic " + base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        if request.headers.get("authorization") != expected:
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        variables = {
            "GIT_PROJECT_ROOT": str(self.repository.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        environment = self.repository.environment | variables
        answer = subprocess.check_output(["git", "http-backend"], input=request.body, env=environment)
        head, _, body = answer.partition(b"\r\n\r\n")
        return Reply(200, body, dict(line.split(": ", 1) for line in head.decode().splitlines()))
