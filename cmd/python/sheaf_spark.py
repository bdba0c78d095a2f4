"""Run a Sheaf conversion on Apache Spark.

    spark-submit sheaf_spark.py --parts 64 convert csv /shared/pubchem.csv -o s3://data/pubchem

Each Spark task runs `sheaf convert ... --part I/N`, and the driver then runs `sheaf commit`. The
binary is sent to the executors; the inputs must be at the same paths on all machines. Spark retries
a task that fails, and the retry continues from the part's last finished shard.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

from pyspark import SparkConf, SparkContext, SparkFiles

# How long a task waits for an earlier attempt at its part to let go of the lock.
LOCK_WAIT_SECONDS = 600
LOCKED = "another writer is at work"


def ending_with_parent() -> dict[str, str]:
    """Return the environment in which sheaf stops when Spark kills the process that started it."""
    return {**os.environ, "SHEAF_END_WITH_PARENT": "1"}


@dataclass(frozen=True)
class Conversion:
    """What every task needs to know."""

    binary: str  # its name among Spark's files
    arguments: list[str]
    folder: str  # the driver's working folder, for relative paths
    parts: int
    workers: int

    def run_part(self, index: int) -> str:
        """Convert one part on an executor and return what sheaf said."""
        part = f"{index}/{self.parts}"
        command, kind, rest = self.arguments[0], self.arguments[1], self.arguments[2:]
        # The user's own --workers comes later, and so wins.
        line = [command, kind, "--part", part, "--workers", str(self.workers), *rest]
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            done = subprocess.run(
                [os.path.abspath(SparkFiles.get(self.binary)), *line],
                cwd=self.folder if os.path.isdir(self.folder) else None,
                env=ending_with_parent(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
            if done.returncode == 0:
                return done.stderr
            if LOCKED not in done.stderr or time.monotonic() > deadline:
                raise RuntimeError(f"part {part} ended with status {done.returncode}:\n{done.stderr}")
            time.sleep(5)


def parse_command_line() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        usage="spark-submit %(prog)s [--sheaf PATH] [--parts N] convert KIND INPUT... -o DIR [FLAGS]",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--sheaf", default="sheaf", metavar="PATH", help="the binary (default: from PATH)")
    parser.add_argument("--parts", type=int, metavar="N", help="the number of tasks (default: Spark's)")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the arguments of sheaf")
    args = parser.parse_args()
    if args.arguments[:1] == ["--"]:
        del args.arguments[0]

    flags = argparse.ArgumentParser(usage=parser.usage, add_help=False, allow_abbrev=False)
    flags.add_argument("-o", "--output")
    flags.add_argument("--part")
    given, _ = flags.parse_known_args(args.arguments)
    args.output = given.output
    if len(args.arguments) < 2 or args.arguments[0] != "convert" or not args.output:
        parser.error("give the command as you would to sheaf: convert KIND INPUT... -o DIR")
    if given.part is not None:
        parser.error("each task gets its own --part; set their number with --parts N before 'convert'")
    if "-" in args.arguments:
        parser.error("the executors cannot read standard input; save it to a file that they all see")
    if args.parts is not None and args.parts < 1:
        parser.error("--parts must be at least 1")
    binary = shutil.which(args.sheaf)
    if binary is None:
        parser.error(f"{args.sheaf} is not a program; give the path of the binary with --sheaf")
    args.sheaf = os.path.abspath(binary)
    return args


def main() -> int:
    args = parse_command_line()
    with SparkContext(conf=SparkConf().setAppName(f"sheaf {args.output}")) as spark:
        spark.addFile(args.sheaf)
        conversion = Conversion(
            binary=os.path.basename(args.sheaf),
            arguments=args.arguments,
            folder=os.getcwd(),
            parts=args.parts or spark.defaultParallelism,
            workers=int(spark.getConf().get("spark.task.cpus", "1")),
        )
        reports = (
            spark.parallelize(range(conversion.parts), conversion.parts).map(conversion.run_part).collect()
        )
    # Parts repeat one another's notices.
    for line in dict.fromkeys(line for report in reports for line in report.splitlines()):
        print(line, file=sys.stderr, flush=True)
    return subprocess.run(
        [args.sheaf, "commit", args.output], env=ending_with_parent(), check=False
    ).returncode


if __name__ == "__main__":
    sys.exit(main())
