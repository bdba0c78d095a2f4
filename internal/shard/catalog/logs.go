package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/storage"
)

// This file is about folders in which a log says which files count. The log may be
// in the folder that was named, below it or above it.

// A tableFormat keeps the files of deleted rows, and a log that Sheaf does not read.
type tableFormat struct {
	name string
	log  string         // the log's folder, in that of the table
	file *regexp.Regexp // matches a file of the log, and captures the table's folder
	data *regexp.Regexp // matches the paths from the table's folder at which it keeps data
}

var tableFormats = []tableFormat{
	{"a Delta Lake table", "_delta_log", regexp.MustCompile(`^(|.*/)_delta_log/`),
		regexp.MustCompile(`^([^/]*=|\w\w(/|$))`)}, // partitions, or random prefixes
	{"a Hudi table", ".hoodie", regexp.MustCompile(`^(|.*/)\.hoodie/`), regexp.MustCompile(``)},
	{"an Iceberg table", "metadata", regexp.MustCompile(`^(|.*/)metadata/.*\.metadata\.json(\.gz)?$`),
		regexp.MustCompile(`^data(/|$)`)},
}

const keepsDeletedRows = "which keeps files of deleted rows; write its current rows out as plain Parquet"

func (f *folder) refuseTables(ctx context.Context) error {
	for _, t := range tableFormats {
		for _, file := range f.listing {
			if !strings.Contains(file.Name, t.log) {
				continue
			}
			switch m := t.file.FindStringSubmatch(file.Name); {
			case m == nil || IsHidden(path.Clean(m[1])):
			case m[1] == "":
				return unsupported("it is %s, %s", t.name, keepsDeletedRows)
			default:
				return unsupported("its folder %s is %s, %s", path.Clean(m[1]), t.name, keepsDeletedRows)
			}
		}
	}
	return f.refuseEnclosingTable(ctx, f.location)
}

// refuseEnclosingTable fails if a folder holds data of a table above it. One file of
// a table, or a folder that only seems to lie in one, gets a notice.
func (c *Catalog) refuseEnclosingTable(ctx context.Context, location string) error {
	for above := range ancestors(ctx, location) {
		for _, t := range tableFormats {
			isData := t.data.MatchString(above.path)
			if t.log == "metadata" && !isData {
				continue // Any folder may have that name, and be large.
			}
			log, _ := above.store.List(ctx, t.log) // The user need not be allowed to look there.
			if !slices.ContainsFunc(log, func(e storage.Entry) bool { return t.file.MatchString(e.Name) }) {
				continue
			}
			inside := fmt.Sprintf("it is inside %s, %s, %s", above.location, t.name, keepsDeletedRows)
			if isData && !c.IsFile {
				return unsupported("%s", inside)
			}
			c.notice(inside)
		}
	}
	return nil
}

// An ancestor is a folder above a location.
type ancestor struct {
	store    storage.Store
	location string
	path     string // from it down to the location
}

// ancestors yields the folders above a location from which it is not hidden, nearest
// first. In a bucket, where each look is a request, it climbs only out of partitions.
func ancestors(ctx context.Context, location string) iter.Seq[ancestor] {
	return func(yield func(ancestor) bool) {
		scheme, rest, isURL := strings.Cut(strings.TrimRight(location, "/"), "://")
		if isURL {
			scheme += "://"
		} else {
			scheme, rest = "", filepath.ToSlash(realPath(location))
		}
		for below := ""; location != "" && !strings.HasPrefix(strings.ToLower(scheme), "http"); {
			parent, name := path.Split(strings.TrimRight(rest, "/"))
			if parent == "" || IsHidden(name) || isURL && name != "data" && !strings.Contains(name, "=") {
				return
			}
			rest, below = parent, path.Join(name, below)
			store, err := storage.Open(ctx, scheme+parent)
			if err != nil || !yield(ancestor{store, humanize.Location(scheme + path.Clean(parent)), below}) {
				return
			}
		}
	}
}

// sparkLog is the folder in which Spark's streaming output lists the files that it committed.
const sparkLog = "_spark_metadata"

