//go:build interop

package s3

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/storage"
)

const identities = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "test-key", "secretKey": "test-secret"}]}]}`

// useSeaweed runs SeaweedFS on 127.0.0.1, with an empty bucket, until the test ends.
func useSeaweed(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	args := strings.Fields(`server -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -dir=. -master.peers=none
		-master.volumeSizeLimitMB=256 -volume.max=32 -volume.minFreeSpace=0 -filer.localSocket=filer.sock
		-s3 -s3.config=s3.json -s3.port.iceberg=0 -s3.localSocket=s3.sock`)
	var listeners []net.Listener
	for _, flag := range []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc",
		"volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		listeners = append(listeners, l)
		args = append(args, fmt.Sprintf("-%s=%d", flag, l.Addr().(*net.TCPAddr).Port))
	}
	for _, l := range listeners {
		must(t, l.Close())
	}
	useEndpoint(t, "http://"+listeners[0].Addr().String())

	var log strings.Builder
	weed := exec.CommandContext(t.Context(), testenv.Tool(t, "weed"), args...)
	weed.Dir, weed.Stdout, weed.Stderr = dir, &log, &log
	must(t, weed.Start())
	t.Cleanup(func() {
		if _ = weed.Wait(); t.Failed() {
			t.Logf("SeaweedFS ended with:\n%s", log.String()[max(0, log.Len()-4000):])
		}
	})

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for s := open(t, "s3://"+testBucket); ; time.Sleep(250 * time.Millisecond) {
		_, _ = s.api.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(testBucket)})
		err := storage.WriteFile(ctx, s, "ready", storagetest.Noise(0, 10_000))
		if err == nil {
			return
		} else if ctx.Err() != nil {
			t.Fatalf("SeaweedFS did not start: %v", err)
		}
	}
}
