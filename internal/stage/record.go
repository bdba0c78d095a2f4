package stage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// record is the file form of a writer's note to its successors.
type record struct {
	Body   json.RawMessage `json:"record"`
	Digest string          `json:"sha256"` // of Body
}

// WriteRecord durably stores value as JSON with a checksum.
func WriteRecord(ctx context.Context, store storage.Store, name string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return storage.WriteFile(ctx, store, name, fmt.Appendf(nil, "{\"record\":%s,\"sha256\":%q}\n", body, digest(body)))
}

// ReadRecord reads what [WriteRecord] stored. Damage gives [format.ErrCorrupt].
func ReadRecord(ctx context.Context, store storage.Store, name string, value any) error {
	data, err := storage.ReadFile(ctx, store, name, maxFileBytes)
	if err != nil {
		return err
	}
	var r record
	if json.Unmarshal(data, &r) != nil || r.Digest != digest(r.Body) {
		return fmt.Errorf("%s: %w: it does not match its checksum", name, format.ErrCorrupt)
	}
	if err := json.Unmarshal(r.Body, value); err != nil {
		return fmt.Errorf("%s: %w: %w", name, format.ErrCorrupt, err)
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
