package samplelist

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sheaf/sheaf/convert/internal/fileset"
)

// clipFolders are where LJSpeech and Common Voice keep the files that their lists name.
var clipFolders = []string{"wavs/", "clips/"}

// finder finds the files that sample lists name. It is not safe for concurrent use.
type finder struct {
	root       string // as in Options
	extensions []string
	// folders holds the names in the folders that had to be searched, by their form in NFC.
	folders map[string]map[string]string
}

// match is a file and the guesses that it took to find it.
type match struct {
	fileset.File
	extension, subfolder string // that were added to the listed name
}

// isMissing reports whether there is no file at f's path, rather than a bad one.
func isMissing(f fileset.File) bool { return f.Err != nil && f.Size == 0 }

// find returns the file that a list calls name. A path that exists as typed always wins.
func (x *finder) find(list, name string) match {
	folder, subfolders := "", []string{""}
	tidy := strings.ReplaceAll(strings.TrimSpace(name), `\`, "/") // The list was typed by hand, or written on Windows.
	switch {
	case filepath.IsAbs(name) || filepath.IsAbs(tidy):
	case x.root != "":
		folder = strings.TrimSuffix(x.root, "/") + "/"
	default:
		// Joining would clean the path, which misreads ".." after a symbolic link.
		folder, _ = filepath.Split(list)
		subfolders = append(subfolders, clipFolders...)
	}
	typed := fileset.Stat(folder+name, name)
	if !isMissing(typed) {
		return match{File: typed}
	}
	for _, subfolder := range subfolders {
		if m := x.search(folder+subfolder+tidy, tidy); !isMissing(m.File) {
			m.subfolder = subfolder
			return m
		}
	}
	return match{File: typed}
}

// search looks for the file at path, or else for the one file that has it as its stem.
func (x *finder) search(path, name string) match {
	m := match{File: fileset.Stat(cmp.Or(x.onDisk(path), path), name)}
	if !isMissing(m.File) {
		return m
	}
	for _, lower := range x.extensions {
		for _, extension := range []string{lower, strings.ToUpper(lower)} {
			found := x.onDisk(path + extension)
			if found != "" && m.extension != "" {
				m.Shown, m.Err = path, fmt.Errorf("it could be the %s or the %s file; write the whole name",
					m.extension, extension)
				return m
			} else if found != "" {
				m = match{File: fileset.Stat(found, name+extension), extension: extension}
			}
		}
	}
	return m
}

// onDisk returns path as the disk spells it, or "" if there is no such file or
// folder. macOS splits accents from their letters (NFD) and most other programs
// do not (NFC), so each part of a path may be in either form, in the list or on disk.
func (x *finder) onDisk(path string) string {
	folder, base := filepath.Split(path)
	names, ok := x.folders[folder]
	if !ok {
		names = map[string]string{}
		spelled := folder
		if _, err := os.Stat(folder); err != nil && folder != "" {
			spelled = cmp.Or(x.onDisk(folder[:len(folder)-1]), folder) + "/"
		}
		entries, _ := os.ReadDir(cmp.Or(spelled, ".")) // A folder that cannot be read holds no match.
		for _, entry := range entries {
			names[norm.NFC.String(entry.Name())] = spelled + entry.Name()
		}
		x.folders[folder] = names
	}
	return names[norm.NFC.String(base)]
}
