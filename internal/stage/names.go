package stage

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/checksum"
)

// Names in a dataset's folder.
const (
	// LockName is the lock of whoever may change the manifest.
	LockName = stagingDir + "/lock"
	// RejectsName is the list of inputs that conversions left out.
	RejectsName = "_rejects.jsonl"

	cardName   = ".huggingface.yaml"
	stagingDir = "_staging"
	wholeDir   = stagingDir + "/work"   // the work of a writer that is no part
	commitDir  = stagingDir + "/commit" // a commit in progress
)

// Main is the name of the main table wherever tables go by name.
const Main = ""

var (
	// workName matches the files that writers stage. Any other file below
	// _staging is a lock or somebody else's.
	workName = regexp.MustCompile(`^(_staging/(?:work|part-\d+-of-\d+))/`)
	partLock = regexp.MustCompile(`^_staging/part-\d+-of-\d+\.lock$`)
	// liveShard matches the shards that we publish, and captures their number.
	liveShard = regexp.MustCompile(`^(?:_[a-z][a-z0-9_]*/)?part-(\d{8})\.(?:parquet|arrow)$`)
	liveSums  = regexp.MustCompile(`^_checksums/(?:_[a-z][a-z0-9_]*/)?part-\d{8}\.(?:parquet|arrow)\.crc32c$`)
	sideName  = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)
)

// maxShardNumber is the last number that fits in a shard's name.
const maxShardNumber = 99_999_999

// PartDir returns the folder in which a part of a conversion is staged.
func PartDir(index, count int) string {
	return fmt.Sprintf("%s/part-%05d-of-%05d", stagingDir, index, count)
}

// shardName returns the name of a table's shard, relative to the dataset's
// folder or to a folder of staged work.
func shardName(table string, number int, f format.FileFormat) string {
	return path.Join(tableDir(table), fmt.Sprintf("part-%08d.%s", number, f))
}

func tableDir(table string) string {
	if table == Main {
		return "."
	}
	return "_" + table
}

// shardNumber returns the number in the name of a published shard.
func shardNumber(name string) (number int, ok bool) {
	match := liveShard.FindStringSubmatch(name)
	if match == nil {
		return 0, false
	}
	number, err := strconv.Atoi(match[1])
	return number, err == nil
}

// SumsName returns where the checksum table of a staged or published shard is.
func SumsName(shard string) string {
	if isStaging(shard) {
		return shard + ".crc32c"
	}
	return checksum.Name(shard)
}

func isStaging(name string) bool { return strings.HasPrefix(name, stagingDir+"/") }

func checkSideName(name string) error {
	if !sideName.MatchString(name) || name == "staging" || name == "checksums" {
		return fmt.Errorf("%q cannot name a side table; use up to 64 lower-case letters, digits and underscores, "+
			`starting with a letter, but not "staging" or "checksums"`, name)
	}
	return nil
}

// Tables returns all the tables of m by name.
func Tables(m *format.Manifest) map[string]format.Table {
	tables := map[string]format.Table{Main: m.Table}
	for name, side := range m.Side {
		tables[name] = side
	}
	return tables
}

// SetShards gives one of m's tables its shards.
func SetShards(m *format.Manifest, table string, shards []format.Shard) {
	if table == Main {
		m.Shards = shards
		return
	}
	side := m.Side[table]
	side.Shards = shards
	m.Side[table] = side
}
