package main

// Every command that takes a dataset takes these locations too.
import (
	_ "github.com/sheaf/sheaf/storage/s3"
	_ "github.com/sheaf/sheaf/storage/web"
)
