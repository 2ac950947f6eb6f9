#!/usr/bin/env python3
"""Tests that scripts/learn speaks the learner's language. TUTOR names the program behind it."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

LESSONS = Path(__file__).resolve().parents[2] / "lessons"
HELLO = LESSONS / "01-hello/exercise"
CHINESE = {"LANG": "zh_CN.UTF-8"}


def has_chinese(text):
    return bool(re.search("[\u4e00-\u9fff]", text))


def code_of(source):
    return [line.split("//")[0].rstrip() for line in source.splitlines() if line[:2] != "//"]


class Translations(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.answers = Path(folder.name) / "answers"
        self.private = Path(folder.name) / "private"

    def learn(self, locale, *arguments, code=0):
        others = {k: v for k, v in os.environ.items() if not k.startswith(("LANG", "LC_"))}
        run = subprocess.run(
            [os.environ["TUTOR"], "--answers", self.answers, *arguments],
            env=others | locale | {"CUDA_LESSONS_PRIVATE": str(self.private)},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(run.returncode, code, run.stdout + run.stderr)
        return run.stdout

    def handout(self, locale, name):
        self.learn(locale, "reset", name)
        return (self.answers / f"{name}.cu").read_text(encoding="utf-8")

    def every_hint(self, locale, name):
        self.learn(locale, "reset", name)
        while "That is the last" not in (printed := self.learn(locale, "hint", name)):
            pass
        return re.split(r"^Hint \d+ of .*\n", printed, flags=re.MULTILINE)[1:]

    def test_the_core_lessons_have_every_comment_and_hint_translated(self):
        lessons = sorted(LESSONS.glob("0[1-6]-*"))
        self.assertEqual(len(lessons), 6)
        for lesson in lessons:
            with self.subTest(lesson.name):
                english = (lesson / "exercise/exercise.cu").read_text()
                chinese = self.handout(CHINESE, lesson.name)
                self.assertEqual(code_of(chinese), code_of(english))
                self.assertIn("由模型翻译", chinese)
                self.assertNotIn("// #", chinese)

                task = (lesson / "exercise/task.zh.txt").read_text(encoding="utf-8")
                todos = re.findall(r"^TODO.*", task, re.MULTILINE)
                self.assertEqual(re.findall(r"// (TODO.*)", chinese), todos)

                hints = self.every_hint(CHINESE, lesson.name)
                self.assertEqual(len(hints), len(self.every_hint({}, lesson.name)))
                self.assertTrue(all(has_chinese(hint) and "# " not in hint for hint in hints))

    def test_which_variables_choose_the_language(self):
        for is_chinese, locale in [
            (False, {}),
            (True, CHINESE),
            (True, {"LANG": "zh_TW.utf8"}),
            (True, {"LANG": "zh_CN", "LC_ALL": ""}),
            (True, {"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN.UTF-8"}),
            (False, {"LC_MESSAGES": "zh_CN.UTF-8", "LC_ALL": "en_GB.UTF-8"}),
            (True, {"LANGUAGE": "zh_CN"}),
            (True, {"LANGUAGE": "zh_CN:en", "LANG": "C.UTF-8"}),
            (True, {"LANGUAGE": "ja::zh", "LANG": "en_US.UTF-8"}),
            (False, {"LANGUAGE": "en_US:zh", **CHINESE}),
            (False, {"LANGUAGE": "zh", "LC_ALL": "C"}),
            (False, {"LANG": "zh_CN.GBK"}),
            (False, {"LANG": "fr_FR.UTF-8"}),
            (False, {"LANGUAGE": "../zh:."}),
        ]:
            with self.subTest(locale):
                self.assertEqual(has_chinese(self.handout(locale, "01-hello")), is_chinese)
                self.assertEqual(has_chinese(self.learn(locale, "hint", "1")), is_chinese)
                self.assertEqual("README.zh.md" in self.learn(locale), is_chinese)

    def test_an_exercise_with_no_translation_is_in_english(self):
        english = (LESSONS / "09-coalescing/exercise/exercise.cu").read_text()
        self.assertEqual(self.handout(CHINESE, "09-coalescing"), english)
        self.assertEqual(self.every_hint(CHINESE, "9"), self.every_hint({}, "9"))

    def test_a_translated_copy_is_judged_like_any_other(self):
        text = self.handout(CHINESE, "01-hello")
        self.assertRegex(self.learn(CHINESE), "01-hello +not started")
        self.assertNotIn("kept in", self.learn(CHINESE, "reset", "1"))

        for old, new in [
            ("team = 0", "team = blockIdx.x"),
            ("player = 0", "player = threadIdx.x"),
            ("shirt = 0", "shirt = team * blockDim.x + player + 1"),
            (
                'printf("All',
                'roll_call<<<teams, players>>>(); cudaDeviceSynchronize(); printf("All',
            ),
        ]:
            text = text.replace(old, new)
        (self.answers / "01-hello.cu").write_text(text, encoding="utf-8")
        self.assertEqual(self.learn(CHINESE, "check", "1").splitlines()[-1], "PASS 01-hello")
        self.assertIn("kept in", self.learn(CHINESE, "reset", "1"))
        self.assertEqual((self.answers / "old/01-hello.1.cu").read_text(encoding="utf-8"), text)

    def test_a_change_of_language_keeps_answers_and_the_count_of_hints(self):
        english = self.handout({}, "01-hello")
        self.learn({}, "hint", "1")
        self.assertIn("Hint 2 of 3", self.learn(CHINESE, "hint", "1"))
        self.learn(CHINESE)
        self.assertEqual((self.answers / "01-hello.cu").read_text(), english)

    def test_a_private_exercise_ignores_translations_left_from_a_lesson(self):
        exam = shutil.copytree(HELLO, self.private / "90-exam")
        (exam / "exercise.cu").write_text("// Another task.\n")
        (exam / "hints.txt").write_text("# Another hint.\n")
        self.assertEqual(self.handout(CHINESE, "90-exam"), "// Another task.\n")
        self.assertIn(
            "Hint 1 of 1 for 90-exam\n# Another hint.\n", self.learn(CHINESE, "hint", "90")
        )


if __name__ == "__main__":
    unittest.main()
