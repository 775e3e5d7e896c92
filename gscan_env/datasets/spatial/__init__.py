"""The spatial-relation splits (Qiu, Hu, Zhang, Shaw and Sha 2021)."""

from gscan_env.data.benchmark import FIXED_RECIPE, Benchmark, GeneratedSet
from gscan_env.datasets.spatial.dialect import SpatialDialect
from gscan_env.datasets.spatial.generator import generate, redraw
from gscan_env.datasets.spatial.grammar import GRAMMAR
from gscan_env.datasets.spatial.splits import HELD_OUT, OFFICIAL_FILE, PUBLISHED, SPLITS

BENCHMARK = Benchmark(
    name="spatial",
    title="the spatial-relation splits",
    grammar=GRAMMAR,
    splits=SPLITS,
    sets={"spatial": GeneratedSet(generate, HELD_OUT, resampling=2, fixed=FIXED_RECIPE)},
    dialect=SpatialDialect(),
    redraw=redraw,
    published=PUBLISHED,
    official_files={"spatial": OFFICIAL_FILE},
)
