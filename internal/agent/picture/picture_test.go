package picture

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"testing"
)

func TestAPhotographIsScaledAndTurnedUpright(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 2000, 200))
	draw.Draw(stored, image.Rect(0, 0, 1000, 100), image.White, image.Point{}, draw.Src) // the top left quarter
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, stored, nil); err != nil {
		t.Fatal(err)
	}
	// The corner in which the Exif standard puts the stored top left, and the width that results.
	for tag, want := range map[byte]struct{ right, bottom, width int }{1: {0, 0, 1568}, 3: {1, 1, 1568}, 6: {1, 0, 156}, 8: {0, 1, 156}} {
		exif := "\xff\xd8\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" +
			string(tag) + "\x00\x00\x00\x00\x00\x00"
		fitted, err := Fit(append([]byte(exif), plain.Bytes()[2:]...))
		if err != nil {
			t.Fatal(err)
		}
		seen, err := jpeg.Decode(bytes.NewReader(fitted.Data))
		if err != nil {
			t.Fatal(err)
		}
		corner := seen.At(5+want.right*(fitted.Width-10), 5+want.bottom*(fitted.Height-10))
		if fitted.Width != want.width || color.GrayModel.Convert(corner).(color.Gray).Y < 200 {
			t.Errorf("orientation %d: the width is %d, and the corner %v", tag, fitted.Width, corner)
		}
	}
}

func TestWebPBecomesPNG(t *testing.T) {
	pixel, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	if fitted, err := Fit(pixel); err != nil || fitted.MediaType != "image/png" || fitted.Width != 1 {
		t.Errorf("Fit = %+v, %v", fitted, err)
	}
}
