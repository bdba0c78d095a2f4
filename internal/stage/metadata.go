package stage

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/shard"
)

// shardMetadata returns the key-value pairs by which other tools see more in a
// table's shards than their types.
func shardMetadata(m *format.Manifest, table string) map[string]string {
	metadata, schema := map[string]string{}, Tables(m)[table].Schema
	if table == Main && len(m.Features) > 0 {
		// They were parsed.
		described, _ := json.Marshal(map[string]any{"info": map[string]any{"features": m.Features}})
		metadata["huggingface"] = string(described)
	}
	if m.Format == format.Parquet && slices.ContainsFunc(schema, shard.HasTensor) {
		var message bytes.Buffer
		_ = ipc.NewWriter(&message, ipc.WithSchema(arrowconv.ToSchema(schema))).Close() // A buffer cannot fail.
		metadata[shard.ArrowSchemaKey] = base64.StdEncoding.EncodeToString(message.Bytes())
	}
	return metadata
}

// inheritFeatures gives m the features of the dataset that it is appended to. Labels
// that have other class names must not be mixed with its own.
func inheritFeatures(m, base *format.Manifest) error {
	for _, column := range slices.Sorted(maps.Keys(m.Features)) {
		if old, ok := base.Features[column]; ok && !bytes.Equal(compactJSON(old), compactJSON(m.Features[column])) {
			return option.Errorf("Hugging Face describes column %q as %.200s in the dataset and as %.200s "+
				"in the new rows; "+
				"give them the same classes, or leave it out with {Columns}", column, compactJSON(old),
				m.Features[column])
		}
	}
	m.Features = base.Features
	return nil
}

// compactJSON returns a value in the form that does not depend on where it was read.
func compactJSON(value json.RawMessage) []byte {
	compact, _ := json.Marshal(value) // checkFeatures has seen it.
	return compact
}

func checkFeatures(m *format.Manifest) error {
	for column, feature := range m.Features {
		if !slices.Contains(m.Schema.Names(), column) || !json.Valid(feature) {
			return fmt.Errorf("the feature %q must be JSON, and describe a column", column)
		}
	}
	return nil
}
