package flow

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitengine/purego"
)

// Finding and loading the core. One of the load functions comes before any use of c.

// The core's file name, and RTLD_NOLOAD.
var soname, noLoad = func() (string, int) {
	if runtime.GOOS == "darwin" {
		return "libflow.1.dylib", 0x10
	}
	return "libflow.so.1", 4
}()

const (
	pythonAdvice = "It needs CPython 3.11 or later, with libflow-streams installed. Activate that " +
		"environment, or name its python as the executable or in LIBFLOW_PYTHON"
	javaAdvice = "It needs Java 17 or later, as the executable, in JAVA_HOME or on the PATH, and " +
		"libflow's jar of this release in Path"
	folderAdvice = "Set TMPDIR to a folder that is writable and allows execution"
)

var (
	loading  sync.Mutex
	isLoaded atomic.Bool
)

// load is for a stream that is used before any pool has started.
func load() error {
	return loadBy(func() error {
		if loadFile(soname) == nil {
			return nil
		}
		return loadFromPython(context.Background(), Options{})
	})
}

// loadBy searches only if the process has no core, and LIBFLOW_LIBRARY names none.
func loadBy(search func() error) error {
	if isLoaded.Load() {
		return nil
	}
	named := os.Getenv("LIBFLOW_LIBRARY")
	if named == "" && loadedCopy() == 0 {
		err := search()
		if err == nil || loadFile(soname) == nil {
			return nil
		}
		return fmt.Errorf("cannot load libflow: %w", err)
	}
	if err := loadFile(named); err != nil {
		return fmt.Errorf("cannot load libflow: %w; unset LIBFLOW_LIBRARY, or set it to the path "+
			"that `python -m libflow library` prints", err)
	}
	return nil
}

func loadedCopy() uintptr {
	library, _ := purego.Dlopen(soname, purego.RTLD_NOW|noLoad)
	return library
}

// loadFile prefers the copy that the process has, since streams meet only within one copy.
func loadFile(path string) (err error) {
	loading.Lock()
	defer loading.Unlock()
	if isLoaded.Load() {
		return nil
	}
	library := loadedCopy()
	if library == 0 {
		if library, err = purego.Dlopen(path, purego.RTLD_NOW); err != nil {
			return err
		}
	}
	if supports, err := purego.Dlsym(library, "flow_version_supports"); err == nil {
		purego.RegisterFunc(&c.versionSupports, supports)
	}
	if c.versionSupports == nil || !c.versionSupports(1, 2) {
		return fmt.Errorf("%s is not the core of libflow 2.0 or later; use one release of every package",
			cmp.Or(path, soname))
	}
	bind(library)
	startPort()
	isLoaded.Store(true)
	return nil
}

func loadFromPython(ctx context.Context, o Options) error {
	python := cmp.Or(o.Executable, os.Getenv("LIBFLOW_PYTHON"), inHome("VIRTUAL_ENV", "python"), "python3")
	said, err := ask(ctx, o.Env, python, slices.Concat(o.Flags, []string{"-P", "-m", "libflow", "library"}))
	if err != nil {
		return fmt.Errorf("%w. %s", err, pythonAdvice)
	}
	for _, line := range strings.Split(said, "\n") { // A site's own code may print too.
		if strings.HasSuffix(line, soname) {
			return loadFile(line)
		}
	}
	return fmt.Errorf("%s did not say where its core is. %s", python, pythonAdvice)
}

// loadFromJar has Java unpack the core, since only it can read every form of a class path.
func loadFromJar(ctx context.Context, o Options) error {
	folder, err := os.MkdirTemp("", "libflow")
	if err != nil {
		return fmt.Errorf("%w. %s", err, folderAdvice)
	}
	defer os.RemoveAll(folder) // The file can go once it is mapped.

	// Flags may start an agent or reserve a heap, so they serve only if they may hold the class path.
	flags := o.Flags
	if len(o.Path) > 0 {
		flags = []string{"-cp", strings.Join(o.Path, ":")}
	}
	java := cmp.Or(o.Executable, inHome("JAVA_HOME", "java"), "java")
	if _, err := ask(ctx, o.Env, java, slices.Concat(flags, []string{"org.libflow.core.Unpack", folder})); err != nil {
		return fmt.Errorf("%w. %s", err, javaAdvice)
	}
	if err := loadFile(filepath.Join(folder, soname)); err != nil {
		return fmt.Errorf("%w. %s", err, folderAdvice)
	}
	return nil
}

func inHome(variable, program string) string {
	if home := os.Getenv(variable); home != "" {
		return filepath.Join(home, "bin", program)
	}
	return ""
}

func ask(ctx context.Context, env []string, executable string, arguments []string) (string, error) {
	var complaint strings.Builder
	command := exec.CommandContext(ctx, executable, arguments...)
	command.Env, command.Stderr, command.WaitDelay = append(os.Environ(), env...), &complaint, time.Second
	said, err := command.Output()
	if err == nil || err == exec.ErrWaitDelay {
		return string(said), nil
	}
	err = fmt.Errorf("asking %s for its core: %w", executable, cmp.Or(context.Cause(ctx), err))
	if complaint.Len() > 0 {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint.String()))
	}
	return "", err
}
