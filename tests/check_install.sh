#!/usr/bin/env bash
# Runs the product as a user would get it: outside the checkout, in new environments.
# Usage: check_install.sh [git] [wheel] [lowest]
# The lowest torch is a large download. If PYTHON has it already, set VENV_FLAGS=--system-site-packages.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GSCAN_CACHE_DIR="$work/cache" GSCAN_STATE_DIR="$work/state" SDL_VIDEODRIVER=dummy
unset PYTHONPATH

install() { # constraints, then what to install
  "${PYTHON:-python3}" -m venv ${VENV_FLAGS:-} env
  env/bin/pip install --quiet --no-compile --constraint "$1" "$2"
  export PATH="$PWD/env/bin:$PATH"
}

built_wheel() {
  "$root/.venv/bin/python" -m build --wheel --outdir dist "$root" >/dev/null
  echo dist/*.whl
}

main_job() {
  gscan demo --limit 20
  test -s gscan-demo.gif
  for agent in attention attention-ppo attention-sil attention-pixels; do
    gscan evaluate $agent --split A --limit 20
  done
  gscan watch attention-sil --save attention.gif
  gscan evaluate composer-reascan --limit 20
  gscan evaluate composer-spatial --limit 20
  cp "$root"/demos/own_model.py .
  cat >study.toml <<'TOML'
[defaults]
seeds = [0, 1]
limit = 20
splits = ["A", "tugs"]
held_out = { tugs = { verb = "pull", target_color = "green" } }
settings = { steps = 3, evaluations = 1, dev_examples = 5 }

[[runs]]
name = "mine"
kind = "own_model.py:Pointer"

[[runs]]
kind = "seq2seq"
TOML
  gscan sweep study.toml
  gscan compare runs/study/results/{mine,seq2seq} --json runs/test.json
  gscan watch runs/study/mine-seed0 oracle --save strip.pdf
  gscan report runs --figure strip.pdf --out page.tex --out page.html
  for kind in ppo transformer; do
    gscan train $kind --out $kind-run --steps 1 --set dev_examples=5
  done
  gscan export --split dev --limit 5 --minari gscan/few-v0
  python - <<'PYTHON'
import gymnasium, openai, submitit
import gscan_env

gymnasium.make_vec("gSCAN-v0", 2, observation="pixels", endless=True).reset(seed=0)
print(gscan_env.evaluate(gscan_env.Oracle(), gscan_env.load("spatial"), limit=5).to_frame())
openai.OpenAI(base_url="http://127.0.0.1/v1", api_key="none")
PYTHON
}

check_git() {
  install "$root/constraints.txt" "git+file://$root"
  gscan demo
  if gscan train seq2seq --out run 2>refusal; then exit 1; fi
  grep "'agents' extra" refusal
}

check_wheel() {
  install "$root/constraints.txt" "$(built_wheel)[agents,llm,inspect,minari,notebook,slurm]"
  test "$(wc -c <dist/*.whl)" -lt 28000000
  main_job
  # With its usage given, the mock model does not fetch a tokenizer.
  python - <<'PYTHON'
import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model

reply = ModelOutput.from_content("m", "Actions: walk").model_copy(update={"usage": ModelUsage()})
model = get_model("mockllm/model", custom_outputs=[reply])
(log,) = inspect_ai.eval("gscan_agents/gscan", model, limit=1, display="none")
assert log.status == "success", log.error
PYTHON
}

check_lowest() {
  sed -n '/^dependencies/,/^dev /p' "$root/pyproject.toml" | grep -v -e '^dev ' -e '^inspect ' |
    grep -o '"[^"]*>=[^"]*"' | sed -e 's/"//g' -e 's/\[.*\]//' -e 's/>=/==/' | tee lowest.txt
  install lowest.txt "$(built_wheel)[agents,llm,minari,notebook,slurm]"
  main_job
}

for check in ${@:-git wheel lowest}; do
  echo "== $check"
  mkdir "$work/$check"
  (cd "$work/$check"; MINARI_DATASETS_PATH="$PWD/minari" "check_$check")
done
