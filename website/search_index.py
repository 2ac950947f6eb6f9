"""Each language has a search index of its own. This lets the English one answer a Chinese query."""

import json
import re
from pathlib import Path

from rendering import CHINESE


def only_chinese(html: str) -> str:
    """So that an English word or an identifier does not find each section twice."""
    return "…".join(re.findall(f"{CHINESE}+", html))


def add_chinese_to_english_index(site: Path) -> None:
    english = json.loads((site / "search.json").read_text("utf-8"))
    for item in json.loads((site / "zh/search.json").read_text("utf-8"))["items"]:
        if re.search(CHINESE, item["title"]) or len(only_chinese(item["text"])) > 20:
            changes = {"location": f"zh/{item['location']}", "text": only_chinese(item["text"])}
            english["items"].append(item | changes)
    (site / "search.json").write_text(json.dumps(english, ensure_ascii=False), "utf-8")