// keepCommitted leaves out the files of failed attempts from Spark's streaming output.
func (f *folder) keepCommitted(ctx context.Context) error {
	logs := map[string][]storage.Entry{} // by the prefix of the files that they cover
	for _, file := range f.listing {
		if prefix, ok := strings.CutSuffix(path.Dir(file.Name), sparkLog); ok {
			if prefix == "" || strings.HasSuffix(prefix, "/") && !IsHidden(path.Clean(prefix)) {
				logs[prefix] = append(logs[prefix], file)
			}
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(logs)) {
		if err := f.applySparkLog(ctx, f.Store, logs[prefix], prefix, ""); err != nil {
			return err
		}
	}
	for above := range ancestors(ctx, f.location) {
		if len(logs) > 0 || !strings.Contains(strings.Split(above.path, "/")[0], "=") {
			break
		}
		if log, _ := above.store.List(ctx, sparkLog); len(log) > 0 {
			return f.applySparkLog(ctx, above.store, log, "", above.path+"/")
		}
	}
	return nil
}

// applySparkLog checks the files whose names begin with prefix against a log. In the
// log's own folder, their names begin with partition instead.
func (f *folder) applySparkLog(
	ctx context.Context, store storage.Store, log []storage.Entry, prefix, partition string,
) error {
	committed, err := readSparkLog(ctx, store, log)
	if err != nil {
		return err
	}
	// The log has each file's full path at the time, and the folder may have moved since.
	byBase, found := map[string][]string{}, map[string]bool{}
	for full := range committed {
		byBase[path.Base(full)] = append(byBase[path.Base(full)], full)
	}
	f.drop(sparkLog+" does not list as committed", func(name string) bool {
		rest, covered := strings.CutPrefix(name, prefix)
		for _, full := range byBase[path.Base(name)] {
			if covered && strings.HasSuffix(full, "/"+partition+rest) {
				found[full] = true
				return false
			}
		}
		return covered
	})
	var missing []string
	for full := range committed {
		if !found[full] && strings.Contains(full, "/"+partition) {
			missing = append(missing, path.Base(full))
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		f.notice(fmt.Sprintf("%s lists %s that the folder lacks: %s",
			sparkLog, humanize.Count(len(missing), "file"), some(missing, 3)))
	}
	return nil
}

// readSparkLog returns the paths that a log has committed. It has a file for each
// batch, named by its number. One named NUMBER.compact covers the earlier ones too.
func readSparkLog(ctx context.Context, store storage.Store, log []storage.Entry) (map[string]bool, error) {
	batches, first, last := map[int]string{}, 0, -1
	for _, file := range log {
		digits, isCompact := strings.CutSuffix(path.Base(file.Name), ".compact")
		if n, err := strconv.Atoi(digits); err == nil {
			if batches[n], last = file.Name, max(last, n); isCompact {
				first = max(first, n)
			}
		}
	}
	committed := map[string]bool{}
	for n := first; n <= last; n++ {
		if batches[n] == "" {
			return nil, fmt.Errorf("%w: %s lacks batch %d, so it does not tell which files were committed; "+
				"restore it, or remove %[2]s to read all the files", format.ErrCorrupt, sparkLog, n)
		}
		data, err := storage.ReadFile(ctx, store, batches[n], maxMetadataBytes)
		if err != nil {
			return nil, err
		}
		if err := applySparkBatch(committed, data); err != nil {
			return nil, fmt.Errorf("%s: %w; restore it, or remove %s to read all the files", batches[n], err, sparkLog)
		}
	}
	return committed, nil
}

// applySparkBatch reads one file of the log: a version, then a line of JSON for each data file.
func applySparkBatch(committed map[string]bool, data []byte) error {
	version, lines, _ := bytes.Cut(data, []byte("\n"))
	if string(bytes.TrimSpace(version)) != "v1" {
		return unsupported("it does not begin as version 1 of Spark's log does")
	}
	for line := range bytes.Lines(bytes.TrimSpace(lines)) {
		var entry struct{ Path, Action string }
		if err := json.Unmarshal(line, &entry); err != nil {
			return fmt.Errorf("%w: %w", format.ErrCorrupt, err)
		}
		if plain, err := url.PathUnescape(entry.Path); err == nil {
			entry.Path = plain
		}
		if committed[entry.Path] = true; entry.Action == "delete" {
			delete(committed, entry.Path)
		}
	}
	return nil
}
