package plain

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// Decode undoes the ways in which editors save a text: UTF-16, byte order marks,
// other line ends than LF, and the end-of-file mark of DOS tools. Bytes of a
// legacy code page are left for the caller to judge.
func Decode(data []byte) string {
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(fromUTF16(data))
	return strings.TrimRight(text, "\x1a")
}

// fromUTF16 converts data if its mark, or an ASCII first character, shows it to be UTF-16.
func fromUTF16(data []byte) string {
	var order binary.ByteOrder
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return string(data)
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || data[1] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}) || data[0] == 0:
		order = binary.BigEndian
	default:
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
