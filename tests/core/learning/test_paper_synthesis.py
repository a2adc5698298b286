import numpy as np
import pytest

from brush_core.formats.png import decode_png
from brush_core.ink.paper_texture import PAPERS, TEXTURE_DEVIATIONS, read_paper_tile
from brush_core.learning.paper_synthesis import synthesize_paper


@pytest.mark.parametrize("kind", PAPERS)
def test_built_in_tile_matches_its_synthesis(kind):
    tile = decode_png(read_paper_tile(kind), "RGB")
    expected = decode_png(synthesize_paper(PAPERS[kind]), "RGB")
    assert np.abs(tile - expected).mean() < 0.01
    assert tile.mean(axis=(0, 1)) == pytest.approx(0.5, abs=0.01)
    assert tile.std(axis=(0, 1)) == pytest.approx(1 / TEXTURE_DEVIATIONS, rel=0.3)
