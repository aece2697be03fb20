package parquet

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestValuesAndListsAreKeptAndNestedColumnsAreNot(t *testing.T) {
	type row struct {
		ID       int64              `parquet:"id"`
		List     []string           `parquet:"list,list"`
		Repeated []string           `parquet:"repeated"`
		Nested   struct{ A string } `parquet:"nested"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{ID: 1, List: []string{"a", "b"}}, {ID: 2, Repeated: []string{"c"}}}); err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	err := WriteLines(&got, io.NewSectionReader(bytes.NewReader(file.Bytes()), 0, int64(file.Len())))
	const want = `{"id":"1","list":["a","b"],"repeated":[]}` + "\n" + `{"id":"2","list":[],"repeated":["c"]}` + "\n"
	if err != nil || got.String() != want {
		t.Errorf("got %s, %v", &got, err)
	}
}
