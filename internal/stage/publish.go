package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// The files of a commit in progress.
const (
	intentName   = commitDir + "/intent.json"
	nextManifest = commitDir + "/manifest.json"
	nextRejects  = commitDir + "/rejects.jsonl"
	nextCard     = commitDir + "/card.yaml"
)

// followManifest are the files of a commit that take their place after the manifest has.
var followManifest = []storage.Move{{From: nextRejects, To: RejectsName}, {From: nextCard, To: cardName}}

// card tells Hugging Face's load_dataset which files hold the rows. Without it,
// that takes the checksum tables and the side tables for data too.
const card = "configs:\n- config_name: default\n  data_files: part-????????.*\n"

// intent is written before a commit touches anything outside _staging. With it,
// the next writer undoes the commit if the manifest was not published, and
// finishes it if it was.
type intent struct {
	Manifest string         `json:"manifest"` // the digest of the new manifest file
	Moves    []storage.Move `json:"moves"`    // made before the manifest is published
	Removals []string       `json:"removals"` // made after
}

// Publish makes the staged shards of draft the dataset, or the end of it, and
// removes all staged work. The staged files named by rejects become the end of
// the rejects file. It returns the new manifest.
func (f *Folder) Publish(ctx context.Context, draft *format.Manifest, rejects []string, mode Mode,
) (*format.Manifest, error) {
	m, in, err := f.arrange(ctx, draft, mode)
	if err != nil {
		return nil, err
	}
	var data []byte
	if f.Base(mode) != nil {
		data, err = m.EncodeAppended(f.oldFile)
	} else {
		data, err = m.Encode()
	}
	if err != nil {
		return nil, err
	}
	in.Manifest = digest(data)
	if _, ok := find(f.files, RejectsName); ok {
		if len(rejects) > 0 && mode == Append {
			rejects = append([]string{RejectsName}, rejects...)
		} else if len(rejects) == 0 && mode == Overwrite {
			in.Removals = append(in.Removals, RejectsName)
		}
	}
	if err := f.prepare(ctx, in, data, rejects); err != nil {
		return nil, errors.Join(err, f.undo(context.WithoutCancel(ctx), in))
	}
	// From here on only the manifest can tell which way the commit went, so a
	// failure leaves the intent for the next writer.
	ctx = context.WithoutCancel(ctx)
	if err := f.Store.Move(ctx, storage.Move{From: nextManifest, To: format.ManifestName}); err != nil {
		return nil, fmt.Errorf("publishing %s: %w", f.Location, err)
	}
	if err := f.finish(ctx, in); err != nil {
		return nil, fmt.Errorf("%s is published, but clearing up failed and is left to the next writer: %w",
			f.Location, err)
	}
	return m, nil
}

// arrange gives the staged shards their names in the dataset.
func (f *Folder) arrange(ctx context.Context, draft *format.Manifest, mode Mode) (*format.Manifest, *intent, error) {
	m, in := *draft, new(intent)
	m.Side = maps.Clone(draft.Side)
	kept := map[string]format.Table{}
	if base := f.Base(mode); base != nil {
		key, err := f.keyAfterAppend(ctx, draft)
		if err != nil {
			return nil, nil, err
		}
		kept, m.SortKey, m.Runs = Tables(base), key, slices.Concat(base.Runs, draft.Runs)
	} else {
		in.Removals = f.oldFiles()
	}
	tables := Tables(draft)
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		shards, staged := slices.Clone(kept[table].Shards), tables[table].Shards
		if len(shards)+len(staged) == 0 { // Spark cannot open a folder with no shard.
			empty, err := f.stageEmpty(ctx, draft, table)
			if err != nil {
				return nil, nil, err
			}
			staged = []format.Shard{empty}
		}
		first := f.nextNumber(table)
		if first+len(staged)-1 > maxShardNumber {
			return nil, nil, fmt.Errorf("%s has run out of shard names; write to another folder", f.Location)
		}
		for i, s := range staged {
			name := shardName(table, first+i, m.Format)
			in.Moves = append(in.Moves, storage.Move{From: SumsName(s.Name), To: SumsName(name)},
				storage.Move{From: s.Name, To: name})
			s.Name = name
			shards = append(shards, s)
		}
		SetShards(&m, table, shards)
	}
	if f.Base(mode) == nil {
		m.Version = neededVersion(&m)
	}
	return &m, in, nil
}

// nextNumber returns a shard number above all that the folder or its manifest has.
func (f *Folder) nextNumber(table string) (next int) {
	see := func(name string) {
		if number, ok := shardNumber(name); ok && path.Dir(name) == tableDir(table) {
			next = max(next, number+1)
		}
	}
	for _, file := range f.files {
		see(file.Name)
	}
	if f.Old != nil {
		for _, s := range Tables(f.Old)[table].Shards {
			see(s.Name)
		}
	}
	return next
}

