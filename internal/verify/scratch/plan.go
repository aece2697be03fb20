// Package scratch makes copies of a workspace in which tests can do no harm.
//
// A copy of /home/me/app lies at DIR/home/me/app, among links to its neighbours,
// so that relative paths still lead somewhere. Installed packages are links too.
// Everything else is copied, because a test would write through a link.
package scratch

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/host/derived"
	"twa/internal/host/disk"
)

// The limits on the ignored files that are copied. The project's own always are.
const (
	maxEntries    = 30_000
	maxBytes      = 512 << 20
	linkedSize    = 32 << 20 // a larger file is linked, if the workspace is read-only
	maxNeighbours = 200      // a folder above the workspace with more entries is left empty
)

// entry is one thing in a copy. Its path is that of the original.
type entry struct {
	path string
	mode fs.FileMode
	link string // for a link: an original path, or a relative one to be kept as it is
	from string // the file to copy
	text string // or else the file's content
	// built says that it lies in a build's output, which later builds may change.
	built bool
}

// Options say what is safe to put in a copy.
type Options struct {
	// Protected says that commands cannot write to the workspace or its repository, which makes links safe.
	Protected bool
	// Settings returns what a copy gets in place of the text of an ignored .env file.
	Settings func(text string) string
}

// Plan lists what a copy of a workspace holds.
type Plan struct {
	Options
	root string
	repo repository
	own  map[string]bool // the project's files and their folders

	entries []entry // each folder before what it holds
	first   *Tree
	ignored int
	bytes   int64
}

// Survey plans copies of the workspace at root, whose own files are listed.
func Survey(ctx context.Context, root string, files []string, options Options) (*Plan, error) {
	p := &Plan{root: root, repo: findRepository(ctx, root), own: map[string]bool{root: true}, Options: options}
	for _, file := range files {
		for name := filepath.Join(root, file); !p.own[name]; name = filepath.Dir(name) {
			p.own[name] = true
		}
	}
	if err := p.addTree(ctx, entry{path: root, from: root}); err != nil {
		return nil, err
	}
	for dir := root; filepath.Dir(dir) != "/" && dir != "/"; dir = filepath.Dir(dir) {
		if err := p.addNeighbours(ctx, dir); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// addTree goes breadth first, so that one deep folder of data cannot use up the limits.
func (p *Plan) addTree(ctx context.Context, top entry) error {
	for queue := []entry{top}; len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		if err := ctx.Err(); err != nil {
			return err
		}
		children, _ := os.ReadDir(folder.from) // tests could not read it either
		if p.addFolder(folder, children) {
			for _, child := range children {
				e := entry{path: filepath.Join(folder.path, child.Name()), from: filepath.Join(folder.from, child.Name()), built: folder.built}
				if p.add(&e, child) {
					queue = append(queue, e)
				}
			}
		}
	}
	return nil
}

// addFolder reports whether the folder's contents are to be added too.
func (p *Plan) addFolder(folder entry, children []fs.DirEntry) bool {
	holds := func(test func(name string) bool) bool {
		return !p.own[folder.path] && slices.ContainsFunc(children, func(child fs.DirEntry) bool { return test(child.Name()) })
	}
	switch {
	case holds(derived.MarksEnvironment):
		p.addLink(folder, folder.from)
	case holds(func(name string) bool { return name == "CMakeCache.txt" }): // it names the original's files
	case holds(func(name string) bool { return name == ".git" }) && !isFolder(filepath.Join(folder.from, ".git")): // another worktree
	default:
		folder.mode = fs.ModeDir
		p.entries = append(p.entries, folder)
		return true
	}
	return false
}

// add reports whether the entry is a folder to look into.
func (p *Plan) add(e *entry, child fs.DirEntry) bool {
	info, err := child.Info()
	own := p.own[e.path]
	switch {
	case err != nil || child.Name() == ".git" || !own && isDispensable(e.from) || strings.HasPrefix(child.Name(), "twa-scratch-"):
	case child.Name() == "node_modules" && isFolder(e.from): // tools keep caches there, so it cannot stay a link
		e.from = disk.WithoutLinks(e.from)
		return true
	case !own && isSettings(e.path) && !isFolder(e.from):
		if state, err := disk.Load(disk.WithoutLinks(e.from), 1<<20); err == nil && state.Exists {
			e.mode, e.from, e.text = state.Mode, "", p.Settings(state.Data)
			p.entries = append(p.entries, *e)
		}
	case info.Mode()&fs.ModeSymlink != 0:
		p.addLink(*e, p.readLink(*e))
	case info.IsDir() && isPackage(e.path):
		p.addLink(*e, e.from)
	case !own && (p.ignored >= maxEntries || p.bytes+info.Size() > maxBytes), p.Protected && info.Size() > linkedSize:
		if p.Protected {
			p.addLink(*e, e.from)
		}
	default:
		if !own {
			p.ignored, p.bytes = p.ignored+1, p.bytes+info.Size()
		}
		e.built = e.built || !own && info.IsDir() && isOutput(e.from)
		if e.mode = info.Mode(); e.mode.IsRegular() {
			p.entries = append(p.entries, *e)
		}
		return info.IsDir()
	}
	return false
}

func (p *Plan) addLink(e entry, target string) {
	e.mode, e.link, e.from = fs.ModeSymlink, target, ""
	if target != "" {
		p.entries = append(p.entries, e)
	}
}

// readLink returns where a link is to lead in a copy. One that leads to the
// project's own files, as those of npm's workspaces do, is made relative, and so leads to their copies.
func (p *Plan) readLink(e entry) string {
	target, _ := os.Readlink(e.from)
	if !filepath.IsAbs(target) && e.path == e.from && subpath.Within(e.path, p.root) &&
		subpath.Within(filepath.Join(filepath.Dir(e.from), target), p.root) {
		return target
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(e.from), target)
	}
	for _, origin := range p.origins() {
		if rest, ok := subpath.Rel(origin, target); ok && !strings.Contains(rest, "node_modules") && exists(filepath.Join(p.root, rest)) {
			relative, _ := filepath.Rel(filepath.Dir(e.path), filepath.Join(p.root, rest)) // both are absolute
			return relative
		}
	}
	return target
}

