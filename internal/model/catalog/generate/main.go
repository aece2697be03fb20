// Command generate writes the built-in table, as `twa models --update` writes the user's.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"twa/internal/model/catalog"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: generate TABLE [SOURCE...]")
	}
	sources := os.Args[2:]
	if len(sources) == 0 {
		sources = catalog.Sources()
	}
	if _, err := catalog.Update(context.Background(), os.Args[1], sources, time.Now()); err != nil {
		log.Fatal(err)
	}
}
