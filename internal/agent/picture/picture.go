// Package picture makes an image file fit for a model: in a format that every
// provider takes, upright, and no larger than is worth paying for.
package picture

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"math"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/webp" // likewise

	"twa/internal/host/disk"
	"twa/internal/host/workspace"
	"twa/internal/model"
)

const (
	// Providers scale anything larger down to about this, which is some 1,500 tokens.
	maxEdge   = 1568
	maxPixels = 1_150_000
	// An image is sent again with every request.
	maxBytes = 1 << 20

	maxSourcePixels = 64_000_000
)

// Named reports whether a file is named as an image.
func Named(path string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path)))
}

// Is reports whether data starts as an image does.
func Is(data []byte) bool {
	_, _, err := image.DecodeConfig(bytes.NewReader(data))
	return err == nil
}

// Key is equal for equal images.
func Key(i model.Image) string { return fmt.Sprintf("image %x", sha256.Sum256(i.Data)) }

// Read returns the image in a file that the workspace lets be read. Its errors start with the path.
func Read(files *workspace.Workspace, path string) (model.Image, error) {
	if _, err := files.Read(path); err != nil && !errors.Is(err, workspace.ErrBinary) {
		return model.Image{}, err
	}
	data, err := disk.ReadInput(files.Abs(path), workspace.MaxFileSize)
	if err != nil {
		return model.Image{}, err
	}
	fitted, err := Fit(data)
	if err != nil {
		return fitted, disk.Named(files.Name(path), err)
	}
	return fitted, nil
}

// Fit decodes all of an image, since a damaged one would have every later request refused.
func Fit(data []byte) (model.Image, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil || size.Width == 0 || size.Height == 0:
		return model.Image{}, errors.New("is not a PNG, JPEG, GIF or WebP image")
	case size.Width*size.Height > maxSourcePixels:
		return model.Image{}, fmt.Errorf("has %dx%d pixels; the limit is %d million", size.Width, size.Height, maxSourcePixels/1_000_000)
	}
	source, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return model.Image{}, fmt.Errorf("is a damaged image: %w", err)
	}
	w, h := float64(source.Bounds().Dx()), float64(source.Bounds().Dy())
	scale, turn := min(1, maxEdge/max(w, h), math.Sqrt(maxPixels/(w*h))), orientation(data)
	if scale == 1 && turn == upright && len(data) <= maxBytes && (format == "png" || format == "jpeg") {
		return model.Image{MediaType: "image/" + format, Data: data, Width: size.Width, Height: size.Height}, nil
	}
	return encode(turn.undo(shrink(source, max(int(w*scale), 1), max(int(h*scale), 1))), format != "jpeg")
}

// shrink averages the pixels that fall into each new one, over white.
func shrink(source image.Image, width, height int) *image.RGBA {
	from, small := source.Bounds(), image.NewRGBA(image.Rect(0, 0, width, height))
	band := image.NewRGBA(image.Rect(0, 0, from.Dx(), from.Dy()/height+1))
	for y := range height {
		top := y * from.Dy() / height
		rows := (y+1)*from.Dy()/height - top
		draw.Draw(band, image.Rect(0, 0, from.Dx(), rows), source, from.Min.Add(image.Pt(0, top)), draw.Src)
		for x := range width {
			left, right := x*from.Dx()/width, (x+1)*from.Dx()/width
			var sum [4]int
			for row := range rows {
				for i, value := range band.Pix[band.PixOffset(left, row):band.PixOffset(right, row)] {
					sum[i%4] += int(value)
				}
			}
			count := rows * (right - left)
			for i := range sum {
				small.Pix[small.PixOffset(x, y)+i] = uint8((sum[i] + 255*count - sum[3]) / count)
			}
		}
	}
	return small
}

// encode prefers PNG for what may be a screenshot, whose text JPEG would blur.
func encode(small *image.RGBA, lossless bool) (model.Image, error) {
	var data bytes.Buffer
	fitted := model.Image{MediaType: "image/png", Width: small.Rect.Dx(), Height: small.Rect.Dy()}
	var err error
	if !lossless || png.Encode(&data, small) != nil || data.Len() > maxBytes {
		data.Reset()
		fitted.MediaType, err = "image/jpeg", jpeg.Encode(&data, small, &jpeg.Options{Quality: 85})
	}
	fitted.Data = data.Bytes()
	return fitted, err
}
