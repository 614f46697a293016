"""Reading a profile's files, as strictly as a viewer does."""

import json
from collections import defaultdict
from xml.etree import ElementTree as ET


def only(folder, pattern):
    (file,) = folder.rglob(pattern)
    return file


def trace_events(file):
    """Fails where Perfetto would drop an event: it needs these keys, and slices that nest on each track."""
    events = json.loads(file.read_text())["traceEvents"]
    tracks = defaultdict(list)
    for event in events:
        assert {"ph", "name", "pid"} <= event.keys()
        if event["ph"] == "X":
            start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
            assert min(start, length) >= 0
            tracks[event["pid"], event["tid"]].append((start, -start - length))
    for slices in tracks.values():
        open_ends = []
        for start, minus_end in sorted(slices):
            open_ends = [end for end in open_ends if end > start]
            assert all(-minus_end <= end for end in open_ends)
            open_ends.append(-minus_end)
    return events


def slices(events, name):
    return [event for event in events if event["ph"] == "X" and event["name"] == name]


def timeline(folder):
    return json.loads(only(folder, "*_memory_profile.json").read_text())


def picture_texts(folder):
    picture = ET.parse(only(folder, "*_memory_profile.svg"))
    return [text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")]


def operators(case):
    return {part["name"]: part["cost"] for part in case["metrics"]["time"].get("functions", [])}
