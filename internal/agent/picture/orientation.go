package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// exifOrientation says how a camera stored a photograph: 1 to 4 mirror it or turn it over, and 5 to 8 also swap its sides.
type exifOrientation uint16

const upright exifOrientation = 1

// orientation reads the tag from the first directory of a JPEG's Exif block.
func orientation(data []byte) exifOrientation {
	const tag, entrySize = 0x0112, 12
	_, tiff, _ := bytes.Cut(data[:min(len(data), 1<<16)], []byte("Exif\x00\x00"))
	if len(tiff) < 8 || !bytes.HasPrefix(data, []byte("\xff\xd8")) {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := int(order.Uint32(tiff[4:]))
	for at := directory + 2; at+entrySize <= len(tiff) && at < directory+entrySize*int(order.Uint16(tiff[directory:])); at += entrySize {
		if value := order.Uint16(tiff[at+8:]); order.Uint16(tiff[at:]) == tag && value >= 1 && value <= 8 {
			return exifOrientation(value)
		}
	}
	return upright
}

// undo returns the image as it is meant to be seen.
func (o exifOrientation) undo(stored *image.RGBA) *image.RGBA {
	if o == upright {
		return stored
	}
	size, swapped := stored.Rect.Size(), o >= 5
	if swapped {
		size.X, size.Y = size.Y, size.X
	}
	seen := image.NewRGBA(image.Rectangle{Max: size})
	for y := range stored.Rect.Dy() {
		for x := range stored.Rect.Dx() {
			to := image.Pt(x, y)
			if swapped {
				to = image.Pt(y, x)
			}
			if o%4 == 2 || o%4 == 3 {
				to.X = size.X - 1 - to.X
			}
			if o%4 == 3 || o%4 == 0 {
				to.Y = size.Y - 1 - to.Y
			}
			seen.SetRGBA(to.X, to.Y, stored.RGBAAt(x, y))
		}
	}
	return seen
}
