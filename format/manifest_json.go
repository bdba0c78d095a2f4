package format

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
)

// A manifest file ends with a member that holds the SHA-256 of all before it.
const (
	sealName   = "sha256"
	sealFormat = ",\n  \"" + sealName + "\": \"%x\"\n}\n"
	sealSize   = len(sealFormat) - len("%x") + 2*sha256.Size
)

func seal(body []byte) []byte { return fmt.Appendf(nil, sealFormat, sha256.Sum256(body)) }

// Encode returns the bytes of the manifest file.
func (m *Manifest) Encode() ([]byte, error) {
	if err := m.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", ManifestName, err)
	}
	return encodeSealed(m)
}

func encodeSealed(manifest any) ([]byte, error) {
	data, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ManifestName, err)
	}
	body := bytes.TrimSuffix(data, []byte("\n}"))
	return append(body, seal(body)...), nil
}

// EncodeAppended is like Encode, for a manifest that continues the manifest file
// old. It keeps the members of old that this release does not know, at any depth.
func (m *Manifest) EncodeAppended(old []byte) ([]byte, error) {
	base, err := DecodeManifest(old)
	if err != nil {
		return nil, err
	}
	known, errKnown := base.Encode()
	data, err := m.Encode()
	if err = errors.Join(err, errKnown); err != nil || bytes.Equal(known, old) {
		return data, err
	}
	var trees [3]map[string]any
	for i, file := range [][]byte{data, old, known} {
		decoder := json.NewDecoder(bytes.NewReader(file))
		decoder.UseNumber()
		if err := decoder.Decode(&trees[i]); err != nil {
			return nil, err
		}
		delete(trees[i], sealName)
	}
	copyUnknown(trees[0], trees[1], trees[2])
	return encodeSealed(trees[0])
}

// copyUnknown adds to the JSON value dst the members that src has and known lacks.
// Elements of arrays are matched by position, since an append only extends them.
func copyUnknown(dst, src, known any) {
	switch src := src.(type) {
	case map[string]any:
		dst, _ := dst.(map[string]any)
		known, _ := known.(map[string]any)
		for name, value := range src {
			if _, isKnown := known[name]; isKnown {
				copyUnknown(dst[name], value, known[name])
			} else if dst != nil && dst[name] == nil {
				dst[name] = value
			}
		}
	case []any:
		dst, _ := dst.([]any)
		known, _ := known.([]any)
		for i := range min(len(dst), len(src), len(known)) {
			copyUnknown(dst[i], src[i], known[i])
		}
	}
}

// DecodeManifest reads and checks the bytes of a manifest file. Its error wraps
// [ErrVersion] or [ErrCorrupt].
func DecodeManifest(data []byte) (*Manifest, error) {
	m := new(Manifest)
	err := json.Unmarshal(data, m)
	if err != nil { // A later version may have changed the shape of any other member.
		var head struct {
			Version int `json:"format_version"`
		}
		if json.Unmarshal(data, &head) == nil {
			m.Version = head.Version
		}
	}
	body := data[:max(0, len(data)-sealSize)]
	switch {
	case m.Version > Version:
		return nil, tooNew("the dataset has version %d and this release reads up to %d", m.Version, Version)
	case !bytes.Equal(data[len(body):], seal(body)):
		err = errors.New("it does not match its checksum")
	case errors.Is(err, errUnknownType):
		return nil, tooNew("the dataset has a column of an %v", err)
	case err == nil && m.Format != "" && m.Format != Parquet && m.Format != Arrow:
		return nil, tooNew("the dataset has shards of the unknown format %q", m.Format)
	case err == nil:
		err = m.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %v; restore the file from a copy, or convert the source again and overwrite it",
			ManifestName, ErrCorrupt, err) //nolint:errorlint // The damage is the error; how it showed is detail.
	}
	return m, nil
}

func tooNew(why string, args ...any) error {
	return fmt.Errorf("%s: %w: %s; install a newer Sheaf", ManifestName, ErrVersion, fmt.Sprintf(why, args...))
}
