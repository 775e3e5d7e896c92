#!/usr/bin/env bash
# Runs `gscan demo` as a user would get it: outside the checkout, in new environments.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GSCAN_CACHE_DIR="$work/cache" SDL_VIDEODRIVER=dummy
cd "$work"

install() {
  "${PYTHON:-python3}" -m venv "$1"
  "$1/bin/pip" install --quiet --constraint "$root/constraints.txt" "$2"
}

echo "== From a git URL, without extras"
install bare "git+file://$root"
bare/bin/gscan demo
if bare/bin/gscan train seq2seq --out run 2>refusal; then exit 1; fi
grep "'agents' extra" refusal

echo "== From a wheel, with the agents extra"
"$root/.venv/bin/python" -m build --wheel --outdir dist "$root" >/dev/null
install full "$(echo dist/*.whl)[agents]"
full/bin/gscan demo
test -s gscan-demo.gif && test -s gscan-demo-2.gif
