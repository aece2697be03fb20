package index

import (
	"bytes"
	"encoding/binary"
)

// fileHeader is the size of what precedes a file's path and record in the cache.
const fileHeader = 34

// encodeFiles lays files end to end. size is the total of their paths and records.
func encodeFiles(files []*File, size int) []byte {
	order := binary.LittleEndian
	data := make([]byte, 0, size+fileHeader*len(files)+checksumSize)
	for _, file := range files {
		data = order.AppendUint32(data, uint32(len(file.Path)))
		data = order.AppendUint32(data, uint32(len(file.record)))
		data = order.AppendUint64(data, uint64(file.Size))
		data = order.AppendUint64(data, file.version)
		data = order.AppendUint64(data, file.sum)
		data = append(data, byte(file.Role), 0)
		if file.Binary {
			data[len(data)-1] = 1
		}
		data = append(append(data, file.Path...), file.record...)
	}
	return data
}

// decodeFiles reverses encodeFiles. The records share data's memory. The store
// has checked that data is what this very program wrote.
func decodeFiles(data []byte) map[string]*File {
	order := binary.LittleEndian
	files := map[string]*File{}
	for rest := bytes.NewBuffer(data); rest.Len() >= fileHeader; {
		header := rest.Next(fileHeader)
		file := &File{
			Path:    string(rest.Next(int(order.Uint32(header)))),
			record:  rest.Next(int(order.Uint32(header[4:]))),
			Size:    int64(order.Uint64(header[8:])),
			version: order.Uint64(header[16:]),
			sum:     order.Uint64(header[24:]),
			Role:    Role(header[32]),
			Binary:  header[33] == 1,
		}
		files[file.Path] = file
	}
	return files
}
