// Bench measures Sheaf beside its peers and prints the tables of
// docs/performance.md.
//
//	go run ./bench [--runs N] [--only SUITE,...]
//	go run ./bench --chart docs/performance.md > docs/speed.svg
//
// It generates the workloads and installs the peers into a cache folder on first
// use. In each comparison the sides take turns on the same rows, their values
// must agree, and the median of the runs is reported. Run nothing beside it.
package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/bench/workload"
)

// suites holds the groups of measurements by name. Each file adds its own.
var suites = map[string]func(*session) error{}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	names := slices.Sorted(maps.Keys(suites))
	s := new(session)
	only := pflag.StringSlice("only", names, "run only these `SUITES`")
	pflag.IntVar(&s.runs, "runs", 5, "report the median of `N` runs")
	pflag.IntVar(&s.rows, "rows", workload.TableRows, "give the table workload `N` rows")
	pflag.StringVar(&s.dir, "dir", "", "keep the workloads in `DIR` (default: the user's cache folder)")
	chart := pflag.String("chart", "", "only print an SVG chart of the tables in `FILE`")
	if pflag.Parse(); *chart != "" {
		return drawChart(*chart)
	}
	for _, name := range *only {
		if suites[name] == nil {
			return fmt.Errorf("no suite %q; the suites are %v", name, names)
		}
	}
	if s.runs < 1 || s.rows < 1 {
		return fmt.Errorf("--runs and --rows must be at least 1")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := s.start(ctx); err != nil {
		return err
	}
	defer s.close()
	for _, name := range *only {
		fmt.Printf("\n### %s\n\n| Work | Sheaf | Peer | Ratio |\n|---|---|---|---|\n", name)
		if err := suites[name](s); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
