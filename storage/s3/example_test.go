package s3_test

import (
	"context"
	"fmt"
	"log"

	"github.com/aws/aws-sdk-go-v2/config"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage/s3"
)

// Read with the credentials of a named profile.
func ExampleOpen() {
	const location = "s3://my-bucket/molecules"
	ctx := context.Background()
	cfg, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile("training"))
	if err != nil {
		log.Fatal(err)
	}
	store, err := s3.Open(ctx, location, s3.Options{Client: awss3.NewFromConfig(cfg)})
	if err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(ctx, location, reader.Options{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	fmt.Println(ds.Len())
}
