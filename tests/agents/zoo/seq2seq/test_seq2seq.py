import numpy as np
import pytest
import torch

import gscan_env
from gscan_agents import open_run, train
from gscan_agents.layers import BEGIN
from gscan_agents.lookup.kinds import find_kind
from gscan_agents.zoo.seq2seq import routing
from gscan_agents.zoo.seq2seq.captions import CaptionEncoder, read_vectors
from gscan_agents.zoo.seq2seq.model import Seq2Seq
from gscan_env import GscanError, Task
from gscan_env.datasets.gscan.grammar import all_commands
from gscan_env.language.captions import CAPTION_LEVELS, phrases


def model_for(data, recipe="cpu", **settings):
    torch.manual_seed(settings.get("seed", 0))
    return Seq2Seq(find_kind("seq2seq").config(recipe, settings), Task.of(data))


def test_parameter_counts(data):
    counts = [
        sum(p.numel() for p in model_for(d, "paper").parameters())
        for d in (data, gscan_env.load("length"))
    ]
    # The authors' length model has 300 fewer: their vocabulary there lacks the adverbs and "stay".
    assert counts == [440_275, 535_975 + 300]


def first_attention(data, **settings):
    """Its share on the objects, and on the agent."""
    model, batch = model_for(data, **settings).eval(), data["dev"][:16]
    with torch.no_grad():
        encoding, _ = model.encode(batch.tokens, batch.grids)
        weights = model.decoder.teacher_forced(encoding, torch.full((16, 1), BEGIN)).world_weights
    cells = weights.numpy().reshape(batch.cells.shape)
    return cells[batch.cells > 0].sum() / 16, cells[np.arange(16), *batch.poses[:, :2].T].mean()


@pytest.mark.parametrize("experts", [0, 5, 10])
def test_attention_starts_on_the_objects_of_a_large_grid_whatever_the_seed(experts):
    for seed in range(3):
        objects, agent = first_attention(gscan_env.load("length"), experts=experts, seed=seed)
        assert objects > 0.6
        assert agent < 0.02


def test_attention_starts_evenly_in_the_paper_recipe_and_on_a_small_grid(data):
    assert first_attention(gscan_env.load("length"), recipe="paper")[0] < 0.1
    assert first_attention(data)[0] < 0.4


