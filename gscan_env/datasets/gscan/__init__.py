"""gSCAN (Ruis, Andreas, Baroni, Bouchacourt and Lake 2020)."""

from functools import partial

from gscan_env.data.benchmark import Benchmark, GeneratedSet
from gscan_env.datasets.gscan.dialect import GscanDialect
from gscan_env.datasets.gscan.generator import generate, redraw
from gscan_env.datasets.gscan.grammar import GRAMMAR
from gscan_env.datasets.gscan.published import OFFICIAL_FILES, PUBLISHED
from gscan_env.datasets.gscan.splits import COMPOSITIONAL, SPLITS, exam
from gscan_env.language.vocabulary import ADVERBS

BENCHMARK = Benchmark(
    name="gscan",
    title="gSCAN",
    grammar=GRAMMAR,
    splits=SPLITS,
    sets={
        "compositional": GeneratedSet(
            generate=partial(generate, name="compositional", adverbs=ADVERBS, test_percent=10),
            splits=COMPOSITIONAL,
            exam=exam,
        ),
        "length": GeneratedSet(
            generate=partial(generate, name="length", adverbs=(), test_percent=20),
            splits=("length",),
            grid_size=12,
        ),
    },
    dialect=GscanDialect(),
    redraw=redraw,
    published=PUBLISHED,
    official_files=OFFICIAL_FILES,
)
