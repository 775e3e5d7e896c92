"""ReaSCAN (Wu, Kreiss, Ong and Potts 2021)."""

from gscan_env.data.benchmark import FIXED_RECIPE, Benchmark, GeneratedSet
from gscan_env.datasets.reascan.dialect import ReascanDialect
from gscan_env.datasets.reascan.examples import redraw
from gscan_env.datasets.reascan.generator import OFFICIAL_SCENES_PER_COMMAND, generate
from gscan_env.datasets.reascan.grammar import GRAMMAR
from gscan_env.datasets.reascan.splits import HELD_OUT, OFFICIAL_FILE, PUBLISHED, SPLITS

BENCHMARK = Benchmark(
    name="reascan",
    title="ReaSCAN",
    grammar=GRAMMAR,
    splits=SPLITS,
    sets={
        "reascan": GeneratedSet(
            generate,
            HELD_OUT,
            resampling=OFFICIAL_SCENES_PER_COMMAND,
            fixed=FIXED_RECIPE,
        )
    },
    dialect=ReascanDialect(),
    redraw=redraw,
    published=PUBLISHED,
    official_files={"reascan": OFFICIAL_FILE},
    splits_overlap=True,
)
