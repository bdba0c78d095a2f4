#!/usr/bin/env bash
# How the frozen datasets of format version 2 were made, from this folder.
# Do not make them again: every release must read these very bytes.
set -euo pipefail

copies=$(mktemp) # Repeats bring out compression and dictionaries.
for _ in {1..20}; do cat ../nested.jsonl; done >"$copies"
for format in parquet arrow; do
	for profile in balanced fast compact; do
		sheaf convert jsonl "$copies" --types 'counts=map<string, int64>,grid=tensor<float32, 2x2>' \
			--format $format --profile $profile -o $format/nested-$profile
	done
done

# Deltas, and compressed pages whose rows are addressed.
seq 0 2999 | awk '{ printf "{\"id\":%d,\"text\":\"row %d of a frozen dataset\"}\n", 7 * $1, $1 }' |
	sheaf convert jsonl - -o parquet/serial
