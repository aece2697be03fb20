package cli

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

func pngOf(t *testing.T, width, height int) string {
	var data strings.Builder
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

// widthsSent decodes the PNG images in a request of any protocol.
func widthsSent(t *testing.T, request modeltest.Request) (widths []int) {
	for _, match := range regexp.MustCompile(`(?:"data":"|;base64,)(iVBOR[^"]+)`).FindAllStringSubmatch(request.Body, -1) {
		data, _ := base64.StdEncoding.DecodeString(match[1])
		size, err := png.DecodeConfig(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		widths = append(widths, size.Width)
	}
	return widths
}

func TestImagesReachTheModelOnEveryProtocol(t *testing.T) {
	t.Parallel()
	for _, protocol := range modeltest.Protocols() {
		server := modeltest.Serve(t, modeltest.Use("smart_reader", map[string]string{"path": "logo.png"}), modeltest.Say("Seen."), modeltest.Say("Again."))
		user := clitest.NewUser(t, server.Env(protocol)...)
		dir := testenv.Dir(t, map[string]string{"wide.png": pngOf(t, 3136, 100), "logo.png": pngOf(t, 30, 30)})
		dropped := filepath.Join(user.Home, "Screen Shot.png")
		testenv.Write(t, dropped, pngOf(t, 20, 20))
		user.Run(dir, "make logo.png match @wide.png, and '"+dropped+"'", "--no-brief").Expect(0, "Seen.")
		user.Stdin = pngOf(t, 40, 40)
		user.Run(dir, "--continue", "and this?").Expect(0, "Again.")

		for n, want := range [][]int{{1568, 20}, {1568, 20, 30}, {1568, 20, 30, 40}} {
			if got := widthsSent(t, server.Requests()[n]); !slices.Equal(got, want) {
				t.Errorf("%s: request %d has images of the widths %v, want %v", protocol, n, got, want)
			}
		}
	}
}

func TestAnImageThatCannotBeSentCostsNothing(t *testing.T) {
	t.Parallel()
	user, server := userOf(t)
	whole := pngOf(t, 300, 300)
	dir := testenv.Dir(t, map[string]string{"shot.png": whole, "cut.png": whole[:len(whole)/2], "text.png": "no image"})
	user.Run(dir, "see @cut.png").Expect(exit.Usage, "cut.png: is a damaged image")
	user.Run(dir, "see @text.png").Expect(exit.Usage, "text.png: is not a PNG")
	user.Run(dir, "see @gone.png").Expect(exit.Usage, "gone.png")
	user.Run(dir, "see @shot.png", "--strategy", "pipeline").Expect(exit.Usage, "takes no images")
	user.Run(dir, "see @shot.png", "--model", "deepseek/deepseek-v4-pro").Expect(exit.Usage, "cannot see images")
	if calls := len(server.Requests()); calls > 0 {
		t.Errorf("made %d calls", calls)
	}
}

func TestAnImageIsFoundHoweverItsPathIsWritten(t *testing.T) {
	t.Parallel()
	server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Seen.") })
	user := clitest.NewUser(t, server.Env(modeltest.Completions)...)
	dir := testenv.Dir(t, map[string]string{"a.png": pngOf(t, 1, 1), "b.png": pngOf(t, 2, 2), "c d.png": pngOf(t, 3, 3), "2x.png": pngOf(t, 9, 9)})
	for i, name := range []string{"Shot at 9.41 (1).png", "it's (2).png", "e.png", "f g.png"} {
		testenv.Write(t, filepath.Join(user.Home, name), pngOf(t, 4+i, 1))
	}
	user.Run(dir, "--no-brief", strings.ReplaceAll(`@a.png's edge, 看@b.png and @"c d.png" or HOME/Shot at 9.41 (1).png,
		HOME/it\'s\ \(2\).png ![it](~/e.png) file://HOME/f%20g.png.
		Not icon@2x.png, @2x.png.bak, @/assets/logo.png, https://example.com/2x.png or what @someone did to 2x.png`, "HOME", user.Home)).Expect(0)
	if got := widthsSent(t, server.Requests()[0]); !slices.Equal(got, []int{1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("sent images of the widths %v", got)
	}
}
