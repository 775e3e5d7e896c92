"""The baseline's fast path on a CPU, beside the plain decoder that a GPU takes.

torch is imported inside the jobs, so that it does not count towards the other jobs' memory.
"""

from functools import partial

import gscan_env
from gscan_env.task import DEFAULT_MAX_STEPS
from speed_jobs.timing import median_seconds

BATCH_SIZE = 200
BATCHES = 3
PLAIN_DECODES_ONE_IN = 200


def training():
    """Time the loss and its gradients, on the same batches and weights."""
    from gscan_agents.lookup.kinds import find_kind
    from gscan_agents.zoo.seq2seq.model import Seq2Seq

    data = gscan_env.load()
    batches = [data["train"][BATCH_SIZE * i : BATCH_SIZE * (i + 1)] for i in range(BATCHES)]

    def work(model, reference):
        for batch in batches:
            model.loss(batch.tokens, batch.grids, batch.actions, reference).backward()

    result = {}
    for recipe in ("paper", "cpu"):
        model = Seq2Seq(find_kind("seq2seq").config(recipe, {}), gscan_env.Task.of(data))
        work(model, reference=False)  # This compiles.
        fused = BATCH_SIZE * BATCHES / median_seconds(partial(work, model, reference=False), 3)
        plain = BATCH_SIZE * BATCHES / median_seconds(partial(work, model, reference=True), 3)
        ratio = round(fused / plain, 1)
        result[recipe] = {"fused": round(fused), "plain": round(plain), "ratio": ratio}
    return result


def scoring():
    """Time the shipped baseline on all of A to H. The plain decoder gets only a sample."""
    from gscan_agents import load_agent, open_run

    data = gscan_env.load()
    policy = load_agent("seq2seq", data)
    gscan_env.evaluate(policy, data, limit=1)  # This compiles.
    seconds = median_seconds(lambda: gscan_env.evaluate(policy, data), 1)

    model = open_run("seq2seq").best_model().eval()
    samples = [data[name][::PLAIN_DECODES_ONE_IN] for name in data.test_splits]

    def decode_plainly():
        for sample in samples:
            model.decode(sample.tokens, sample.grids, DEFAULT_MAX_STEPS, reference=True)

    plain_seconds = PLAIN_DECODES_ONE_IN * median_seconds(decode_plainly, 3)
    return {"seconds": round(seconds), "ratio": round(plain_seconds / seconds, 1)}
