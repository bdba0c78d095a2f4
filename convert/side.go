package convert

import (
	"context"
	"math"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/stage"
)

// idOf borrows the id of a row of a side table.
func idOf(b *format.Batch, row int) []byte {
	c := &b.Columns[0]
	if w := c.Type.Width(); w > 0 {
		return c.Data[row*w : (row+1)*w]
	}
	return c.Bytes(row)
}

// takeSide stages the rows of b whose ids are new.
func (p *pipeline) takeSide(table string, b *format.Batch) error {
	for row := range b.Len() {
		id := idOf(b, row)
		if _, known := p.stored.LoadOrStore(sideID{table, string(id)}, true); known {
			continue
		}
		p.fresh.SideIDs = addByTable(p.fresh.SideIDs, map[string][][]byte{table: {slices.Clone(id)}})
		if err := p.shards.Write(table, b, row, row+1, nil); err != nil {
			return err
		}
	}
	return nil
}

// recallSideIDs notes the side rows of the staged work and of the dataset appended to.
func (p *pipeline) recallSideIDs(ctx context.Context) error {
	for table, ids := range p.journal.work.SideIDs {
		for _, id := range ids {
			p.stored.Store(sideID{table, string(id)}, true)
		}
	}
	base := p.folder.Base(p.mode)
	if base == nil {
		return nil
	}
	for table := range p.job.Side {
		for _, s := range base.Side[table].Shards {
			err := eachID(ctx, p.folder, base, table, s, func(id string) { p.stored.Store(sideID{table, id}, true) })
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func eachID(
	ctx context.Context, folder *stage.Folder, m *format.Manifest, table string, s format.Shard, use func(id string),
) error {
	return folder.Scan(ctx, m.Format, m.Side[table].Schema, s, 0, 1, func(b *format.Batch) error {
		for row := range b.Len() {
			use(string(idOf(b, row)))
		}
		return nil
	})
}

// dropRepeats leaves each id once in a side table that several parts have
// staged. Only the shards that repeat an id are written anew.
func dropRepeats(ctx context.Context, folder *stage.Folder, m *format.Manifest, table string) error {
	schema := m.Side[table].Schema
	anew := &format.Manifest{
		Format: m.Format, Profile: m.Profile,
		Table: format.Table{Schema: m.Schema}, Side: map[string]format.Table{table: {Schema: schema}},
	}
	seen := map[string]bool{}
	var shards []format.Shard
	for _, s := range m.Side[table].Shards {
		var keep []bool
		err := eachID(ctx, folder, m, table, s, func(id string) { keep, seen[id] = append(keep, !seen[id]), true })
		if err != nil {
			return err
		}
		switch before := len(anew.Side[table].Shards); {
		case !slices.Contains(keep, false):
			shards = append(shards, s)
		case slices.Contains(keep, true):
			if err := copyRows(ctx, folder, anew, table, s, keep); err != nil {
				return err
			}
			shards = append(shards, anew.Side[table].Shards[before:]...)
		}
	}
	stage.SetShards(m, table, shards)
	return nil
}

// copyRows adds a shard to a side table of m, with the rows of s that keep marks.
func copyRows(
	ctx context.Context, folder *stage.Folder, m *format.Manifest, table string, s format.Shard, keep []bool,
) error {
	fileFormat, schema := m.Format, m.Side[table].Schema
	w := folder.NewWriter(ctx, m, stage.Sizes{ShardSize: math.MaxInt64, Workers: 1})
	defer w.Abort()
	err := folder.Scan(ctx, fileFormat, schema, s, 0, len(schema), func(b *format.Batch) error {
		for row, kept := range keep[:b.Len()] {
			if !kept {
				continue
			}
			if err := w.Write(table, b, row, row+1, nil); err != nil {
				return err
			}
		}
		keep = keep[b.Len():]
		return nil
	})
	if err != nil {
		return err
	}
	return w.Close()
}
