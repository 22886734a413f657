package web

import (
	"bytes"
	"embed"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed assets
var shared embed.FS

type assets struct{ files []*asset }

// An asset is served at path. Pages name it by url, which changes with its content, so that browsers can keep it.
type asset struct {
	path, url string
	content   []byte
}

func loadAssets(prefix string, own fs.FS) (*assets, error) {
	all := &assets{}
	for _, files := range []fs.FS{shared, own} {
		if files == nil {
			continue
		}
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			a := &asset{path: prefix + entry.Name()}
			a.content, err = fs.ReadFile(files, name)
			a.url = a.path + "?v=" + derive("asset", string(a.content))[:10]
			all.files = append(all.files, a)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// urls returns the addresses of the assets with an extension, the shared ones first.
func (all *assets) urls(extension string) (urls []string) {
	for _, a := range all.files {
		if path.Ext(a.path) == extension {
			urls = append(urls, a.url)
		}
	}
	return urls
}

func (a *asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// During an upgrade, a page of one version may ask a replica of another.
	caching := "no-cache"
	if r.URL.RequestURI() == a.url {
		caching = "public, max-age=31536000, immutable"
	}
	w.Header().Set("Cache-Control", caching)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, a.path, time.Time{}, bytes.NewReader(a.content))
}
