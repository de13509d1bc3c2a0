"""Scenario and sweep files that release af79c7a read mean the same today."""

from tests.release.stored import part_like, pinned, scenario_hashes, sweep_file_as_read


def test_scenario_files_keep_their_hashes():
    assert scenario_hashes() == pinned("hashes")


def test_a_sweep_file_with_every_key_reads_the_same():
    assert part_like(sweep_file_as_read(), pinned("sweep")) == pinned("sweep")
