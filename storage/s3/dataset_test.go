package s3

import (
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/noiseset"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

func TestWriteAppendOverwrite(t *testing.T) {
	const location = "s3://" + testBucket + "/my data"
	_, server := useFake(t)
	for _, step := range []struct {
		first, rows int64
		opts        writer.Options
	}{
		{0, 300, writer.Options{}},
		{300, 200, writer.Options{Append: true}},
		{0, 10, writer.Options{Overwrite: true}},
	} {
		step.opts.Store, step.opts.ShardSize = openSmall(t), 200<<10
		server.Misbehave(everyOther(mishap{LoseReply: true}))
		noiseset.Write(t, location, step.first, step.rows, step.opts)
		server.Misbehave(nil)
		noiseset.Epoch(t, location, step.first+step.rows, sample.Options{})
		must(t, noiseset.Open(t, location).Verify(t.Context()))
	}
}