def test_the_wide_recipe_has_the_sizes_and_the_mix_of_ruis_and_lake():
    data = gscan_env.load(k=5, resampling=1, extra_adverbs=2)
    kind, train = find_kind("seq2seq"), data["train"]
    config = kind.config("wide", {"brevity": 0})
    model = kind.model(config, Task.of(data))
    assert (model.decoder.lstm.hidden_size, model.command.embedding.embedding_dim) == (400, 50)
    batches = kind.agent.learner(config, model, train)._batches
    rows = np.concatenate([batches[i] for i in range(len(train) // config.batch_size)])
    names, which = train[rows].attribute("adverb")
    met = dict(zip(names.tolist(), np.bincount(which), strict=False))
    assert met["while spinning"] / met["manner1"] == pytest.approx(2, rel=0.02)
    assert met["cautiously"] / met["manner1"] == pytest.approx(5 * 100 / 2000, rel=0.02)


@pytest.mark.parametrize(
    ("settings", "gain"),
    [
        ({}, 1),
        ({}, 3),
        ({"experts": 3, "load_balancing": 1}, 1),
        ({"blind": True}, 1),
        ({"captions": "full"}, 2),
        ({"hidden": 17}, 1),
    ],
)
def test_the_fused_step_equals_the_reference(data, settings, gain):
    model, batch = model_for(data, **settings), data["dev"][:24]
    with torch.no_grad():
        for parameter in model.decoder.parameters():
            parameter *= gain
    results = []
    for reference in (False, True):
        torch.manual_seed(1)
        model.zero_grad()
        loss = model.loss(batch.tokens, batch.grids, batch.actions, reference)
        assert ("Recurrence" in graph_of(loss)) != reference
        loss.backward()
        results.append([loss, *(p.grad for p in model.parameters() if p.grad is not None)])
    for fused, expected in zip(*results, strict=True):
        assert (fused - expected).abs().max() <= 1e-3 * expected.abs().max() + 1e-7
    model.eval()
    decoded = [
        model.decode(batch.tokens, batch.grids, 12, reference).padded(12)
        for reference in (False, True)
    ]
    assert np.array_equal(*decoded)


def graph_of(tensor):
    seen, waiting = set(), [tensor.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [parent for parent, _ in node.next_functions]
    return " ".join({node.name() for node in seen})


def test_keys_too_large_for_the_fused_step_take_the_reference(data):
    model, batch = model_for(data), data["dev"][:4]
    model.decoder.world_attention.key.weight.data *= 1000
    assert "Recurrence" not in graph_of(model.loss(batch.tokens, batch.grids, batch.actions))


def test_the_reference_path_keeps_to_the_models_device(data):
    """The meta device stands in for a GPU: mixing it with the CPU is an error there too."""
    batch = data["dev"][:2]
    for settings in ({}, {"experts": 2}, {"captions": "full"}, {"blind": True}):
        loss = (
            model_for(data, "paper", **settings)
            .to("meta")
            .loss(batch.tokens, batch.grids, batch.actions)
        )
        assert loss.device.type == "meta"


def test_the_blind_model_ignores_the_grid(data):
    model, batch = model_for(data, blind=True), data["dev"][:8]
    losses = [
        model.loss(batch.tokens, grids, batch.actions)
        for grids in (batch.grids, data["A"][:8].grids)
    ]
    assert losses[0] == losses[1]


def test_experts_are_sampled_in_training_and_fixed_at_test_time(data):
    layer, logits = (
        model_for(data, experts=5, routing="command").modular,
        torch.zeros(200, 5, requires_grad=True),
    )
    sampled = layer.select(logits)
    assert len(sampled.unique(dim=0)) > 20
    assert sampled.sum(1).min() == 1
    assert torch.autograd.grad(sampled.sum(), logits)[0].min() > 0
    fixed = layer.eval().select(torch.tensor([[1.0, -1, 2, -3, -1], [-4, -1, -2, -3, -5]]))
    assert fixed.tolist() == [[1, 0, 1, 0, 0], [0, 1, 0, 0, 0]]


@pytest.mark.parametrize("level", CAPTION_LEVELS)
def test_the_model_reads_exactly_the_caption(data, level):
    encoder, batch = CaptionEncoder(Task.of(data), level), data["dev"][:20]
    keys, lengths = encoder.keys(batch.grids, torch.nn.Identity())
    ids, vectors = encoder.captions.vocabulary.ids, encoder.embedding.weight
    for i, (cells, pose) in enumerate(zip(batch.cells, batch.poses, strict=True)):
        caption = phrases(data.world, cells, pose, level)
        expected = [sum(vectors[ids[word]] for word in phrase) / 7 for phrase in caption]
        assert torch.allclose(keys[i, : lengths[i]], torch.stack(expected), atol=1e-5)


def test_fasttext_vectors_stay_fixed(saved, tmp_path, small_file, data):
    captions = CaptionEncoder(Task.of(data), "shapes").captions
    words = captions.vocabulary.decode(captions.words_used)
    assert ("circle" in words, "red" in words) == (True, False)
    lines = [f"{word} {i} 1.5 -2 " for i, word in enumerate(words)]
    path = saved("\r\n".join(["\ufeff3 3", "unused 0 0 0", *lines]), "words.vec")
    train(
        "seq2seq",
        tmp_path / "run",
        data={"dataset": small_file},
        captions="shapes",
        vectors=str(path),
        steps=3,
        evaluations=1,
    )
    expected = read_vectors(str(path), words)
    path.unlink()
    stored = open_run(tmp_path / "run").best_model().world.embedding.weight[captions.words_used]
    assert np.array_equal(stored.detach(), expected)
    assert expected[4, :4] / expected[4, 1] == pytest.approx([4 / 1.5, 1, -2 / 1.5, 0])

    for text, message in [
        ("a 1 2", "no vector for b"),
        ("a 1 2\nb 1", "line 2"),
        ("a 1 x", "numbers"),
    ]:
        with pytest.raises(GscanError, match=message):
            read_vectors(str(saved(text, "bad.vec")), ["a", "b"])


def test_the_routing_analysis():
    def choice(command):
        union = {0} | ({1} if command.size else set()) | ({2} if command.color else set())
        return frozenset({0} if command.color == "blue" and command.size else union)

    found = routing.analyze({command: choice(command) for command in all_commands(())}, 5)
    assert (found["never_used"], found["always_used"], found["distinct_choices"]) == (
        [3, 4],
        [0],
        4,
    )
    assert found["groups"]["red small shape"] == {
        "commands": 9,
        "use": [100, 100, 100, 0, 0],
        "commonest": [0, 1, 2],
    }
    assert [test["union_where_parts_differ"] for test in found["union"].values()] == [100, 75]


@pytest.mark.parametrize("logits", [[3.0, -3, -3, -3], [3.0, 3, 3, 3]])
def test_load_balancing_evens_out_the_experts(data, logits):
    model, tokens = model_for(data, experts=4, routing="command"), data["dev"][:64].tokens
    model.modular.to_logits.bias.data = torch.tensor(logits)
    optimizer, imbalances = torch.optim.Adam(model.modular.parameters(), 0.05), []
    for _ in range(20):
        optimizer.zero_grad()
        imbalances.append(model.modular(model.command(tokens))[1])
        imbalances[-1].backward()
        optimizer.step()
    assert imbalances[0] > 0.7 > 0.1 > imbalances[-1]


def test_information_between_words_and_experts():
    words = np.arange(4000) % 4
    by_word = routing.information(words, np.eye(2)[words // 2])
    assert (by_word["bits"], by_word["shuffled"] < 0.01) == (1, True)
    assert routing.information(words, np.ones((4000, 2)))["bits"] == 0


def test_routing_by_word_picks_one_expert_for_each(data):
    model = model_for(data, experts=5).eval()
    assert (model.modular.choices(model.command(data["dev"][:9].tokens)).sum(2) == 1).all()
    assert model.policy(Task.of(data)).analyze(data)["routing"]["information"]["bits"] > 0.3
