#!/bin/sh
# usage: install-clis.sh ROOT
# Puts the agent CLIs that test/model/package.json pins into ROOT/usr/local, without their npm wrappers.
set -eu
mkdir -p "$1/usr/local/bin" "$1/usr/local/lib"
prefix=$(cd "$1/usr/local" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")/../test/model/package.json" "$work"
cd "$work"
npm install --ignore-scripts --no-audit --no-fund --loglevel=error
cd node_modules

platform=linux-$(node -p process.arch)
mv "@anthropic-ai/claude-code-$platform/claude" "opencode-$platform/bin/opencode" "$prefix/bin/"
mv "@openai/codex-$platform"/vendor/* "$prefix/lib/codex"
ln -s ../lib/codex/bin/codex "$prefix/bin/codex"
node -e 'fs.writeFileSync(process.argv[2], zlib.brotliDecompressSync(fs.readFileSync(process.argv[1])))' \
  "@xai-official/grok-$platform/bin/grok.br" "$prefix/bin/grok"
chmod -R a+rX "$prefix"
chmod a+x "$prefix"/bin/*
