"""usage: estimate_test.py SCENES_FOR_SM_90A SCENES_FOR_SM_75 CHILDREN DECODER [UNITTEST_ARGS...]"""

import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HOPPER, TURING, CHILDREN, DECODER = sys.argv[1:5]
CYCLES_PER_US = 1980


class Run:
    def __init__(self, *arguments, program=HOPPER, exit_code=0, **settings):
        with tempfile.TemporaryDirectory() as folder:
            counters, picture = Path(folder, "counters.json"), Path(folder, "picture.html")
            settings = {"estimate": 1, "counters": counters, "picture": picture, **settings}
            environment = {
                f"CUDASIM_{name.upper()}": str(value) for name, value in settings.items()
            }
            run = subprocess.run(
                [program, *map(str, arguments)],
                env={**os.environ, **environment},
                capture_output=True,
                text=True,
                check=False,
            )
            assert run.returncode == exit_code, run.stderr
            self.launches, self.picture = json.loads(counters.read_text()), picture.read_text()
        self.stderr = run.stderr
        self.printed = [float(line) for line in run.stdout.split()]
        self.us = [launch.get("estimated_us") for launch in self.launches]
        self.limits = [launch.get("limit") for launch in self.launches]


class Causes(unittest.TestCase):
    def test_one_block_leaves_the_card_idle(self):
        run = Run("scale", 1, 4096)
        self.assertGreater(run.us[0], 100 * run.us[1])
        self.assertEqual(run.limits[0], "one block: 131 SMs are idle")

    def test_a_chain_costs_its_latency_however_ptxas_unrolls_it(self):
        steps = [0, *random.Random(1).sample(range(500, 20000), 12)]
        times = Run("chain", *steps).us
        for count, us in zip(steps[1:], times[1:]):
            self.assertAlmostEqual((us - times[0]) * CYCLES_PER_US / count, 4.7, delta=0.6)

    def test_bank_conflicts(self):
        run = Run("banks", 1, 32)
        self.assertGreater(run.us[1], 10 * run.us[0])
        self.assertIn("bank conflicts", run.limits[1])
        self.assertNotIn("bank conflicts", run.limits[0])

    def test_atomics_at_one_address_take_turns(self):
        run = Run("count", 1, 131072)
        self.assertGreater(run.us[0], 30 * run.us[1])
        self.assertIn("taking turns", run.limits[0])

    def test_a_loop_round_an_atomic_that_is_itself_a_loop(self):
        short, long = Run("shared", 1000, 2000).us
        self.assertGreater((long - short) * CYCLES_PER_US / 1000, 60)

    def test_swaps_at_one_address_win_one_at_a_time(self):
        run = Run("swap", 1, 128)
        self.assertAlmostEqual((run.us[0] - run.us[1]) * CYCLES_PER_US / 128, 485, delta=100)
        self.assertIn("atomicCAS", run.limits[0])
        self.assertNotIn("atomicCAS", run.limits[1])

    def test_dividing_zero_takes_the_slow_path(self):
        zero, other = Run("divide", 0, 1).us
        self.assertGreater(zero, 2.5 * other)

    def test_merged_stores_count_once(self):
        self.assertLess(Run("local", 3).us[0], 3.5)

    def test_a_texture_comes_from_memory(self):
        self.assertIn("memory", Run("texture", 2048).limits[0])

    def test_the_longest_warp_is_found_outside_the_sample(self):
        run = Run("straggle", 30001)
        self.assertLess(run.launches[0]["sampled_blocks"], 30000)
        self.assertGreater(run.us[0], 200000 * 4 / CYCLES_PER_US)
        self.assertIn("longest warp", run.limits[0])

    def test_work_from_a_queue_is_shared(self):
        by_turns, from_queue = Run("chunks", 0, 1).us
        self.assertAlmostEqual(from_queue / by_turns, 1.1, delta=0.2)


