"""The C++ example against Python. `.ci/run` builds it and names it in DIMTARGET_EXAMPLE."""

import os
import subprocess

import numpy as np
import pytest

import dimtarget as dt

EXAMPLE = os.environ.get("DIMTARGET_EXAMPLE")


@pytest.mark.skipif(not EXAMPLE, reason="DIMTARGET_EXAMPLE is not set")
def test_the_example_gives_pythons_rows_with_a_model_from_python(tmp_path):
    scenes = [dt.fields.Scene((192, 192), targets=5, seed=seed).clip(1) for seed in range(30)]
    verifier = dt.Verifier.train(
        [scene.images[0] for scene in scenes], [scene.truth for scene in scenes], trees=10
    )
    verifier.save(tmp_path / "verifier.dtm")
    clip = dt.fields.Scene((120, 160), targets=4, seed=99).clip(20).images.astype(np.uint16)

    command = [EXAMPLE, "120", "160", tmp_path / "verifier.dtm"]
    lines = subprocess.run(command, input=clip.tobytes(), capture_output=True, check=True).stdout.splitlines()
    found = dt.detect(clip, verifier=verifier)
    assert len(found) > 40 and found.tobytes() != dt.detect(clip).tobytes()
    np.testing.assert_array_equal(
        np.loadtxt(lines[1:], delimiter=","), found[["frame", "track", "row", "col", "score"]].tolist()
    )
