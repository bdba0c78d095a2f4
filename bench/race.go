package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// result is one run of one side, or the median of its runs.
type result struct {
	Name    string  `json:"-"`
	Version string  `json:"version"` // of a peer, if it gives one
	Seconds float64 `json:"seconds"` // for one item of the work, such as a row
	// Digest sums up the values returned. Sides that give one must agree.
	Digest    string `json:"digest"`
	ReadBytes int64  `json:"read_bytes"` // from disk, for one item
	PeakBytes int64  `json:"-"`
	DiskBytes int64  `json:"-"`
}

// side is one way of doing a piece of work.
type side struct {
	name string
	run  func() (result, error)
}

// race runs the sides in turn, s.runs times, and returns each one's median run.
func (s *session) race(sides ...side) ([]result, error) {
	runs := make([][]result, len(sides))
	var first result
	for range s.runs {
		for i, side := range sides {
			r, err := side.run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", side.name, err)
			}
			if r.Name = strings.TrimSpace(side.name + " " + r.Version); first.Digest == "" {
				first = r
			}
			if r.Digest != "" && r.Digest != first.Digest {
				return nil, fmt.Errorf("%s and %s return different values: %s and %s", first.Name, r.Name,
					first.Digest, r.Digest)
			}
			runs[i] = append(runs[i], r)
		}
	}
	medians := make([]result, len(sides))
	for i, rs := range runs {
		slices.SortFunc(rs, bySeconds)
		medians[i] = rs[len(rs)/2]
		for _, r := range rs {
			medians[i].PeakBytes = max(medians[i].PeakBytes, r.PeakBytes)
		}
	}
	return medians, nil
}

func bySeconds(a, b result) int { return cmp.Compare(a.Seconds, b.Seconds) }

// compare races Sheaf with its peers and reports it beside the fastest of them.
func (s *session) compare(work string, ours side, peers ...side) error {
	results, err := s.race(append([]side{ours}, peers...)...)
	if err == nil {
		reportSpeed(work, results[0], slices.MinFunc(results[1:], bySeconds))
	}
	return err
}

// reportSpeed prints two times, and how many times as fast Sheaf is.
func reportSpeed(work string, ours, peer result) {
	report(work, duration(ours.Seconds), peer.Name+" "+duration(peer.Seconds),
		ratio(peer.Seconds/ours.Seconds)+" as fast")
}

// report prints a row of the table.
func report(work, ours, peer, ratio string) {
	fmt.Printf("| %s | %s | %s | %s |\n", work, ours, peer, ratio)
}

func ratio(r float64) string { return threeDigits(r) + "×" }

func duration(seconds float64) string {
	switch {
	case seconds < 1e-3:
		return threeDigits(seconds*1e6) + " µs"
	case seconds < 1:
		return threeDigits(seconds*1e3) + " ms"
	}
	return threeDigits(seconds) + " s"
}

func threeDigits(v float64) string {
	switch {
	case v < 10:
		return fmt.Sprintf("%.2f", v)
	case v < 100:
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.0f", v)
}

// each returns the seconds that each of n items has taken since start.
func each(start time.Time, n int) float64 { return time.Since(start).Seconds() / float64(n) }
