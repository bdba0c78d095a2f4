#!/usr/bin/env bash
# How the frozen datasets of format version 1 were made, from this folder.
# Do not make them again: every release must read these very bytes.
set -euo pipefail

types=flag=bool,tiny=int8,short=int16,medium=int32,long=int64,single=float32,double=float64
types+=',price=decimal(9,2),amount=decimal(18,6),huge=decimal(38,10),text=string,bytes=binary'
types+=',day=date,local=timestamp,instant=timestamp_utc,numbers=list<int32>,words=list<string>'
copies=() # Repeats bring out compression and dictionaries.
for _ in {1..16}; do copies+=(../types.csv); done

for format in parquet arrow; do
	convert() { sheaf convert "${@:2}" --format $format -o "$format/$1"; }
	for profile in balanced fast compact; do
		convert types-$profile csv "${copies[@]}" --types "$types" --null '' --profile $profile
	done
	convert tokens csv ../molecules.csv --tokenize name --tokenizer ../tokenizer/tiny.model
	convert raw raw ../text --chunk-size 256 --shard-size 1k
	convert files files --list ../speech/low.csv --path-column wav_filename --sort-by duration
	convert midi midi ../midi/tunes.txt
	pixels=()
	if [ $format = arrow ]; then pixels=(--pixels --profile compact); fi
	convert images images ../saliency/stimuli --fixations ../saliency/fixations.csv \
		--centerbias ../saliency/template.npy "${pixels[@]}"
done

cp -r ../orders parquet/indexed
python -c '
import pyarrow.dataset as ds
orders = ds.dataset("../orders", partitioning="hive")
ds.write_dataset(orders, "arrow/indexed", format="arrow", partitioning=["year"], partitioning_flavor="hive")'
sheaf index parquet/indexed
sheaf index arrow/indexed
