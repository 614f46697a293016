"""Slack's incoming webhooks, with their limits, and a sink for any JSON."""

import json

from fake_server import Reply, StandIn

SECRET = "T0001/B0002/q7Zk4secret"
TEXT_LIMITS = {"header": 150, "section": 3000}


class WebhookStandIn(StandIn):
    def __init__(self):
        super().__init__()
        self.slack_url = f"{self.origin}/services/{SECRET}"
        self.webhook_url = f"{self.origin}/hook?key={SECRET}"
        self.slack_posts = []
        self.webhook_posts = []

    def environment(self):
        return {"PAWL_SLACK_URL": self.slack_url, "PAWL_WEBHOOK_URL": self.webhook_url}

    def _route(self, request):
        if request.method != "POST" or request.headers.get("content-type") != "application/json":
            return Reply(400, b"invalid_payload")
        message = json.loads(request.body)
        if (request.path, request.query) == ("/hook", {"key": SECRET}):
            self.webhook_posts.append(message)
            return Reply(204, b"")
        if request.path != f"/services/{SECRET}":
            return Reply(404, b"no_service")
        if not message.get("text"):
            return Reply(400, b"no_text")
        blocks = message.get("blocks", [])
        if len(blocks) > 50 or not all(0 < len(b["text"]["text"]) <= TEXT_LIMITS[b["type"]] for b in blocks):
            return Reply(400, b"invalid_blocks")
        self.slack_posts.append(message)
        return Reply(200, b"ok")