// oldFiles returns the files of the old dataset that Sheaf wrote.
func (f *Folder) oldFiles() (names []string) {
	if f.Old == nil { // Without a readable manifest, a checksum table tells our shards.
		for _, file := range f.files {
			if _, summed := find(f.files, SumsName(file.Name)); summed && liveShard.MatchString(file.Name) {
				names = append(names, file.Name, SumsName(file.Name))
			}
		}
		return names
	}
	for _, t := range Tables(f.Old) {
		for _, s := range t.Shards {
			if !s.Adopted && liveShard.MatchString(s.Name) {
				names = append(names, s.Name, SumsName(s.Name))
			}
		}
	}
	slices.Sort(names)
	return names
}

// prepare does all that comes before the manifest is published.
func (f *Folder) prepare(ctx context.Context, in *intent, manifest []byte, rejects []string) error {
	if len(rejects) > 0 {
		if err := f.concatenate(ctx, nextRejects, rejects); err != nil {
			return err
		}
	}
	if _, ok := find(f.files, cardName); !ok {
		if err := storage.WriteFile(ctx, f.Store, nextCard, []byte(card)); err != nil {
			return err
		}
	}
	if err := storage.WriteFile(ctx, f.Store, nextManifest, manifest); err != nil {
		return err
	}
	if err := WriteRecord(ctx, f.Store, intentName, in); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return f.Store.Move(ctx, in.Moves...)
}

// settle undoes or finishes the commit that an earlier writer left.
func (f *Folder) settle(ctx context.Context) error {
	in := new(intent)
	err := ReadRecord(ctx, f.Store, intentName, in)
	if errors.Is(err, fs.ErrNotExist) {
		return f.forget(ctx)
	} else if err == nil {
		err = in.validate()
	}
	if errors.Is(err, format.ErrCorrupt) {
		return fmt.Errorf("%s: %w; remove the folder %s, then let `sheaf verify` list the files left over",
			f.Location, err, stagingDir)
	} else if err != nil {
		return err
	}
	manifest, err := storage.ReadFile(ctx, f.Store, format.ManifestName, maxFileBytes)
	switch {
	case err == nil && digest(manifest) == in.Manifest:
		return f.finish(ctx, in)
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return f.undo(ctx, in)
	}
	return err
}

// validate keeps an intent from touching any file that a commit would not.
func (in *intent) validate() error {
	ours := func(name string) bool { return liveShard.MatchString(name) || liveSums.MatchString(name) }
	strays := func(m storage.Move) bool { return !workName.MatchString(m.From) || !ours(m.To) }
	if slices.ContainsFunc(in.Moves, strays) ||
		slices.ContainsFunc(in.Removals, func(name string) bool { return !ours(name) && name != RejectsName }) {
		return fmt.Errorf("%s: %w: it names a file that is no shard", intentName, format.ErrCorrupt)
	}
	return nil
}

// undo puts the shards back where they were staged, for a rerun to find them.
func (f *Folder) undo(ctx context.Context, in *intent) error {
	files, err := f.Store.List(ctx, ".")
	if err != nil {
		return err
	}
	var back []storage.Move
	var copies []string // An object store moves by copying, so both names may exist.
	for _, m := range in.Moves {
		_, moved := find(files, m.To)
		if _, staged := find(files, m.From); moved && staged {
			copies = append(copies, m.To)
		} else if moved {
			back = append(back, storage.Move{From: m.To, To: m.From})
		}
	}
	if err := f.Store.Move(ctx, back...); err != nil {
		return err
	}
	if err := f.remove(ctx, append(copies, vacated(back)...)); err != nil {
		return err
	}
	return f.forget(ctx)
}

// vacated returns a name that moves have freed in each of their folders.
// Removing it removes the folder, if that is empty.
func vacated(moves []storage.Move) []string {
	byFolder := map[string]string{}
	for _, m := range moves {
		byFolder[path.Dir(m.From)] = m.From
	}
	return slices.Sorted(maps.Values(byFolder))
}

// finish does all that comes after the manifest is published.
func (f *Folder) finish(ctx context.Context, in *intent) error {
	if err := f.remove(ctx, slices.Concat(in.Removals, vacated(in.Moves))); err != nil {
		return err
	}
	files, err := f.Store.List(ctx, commitDir)
	if err != nil {
		return err
	}
	for _, move := range followManifest {
		if _, ok := find(files, move.From); !ok {
			continue
		}
		if err := f.Store.Move(ctx, move); err != nil {
			return err
		}
	}
	if err := f.Discard(ctx); err != nil {
		return err
	}
	return f.forget(ctx)
}

// forget removes the files of a commit, the intent first.
func (f *Folder) forget(ctx context.Context) error {
	if err := f.Store.Remove(ctx, intentName); err != nil {
		return err
	}
	return f.clear(ctx, commitDir, func(string) bool { return true })
}

func (f *Folder) concatenate(ctx context.Context, name string, pieces []string) error {
	upload, err := f.Store.Create(ctx, name)
	if err != nil {
		return err
	}
	defer upload.Abort()
	for _, piece := range pieces {
		if err := f.Copy(ctx, upload, piece); err != nil {
			return err
		}
	}
	return upload.Commit()
}
