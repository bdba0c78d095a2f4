package storage_test

import (
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

func TestOnlyThoseWhoAskLinkTheCloud(t *testing.T) {
	t.Chdir(testenv.Path(t, "."))
	for packages, want := range map[string]bool{
		"./reader/... ./writer/... ./convert/... ./format/... ./storage/web": false,
		"./cmd/sheaf": true,
	} {
		linked := testenv.Run(t, "go", strings.Fields("list -deps "+packages)...)
		if strings.Contains(linked, "github.com/aws/") != want {
			t.Errorf("%s: linking the AWS SDK is %v", packages, !want)
		}
	}
}
