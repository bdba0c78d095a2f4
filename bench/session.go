package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// session is one run of the benchmarks.
type session struct {
	ctx  context.Context
	runs int
	rows int // of the table workload

	root    string // of the repository
	cache   string // holds the peers
	dir     string // holds the workloads and the peers' files, from run to run
	scratch string // holds what Sheaf builds and writes, for this run only
	sheaf   string // the command, built from the repository

	dropped   map[string]bool // the paths that have left the page cache in this run
	installed map[string]bool // the environments that are up to date
}

func (s *session) start(ctx context.Context) error {
	s.ctx, s.dropped, s.installed = ctx, map[string]bool{}, map[string]bool{}
	root, err := s.output("go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return err
	}
	s.root = strings.TrimSpace(string(root))
	if s.cache = os.Getenv("XDG_CACHE_HOME"); s.cache == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		s.cache = filepath.Join(home, ".cache")
	}
	if s.cache = filepath.Join(s.cache, "sheaf"); s.dir == "" {
		s.dir = filepath.Join(s.cache, "bench")
	}
	if s.dir, err = filepath.Abs(s.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp(s.dir, "run"); err != nil {
		return err
	}
	s.sheaf = filepath.Join(s.scratch, "sheaf")
	_, err = s.output("go", "build", "-o", s.sheaf, "./cmd/sheaf")
	return err
}

func (s *session) close() { _ = os.RemoveAll(s.scratch) }

// command prepares a program to run at the root of the repository.
func (s *session) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, program, args...)
	cmd.Dir = s.root
	return cmd
}

// output runs a program and returns what it printed.
func (s *session) output(program string, args ...string) ([]byte, error) {
	out, _, err := capturePeak(s.command(program, args...))
	return out, err
}

// capturePeak runs a program and returns what it printed and its peak memory.
func capturePeak(cmd *exec.Cmd) (out []byte, peak int64, err error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err = cmd.Start(); err == nil {
		stop := watchPeak(cmd)
		err = cmd.Wait()
		peak = stop()
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return stdout.Bytes(), peak, nil
}

// The environments of the peers, as scripts/install-tools names them.
const (
	toolsEnv   = "tools"
	torchEnv   = "torch"
	lanceEnv   = "lance"
	lanceDBEnv = "lancedb"
)

func (s *session) python(env, script string, args ...string) (result, error) {
	return s.script(env, "python", script, args...)
}

// script runs a script of bench/peers with a program of the environment.
func (s *session) script(env, program, script string, args ...string) (r result, err error) {
	if !s.installed[env] {
		if _, err := s.output("bash", "scripts/install-tools", env); err != nil {
			return r, err
		}
		s.installed[env] = true
	}
	prefix := filepath.Join(s.cache, env)
	args = append([]string{filepath.Join("bench", "peers", script)}, args...)
	cmd := s.command(filepath.Join(prefix, "bin", program), args...)
	cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(prefix, "node_modules"),
		"PYTHONPATH="+filepath.Join(s.root, "cmd", "python"), "PYTHONDONTWRITEBYTECODE=1", "HF_HUB_OFFLINE=1")
	return runPeer(cmd)
}

// runPeer runs a program that prints a result as JSON.
func runPeer(cmd *exec.Cmd) (r result, err error) {
	out, peak, err := capturePeak(cmd)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(out, &r); err != nil {
		return r, fmt.Errorf("%s printed %q: %w", cmd, out, err)
	}
	r.PeakBytes = peak
	return r, nil
}

// cached returns the path of a file or folder that is kept from run to run,
// calling create to make it if it is not there.
func (s *session) cached(name string, create func(path string) error) (string, error) {
	path := filepath.Join(s.dir, name)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	temp := filepath.Join(s.scratch, "new-"+name)
	if err := create(temp); err != nil {
		return "", err
	}
	return path, os.Rename(temp, path)
}

// eachFile calls do with a file, or with each file of a folder.
func eachFile(path string, do func(*os.File) error) error {
	return filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		return do(f)
	})
}

// diskSize returns the bytes in a file, or in all the files of a folder.
func diskSize(path string) (size int64, err error) {
	err = eachFile(path, func(f *os.File) error {
		info, err := f.Stat()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