// origins are the folders that a copy stands in for: the workspace and, for a
// linked worktree, the same folder of the main checkout.
func (p *Plan) origins() []string {
	if p.repo.main == "" || p.repo.main == p.repo.top {
		return []string{p.root}
	}
	return []string{p.root, filepath.Join(p.repo.main, strings.TrimPrefix(p.root, p.repo.top))}
}

func (p *Plan) addNeighbours(ctx context.Context, dir string) error {
	parent := filepath.Dir(dir)
	children, _ := os.ReadDir(parent)
	if len(children) > maxNeighbours || parent == disk.WithoutLinks(os.TempDir()) || parent == "/tmp" {
		return nil
	}
	for _, child := range children {
		name := filepath.Join(parent, child.Name())
		switch {
		case name == dir || child.Name() == ".git":
		case child.Name() == "node_modules":
			if err := p.addTree(ctx, entry{path: name, from: disk.WithoutLinks(name)}); err != nil {
				return err
			}
		case p.Protected && !isSettings(name):
			p.addLink(entry{path: name}, name)
		case p.repo.top != "" && p.repo.top != os.Getenv("HOME") && subpath.Within(name, p.repo.top):
			if e := (entry{path: name, from: name}); p.add(&e, child) {
				if err := p.addTree(ctx, e); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// isDispensable reports whether an ignored path is a cache, which may hold the other side's code.
func isDispensable(name string) bool {
	base, parent := path.Base(name), path.Dir(name)
	if base == bytecodeFolder || path.Base(parent) == bytecodeFolder {
		return strings.Contains(base, "pytest") // Python checks its own bytecode, but pytest's names the original
	}
	return derived.IsCache(name) || slices.Contains([]string{".cache", ".vite", ".vite-temp", ".gradle", ".next"}, base) ||
		base == "target" && derived.IsOutputFolder(name, exists) ||
		base == "build" && (exists(parent+"/build.gradle") || exists(parent+"/build.gradle.kts"))
}

func isSettings(name string) bool {
	return path.Ext(name) == ".env" || strings.HasPrefix(path.Base(name), ".env.")
}

const bytecodeFolder = "__pycache__"

func isOutput(dir string) bool {
	return path.Base(dir) == bytecodeFolder || derived.IsOutputFolder(dir, exists)
}

// isPackage reports whether a folder is one of the packages in a node_modules.
func isPackage(name string) bool {
	base, parent := path.Base(name), path.Dir(name)
	if strings.HasPrefix(path.Base(parent), "@") {
		parent = path.Dir(parent)
	}
	return path.Base(parent) == "node_modules" && !strings.HasPrefix(base, "@") && base != ".bin"
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
