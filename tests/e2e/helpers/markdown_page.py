"""Markdown as GitHub's own parser renders it."""

from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options


class Page(HTMLParser):
    """What a reader sees. `prose` is the text outside code, where GitHub makes mentions and links."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self.code, self.tables = set(), "", [], []
        self._open = []
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))
        assert not self._open

    def rows(self, table):
        titles, *rows = self.tables[table]
        return [dict(zip(titles, row, strict=True)) for row in rows]

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        if "code" in self._open:
            self.code.append(data)
        else:
            self.prose += data
        if {"td", "th"} & set(self._open):
            self.tables[-1][-1][-1] += data
