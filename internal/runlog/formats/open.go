package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/runlog/formats/parquet"
	"twa/internal/text/plain"
)

const (
	gzipMagic    = "\x1f\x8b"
	parquetMagic = "PAR1"

	// Most formats show in their first few keys, but a patch or a prompt may come first.
	shortHead, longHead = 64 << 10, 4 << 20
)

func openInput(source io.Reader) (*input, error) {
	r := bufio.NewReaderSize(source, shortHead)
	if startsWith(r, gzipMagic) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip: %w", err)
		}
		source, r = unzipped, bufio.NewReaderSize(unzipped, shortHead)
	}
	if startsWith(r, parquetMagic) {
		return openParquet(source, r)
	}
	piece := &pieceLimit{Reader: plain.NewReader(r)}
	r = bufio.NewReaderSize(piece, shortHead)
	for _, size := range []int{shortHead, longHead} {
		r = bufio.NewReaderSize(r, size)
		head, err := r.Peek(size)
		text := string(bytes.TrimSpace(head))
		if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
			return nil, cmp.Or(checkFirstLine(r), whyUnknown(text, err))
		}
		if format, parse := detect(gjson.Parse(text)); parse != nil {
			return &input{format: format, parse: parse, r: r, piece: piece, isList: text[0] == '['}, nil
		}
		if err != nil {
			return nil, whyUnknown(text, err)
		}
	}
	return nil, cmp.Or(checkFirstLine(r), ErrUnknown)
}

// checkFirstLine refuses a text whose first line passes the limit, which would stop it in any format.
func checkFirstLine(r *bufio.Reader) error {
	_, err := r.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = r.ReadSlice('\n')
	}
	if errors.Is(err, errTooLong) {
		return fmt.Errorf("%w: its first line is longer than %d MiB", ErrUnknown, maxPiece>>20)
	}
	return nil
}

func whyUnknown(head string, readErr error) error {
	switch {
	case readErr != nil && !errors.Is(readErr, io.EOF):
		return readErr
	case head == "":
		return fmt.Errorf("%w: it is empty", ErrUnknown)
	case strings.Contains(head, "\x00"):
		return fmt.Errorf("%w: %w", ErrUnknown, plain.ErrZeroByte)
	default:
		return ErrUnknown
	}
}

func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return string(head) == magic
}

// openParquet reads a table as JSON Lines. Its index is at its end, so one that
// is not a plain file has to be held in memory.
func openParquet(source io.Reader, buffered *bufio.Reader) (*input, error) {
	table, err := sectionOf(source, buffered)
	if err != nil {
		return nil, err
	}
	lines, w := io.Pipe()
	go func() { w.CloseWithError(parquet.WriteLines(w, table)) }()
	piece := &pieceLimit{Reader: lines}
	in := &input{format: ReAct, parse: readReAct, r: bufio.NewReaderSize(piece, shortHead), piece: piece, pipe: lines}
	if head, err := in.r.Peek(shortHead); !isReAct(gjson.ParseBytes(head)) {
		in.close()
		return nil, whyUnknown(string(head), err)
	}
	return in, nil
}

func sectionOf(source io.Reader, buffered *bufio.Reader) (*io.SectionReader, error) {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, 0, info.Size()), nil
		}
	}
	data, err := io.ReadAll(buffered)
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}
