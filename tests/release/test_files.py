"""Scenario, agent and sweep files that a release read or wrote mean the same today."""

import pytest

from tests.release.stored import RELEASES, part_like, pinned, scenario_hashes, sweep_file_as_read

pytestmark = pytest.mark.parametrize("release", RELEASES)


def test_scenario_files_keep_their_hashes(release):
    assert scenario_hashes(release) == pinned(f"{release}/hashes")


def test_a_sweep_file_with_every_key_reads_the_same(release):
    then = pinned(f"{release}/sweep")
    assert part_like(sweep_file_as_read(release), then) == then
