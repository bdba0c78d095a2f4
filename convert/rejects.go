package convert

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/stage"
	"github.com/sheaf/sheaf/storage"
)

// rejectFile is the staged piece of the rejects file between two checkpoints.
type rejectFile struct {
	Name string `json:"name"`
	Hash uint64 `json:"xxh3"`
}

func (f rejectFile) check(ctx context.Context, folder *stage.Folder) error {
	h := xxh3.New()
	if err := folder.Copy(ctx, h, f.Name); err != nil {
		return err
	}
	if h.Sum64() != f.Hash {
		return fmt.Errorf("%s: %w: it does not match its checksum", f.Name, format.ErrCorrupt)
	}
	return nil
}

func rejectNames(files []rejectFile) []string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	return names
}

// rejectWriter streams rejects into staged pieces.
type rejectWriter struct {
	folder *stage.Folder
	root   string // the folder that holds all inputs
	pieces int

	upload storage.Upload // nil until the piece has a line
	hash   *xxh3.Hasher
	buf    *bufio.Writer
}

func (w *rejectWriter) name() string {
	return fmt.Sprintf("%s/rejects/%08d.jsonl", w.folder.Dir, w.pieces)
}

func (w *rejectWriter) write(ctx context.Context, e RecordError) (err error) {
	if w.upload == nil {
		upload, err := w.folder.Store.Create(ctx, w.name())
		if err != nil {
			return err
		}
		w.upload, w.hash = upload, xxh3.New()
		w.buf = bufio.NewWriterSize(io.MultiWriter(w.upload, w.hash), 64<<10)
	}
	// A dataset holds no absolute path, so its bytes are the same on any machine.
	if filepath.IsAbs(e.File) {
		name, ok := strings.CutPrefix(filepath.Clean(e.File), w.root)
		if !ok || w.root == "" {
			name = filepath.Base(e.File)
		}
		e.Reason = strings.ReplaceAll(e.Reason, e.File, name)
		e.File = filepath.ToSlash(name)
	}
	if len(w.root) > 1 {
		e.Reason = strings.ReplaceAll(e.Reason, w.root, "")
	}
	encoder := json.NewEncoder(w.buf)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(e)
}

// cut makes the piece durable, if it has any lines.
func (w *rejectWriter) cut() ([]rejectFile, error) {
	if w.upload == nil {
		return nil, nil
	}
	defer w.abort()
	if err := w.buf.Flush(); err != nil {
		return nil, err
	}
	file := rejectFile{Name: w.name(), Hash: w.hash.Sum64()}
	w.pieces++
	return []rejectFile{file}, w.upload.Commit()
}

func (w *rejectWriter) abort() {
	if w.upload != nil {
		w.upload.Abort()
		w.upload = nil
	}
}

// commonFolder returns the deepest folder that holds all the inputs that have
// absolute paths, with its final separator.
func commonFolder(inputs []Input) (folder string) {
	for _, in := range inputs {
		if !filepath.IsAbs(in.Path) {
			continue
		}
		dir, _ := filepath.Split(filepath.Clean(in.Path))
		if folder == "" {
			folder = dir
		}
		for !strings.HasPrefix(dir, folder) {
			folder, _ = filepath.Split(folder[:len(folder)-1])
		}
	}
	return folder
}