class Timeline(unittest.TestCase):
    def test_events_give_the_estimate(self):
        run = Run("stream", 2048)
        self.assertAlmostEqual(run.printed[0], run.us[0], delta=2)

    def test_copies_and_small_kernels_overlap_in_two_streams(self):
        copies, kernels, overlapped_copies, overlapped_kernels = Run("streams").printed
        self.assertAlmostEqual(copies, 2**24 / 47e3, delta=15)
        self.assertAlmostEqual(overlapped_copies / copies, 0.5, delta=0.05)
        self.assertAlmostEqual(overlapped_kernels / kernels, 0.5, delta=0.05)

    def test_children_in_one_stream_take_turns(self):
        in_order, side_by_side = Run(program=CHILDREN).printed
        self.assertAlmostEqual(in_order, 210, delta=30)
        self.assertAlmostEqual(side_by_side, 40, delta=10)

    def test_early_launches_and_a_pipeline_of_barriers_rank_as_on_the_card(self):
        flags = "--shape 135m --layers 3 --vocabulary 5000 --context 224 --tokens 1 --json"
        report = subprocess.check_output(
            [DECODER, *flags.split(), "--variant", "graph,overlapped,tuned"],
            env={**os.environ, "CUDASIM_ESTIMATE": "1"},
            stderr=subprocess.DEVNULL,
        )
        graph, overlapped, tuned = (row["estimated_ms"] for row in json.loads(report)["variants"])
        self.assertLess(overlapped, 0.9 * graph)
        self.assertLess(tuned, 0.8 * overlapped)

    def test_clock64_counts_cycles(self):
        short, long = Run("clock", 1000, 11000).printed
        self.assertAlmostEqual((long - short) / 10000, 4.7, delta=0.6)

    def test_a_loop_that_waits_on_the_clock(self):
        for cycles, us in zip((10**5, 10**9), Run("spin", 10**5, 10**9).us):
            self.assertAlmostEqual(us * CYCLES_PER_US / cycles, 1, delta=0.1)


class Reports(unittest.TestCase):
    def test_the_table_and_the_picture_say_why_and_where(self):
        run = Run("stream", 2048)
        for report in run.stderr, run.picture:
            self.assertIn(run.limits[0], report)
            self.assertIn("not measurements", report)
        self.assertRegex(run.stderr, r"\d% scenes.cu:\d+  for \(int i = thread_number")
        self.assertIn("% of the time", run.picture)

    def test_a_long_launch_is_sampled_and_says_so(self):
        run = Run("long", 100000)
        self.assertEqual([launch["ran_in_full"] for launch in run.launches], [False, True])
        self.assertNotIn("warp_instructions", run.launches[0])
        self.assertAlmostEqual(
            run.us[0] * CYCLES_PER_US / (100000 * 8 * 20000 / 528), 1.2, delta=0.2
        )
        self.assertIn("results are not computed or checked", run.stderr)
        self.assertNotIn("error", run.stderr)

    def test_mistakes_are_still_found(self):
        self.assertIn("error: out-of-bounds", Run("mistake", 0, exit_code=1).stderr)

    def test_the_estimate_changes_no_count_and_never_varies(self):
        plain, first, second = (
            Run("scale", 64, estimate=0),
            Run("scale", 64),
            Run("scale", 64, cores=1),
        )
        self.assertEqual((plain.us, plain.stderr), ([None], ""))
        for name, value in plain.launches[0].items():
            if name != "lines":
                self.assertEqual(first.launches[0][name], value)
        self.assertEqual(first.launches, second.launches)


class Cards(unittest.TestCase):
    # Each is a different encoding of the machine code.
    def test_every_card_follows_its_memory_and_its_clock(self):
        cards = {"t4": (320, 1590), "a100": (2039, 1410), "rtx4090": (1008, 2520)}
        for card, (gb_per_s, megahertz) in cards.items():
            with self.subTest(card):
                run = Run("stream", 2048, program=TURING, card=card)
                self.assertIn("not calibrated", run.stderr)
                self.assertGreater(run.us[0], 2**24 / gb_per_s / 1e3)
                self.assertLess(run.us[0], 3 + 3 * 2**24 / gb_per_s / 1e3)
                short, long = Run("chain", 1000, 11000, program=TURING, card=card).us
                self.assertAlmostEqual((long - short) * megahertz / 10000, 4.7, delta=0.7)

    def test_the_h200_has_faster_memory(self):
        h100, h200 = Run("stream", 2048), Run("stream", 2048, card="h200")
        self.assertLess(h200.us[0], 0.9 * h100.us[0])
        self.assertNotIn("not calibrated", h100.stderr + h200.stderr)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[5:]])
